"""Delimited text to rows of cells, a block at a time.

Python's csv module says what a file means. Arrow is over ten times as fast, but it is lenient where that module is
strict, and it knows no line numbers. So Arrow gets only the blocks that both must read alike: those whose quotes are
all in order and whose rows are as wide as the row before. The start of a file, and any other block, goes to the module.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softcrowd.errors import InputError
from softcrowd.readers.formats.decoding import as_one_cell

_FIRST_BYTES = 30_000  # a title, the header and some rows; all of a small file
_BLOCK_BYTES = 500_000  # one odd row costs its whole block the slow way
_BYTES_A_COLUMN = 2_000  # a wide table gets larger blocks, since Arrow has work to do for each column of each
_MOST_LINES_IN_A_CELL = 1_000
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_TEXT = pa.large_string()


@dataclass
class Rows:
    """For each block, its ``cells`` by column or by row, and the ``lines`` that its rows start in.

    ``widths`` has the rows' numbers of fields, and ``last_width`` that of the latest row.
    """

    cells: list[pa.Table | list[tuple[str, ...]]] = field(default_factory=list)
    lines: list[np.ndarray] = field(default_factory=list)
    widths: set[int] = field(default_factory=set)
    last_width: int = 0

    def __len__(self) -> int:
        return sum(map(len, self.lines))

    def as_table(self) -> pd.DataFrame:
        """Indexed by line, with short rows filled up. The rows give up their cells, so that those are held once."""
        if not len(self):
            return pd.DataFrame()
        chunks: list[list[pa.Array]] = [[] for _ in range(max(self.widths))]
        for block in self.cells:
            for number, column in zip_longest(range(len(chunks)), _columns(block)):
                chunks[number] += column or [pa.repeat(pa.scalar("", _TEXT), len(block))]
        self.cells.clear()
        columns = {}
        for number, column in enumerate(chunks):
            columns[number] = pd.array(pa.concat_arrays(column), "str")
            column.clear()
        return pd.DataFrame(columns, np.concatenate(self.lines), copy=False)


def _columns(block: pa.Table | list[tuple[str, ...]]) -> Iterable[list[pa.Array]]:
    if isinstance(block, pa.Table):
        return (column.chunks for column in block.columns)
    return ([pa.array(cells, _TEXT)] for cells in zip_longest(*block, fillvalue=""))


def parse(data: memoryview, separator: str, name: str, *, quotes: bool = True) -> Rows:
    """``data`` is in UTF-8. Without ``quotes``, a quote is a character like any other."""
    rows, start, line = Rows(), 0, 1
    suits_arrow = separator.isascii() and separator not in " \0"
    while start < len(data):
        size = max(_BLOCK_BYTES, _BYTES_A_COLUMN * rows.last_width) if start else _FIRST_BYTES
        end = _line_end(data, start + size)
        block = None
        if suits_arrow and rows.last_width:
            block = _regular_block(data, start, end, separator) if quotes else bytes(data[start:end])
        if block and (count := _add_by_arrow(rows, block, line, separator, quotes)):
            start, line = start + len(block), line + count
        else:
            source = _Lines(data, start, end)
            _add_by_module(rows, source, line, separator, name, quotes)
            start, line = source.end, line + source.count
    return rows


def _line_end(data: memoryview, start: int) -> int:
    return _LINE_END.search(data, start).end()  # type: ignore[union-attr]


def _regular_block(data: memoryview, start: int, end: int, separator: str) -> bytes | None:
    """The whole rows from ``start`` to about ``end``, if each quote that opens a field is closed at the field's end.

    Beside quotes, no field may begin with a space, which only the csv module skips.
    """
    block = bytes(data[start:end])
    if b'"' not in block:
        return block
    sign = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^ "{sign}\r\n][^{sign}\r\n]*)?'
    grammar = rf"\A{cell}(?:[{sign}\r\n]{cell})*\z"
    if _matches(block, grammar):
        return block
    for _ in range(_MOST_LINES_IN_A_CELL):  # the block may have ended inside a quoted cell
        before, end = end, _line_end(data, end)
        if bytes(data[before:end]).count(b'"') % 2:
            break
    block = bytes(data[start:end])
    return block if _matches(block, grammar) else None


def _matches(block: bytes, pattern: str) -> bool:
    return pc.match_substring_regex(as_one_cell(block, pa.large_binary()), pattern)[0].as_py()


def _add_by_arrow(rows: Rows, block: bytes, line: int, separator: str, quotes: bool) -> int:
    """Returns the block's number of lines, or 0 if some row has another width."""
    from pyarrow import csv as arrow_csv

    titles = [str(number) for number in range(rows.last_width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(b"\n" + block),  # at the very start, Arrow would drop a byte order mark
            arrow_csv.ReadOptions(use_threads=False, block_size=len(block) + 2, column_names=titles),
            arrow_csv.ParseOptions(delimiter=separator, quote_char='"' if quotes else False, newlines_in_values=True),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(titles, _TEXT)),
        )
    except pa.ArrowInvalid:
        return 0
    if b" " in block and not (quotes and b'"' in block):
        table = pa.table([pc.ascii_ltrim(column, " ") for column in table.columns], titles)
    starts, count = _row_starts(block, table)
    rows.cells.append(table)
    rows.lines.append(line + starts)
    return count


