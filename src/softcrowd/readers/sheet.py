"""A file's table, with every cell as trimmed text."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, unknown
from softcrowd.ids import arrow_text, as_text
from softcrowd.readers.limits import check_shape
from softcrowd.readers.names import plain

SPACES = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
_OPENS_A_SPACE = np.isin(np.arange(256), [space.encode()[0] for space in SPACES])
_CLOSES_A_SPACE = np.isin(np.arange(256), [space.encode()[-1] for space in SPACES])
_TOOL_PREFIX = re.compile(r"^(Input\.|Answer\.|INPUT:|OUTPUT:|GOLDEN:)")
Padding = dict[tuple[Any, str], str]
ROW = "row number"  # as the item: every table has this column
NOBODY = "none"  # as the annotator: the votes do not say who cast them


class UnknownColumn(InputError):
    """The user named a column that this file lacks."""

    def __init__(self, message: str, wanted: str = "") -> None:
        super().__init__(message)
        self.wanted = wanted


@dataclass
class Sheet:
    """``table`` is indexed by the place of each row in the file, counted in ``unit``s. Blank is "".

    ``headed`` is False until the header of a text file or worksheet is found; the columns are then "1",
    "2" and so on. ``raw`` holds the columns that are not text: bytes and lists from Parquet. ``padding``
    has the spaces that a cell began with, by its place and text, since the offsets of spans count them. ``options``
    has all the classes of each question that had a column a class. ``title`` is a worksheet's. Where the rows came out
    of lists, the ``inherited`` columns are those of what held them.
    """

    name: str
    form: str
    table: pd.DataFrame
    unit: str = "row"
    headed: bool = True
    raw: dict[str, list[Any]] = field(default_factory=dict)
    padding: Padding = field(default_factory=dict)
    options: dict[str, list[str]] = field(default_factory=dict)
    title: str = ""
    inherited: frozenset[str] = frozenset()

    @property
    def own(self) -> list[str]:
        return [name for name in self.table if name not in self.inherited]

    def place(self, row: object) -> str:
        return f"{self.name}, {self.unit} {row}"

    def find(self, wanted: str, flag: str) -> str:
        """The column that the user means, by its name or its number from 1."""
        return find_column([*self.table.columns, *self.raw], wanted, f"{self.name}: {flag}")

    def cells(self, column: str) -> pd.Series:
        if column == ROW and ROW not in self.table:
            return pd.Series(np.arange(1, len(self.table) + 1), self.table.index).astype("str")
        return self.table[column]


def find_column(columns: Sequence[str], wanted: str, place: str) -> str:
    for form in (str, plain, lambda name: plain(bare(name))):
        found = [column for column in columns if form(column) == form(wanted)]
        if len(found) == 1:
            return found[0]
    if wanted.isdecimal() and 0 < int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise UnknownColumn(f"{place}: {unknown('column', wanted, columns)}", wanted)


def bare(column: str) -> str:
    """The name without the prefix that Mechanical Turk or Toloka gives it."""
    return _TOOL_PREFIX.sub("", column)


def cell_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str) if value else ""
    return as_text(value)


def trimmed(table: pd.DataFrame, padding: Padding | None = None) -> pd.DataFrame:
    """Text cells without stray spaces, and without the empty rows. ``padding`` gains what texts began with."""

    def strip(column: pd.Series) -> pd.Series:
        if not _may_have_stray_spaces(column):
            return column
        bare_cells = column.str.strip(SPACES)
        if padding is not None and not bare_cells.equals(column):
            for place, cell in column[column.str.startswith(tuple(SPACES))].items():
                padding[place, cell.strip(SPACES)] = cell[: len(cell) - len(cell.lstrip(SPACES))]
        return bare_cells

    table = table.astype("str").fillna("").apply(strip)
    is_filled = np.zeros(len(table), bool)
    for _, column in table.items():
        is_filled |= (column != "").to_numpy()
        if is_filled.all():
            return table
    return table[is_filled]


def _may_have_stray_spaces(column: pd.Series) -> bool:
    """A look at each cell's first and last byte, which spares most columns a copy."""
    text = arrow_text(column)
    if text is None:
        return True
    for chunk in text.chunks:
        edges = np.frombuffer(chunk.buffers()[1], np.int64)[chunk.offset :][: len(chunk) + 1] if len(chunk) else [0]
        if edges[-1] > edges[0]:
            data = np.frombuffer(chunk.buffers()[2], np.uint8)[: edges[-1]]
            # An empty cell shows its neighbours' bytes, which does no harm.
            first, last = data.take(edges[:-1], mode="clip"), data.take(np.subtract(edges[1:], 1), mode="clip")
            if _OPENS_A_SPACE[first].any() or _CLOSES_A_SPACE[last].any():
                return True
    return False


def grid(name: str, form: str, rows: Sequence[Sequence[str]], places: Iterable[int], unit: str) -> Sheet:
    """A sheet from ragged rows, whose header is not known yet."""
    check_shape(len(rows), width := max(map(len, rows), default=0), name)
    rows = [row if len(row) == width else (*row, *[""] * (width - len(row))) for row in rows]
    return unheaded(name, form, pd.DataFrame(rows, index=list(places), dtype=object), unit)


def unheaded(name: str, form: str, cells: pd.DataFrame, unit: str) -> Sheet:
    """The same from ``cells`` whose columns are numbered from 0."""
    padding: Padding = {}
    table = trimmed(cells, padding)
    table.columns = [str(number + 1) for number in table.columns]
    is_filled = [(column.iloc[:1] != "").any() or (column != "").any() for _, column in table.items()]
    return Sheet(name, form, table.loc[:, is_filled], unit, headed=False, padding=padding)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name, so that no column hides another."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result
