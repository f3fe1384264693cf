"""Lists and objects in the cells of a table, so that Parquet, DataFrames and CSV read as JSON does."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.readers import cells, names
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.formats.records import Records, flat
from softcrowd.readers.limits import check_shape
from softcrowd.readers.sheet import Sheet, cell_text, trimmed

_SHORTEST_VECTOR = 100


def with_raw_as_text(sheet: Sheet, keeps_empty: bool = False) -> Sheet:
    """Lists and objects become JSON text. Bytes and long vectors of features are no votes, and are dropped."""
    raw = {name: list(map(_with_empty_lists, values)) if keeps_empty else values for name, values in sheet.raw.items()}
    columns = {
        name: pd.Series([cell_text(_without_bytes(value)) for value in values], sheet.table.index, dtype="str")
        for name, values in raw.items()
        if not any(isinstance(value, bytes) or _is_vector(value) for value in values)
    }
    return replace(sheet, table=sheet.table.assign(**columns), raw={}) if sheet.raw else sheet


def with_empties(records: Records, are_kept: bool) -> Records:
    return replace(records, values=list(map(_with_empty_lists, records.values))) if are_kept else records


def _with_empty_lists(value: Any) -> Any:
    """An empty list would become a blank cell. In a wide table that is no vote, while the list is a vote for none."""
    if isinstance(value, dict):
        return {key: _with_empty_lists(inner) for key, inner in value.items()}
    return NOTHING if isinstance(value, list) and not value else value


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= _SHORTEST_VECTOR and isinstance(value[0], float)


def _without_bytes(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _without_bytes(inner) for key, inner in value.items() if not isinstance(inner, bytes)}
    if isinstance(value, list | tuple | np.ndarray):
        return [_without_bytes(inner) for inner in value]
    return value.item() if isinstance(value, np.generic) else value


def has_nested_cells(sheet: Sheet, rows: int) -> bool:
    return any(cell.startswith(("[", "{")) for cell in sheet.table.iloc[:rows].to_numpy().ravel())


def as_records(sheet: Sheet | Records, rows: int | None = None) -> Records:
    """The first ``rows`` rows, or all, with their lists and objects nested again. Records stay as they are."""
    if isinstance(sheet, Records):
        return sheet
    table = sheet.table.iloc[:rows]
    titles = list(table.columns)
    values = [
        {title: cells.nested(cell) if cell else None for title, cell in zip(titles, row, strict=True)}
        for row in table.to_numpy().tolist()
    ]
    files = [sheet.name] * len(values)
    return Records(sheet.name, sheet.form, sheet.unit, values, list(table.index), files, padding=sheet.padding)


def with_objects_as_columns(sheet: Sheet, nested: list[str], label: str | None) -> Sheet:
    """Each key becomes a column with a dotted name: of ``nested`` columns, and of those named like votes or counts."""
    table = sheet.table
    usual = () if names.matching(table, names.ANNOTATOR) else names.VOTE_LISTS + names.COUNTS + names.ANNOTATOR_LISTS
    for column in [name for name in table if name in (*nested, label) or names.has_word(name, usual)]:
        if cells.holds(table[column], dict):
            rows = [flat({column: cells.nested(cell) or {}}) for cell in table[column]]
            check_shape(len(rows), len({key for row in rows for key in row}), sheet.name)
            inner = trimmed(pd.DataFrame(rows, dtype=object)).reindex(range(len(rows)), fill_value="")
            inner = inner.drop(columns=[name for name in inner if name != column and name in table])
            table = pd.concat([table.drop(columns=column), inner.set_axis(table.index)], axis=1)
    return replace(sheet, table=table)
