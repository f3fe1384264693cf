"""A long table in which one answer takes several rows or columns: a tick each, or a span each."""

from dataclasses import replace

import pandas as pd

from softcrowd.readers import cells, choices, names, ticks
from softcrowd.readers.profile import Profile
from softcrowd.readers.sheet import Sheet, cell_text
from softcrowd.schemes.multilabel import JOINER
from softcrowd.schemes.scheme import Scheme

_STARTS = (*map(names.plain, choices.STARTS), "startchar", "charstart", "spanstart")
_ENDS = (*map(names.plain, choices.ENDS), "endchar", "charend", "spanend")
_TYPES = (*names.LABEL, "type", "entity", "entitytype")
_WORDS_FOR_TICKS = {"yes": "1", "y": "1", "✓": "1", "✔": "1", "no": "0", "n": "0"}
_SEVERAL = r"[|;\n]|^\["


def offset_columns(table: pd.DataFrame) -> tuple[str, str] | None:
    start, end = names.first(table, _STARTS), names.first(table, _ENDS)
    return (start, end) if start and end and cells.are_numbers(table[start]) else None


def row_spans(table: pd.DataFrame, offsets: tuple[str, str], kind: str | None) -> list[list]:
    """For each row, a list of its span, or of none."""
    rows = zip(table[offsets[0]], table[offsets[1]], table[kind] if kind else [""] * len(table), strict=True)
    return [[list(row)] if any(row[:2]) else [] for row in rows]


def is_of(column: pd.Series, scheme: Scheme) -> bool:
    """Whether the cells list spans, or ticks, as the ``scheme`` has them."""
    is_joined = not scheme.of_tokens and any(JOINER in cell for cell in cells.sample(column))
    return is_joined or choices.stated_scheme(column) is scheme


def with_ticks_as_digits(sheet: Sheet) -> Sheet:
    """For a question that is known to be multi-label, a column of yes and no is ticks too."""
    worded = {}
    for column in sheet.table:
        if {cell.casefold() for cell in cells.sample(sheet.table[column])} <= _WORDS_FOR_TICKS.keys():
            worded[column] = sheet.table[column].str.casefold().replace(_WORDS_FOR_TICKS)
    return replace(sheet, table=sheet.table.assign(**worded))


def with_rows_joined(
    profile: Profile, vote: list[str], label: str | None, rest: list[str], scheme: Scheme
) -> tuple[Sheet, str | None]:
    """The sheet with a row for each value of the key ``vote``, and its answers, if it had a row a tick or a span."""
    sheet, table = profile.sheet, profile.sheet.table
    answer = pd.Series(pd.factorize(profile.groups(vote))[0])
    if scheme.of_tokens:
        return _spans_joined(sheet, answer, label, rest)
    within = [column for column in rest if profile.conflicts(vote, column)]
    if not answer.duplicated().any() or any(set(names.QUESTION) & set(names.words(column)) for column in within):
        return sheet, label
    marks = [column for column in rest if ticks.is_ticks(table[column]) and column in within]
    named = [column for column in within if column not in marks and not names.is_metadata(column)]
    named = names.matching(named, names.LABEL) or named
    column = label if label and label not in marks else named[0] if named else names.first(rest, names.LABEL)
    if not column or len(marks) > 1 or table[column].str.contains(_SEVERAL).any():
        return sheet, label
    is_on = ticks.ticked(table, marks)[:, 0] if marks else True  # a row for every class says which are ticked
    picks = [[name] if name else [] for name in table[column].where(pd.Series(is_on, table.index), "")]
    sheet = replace(sheet, options={column: [name for name in table[column].unique() if name]} if marks else {})
    return _joined(sheet, answer, column, picks, marks, "a row a tick"), column


def _spans_joined(sheet: Sheet, answer: pd.Series, label: str | None, rest: list[str]) -> tuple[Sheet, str | None]:
    table = sheet.table
    if not (offsets := offset_columns(table)):
        return sheet, label
    kind = label or names.first(rest, _TYPES)
    return _joined(
        sheet, answer, kind or "spans", row_spans(table, offsets, kind), list(offsets), "a row a span"
    ), kind or "spans"


def _joined(sheet: Sheet, answer: pd.Series, column: str, picks: list[list], used: list[str], form: str) -> Sheet:
    """Each ``answer`` keeps its first row, in which ``column`` lists the ``picks`` of all its rows."""
    listed: list[list] = [[] for _ in range(answer.max() + 1)]
    for number, some in zip(answer.tolist(), picks, strict=True):
        listed[number] += some
    first = sheet.table[~answer.duplicated().to_numpy()].drop(columns=used)
    return replace(sheet, table=first.assign(**{column: list(map(cell_text, listed))}), form=f"{sheet.form}, {form}")
