"""A row an item, with its votes in lists: a list of objects, two parallel lists, or one list of bare labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names
from softcrowd.readers.formats.records import flat
from softcrowd.readers.layouts import long, sharing
from softcrowd.readers.layouts.by_item import from_cells
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.layouts.layout import Layout
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, one_question
from softcrowd.readers.selection import with_item_key
from softcrowd.readers.sheet import SPACES, Sheet, cell_text

_JOINERS = ",;|"
_ROW_NUMBER = "row number"


def fits(sheet: Sheet, options: ReadOptions) -> bool:
    if has_listed_objects(sheet, options) or _annotator_list(sheet, options):
        return True
    table = sheet.table
    if options.annotator or names.matching(table, names.ANNOTATOR) or not (found := _label_lists(sheet, options)):
        return False
    if options.label:
        return True
    others = sharing.annotator_columns(table, [column for column in table if not names.is_metadata(column)])
    others = [column for column in others if column not in found]
    # Columns of single votes go before a list of the same votes. Other columns may share values by chance.
    listed = {cell_text(label).casefold() for labels in _lists(sheet, found[0]) for label in labels}
    voters = [column for column in others if cells.classes_in(table[column]) <= listed]
    is_wide = len(voters) > 1 or (len(others) > 1 and sharing.look_like_annotators(others))
    is_wide = is_wide or (len(others) > 1 and not _is_named(found[0], None, names.VOTE_LISTS))
    return not is_wide and not sharing.numbered_families(found)


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    if objects := _object_lists(sheet, options):
        return _read_objects(sheet, objects, options)
    if annotators := _annotator_list(sheet, options):
        return _read_parallel(sheet, annotators, options)
    return _read_anonymous(sheet, options)


def has_listed_objects(sheet: Sheet, options: ReadOptions) -> bool:
    return bool(_object_lists(sheet, options))


def _is_named(column: str, wanted: str | None, usual: tuple[str, ...]) -> bool:
    forms = {names.plain(column), names.plain(names.leaf(column))}
    return names.plain(wanted) in forms if wanted else not forms.isdisjoint(usual)


def _object_lists(sheet: Sheet, options: ReadOptions) -> list[str]:
    """The columns that list objects with an annotator in each, or else with a label in each."""
    named, unnamed = [], []
    for column in sheet.table:
        first = next((cell for cell in cells.sample(sheet.table[column]) if cell != "[]"), "")
        value = cells.nested(first) if first.startswith("[") else None
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            continue
        keys = flat(value[0])
        if any(_is_named(key, None, names.ANNOTATOR) or f"{column}.{key}" == options.annotator for key in keys) or (
            options.annotator in keys and options.annotator not in sheet.table
        ):
            named.append(column)
        elif _is_named(column, None, names.VOTE_LISTS) and names.matching(keys, names.LABEL) and "start" not in keys:
            unnamed.append(column)
    return named or ([] if options.annotator or names.matching(sheet.table, names.ANNOTATOR) else unnamed)


def _read_objects(sheet: Sheet, found: list[str], options: ReadOptions) -> Reading:
    question, _, field = (options.label or "").partition(".")
    if picked := [column for column in found if names.plain(column) == names.plain(question)]:
        found, options = picked, replace(options, label=field or None)
    column = one_question(sheet, found)
    votes = _lists(sheet, column, "")
    for place, listed in zip(sheet.table.index, votes, strict=True):
        if not all(isinstance(vote, dict) for vote in listed):
            raise InputError(f"{sheet.place(place)}: {column!r} must list an object for each vote. Correct it.")
    inner = pd.DataFrame([flat(vote) for listed in votes for vote in listed], dtype=object)
    inner = inner.astype("str").fillna("").apply(lambda values: values.str.strip(SPACES))
    titles = {key: f"{column}.{key}" if key in sheet.table else key for key in inner}

    def inside(wanted: str | None, usual: tuple[str, ...]) -> str | None:
        keys = [key for key in inner if _is_named(key, wanted, usual)]
        return titles[keys[0]] if len(keys) == 1 else wanted

    # A field of the votes goes before a field of the item that has the same name.
    annotator, label = inside(options.annotator, names.ANNOTATOR), inside(options.label, names.LABEL)
    inner = inner.rename(columns=titles)
    if not annotator and not names.matching(inner, names.ANNOTATOR):
        fields = replace(sheet, table=inner)
        label = fields.find(label, option("label")) if label else one_question(fields, list(inner), sure=False)
        return _anonymous(sheet, column, [len(listed) for listed in votes], inner[label].tolist(), options)
    return _as_long(sheet, [column], inner, votes, replace(options, annotator=annotator, label=label))


def _joiner(column: pd.Series) -> str | None:
    """The sign between the members of the cells' lists, or "" for lists in brackets."""
    if cells.holds(column, list):
        return ""
    values = cells.sample(column)
    used = {sign: sum(sign in value for value in values) for sign in _JOINERS}
    return max(used, key=used.__getitem__) if any(used.values()) else None


