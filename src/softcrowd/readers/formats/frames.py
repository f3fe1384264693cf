"""A pandas DataFrame as a sheet."""

import numpy as np
import pandas as pd

from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, distinct_names, trimmed

_NOT_TEXT = (list, tuple, dict, bytes, np.ndarray)


def read_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Sheet:
    """Rows count from 1. An index that has a name, or is made of text, becomes a column."""
    frame = with_index_as_column(frame)
    places = pd.RangeIndex(1, len(frame) + 1)
    titles = distinct_names(cell_text(title).strip(SPACES) for title in frame.columns)
    columns, raw = {}, {}
    for title, (_, cells) in zip(titles, frame.items(), strict=True):
        if cells.dtype == "str":
            columns[title] = cells.set_axis(places)
            continue
        values = cells.astype(object).where(cells.notna(), None).tolist()
        if cells.dtype.kind == "O" and any(isinstance(value, _NOT_TEXT) for value in values):
            raw[title] = [_plain(value) for value in values]
        else:
            columns[title] = pd.Series([cell_text(value) for value in values], places, dtype=object)
    padding: Padding = {}
    text = trimmed(pd.DataFrame(columns, places), padding)
    return Sheet(name, "in memory", text.reindex(places, fill_value="") if raw else text, raw=raw, padding=padding)


def with_index_as_column(frame: pd.DataFrame) -> pd.DataFrame:
    """An index of whole numbers without a name only counts rows, so it is left alone."""
    named = [name for name in frame.index.names if name is not None]
    if named:
        return frame if set(named) & set(frame.columns) else frame.reset_index()
    if pd.api.types.is_integer_dtype(frame.index) or "item" in frame.columns:
        return frame
    return frame.reset_index(names="item")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value
