"""A row an item, and a column an annotator."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.ids import among
from softcrowd.readers import cells, names
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.layouts import counts, measurements, sharing
from softcrowd.readers.layouts.by_item import Cells, from_cells
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.layouts.layout import Layout
from softcrowd.readers.layouts.wide_columns import choose_annotators
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import with_item_key
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.totals import TOTALS


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    has_total = sheet.headed and len(sheet.table) > 1 and names.plain(sheet.table.iloc[-1, 0]) in TOTALS
    sheet = replace(sheet, table=sheet.table.iloc[:-1]) if has_total else sheet
    sheet, item, key = with_item_key(sheet, options.item)
    table, gold = sheet.table, gold_column(sheet, options)
    scheme = options.named_scheme
    is_measured = scheme is not None and not scheme.has_classes  # then a column of votes may never repeat either
    item = item or (None if is_measured and measurements.is_a_rater(table) else _row_ids(sheet))
    rest = [column for column in table if column not in (item, gold, *key)]
    annotators = [sheet.find(name, option("annotators")) for name in options.annotators]
    annotators = list(dict.fromkeys(annotators)) or sharing.named_family(rest, options.label)
    unlike = []
    if is_measured and not annotators:
        annotators = [name for name in rest if measurements.are_measured(table[name]) and not names.is_metadata(name)]
        annotators = _named_alike(annotators)
        unlike = measurements.unlike_the_rest(table, annotators)
    if scheme and scheme.empty_is_vote and not annotators:  # lists of spans may never be the same twice
        listing = [name for name in rest if cells.holds(table[name], list) and not names.is_metadata(name)]
        annotators = _named_alike(listing) if len(listing) > 1 else []
    may_be_counts = not options.layout and (scheme is None or scheme.picks_one)
    doubts = counts.doubts(sheet, annotators or rest, listed=bool(options.annotators)) if may_be_counts else []
    if not annotators:
        annotators, more = choose_annotators(sheet, rest, has_ids=bool(item))
        doubts += more
    if len(annotators) < (1 if options.layout or options.annotators else 2):
        grave = [doubt.message for doubt in doubts if doubt.grave]
        raise InputError(f"{sheet.name}: {grave[0] if grave else _lost(sheet, rest)}")
    row, column, label = _filled_cells(table[annotators])
    reading = from_cells(
        sheet,
        "wide table",
        f"annotators={quoted(annotators)}",
        item=item,
        gold=gold,
        inputs=[*key, *(name for name in rest if name not in annotators)],
        row=row,
        label=label,
        annotator=pd.array(annotators, "str").take(column),
    )
    reading.left_out["of totals"] = int(has_total)
    if not (options.layout or options.annotators) and not any(doubt.grave for doubt in doubts):
        if (item or not scheme or scheme.picks_one) and _looks_long(table, item, annotators, rest):
            reading.doubt(_lost(sheet, rest), grave=True)
        elif all(names.says_item(name) or names.says_question(name) for name in annotators):
            reading.doubt(
                f"the columns {quoted(annotators, 3)} are read as annotators, but are named like items. "
                f"If each row is an annotator, pass {option('layout', 'annotator-rows')}. "
                f"If they are annotators, pass {option('layout', 'wide')}.",
                grave=all(map(names.says_question, annotators)),
            )
    blanks = len(table) * len(annotators) - len(label)
    if scheme and scheme.empty_is_vote and blanks and not (label == NOTHING).any():
        reading.notes.append(
            f"{blanks:,} blank cells are read as no vote. Where someone saw an item and marked nothing, "
            f"write {NOTHING}."
        )
    reading.doubts += doubts + unlike
    return reading


def _filled_cells(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, Cells]:
    """The row, column and text of each, in reading order."""
    columns = [column.astype("str").array for _, column in table.items()]
    rows = [np.flatnonzero(column != "") for column in columns]
    texts = pd.concat([pd.Series(column.take(filled)) for column, filled in zip(columns, rows, strict=True)])
    row, column = np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
    order = row.argsort(kind="stable")
    return row[order], column[order], texts.array.take(order)


def _named_alike(columns: list[str]) -> list[str]:
    """Those that are named as annotators are, if several are. Else all."""
    families = [family for family in sharing.numbered_families(columns) if sharing.look_like_annotators(family)]
    named = [column for column in columns if names.says_annotator(column) or any(column in one for one in families)]
    return named if len(named) > 1 else columns


def _row_ids(sheet: Sheet) -> str | None:
    """A column with a usual name, or else a first column that never repeats and is not made of votes."""
    table = sheet.table
    if named := names.first(table, names.ITEM):
        return named
    first = table.iloc[:, 0]
    if (first == "").any() or first.duplicated().any() or table.shape[1] < 2:
        return None
    others = sharing.folded(pd.Series(list(cells.values_in(table.iloc[:, 1:])), dtype="str"))
    return None if among(sharing.folded(first), others).all() else str(first.name)


def _looks_long(table: pd.DataFrame, item: str | None, annotators: list[str], rest: list[str]) -> bool:
    if item:
        return table[item].nunique() < 0.7 * len(table)
    # In a long table of numbers, the ids take far more values than the labels do.
    distinct = sorted(table[column].nunique() for column in annotators)
    return len(rest) <= 4 and (table[annotators] != "").all(axis=None) and distinct[-1] > 2 * distinct[0] + 2


def _lost(sheet: Sheet, rest: list[str]) -> str:
    table = sheet.table
    message = (
        f"cannot tell where the votes are. Its columns are {quoted(table, 40)}, and its first row is "
        f"{quoted(table.iloc[0], 12)}. If each row is a vote, name its columns with {option('item')}, "
        f"{option('annotator')} and {option('label')} (names, or numbers from 1). If each column is an annotator, "
        f"list them with {option('annotators')}."
    )
    if len([column for column in rest if cells.may_be_classes(table[column])]) == 1 or names.first(rest, names.LABEL):
        message += f" If each file or sheet is one annotator's, pass {option('annotator_from_file', True)}."
    if listed := [column for column in rest if cells.holds(table[column], list)]:
        message += (
            f" If {listed[0]!r} lists each item's votes, pass {option('layout', 'lists')} {option('label', listed[0])}."
        )
        message += f" If each such column is an annotator's ticks or spans, name the {option('scheme')}."
    return message


LAYOUT = Layout(read, fits=lambda sheet, options: True)
