"""What one file gave, before its labels are tidied and it is merged with others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers.sheet import Sheet


@dataclass
class Reading:
    """``votes`` has item, annotator and label, and perhaps gold and seconds, indexed by place in the file.

    ``inputs`` is indexed by item. ``columns`` says in words where the votes came from. ``rows`` names
    the columns of the sheet that describe single votes, where a row is one.
    """

    sheet: Sheet
    layout: str
    columns: str
    votes: pd.DataFrame
    inputs: pd.DataFrame
    left_out: Counter[str] = field(default_factory=Counter)
    has_ids: bool = True
    rows: pd.DataFrame | None = None

    def leave_out(self, unwanted: pd.Series, reason: str) -> None:
        if unwanted.any():
            keep = ~unwanted.to_numpy()
            self.left_out[reason] += int((~keep).sum())
            self.votes, self.rows = self.votes[keep], None if self.rows is None else self.rows[keep]


def from_rows(sheet: Sheet, layout: str, roles: dict[str, str | None], inputs: Sequence[str]) -> Reading:
    """The reading of a table with a vote a row. ``roles`` maps item, annotator, label and the rest to columns."""
    table, found = sheet.table, {role: column for role, column in roles.items() if column}
    core = [found[role] for role in ("item", "annotator", "label")]
    if len(set(core)) < 3:
        raise InputError(
            f"{sheet.name}: {option('item')}, {option('annotator')} and {option('label')} must be three columns, not "
            f"{quoted(core)}."
        )
    votes = pd.DataFrame({role: table[column] for role, column in found.items()})
    words = ", ".join(f"{role}={column!r}" for role, column in found.items() if role != "seconds")
    return Reading(sheet, layout, words, votes, per_item(table, found["item"], inputs), rows=table)


def per_item(table: pd.DataFrame, item: str, columns: Sequence[str]) -> pd.DataFrame:
    """Each item's first filled value in ``columns``."""
    values = table[list(columns)]
    return values.where(values != "").groupby(table[item].to_numpy(), sort=False).first().fillna("")


def varying(table: pd.DataFrame, item: str, columns: Sequence[str]) -> list[str]:
    """The ``columns`` that hold different values for one item: they describe votes, not items."""

    def varies(column: str) -> bool:
        pairs = table.loc[table[column] != "", [item, column]].drop_duplicates()
        return bool(pairs[item].duplicated().any())

    return [column for column in columns if column != item and varies(column)]


def one_question(sheet: Sheet, questions: Sequence[str]) -> str:
    if len(questions) != 1:
        found = f"several questions, {quoted(questions)}" if questions else "no column of answers that we know"
        raise InputError(
            f"{sheet.name} has {found}. Pick one with {option('label')}. Its columns are {quoted(sheet.table, 40)}."
        )
    return questions[0]
