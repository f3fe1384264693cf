"""Amazon's radio buttons and tick boxes, which arrive as a true/false column each."""

import re
from collections import defaultdict

import pandas as pd

from softcrowd.readers import ticks
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.selection import listed_columns
from softcrowd.readers.sheet import bare
from softcrowd.readers.tools.export import Export


def join_buttons(export: Export) -> None:
    """A column is Answer.name.value. Buttons of one question share a name, or else each has its own."""
    label, table = export.options.label or "", export.table
    buttons = [
        name
        for name in export.prefixed()
        if "." in bare(name) and table[name].str.casefold().isin(["true", "false", ""]).all()
    ]
    listed = listed_columns(export.sheet, label, "label") if "," in label else []
    shared = _by_shared_name(table, buttons)
    questions = {question: classes for question, classes in shared.items() if len(classes) > 1}
    loose = [name for classes in shared.values() if len(classes) == 1 for name in classes]
    if len(listed) > 1 and set(listed) <= set(buttons):
        questions = {ANSWER + label: _own_names(listed)}
    elif not any(label in (name, bare(name)) for name in loose):
        questions |= {question: _own_names(columns) for question, columns in _by_own_name(table, loose).items()}
    for question, classes in questions.items():
        export.table = ticks.joined(export.table, question, classes)


def _by_shared_name(table: pd.DataFrame, buttons: list[str]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for column in buttons:
        question, _, value = column.rpartition(".")
        groups[question][column] = value
    # A value such as 0.5 has a dot of its own. So has a name such as q.1, but then a row has a tick for each name.
    decimals: dict[str, dict[str, str]] = defaultdict(dict)
    for column in buttons:
        first, _, value = bare(column).partition(".")
        decimals[ANSWER + first][column] = value
    for question, classes in decimals.items():
        if ticks.ticked(table, list(classes)).sum(axis=1).max() <= 1:
            parts = [name for name, group in groups.items() if group.keys() <= classes.keys()]
            if len(parts) > 1 or all(re.fullmatch(r"-?\d+\.\d+", value) for value in classes.values()):
                groups = {name: group for name, group in groups.items() if name not in parts} | {question: classes}
    return groups


def _by_own_name(table: pd.DataFrame, loose: list[str]) -> dict[str, list[str]]:
    """All such buttons are one question, unless a row ticks several and the names tell the questions apart."""
    if len(loose) < 2:
        return {}
    if ticks.ticked(table, loose).sum(axis=1).max() > 1:
        for pattern in (r"\d+", r"^[^_-]+(?=[_-])"):
            groups = defaultdict(list)
            for column in loose:
                mark = re.search(pattern, bare(column).partition(".")[0])
                groups[mark[0] if mark else ""].append(column)
            if all(len(group) > 1 and ticks.ticked(table, group).sum(axis=1).max() == 1 for group in groups.values()):
                return {f"{ANSWER}choice{mark}" if mark.isdecimal() else ANSWER + mark: g for mark, g in groups.items()}
    return {f"{ANSWER}choice": loose}


def _own_names(columns: list[str]) -> dict[str, str]:
    """Each button's class is its value, or its name where the values say nothing, as ``on`` does."""
    pairs = [bare(column).partition(".") for column in columns]
    values = [value for _, _, value in pairs]
    if len(set(values)) < len(values):
        values = [name for name, _, _ in pairs]
        marks = {mark[0] if (mark := re.search(r"[_-]?\d+$|^[^_-]*\d+[_-]", name)) else "" for name in values}
        if len(marks) == 1:  # the item's number, as in red_2 and blue_2
            values = [name.replace(min(marks), "", 1) for name in values]
        if len(set(values)) == len(values):
            values = list(ticks.split_names(values)[1].values())
        else:
            values = [bare(column) for column in columns]
    return dict(zip(columns, values, strict=True))
