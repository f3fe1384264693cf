"""A pandas DataFrame, or a Parquet file, as a sheet."""

import io
from contextlib import AbstractContextManager

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.readers import limits
from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, distinct_names, trimmed

IN_MEMORY = "in memory"
_NOT_TEXT = (list, tuple, dict, bytes, np.ndarray)


def read_frame(frame: pd.DataFrame, name: str = "the DataFrame", form: str = IN_MEMORY) -> Sheet:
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
    return Sheet(name, form, text.reindex(places, fill_value="") if raw else text, raw=raw, padding=padding)


def parquet_errors(name: str) -> AbstractContextManager[None]:
    return limits.unpacking(f"{name} is a damaged or unfinished Parquet file")


def read_parquet(data: bytes, name: str) -> Sheet:
    import pyarrow.parquet as pq

    with parquet_errors(name):
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, name)
        limits.check_bytes(sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups)), name)
        table = file.read()
    columns = [_as_pandas(column) for column in table.columns]
    return read_frame(pd.DataFrame(dict(enumerate(columns))).set_axis(table.column_names, axis=1), name, "Parquet")


def _as_pandas(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_integer(column.type) or pa.types.is_dictionary(column.type):
        return column.cast(pa.large_string()).to_pandas()
    if pa.types.is_nested(column.type):
        return pd.Series(column.to_pylist(maps_as_pydicts="lossy"), dtype=object)
    return column.to_pandas()


def _as_whole(cells: pd.Series) -> pd.Series | None:
    """The column as text, if its type shows that it need not be looked at cell by cell."""
    if cells.dtype == "str" or (cells.dtype == object and pd.api.types.infer_dtype(cells, skipna=False) == "string"):
        return cells
    if cells.dtype in (np.int64, np.int32):
        return pa.array(cells.to_numpy()).cast(pa.large_string()).to_pandas()
    is_coded = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.categories.dtype != object
    if cells.dtype.kind in "iufbM" or is_coded:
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
