"""A table's rows as CSV, joined a column at a time by Arrow.

On 200,000 rows of ten probabilities, pandas' writer takes four times as long. Arrow's own is quick, but quotes every
text and writes true for True, which users' scripts would trip over.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

FLOAT = "%.10g"
# With this line ending, a lone carriage return inside a value is quoted too.
LINE_END = "\r\n"
_DIGITS = 10
_LARGEST_POWER = 300  # of ten; much more would overflow
_TEXT = pa.large_string()


def csv_rows(table: pd.DataFrame, separator: str) -> bytes:
    """Without the header."""
    if table.shape[1] < 2 or not len(table) or not all(map(_is_plain, table.dtypes)):
        text = table.to_csv(index=False, sep=separator, header=False, lineterminator=LINE_END, float_format=FLOAT)
        return text.encode()
    columns = [_cells(column, separator) for _, column in table.items()]
    columns[-1] = _joined(columns[-1], LINE_END)
    lines = pc.binary_join_element_wise(*columns, pa.scalar(separator, _TEXT))
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes()


def _is_plain(kind: np.dtype) -> bool:
    return kind == "str" or kind == np.float64 or kind.kind in "iub"


def _joined(*parts: pa.Array | str) -> pa.Array:
    texts = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def _cells(column: pd.Series, separator: str) -> pa.Array:
    if column.dtype == np.float64:
        return _floats(column.to_numpy())
    cells = pa.array(column)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if column.dtype.kind == "b":
        cells = pa.array(["False", "True"]).take(cells.cast(pa.int8()))
    cells = cells.cast(_TEXT).fill_null("")
    if column.dtype.kind in "iub":
        return cells
    needs_quotes = pc.match_substring_regex(cells, f'[{separator}"\r\n]')
    quoted = _joined('"', pc.replace_substring(cells.filter(needs_quotes), '"', '""'), '"')
    return pc.replace_with_mask(cells, needs_quotes, quoted) if len(quoted) else cells


def _floats(values: np.ndarray) -> pa.Array:
    """Rounded to ten digits, and blank for NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        power = np.nan_to_num(_DIGITS - 1 - np.floor(np.log10(np.abs(values)))).clip(-_LARGEST_POWER, _LARGEST_POWER)
    scale = 10.0 ** np.abs(power)
    with np.errstate(over="ignore"):
        rounded = np.where(power >= 0, np.rint(values * scale) / scale, np.rint(values / scale) * scale)
    return pa.array(rounded, from_pandas=True).cast(_TEXT).fill_null("")
