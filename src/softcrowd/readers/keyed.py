"""Files with a row an item: gold labels, a model's probabilities, or a method's soft labels."""

from collections.abc import Sequence

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.formats.archives import Member
from softcrowd.readers.formats.sources import Source, read_sheets
from softcrowd.readers.headers import with_required_header
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_ids, tidy_label


def read_sheet(path: Source | Member, options: ReadOptions | None = None) -> Sheet:
    """A table with a header. Of a workbook, the first sheet."""
    sheet = with_required_header(read_sheets(path, options or ReadOptions())[0])
    if not len(sheet.table):
        raise InputError(f"{sheet.name} has a header and no rows.")
    return sheet


def item_ids(sheet: Sheet, column: str) -> pd.Series:
    """The ids in ``column``, each filled in and given once."""
    ids = tidy_ids(sheet.table[column])
    for wrong, what in ((ids == "", "has no item id"), (ids.duplicated(), "repeats an item id")):
        if wrong.any():
            row = wrong.to_numpy().argmax()
            raise InputError(
                f"{sheet.place(ids.index[row])} {what} ({column}={ids.iloc[row]!r}). Give each item one row."
            )
    return ids


def numbers(sheet: Sheet, columns: Sequence[str]) -> pd.DataFrame:
    """Finite numbers, written with a decimal point or a decimal comma."""
    cells = sheet.table[list(columns)]
    if not any(cells[column].str.contains(".", regex=False).any() for column in cells):
        cells = cells.apply(lambda column: column.str.replace(",", "."))
    values = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    if (bad := ~(values.abs() < float("inf"))).any(axis=None):
        row, column = (axis[0] for axis in bad.to_numpy().nonzero())
        raise InputError(
            f"{sheet.place(cells.index[row])}: {columns[column]!r} is {sheet.table[columns[column]].iloc[row]!r}, "
            "not a number. Correct it, or leave the column out."
        )
    return values


def to_classes(written: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Each name in the spelling of ``classes``, where it is one of them."""
    exact = {tidy_label(name): name for name in classes}
    loose = {name.casefold(): known for name, known in exact.items()}

    def spelt(name: str) -> str:
        tidy = tidy_label(name)
        return exact.get(tidy) or loose.get(tidy.casefold(), tidy)

    return [spelt(name) for name in written]


def keyed(sheet: Sheet) -> tuple[pd.Index, list[str]]:
    """The sheet's ids, and its other columns. It loses the rows that it has twice."""
    column = names.first(sheet.table, names.ITEM) or sheet.table.columns[0]
    sheet.table = sheet.table.drop_duplicates()
    ids = item_ids(sheet, column)
    return pd.Index(ids), [name for name in sheet.table if name != column]