def _split(cell: str, joiner: str) -> list[Any]:
    if joiner:
        return [part.strip(SPACES) for part in cell.split(joiner)] if cell else []
    value = cells.nested(cell)
    return value if isinstance(value, list) else [value] if cell else []


def _lists(sheet: Sheet, column: str, joiner: str | None = None) -> list[list[Any]]:
    joiner = _joiner(sheet.table[column]) or "" if joiner is None else joiner
    return [_split(cell, joiner) for cell in sheet.table[column].tolist()]


def _annotator_list(sheet: Sheet, options: ReadOptions) -> str | None:
    """The column that lists each item's annotators."""
    table = sheet.table
    usual = names.ANNOTATOR_LISTS + names.ANNOTATOR
    found = [column for column in table if _is_named(column, options.annotator, usual)]
    if options.annotator and options.annotator.isdecimal() and not found:
        found = [sheet.find(options.annotator, option("annotator"))]
    for column in found:
        if _joiner(table[column]) is not None and _parallel_to(replace(sheet, table=table.iloc[:200]), column):
            return column
    return None


def _parallel_to(sheet: Sheet, annotators: str) -> list[str]:
    """The columns whose lists are mostly as long as those of the annotators."""
    lengths = np.array([len(listed) for listed in _lists(sheet, annotators)])
    several = lengths > 1 if (lengths > 1).any() else lengths > 0
    found, is_plural = [], _is_named(annotators, None, names.ANNOTATOR_LISTS)
    for column in sheet.table:
        is_text = names.matching([column], names.TEXT + names.TEXT_PAIR)
        if column != annotators and not is_text and _joiner(sheet.table[column]) is not None:
            same = np.array([len(listed) for listed in _lists(sheet, column)]) == lengths
            # In a wide table, an "expert" may choose "Yes, clearly" as the others do.
            is_peer = not is_plural and sheet.table[column][several].isin(sheet.table[annotators]).mean() > 0.5
            if several.any() and same[several].mean() > 0.5 and not is_peer:
                found.append(column)
    return found


def _read_parallel(sheet: Sheet, annotators: str, options: ReadOptions) -> Reading:
    found, who = _parallel_to(sheet, annotators), _lists(sheet, annotators)
    if options.label:
        label = sheet.find(options.label, option("label"))
    else:
        usual = [column for column in found if _is_named(column, None, names.LABEL + names.VOTE_LISTS)]
        plain = [column for column in found if not names.is_metadata(names.leaf(column))]
        label = one_question(sheet, usual or plain or found, sure=bool(usual or plain))
    inner = {}
    for column in dict.fromkeys([annotators, label, *found]):
        listed = _lists(sheet, column)
        uneven = [place for place, (one, other) in enumerate(zip(listed, who, strict=True)) if len(one) != len(other)]
        if uneven and column == label:
            row = uneven[0]
            raise InputError(
                f"{sheet.place(sheet.table.index[row])}: {annotators!r} lists {len(who[row])} annotators, but "
                f"{label!r} lists {len(listed[row])} labels. Give each annotator one label, in the same order."
            )
        if not uneven:
            is_status = names.matching([names.leaf(column)], names.STATUS) and "status" not in sheet.table
            inner["status" if is_status else column] = [cell_text(one).strip(SPACES) for row in listed for one in row]
    options = replace(options, annotator=annotators, label=label)
    return _as_long(sheet, [annotators, label, *found], pd.DataFrame(inner, dtype="str"), who, options)


