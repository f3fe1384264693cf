"""A row an annotator, and a column an item, as in a survey."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names
from softcrowd.readers.layouts import sharing
from softcrowd.readers.layouts.layout import Layout
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Doubt, Reading
from softcrowd.readers.selection import columns_hint, listed_columns
from softcrowd.readers.sheet import Sheet

_PERSONAL = re.compile(
    r"(?i)\b(consent|how old|your (full |first |last )?(name|age|gender|e-?mail|(prolific|worker|mturk) id))\b"
)
_LONGEST_NAME = 3  # words; a longer title is a question, whatever words it has


def fits(sheet: Sheet, options: ReadOptions) -> bool:
    table = sheet.table
    if options.item or options.label or table.shape[1] < 3 or names.matching(table, names.LABEL):
        return False
    first = table.columns[0]
    named = sheet.find(options.annotator, option("annotator")) if options.annotator else None
    named = named or names.first(table, names.ANNOTATOR)
    by_values = not named and all(names.says_annotator(cell) and len(cell) < 30 for cell in cells.sample(table[first]))
    who = named or (first if by_values else None)
    if not who or not table[who].is_unique or (table[who] == "").any():
        return False
    others = [column for column in table if column != who]
    if names.matching(others, set(names.ITEM + names.TEXT + names.IMAGE) - {"id"}):
        return False
    items = sharing.annotator_columns(table, others)
    if len(items) < 2 or sharing.look_like_annotators(items) or who in sharing.annotator_columns(table, [who, *items]):
        return False
    return by_values or names.says_annotator(who) or 2 * sum(map(names.says_item, items)) > len(items)


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table
    first = table.iloc[:, 0]
    others = set().union(*(cells.classes_in(table[column]) for column in table.columns[1:]))
    is_name = first.is_unique and (first != "").all() and not cells.classes_in(first) <= others
    who = names.first(table, names.ANNOTATOR) or (str(first.name) if is_name else None)
    return read_survey(sheet, options, "table with a row an annotator", who, list(table), {})


def read_survey(
    sheet: Sheet, options: ReadOptions, layout: str, who: str | None, columns: Sequence[str], texts: Mapping[str, str]
) -> Reading:
    """``who`` names the annotators, if any column does. The items are among ``columns``, and may have ``texts``."""
    table = sheet.table
    if options.annotator:
        who = sheet.find(options.annotator, option("annotator"))
    doubts: list[Doubt] = []
    if options.item:
        items = listed_columns(sheet, options.item, "item")
    else:
        items, doubts = _items(sheet, [column for column in columns if column != who], options, texts)
    people = table[who].to_numpy() if who else np.array([f"{sheet.unit} {place}" for place in table.index], object)
    answers = table[items].to_numpy()
    row, column = np.nonzero(answers != "")
    votes = {"item": np.array(items, object)[column], "annotator": people[row], "label": answers[row, column]}
    inputs = pd.DataFrame({"text": [texts.get(item, "") for item in items]} if texts else {}, index=items, dtype="str")
    words = [f"annotator={who!r}" if who else f"annotators numbered by {sheet.unit}", f"items={quoted(items, 4)}"]
    if unused := [name for name in columns if name != who and name not in items and (table[name] != "").any()]:
        words.append(f"not votes={quoted(unused)}")
    reading = Reading(sheet, layout, ", ".join(words), pd.DataFrame(votes, table.index[row], dtype="str"), inputs)
    reading.doubts, reading.numbered_annotators = doubts, not who
    reading.left_out["without any vote"] = len(table) - len(np.unique(row))
    return reading


def _items(
    sheet: Sheet, columns: list[str], options: ReadOptions, texts: Mapping[str, str]
) -> tuple[list[str], list[Doubt]]:
    """The columns that are answered on one scale: the commonest, or that of the column ``label``."""
    table = sheet.table
    columns = [c for c in columns if not (_is_personal(c, texts.get(c, c)) or cells.are_times(table[c]))]
    shared = _shared_answers(table, columns)
    asked = [column for column in columns if shared[column] > 0.5 or cells.may_be_classes(table[column])]
    # One "no" among the comments must not join them to a scale of yes and no.
    apart = [c for c in asked if 0 < shared[c] < 0.5 and table[c].nunique() > 3 and not cells.are_numbers(table[c])]
    groups = sharing.scales(table, [column for column in asked if column not in apart]) + [[c] for c in apart]
    if not groups:
        raise InputError(
            f"{sheet.name} has no column of answers that we know, among {quoted(table, 40)}. "
            f"List the items' columns with {option('item')}."
        )
    chosen = groups[0]
    if options.label:
        wanted = sheet.find(options.label, option("label"))
        chosen = next((group for group in groups if wanted in group), [wanted])
    # All may agree on a class that no other item has. Such an item shows by its name.
    stems = {names.stem(column) for family in sharing.numbered_families(chosen) for column in family}
    agreed = [group for group in groups if _is_agreed(table, group)]
    joining = {column for group in agreed for column in group if len(group) > 1 or names.stem(column) in stems}
    items = [column for column in columns if column in chosen or column in joining]
    others = [left for group in groups if (left := [column for column in group if column not in items])]
    if options.label:
        return items, []
    if others and len(others[0]) > max(1, len(chosen) / 2):
        firsts = (chosen[0], others[0][0])
        one, other = (f"{column!r} ({quoted(sorted(cells.classes_in(table[column])), 3)})" for column in firsts)
        raise InputError(
            f"{sheet.name} has several questions: {len(chosen)} columns are answered like {one}, and "
            f"{len(others[0])} like {other}. Pick one kind by any of its columns, as with "
            f"{option('label', chosen[0])}. If all are one question, pass {columns_hint('item', asked)}."
        )
    doubts = []
    if others:
        unread = quoted(column for group in others for column in group)
        doubts.append(Doubt(f"{unread} is left out, since its answers are not those of the items. " + _fix()))
    family = next(iter(sharing.numbered_families(items)), [])
    if len(family) > 2 * len(odd := [column for column in items if column not in family]) > 0:
        doubts.append(Doubt(f"{quoted(odd)} is read as an item, but is not named like {quoted(family, 2)}. " + _fix()))
    return items, doubts


def _shared_answers(table: pd.DataFrame, columns: list[str]) -> dict[str, float]:
    """For each column, the share of its answers that another column has too."""
    counts = {column: sharing.folded(table[column]).value_counts() for column in columns}
    users = Counter(value for found in counts.values() for value in found.index)
    return {
        column: found[[users[value] > 1 for value in found.index]].sum() / found.sum() if len(found) else 0.0
        for column, found in counts.items()
    }


def _is_agreed(table: pd.DataFrame, columns: list[str]) -> bool:
    """Whether all give one answer in these columns, but for a slip."""
    counts = sharing.folded(table[columns].stack()).value_counts()
    return counts.sum() - counts.iloc[0] <= (1 if counts.sum() >= 6 else 0)


def _fix() -> str:
    return f"To choose the items' columns, list them with {option('item')}, by name or by number."


def _is_personal(column: str, text: str) -> bool:
    """Whether the column is about the respondent or the response, not about an item."""
    if len(names.words(column)) <= _LONGEST_NAME and names.stem(column) == names.plain(column):
        usual = (*names.ANNOTATOR, "name", "totalscore", "score")
        if names.is_metadata(column) or names.matching([column], usual):
            return True
    return len(text) < 80 and bool(_PERSONAL.search(text))


LAYOUT = Layout(read, fits)
