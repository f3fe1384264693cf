"""CSV and its kin. CleverCSV finds the separator, and Arrow reads the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.formats.decoding import as_one_cell
from softcrowd.readers.limits import MAX_BYTES, check_shape
from softcrowd.readers.sheet import Sheet, unheaded

SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe", " ": "space"}
_NO_SEPARATOR = "\x1e"
_SAMPLE_BYTES, _SAMPLE_ROWS = 200_000, 50


def read_delimited(data: bytes, name: str, encoding: str, separator: str | None) -> Sheet:
    """``data`` is in UTF-8, whatever ``encoding`` the file had."""
    csv.field_size_limit(MAX_BYTES)
    if hint := re.match(rb'"?sep=([ -~\t])"?[^\r\n]*', data):  # Excel's way to name the separator
        separator, data = separator or hint[1].decode(), data[hint.end() :]
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    by_name = {"\\t": "\t"} | {word: sign for sign, word in SEPARATORS.items()}
    separator = by_name.get(separator, separator) if separator else separator_of(sample)
    if separator is None:
        return unheaded(name, f"one column in {encoding}", _cells(data, sample, _NO_SEPARATOR, name), "line")
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{option('separator')} must be one character or a word such as tab, not {separator!r}.")
    form = f"{SEPARATORS.get(separator, repr(separator))}-separated {encoding}"
    if not separator.isascii():
        data, separator = data.replace(separator.encode(), b"\x1f"), "\x1f"
    return unheaded(name, form, _cells(data, sample, separator, name), "line")


def separator_of(sample: str) -> str | None:
    """None for one column. Under the lone heading ``text``, commas belong to the texts."""
    import clevercsv

    lines = list(islice(filter(str.strip, io.StringIO(sample, newline=None)), _SAMPLE_ROWS))
    present = [sign for sign in SEPARATORS if sign != " " and 2 * sum(sign in line for line in lines) >= len(lines)]
    if not lines or (re.fullmatch(r'"?\w+"?\s*', lines[0]) and names.matching(lines[:1], names.TEXT + names.LABEL)):
        return None
    if "\t" in present and len({line.count("\t") for line in lines}) == 1:  # texts and lists hold commas, not tabs
        return "\t"
    if len(present) == 1:
        return present[0]
    dialect = clevercsv.Sniffer().sniff("".join(lines), delimiters=present or list(SEPARATORS))
    return (dialect and dialect.delimiter) or (present[0] if present else None)


def _cells(data: bytes, sample: str, separator: str, name: str) -> pd.DataFrame:
    """Indexed by line. A quote that is not closed would swallow the rows after it, and many a TSV never quotes."""
    if b'"' not in data:
        return _parsed(data, sample, separator, name, quotes=False)
    sign = rf"\x{ord(separator):02x}"
    is_even = separator == "\t" and len({line.count(b"\t") for line in data.splitlines()} - {0}) == 1
    # Where every line has all the tabs, no field holds both a tab and a line end.
    quoted = r'"(?:[^"\t]|"")*"|"(?:[^"\n]|"")*"' if is_even else r'"(?:[^"]|"")*"'
    field = rf' *(?:(?:{quoted}) *|[^ "{sign}\r\n][^{sign}\r\n]*)?'
    text, fields = as_one_cell(data), rf"\A(?:{field}[{sign}\r\n])*"
    is_sound = pc.match_substring_regex(text, rf"{fields}{field}\z")[0].as_py()
    if not (is_sound or is_even or separator == _NO_SEPARATOR):
        rest = pc.replace_substring_regex(text, fields, "", max_replacements=1)[0].as_py()
        line = data.count(b"\n") - rest.count("\n") + 1
        raise InputError(
            f"{name}, line {line}: a quote opens a field and is not closed at the field's end. "
            'Put the field in quotes, and write a quote inside it as "".'
        )
    return _parsed(data, sample, separator, name, quotes=is_sound or not (is_even or data.count(b'"') % 2))


def _parsed(data: bytes, sample: str, separator: str, name: str, *, quotes: bool) -> pd.DataFrame:
    def rows(text: str) -> Iterator[list[str]]:
        lines, quote = io.StringIO(text, newline=""), '"' if quotes else None
        return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number] = next(rows(row.text), [])
        return "skip"

    ragged: dict[int, list[str]] = {}
    width = max(Counter(map(len, filter(None, islice(rows(sample), _SAMPLE_ROWS)))).most_common(1), default=[1])[0]
    check_shape(1, width, name)
    titles = [str(number) for number in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data or b"\n"),
        arrow_csv.ReadOptions(use_threads=False, block_size=min(len(data) + 2, 1 << 27), column_names=titles),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quotes else False,
            newlines_in_values=quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(titles, pa.large_string())),
    )
    cells = table.to_pandas().set_axis(range(width), axis=1)
    if quotes and re.search(re.escape(separator) + ' +"', sample):  # as people type it: a, "b"
        cells = cells.apply(lambda column: column.str.replace(r'^ +"(.*)" *$', r"\1", regex=True))
    numbers = pd.RangeIndex(1, len(cells) + len(ragged) + 1)
    check_shape(len(numbers), max(map(len, ragged.values()), default=width), name)
    if ragged:
        others = pd.DataFrame([dict(enumerate(row)) for row in ragged.values()], list(ragged), dtype="str")
        cells = pd.concat([cells.set_axis(numbers.difference(others.index)), others]).sort_index().fillna("")
    if quotes and data.count(b"\n") > len(cells):
        breaks = sum(column.str.count("\n").to_numpy() for _, column in cells.items())
        return cells.set_axis(numbers + np.cumsum(breaks) - breaks)
    return cells.set_axis(numbers)
