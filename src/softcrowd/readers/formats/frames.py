"""A pandas DataFrame as a sheet."""

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, distinct_names, trimmed

_NOT_TEXT = (list, tuple, dict, bytes, np.ndarray)


def read_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Sheet:
    """Rows count from 1. An index that has a name, or is made of text, becomes a column."""
    frame = with_index_as_column(frame)
    places = pd.RangeIndex(1, len(frame) + 1)
    titles = distinct_names(cell_text(title).strip(SPACES) for title in frame.columns)
    columns, raw = {}, {}
    for title, (_, cells) in zip(titles, frame.items(), strict=True):
        if (texts := _as_whole(cells)) is not None:
            columns[title] = texts.set_axis(places)
            continue
        values = cells.astype(object).where(cells.notna(), None).tolist()
        if cells.dtype.kind == "O" and any(isinstance(value, _NOT_TEXT) for value in values):
            raw[title] = [_plain(value) for value in values]
        else:
            columns[title] = pd.Series([cell_text(value) for value in values], places, dtype=object)
    padding: Padding = {}
    text = trimmed(pd.DataFrame(columns, places), padding)
    return Sheet(name, "in memory", text.reindex(places, fill_value="") if raw else text, raw=raw, padding=padding)


def _as_whole(cells: pd.Series) -> pd.Series | None:
    """The column as text, if its type shows that it need not be looked at cell by cell."""
    if cells.dtype == "str" or (cells.dtype == object and pd.api.types.infer_dtype(cells, skipna=False) == "string"):
        return cells
    if cells.dtype in (np.int64, np.int32):
        return pa.array(cells.to_numpy()).cast(pa.large_string()).to_pandas()
    is_coded = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.categories.dtype != object
    if cells.dtype.kind in "iufb" or is_coded:
        codes, found = pd.factorize(cells)
        return pd.Series(pd.array([*map(cell_text, found.astype(object)), ""], "str").take(codes))
    return None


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
