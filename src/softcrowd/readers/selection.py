"""The rows and columns that the user's options pick."""

import csv
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, unknown
from softcrowd.readers import names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.tidy import tidy_ids


def listed_columns(sheet: Sheet, wanted: str | Sequence[str], name: str) -> list[str]:
    """The columns that the option ``name`` lists. Commas separate them, unless a column has that very name."""
    found = []
    for text in [wanted] if isinstance(wanted, str) else wanted:
        parts = [text]
        if "," in text and text.casefold() not in {column.casefold() for column in sheet.table}:
            parts = [part.strip() for part in next(csv.reader([" ".join(text.splitlines())])) if part.strip()] or parts
        found += [sheet.find(part, option(name)) for part in parts]
    return list(dict.fromkeys(found))


def item_key(sheet: Sheet, wanted: str | Sequence[str] | None) -> list[str]:
    """The columns that the option ``item`` names."""
    if wanted in (ROW, (ROW,), [ROW]):
        return [ROW]
    return listed_columns(sheet, wanted, "item") if wanted else []


def with_item_key(sheet: Sheet, key: Sequence[str]) -> tuple[Sheet, str]:
    """The sheet with a column of the ids that the columns ``key`` give together, and that column."""
    name = " + ".join(key)
    if name in sheet.table:
        return sheet, name
    ids = joined_key(sheet.table, key) if len(key) > 1 else sheet.cells(name)
    return replace(sheet, table=sheet.table.assign(**{name: ids})), name


def gold_column(sheet: Sheet, options: ReadOptions) -> str | None:
    if options.gold_column:
        return sheet.find(options.gold_column, option("gold_column"))
    return names.first(sheet.table, names.GOLD)


def joined_key(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """One id for each combination of values. A bar inside a value is doubled, so that no two ids coincide."""
    first, *others = (tidy_ids(table[column]).str.replace("|", "||", regex=False) for column in columns)
    for cells in others:
        first = first + " | " + cells
    return first.where((table[list(columns)] != "").any(axis=1), "")


def wanted_rows(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The rows that ``where`` keeps. Several values for one column are alternatives."""
    values: dict[str, list[str]] = {}
    for condition in options.where:
        name, sign, value = condition.partition("=")
        if not sign:
            raise InputError(
                f"{option('where')} takes a column and a value, as in {option('where', ['field=mood'])}, "
                f"not {condition!r}."
            )
        column = sheet.find(name.strip(), option("where"))
        if not (sheet.table[column] == value.strip()).any():
            known = sheet.table[column].unique()[:100]
            raise InputError(f"{sheet.name}: {option('where')}: {unknown(f'value of {column}', value, known)}")
        values.setdefault(column, []).append(value.strip())
    table = sheet.table
    for column, allowed in values.items():
        table = table[table[column].isin(allowed)]
    if table.empty:
        raise InputError(f"{sheet.name}: no row meets all of {option('where', options.where)}. Drop a condition.")
    return replace(sheet, table=table)
