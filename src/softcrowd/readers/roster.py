"""A roster: who the annotators are, and how many votes each can still give."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.files import is_path
from softcrowd.notes import Note
from softcrowd.question import SMALLEST_GROUP, Question, for_each
from softcrowd.readers import names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import numbers, read_sheet
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import spellings, tidy_ids


def read_rosters(source: Source, questions: Mapping[str, Question]) -> dict[str, pd.DataFrame]:
    """Each question's ``roster``. The ``source`` is a table, or the name of one of the votes' traits."""
    if any(question.anonymous for question in questions.values()):
        raise InputError(f"{option('roster')} needs named annotators, and these votes do not say who cast them.")
    if not is_path(source) and not isinstance(source, pd.DataFrame):
        raise InputError(f"roster is a {type(source).__name__}. It must be a table of annotator, group and limit.")
    traits = [one.traits for one in questions.values() if one.traits is not None]
    if traits and isinstance(source, str) and not Path(source).exists():
        known = pd.concat(traits).groupby(level=0).first()
        if source not in known:
            raise InputError(f"{option('roster')} names no file. {unknown('column', source, known)}")
        roster = pd.DataFrame({"group": known[source].fillna(""), "limit": np.inf})
    else:
        roster = _read(read_sheet(source), {name for one in questions.values() for name in one.coded.annotators})
    return for_each(questions, lambda _, one: _without_small_groups(roster.rename_axis("annotator"), one))


def _read(sheet: Sheet, voters: set[str]) -> pd.DataFrame:
    sheet.table = table = sheet.table.drop_duplicates()
    group, limit = names.first(table, ["group"]), names.first(table, ["limit"])
    others = {name: tidy_ids(table[name]) for name in table if name not in (group, limit)}
    if not others:
        raise InputError(f"{sheet.name} has no column of annotators. Give it the columns annotator, group and limit.")
    column = max(
        others, key=lambda name: (others[name].isin(voters).sum(), name == names.first(others, names.ANNOTATOR))
    )
    who = others.pop(column)
    for wrong, what in ((who == "", "names no annotator"), (who.duplicated(), "repeats an annotator")):
        if wrong.any():
            raise InputError(f"{sheet.place(wrong.idxmax())} {what} ({who[wrong].iloc[0]!r}). Give each one row.")
    if voters.isdisjoint(who):
        warn(Note("roster_of_strangers", file=sheet.name, listed=who.tolist(), voters=sorted(voters)))
    if others and not group and not limit:
        warn(Note("roster_without_groups", file=sheet.name, columns=list(others)))
    groups = table[group].map(spellings(table[group].value_counts().to_dict(), (), False)) if group else ""
    roster = pd.DataFrame({"group": groups, "limit": _limits(sheet, limit) if limit else np.inf}, table.index)
    return roster.set_axis(pd.Index(who))


def _limits(sheet: Sheet, column: str) -> pd.Series:
    """A blank is no limit."""
    everyone, sheet.table = sheet.table.index, sheet.table[sheet.table[column] != ""]
    limits = numbers(sheet, [column])[column]
    if (wrong := (limits < 0) | (limits % 1 > 0)).any():
        raise InputError(
            f"{sheet.place(wrong.idxmax())}: the limit {quoted(sheet.table[column][wrong], 1)} is no number of votes. "
            "Give a whole number, 0 or more, or leave it blank for no limit."
        )
    return limits.reindex(everyone, fill_value=np.inf)


def _without_small_groups(roster: pd.DataFrame, question: Question) -> pd.DataFrame:
    """Only those who answered this question count."""
    groups = roster["group"]
    sizes = groups[groups.index.isin(question.coded.annotators) & (groups != "")].value_counts()
    if len(small := sizes[sizes < SMALLEST_GROUP]):
        warn(Note("small_groups", groups=len(small), people=small.sum(), least=SMALLEST_GROUP))
    return roster.assign(group=groups.where(groups.isin(sizes.index.difference(small.index)), ""))
