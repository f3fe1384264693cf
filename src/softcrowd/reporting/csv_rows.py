"""A table's rows as CSV, a column at a time. The bytes are those that pandas would write, a cell at a time."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

FLOAT = "%.10g"
# With this line ending, a lone carriage return inside a value is quoted too.
LINE_END = "\r\n"
_DIGITS = 10
_LAST_PLAIN_PLACE = 4  # after the point; a number that starts further right gets an exponent
_LAST_PLACE = 290  # ten to the power of more would overflow
_SURE = 0.4999  # scaling errs by under 0.00001 of the last digit, so nearer to a half, the rounding is left to Python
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
    """As ``FLOAT`` spells them, and blank for NaN. Probabilities go by whole numbers; Python spells any others."""
    is_small = (values > 10.0**-_LAST_PLACE) & (values < 9)
    small = np.where(is_small, values, 1)
    place = -np.floor(np.log10(small)).astype(int)  # of the first digit, after the point
    scaled = small * (10.0 ** np.arange(_DIGITS - 1, _DIGITS + _LAST_PLACE + 1))[place]
    digits = np.rint(scaled).astype(np.int64)
    is_spelt = is_small & (np.abs(scaled - digits) < _SURE)
    carries = digits == 10**_DIGITS
    digits[carries], place[carries] = 10 ** (_DIGITS - 1), place[carries] - 1

    # The first digit and all that comes before the second; the other digits, without their last zeros; the exponent.
    forms = ["{}.", *("0." + "0" * zeros + "{}" for zeros in range(_LAST_PLAIN_PLACE))]
    heads = pa.array([form.format(first) for form in forms for first in range(10)] + [""], _TEXT)
    head = np.where(place > _LAST_PLAIN_PLACE, 0, place) * 10 + digits // 10 ** (_DIGITS - 1)
    is_zero = (values == 0) & ~np.signbit(values)
    head[is_zero] = len(heads) - 1
    rest = pc.binary_slice(pa.array(digits).cast(_TEXT).view(pa.large_binary()), 1, _DIGITS).view(_TEXT)
    cells = pc.ascii_rtrim(_joined(heads.take(head), rest), "0.")
    if is_zero.any() or place.max() > _LAST_PLAIN_PLACE:
        ends = [f"e-{one:02}" if one > _LAST_PLAIN_PLACE else "" for one in range(place.max() + 1)]
        cells = _joined(cells, pa.array([*ends, "0"], _TEXT).take(np.where(is_zero, len(ends), place)))

    if (others := ~(is_spelt | is_zero)).any():
        spelt = ["" if value != value else FLOAT % value for value in values[others].tolist()]
        cells = pc.replace_with_mask(cells, pa.array(others), pa.array(spelt, _TEXT))
    return cells