def _row_starts(block: bytes, table: pa.Table) -> tuple[np.ndarray, int]:
    """The line that each row starts in, from 0, and the block's number of lines."""
    signs = np.frombuffer(block, np.uint8)
    ends = signs == ord("\n")
    if b"\r" in block:
        returns = np.flatnonzero(signs == ord("\r"))
        ends[returns] = ~ends.take(returns + 1, mode="clip")
    count = int(np.count_nonzero(ends)) + (not ends[-1])
    if count == len(table):
        return np.arange(count), count
    # Some lines are empty, or belong to a cell. A row starts in the first filled line that earlier rows have left.
    firsts = signs[np.append(0, np.flatnonzero(ends[:-1]) + 1)]
    filled = np.flatnonzero((firsts != ord("\n")) & (firsts != ord("\r")))
    if len(filled) == len(table):
        return filled, count
    taken = np.ones(len(table), int)
    for column in table.columns:
        taken += _further_filled_lines(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    return filled[np.cumsum(taken) - taken], count


def _further_filled_lines(cells: pa.LargeStringArray) -> np.ndarray | int:
    """For each cell, how many lines begin inside it and are not empty. The last holds at least the closing quote."""
    edges = np.frombuffer(cells.buffers()[1], np.int64)[cells.offset :][: len(cells) + 1]
    signs = np.frombuffer(cells.buffers()[2] or b"", np.uint8)[edges[0] : edges[-1]]
    if signs.min(initial=255) > ord("\r"):
        return 0
    breaks = np.flatnonzero((signs == ord("\n")) | (signs == ord("\r"))) + edges[0]
    cell = np.searchsorted(edges, breaks, side="right") - 1
    ends_a_run = (np.diff(breaks, append=-1) != 1) | (np.diff(cell, append=-1) != 0)
    return np.bincount(cell[ends_a_run], minlength=len(cells))


class _Lines:
    """The lines from ``start`` on. Those up to ``end`` are decoded at once; later ones move ``end``, one by one."""

    def __init__(self, data: memoryview, start: int, end: int) -> None:
        self._data = data
        self._first = io.StringIO(str(data[start:end], "utf-8"), newline="").readlines()
        self.end, self.count = end, len(self._first)
        self.is_spent = False

    def __iter__(self) -> Iterator[str]:
        yield from self._first[:-1]
        self.is_spent = True
        yield self._first[-1]
        while self.end < len(self._data):
            start, self.end = self.end, _line_end(self._data, self.end)
            self.count += 1
            yield str(self._data[start : self.end], "utf-8")


def _add_by_module(rows: Rows, source: _Lines, first_line: int, separator: str, name: str, quotes: bool) -> None:
    """Reads on past the block's last line until a row ends."""
    cells, lines = [], []
    for line, row in numbered_rows(source, separator, name, first_line=first_line, quotes=quotes):
        cells.append(tuple(row))  # the garbage collector stops visiting tuples of text, but not lists
        lines.append(line)
        if source.is_spent:
            break
    if cells:
        rows.cells.append(cells)
        rows.lines.append(np.array(lines))
        rows.widths.update(map(len, cells))
        rows.last_width = len(cells[-1])


def numbered_rows(
    source: Iterable[str], separator: str, name: str, *, first_line: int = 1, quotes: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, after the line that it starts in."""
    if quotes:
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    else:
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True, quoting=csv.QUOTE_NONE)
    line = first_line
    try:
        for row in reader:
            if row:
                yield line, row
            line = reader.line_num + first_line
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quote opens a field and is not closed at the field's end. "
            'Put the field in quotes, and write a quote inside it as "".'
        ) from None
