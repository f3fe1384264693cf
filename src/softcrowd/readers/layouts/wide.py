"""A row an item, and a column an annotator."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, per_item
from softcrowd.readers.sheet import Sheet

_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")


def read_wide(sheet: Sheet, options: ReadOptions) -> Reading:
    has_total = sheet.headed and names.plain(sheet.table.iloc[-1, 0]) in _TOTALS
    sheet = replace(sheet, table=sheet.table.iloc[:-1]) if has_total and len(sheet.table) > 1 else sheet
    table, gold = sheet.table, gold_column(sheet, options)
    item = sheet.find(options.item, option("item")) if options.item else _row_ids(table)
    rest = [column for column in table if column not in (item, gold)]
    annotators = [sheet.find(name, option("annotators")) for name in options.annotators] or annotator_columns(
        table, rest
    )
    if not (options.layout or options.annotators):
        _check_wide(sheet, item, annotators, rest)
    ids = table[item] if item else pd.Series(np.arange(1, len(table) + 1), table.index).astype(str)
    cells = table[annotators].to_numpy()
    row, column = np.nonzero(cells != "")
    votes = {
        "item": ids.to_numpy()[row],
        "annotator": np.array(annotators, object)[column],
        "label": cells[row, column],
    }
    if gold:
        votes["gold"] = table[gold].to_numpy()[row]
    inputs = [name for name in rest if name not in annotators and (table[name] != "").any()]
    words = [f"item={item!r}" if item else "items numbered by row", f"annotators={quoted(annotators)}"]
    words += [f"gold={gold!r}"] * bool(gold) + [f"not votes={quoted(inputs)}"] * bool(inputs)
    reading = Reading(
        sheet,
        "wide table" + " without a header" * (not sheet.headed),
        ", ".join(words),
        pd.DataFrame(votes, index=table.index[row], dtype="str"),
        per_item(table.assign(**{"": ids}), "", inputs),
        has_ids=bool(item),
    )
    reading.left_out += Counter({"without any vote": len(table) - len(np.unique(row)), "of totals": int(has_total)})
    return reading


def _classes(cells: pd.Series) -> pd.Series:
    return cells[cells != ""].str.casefold().str.replace(r"\.0+$", "", regex=True)


def _row_ids(table: pd.DataFrame) -> str | None:
    """A column with a usual name, or else a first column that never repeats and is not made of votes."""
    if named := names.first(table, names.ITEM):
        return named
    first = table.iloc[:, 0]
    if (first == "").any() or first.duplicated().any() or table.shape[1] < 2:
        return None
    others = _classes(pd.Series(pd.unique(table.iloc[:, 1:].to_numpy().ravel()), dtype="str"))
    return None if _classes(first).isin(others).all() else str(first.name)


def _stem(column: str) -> str:
    return re.sub(r"\d+", "", names.plain(column))


def annotator_columns(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Annotators draw on one set of classes, or are named alike (rater_1, rater_2)."""
    values = {c: _classes(table[c]).value_counts() for c in columns if names.plain(c) not in names.NOT_ANNOTATORS}
    users = Counter(value for counts in values.values() for value in counts.index)

    def overlaps(counts: pd.Series) -> bool:
        common = counts[[users[value] > 1 for value in counts.index]]
        return len(common) > 0 and (2 * common.sum() >= counts.sum() or 2 * len(common) >= len(counts))

    shared = {column for column, counts in values.items() if overlaps(counts)}
    stems = {column: _stem(column) for column in values}
    if len(labels := [column for column in values if stems[column] == "label"]) == 1 and len(shared) > 2:
        del values[labels[0]]  # a lone "label" beside annotators is their consensus, or gold
    usual = ({stems[column] for column in shared} - {""}) | set(names.ANNOTATOR + names.LABEL[:6])

    def alike(column: str) -> bool:
        return stems[column] in usual and stems[column] != names.plain(column)

    def fills_few(column: str) -> bool:  # too few votes to share a class for sure, and nothing says otherwise
        return column.isdecimal() and len(values[column]) <= len(table) / 2

    return [c for c in values if len(values[c]) and (c in shared or alike(c) or (shared and fills_few(c)))]


def _check_wide(sheet: Sheet, item: str | None, annotators: list[str], rest: list[str]) -> None:
    """Refuse tables that are something else, which would otherwise be misread."""
    table = sheet.table
    distinct = sorted(table[column].nunique() for column in annotators)
    repeats = item and table[item].nunique() < 0.7 * len(table)
    # In a long table of numbers, the ids take far more values than the labels do.
    dense = len(rest) <= 4 and len(annotators) > 1 and not item and (table[annotators] != "").all(axis=None)
    if len(annotators) < 2 or repeats or (dense and distinct[-1] > 2 * distinct[0] + 2):
        raise InputError(
            f"{sheet.name}: cannot tell where the votes are. Its columns are {quoted(table, 40)}. "
            f"If each row is a vote, name its columns with {option('item')}, {option('annotator')} and "
            f"{option('label')} "
            f"(names, or numbers from 1). If each column is an annotator, list them with {option('annotators')}."
        )
    families = [list(group) for _, group in groupby(sorted(annotators, key=_stem), _stem)]
    families = [family for family in families if len(family) > 1]
    vocabularies = [{value for column in family for value in _classes(table[column]).unique()} for family in families]
    if len(families) > 1 and not set.intersection(*vocabularies):
        raise InputError(
            f"{sheet.name}: the columns {quoted(families[0], 3)} and {quoted(families[1], 3)} hold different things. "
            f"List those that hold the votes with {option('annotators')}."
        )
    if sheet.headed and len(table) >= 10 and len(annotators) <= 1000:
        totals = table[annotators].apply(pd.to_numeric, errors="coerce").sum(axis=1, skipna=False)
        if distinct[-1] > 1 and totals.notna().all() and np.ptp(totals) < 0.02:
            raise InputError(
                f"{sheet.name}: every row adds up to {totals.iloc[0]:g}, so these look like counts or shares of "
                f"classes, not annotators' votes. "
                f"Give the single votes, or pass {option('layout', 'wide')} if they are."
            )