def _as_long(
    sheet: Sheet, used: list[str], inner: pd.DataFrame, lists: list[list[Any]], options: ReadOptions
) -> Reading:
    """``inner`` has a row for each member of the ``lists``, and takes the place of the columns ``used``."""
    outer = sheet.table.drop(columns=used)
    if options.item and isinstance(options.item, str) and options.item.isdecimal():
        options = replace(options, item=sheet.find(options.item, option("item")))
    item = options.item or names.first(outer, names.ITEM) or names.first(inner, set(names.ITEM) - set(long.VAGUE_IDS))
    texts = [column for column in names.matching(outer, names.TEXT + names.IMAGE) if outer[column].is_unique]
    if not (item := item or next(iter(texts), None) or _unique_id(outer)):
        outer, item = outer.assign(**{_ROW_NUMBER: [str(n + 1) for n in range(len(outer))]}), _ROW_NUMBER
    lengths = np.array([len(listed) for listed in lists])
    outer = outer.iloc[np.arange(len(outer)).repeat(lengths)]
    table = pd.concat([outer.reset_index(drop=True), inner], axis=1).set_axis(outer.index)
    reading = long.read(replace(sheet, table=table, headed=True), replace(options, item=item))
    reading.layout, reading.has_ids = "lists of votes", item != _ROW_NUMBER
    reading.left_out["without any vote"] = int((lengths == 0).sum())
    return reading


def _unique_id(table: pd.DataFrame) -> str | None:
    """A column such as ``pairID`` that never repeats."""
    found = [column for column in table if names.words(column)[-1:] == ["id"]]
    return next((column for column in found if table[column].is_unique and (table[column] != "").all()), None)


def _label_lists(sheet: Sheet, options: ReadOptions) -> list[str]:
    """The columns that, by name, list labels, and in which some row has more than one."""
    table = sheet.table
    if options.label:
        found = [column for column in table if _is_named(column, options.label, ())]
    else:
        usual = [column for column in table if set(names.words(column)[-1:]) & {*names.VOTE_LISTS, "label"}]
        found = [column for column in usual if not names.is_verdict(column)]
    return [
        column
        for column in found
        if (joiner := _joiner(table[column])) is not None
        and not cells.are_prose(
            table[column].str.replace(f"{joiner} ", joiner, regex=False) if joiner else table[column]
        )
        and np.mean([len(_split(cell, joiner)) > 1 for cell in cells.sample(table[column])]) > (0.5 if joiner else 0)
    ]


def _read_anonymous(sheet: Sheet, options: ReadOptions) -> Reading:
    found = _label_lists(sheet, options)
    column = sheet.find(options.label, option("label")) if options.label else one_question(sheet, found)
    lists = _lists(sheet, column)
    labels = [cell_text(label).strip(SPACES) for listed in lists for label in listed]
    reading = _anonymous(sheet, column, [len(listed) for listed in lists], labels, options)
    if options.layout:
        return reading
    anyway = f"If each list is an item's votes, pass {option('layout', 'lists')}."
    words = names.first(sheet.table, names.TOKENS)
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(float)
    if words and [len(listed) for listed in _lists(sheet, words)] == [len(listed) for listed in lists]:
        spans = f"For spans, pass {option('scheme', 'spans')}, and say who tagged them."
        reading.doubt(f"{column!r} has a tag for each of the {words!r}. {spans} {anyway}", grave=True)
    elif len({len(listed) for listed in lists}) == 1 and _add_up_evenly(numbers.reshape(len(lists), -1)):
        counts = f"{option('layout', 'counts')} {option('label', column)}"
        reading.doubt(
            f"the lists in {column!r} all add up to the same, so they look like counts or shares of classes. "
            f"For whole counts, pass {counts}. {anyway}",
            grave=True,
        )
    elif all(len(set(map(cell_text, listed))) == len(listed) for listed in lists):
        reading.doubt(
            f"no list in {column!r} has a label twice, so each looks like several labels by one annotator. "
            f"Multi-label data must say who voted, as with {option('annotator_from_file', True)}. {anyway}",
            grave=True,
        )
    return reading


def _add_up_evenly(values: np.ndarray) -> bool:
    return len(values) > 3 and bool(np.ptp(values.sum(axis=1)) <= 0.021 and np.ptp(values, axis=0).any())


def _anonymous(sheet: Sheet, column: str, lengths: list[int], labels: list[str], options: ReadOptions) -> Reading:
    sheet, item, _ = with_item_key(sheet, options.item)
    table, gold = sheet.table, gold_column(sheet, options)
    item = item or names.first(table, names.ITEM) or _unique_id(table)
    row, label = np.arange(len(table)).repeat(lengths), np.array(labels, object)
    return from_cells(
        sheet,
        "lists of votes",
        f"labels={quoted([column])}",
        item=item,
        gold=gold,
        inputs=[name for name in table if name not in (item, gold, column)],
        row=row[label != ""],
        label=label[label != ""],
    )


LAYOUT = Layout(read, fits)
