"""What one file gave, before its labels are tidied and it is merged with others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.ids import factorize
from softcrowd.readers import choices, names
from softcrowd.readers.cells import sample
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_SHOWN_VOTES = 3
_ROWS_FOR_SLIPS = 2_000
_ROWS_AT_ONCE = 100_000  # a column that varies shows it early, and long texts are not copied all at once
Ways = dict[str, dict[str, Any]]  # by question, the reading options that pick it


@dataclass(frozen=True)
class Doubt:
    """A sign of a misreading. A ``grave`` one is an error, unless the user has named the layout.

    If the doubt is that the file has several ``questions``, it says how each is read.
    """

    message: str
    grave: bool = False
    questions: Ways = field(default_factory=dict)


class SeveralQuestions(InputError):
    """An error only for those who need one question."""

    def __init__(self, message: str, questions: Ways | None = None) -> None:
        super().__init__(message)
        self.questions = questions or {}


def by_label(columns: Iterable[str]) -> Ways:
    return {bare(column): {"label": bare(column)} for column in columns}


@dataclass
class Reading:
    """``votes`` has item, annotator and label, and perhaps gold and seconds, indexed by place in the file.

    ``inputs`` is indexed by item. ``columns`` says in words where the votes came from. ``rows`` names
    the columns of the sheet that describe single votes, where a row is one. ``roles`` gives the columns of the item
    and the rest. ``classes`` are known even if nobody chose them. ``tool`` is set if a signature was recognised.
    ``notes`` are warnings that wait until it is sure that this sheet is the one to read.

    ``scheme`` is the one that the file states, until the answers are parsed. A reading is ``by_token`` once its items
    are tokens, and no longer whole texts. ``tokens`` has the tool's own tokens of each text, and ``texts`` the
    texts that the tokens came from. With ``gold_is_a_vote``, the gold is one of the item's votes.
    """

    sheet: Sheet
    layout: str
    columns: str
    votes: pd.DataFrame
    inputs: pd.DataFrame
    left_out: Counter[str] = field(default_factory=Counter)
    has_ids: bool = True
    rows: pd.DataFrame | None = None
    roles: dict[str, str] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tool: bool = False
    anonymous: bool = False
    numbered_annotators: bool = False
    scheme: Scheme = SINGLE
    by_token: bool = False
    tokens: pd.Series | None = None
    texts: pd.Series | None = None
    gold_is_a_vote: bool = False
    _repeated: np.ndarray | None = None

    @property
    def question(self) -> str:
        return bare(self.roles.get("label", "label"))

    def repeated(self) -> np.ndarray:
        """For each vote, whether the annotator voted on the item again later. Call it once the votes are final."""
        if self._repeated is None:
            self._repeated = repeats_in(self.votes)
        return self._repeated

    def forget_repeats(self) -> None:
        self._repeated = None

    def vote_rows(self, chosen: np.ndarray) -> pd.DataFrame | None:
        """The sheet's row for each of the ``chosen`` votes, where rows are votes or items."""
        if self.rows is not None:
            return self.rows[chosen]
        by_item = "item" in self.roles and self.sheet.table.index.is_unique
        return self.sheet.table.loc[self.votes.index[chosen]] if by_item else None

    def doubt(self, message: str, *, grave: bool = False) -> None:
        self.doubts.append(Doubt(message, grave))

    def shown(self, votes: pd.DataFrame | None = None) -> str:
        """A few of the ``votes``, a line each, to end a message with."""
        roles = ["item", "label"] if self.anonymous else ["item", "annotator", "label"]
        some = (self.votes if votes is None else votes)[roles].iloc[:_SHOWN_VOTES]
        lines = [
            f"\n  {self.sheet.unit} {place}: " + ", ".join(f"{role} {quoted([vote[role]])}" for role in roles)
            for place, vote in some.iterrows()
        ]
        return " Votes as they were read:" + "".join(lines) if lines else ""

    def order_by(self, times: pd.Series) -> None:
        """Put an annotator's later vote on an item after the earlier, if all have a time. ``times`` has one a vote."""
        if times.notna().all() and repeats_in(self.votes).any():
            order = times.reset_index(drop=True).argsort(kind="stable").to_numpy()
            self.votes, self.rows = self.votes.iloc[order], None if self.rows is None else self.rows.iloc[order]

    def leave_out(self, unwanted: pd.Series, reason: str) -> None:
        if unwanted.any():
            keep = ~unwanted.to_numpy()
            self.left_out[reason] += int((~keep).sum())
            self.votes, self.rows = self.votes[keep], None if self.rows is None else self.rows[keep]


def repeats_in(votes: pd.DataFrame) -> np.ndarray:
    """For each vote, whether its annotator votes on its item again further down."""
    (item, _), (annotator, annotators) = factorize(votes["item"]), factorize(votes["annotator"])
    pairs = item.astype(np.int64) * (len(annotators) + 1) + annotator
    in_order = np.sort(pairs)  # far quicker than hashing, and most files have no repeats
    twice = in_order[1:][in_order[1:] == in_order[:-1]]
    repeats = np.zeros(len(pairs), bool)
    if len(twice):
        rows = np.flatnonzero(pd.Series(pairs).isin(twice))
        repeats[rows] = pd.Series(pairs[rows]).duplicated(keep="last")
    return repeats


def from_rows(sheet: Sheet, layout: str, roles: dict[str, str | None], inputs: Sequence[str]) -> Reading:
    """The reading of a table with a vote a row. ``roles`` maps item, annotator, label and the rest to columns."""
    table, found = sheet.table, {role: column for role, column in roles.items() if column}
    core = [found[role] for role in ("item", "annotator", "label")]
    if len(set(core)) < 3:
        raise InputError(
            f"{sheet.name}: {option('item')}, {option('annotator')} and {option('label')} must be three columns, not "
            f"{quoted(core)}."
        )
    votes = pd.DataFrame({role: table[column] for role, column in found.items()}, copy=False)
    words = ", ".join(f"{role}={column!r}" for role, column in found.items() if role != "seconds")
    return Reading(sheet, layout, words, votes, per_item(table, found["item"], inputs), rows=table, roles=found)


def item_as_input(item: str | None) -> list[str]:
    """An item that goes by its text or its image keeps that as an input."""
    return [item] if item and names.matching([bare(item)], names.TEXT + names.IMAGE) else []


def per_item(table: pd.DataFrame, item: str, columns: Sequence[str]) -> pd.DataFrame:
    """Each item's first filled value in ``columns``."""
    codes, items = factorize(table[item])
    firsts = {}
    for column in columns:
        rows = _first_rows(codes, len(items), _filled(table[column]))
        firsts[column] = table[column].array.take(rows, allow_fill=True, fill_value="")
    return pd.DataFrame(firsts, items, pd.Index(list(firsts), dtype="str"))


def _filled(cells: pd.Series) -> np.ndarray:
    return np.flatnonzero((cells != "") & cells.notna())


def _first_rows(codes: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    """For each of ``count`` codes, the first of the ``rows`` that has it, or -1."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes[rows], rows)
    return np.where(first < len(codes), first, -1)


def varying(table: pd.DataFrame, item: str, columns: Sequence[str]) -> list[str]:
    """The ``columns`` that hold different values for one item: they describe votes, not items."""

    def varies(column: str) -> bool:
        (codes, items), rows, cells = factorize(table[item]), _filled(table[column]), table[column].array
        first = _first_rows(codes, len(items), rows)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            if (cells.take(some) != cells.take(first[codes[some]])).any():
                return True
        return False

    return [column for column in columns if column != item and varies(column)]


def per_vote(table: pd.DataFrame, item: str, columns: Sequence[str]) -> list[str]:
    """The same, without inputs that differ by a slip: in those, nearly every item has one value, and its own."""
    top = table.iloc[:_ROWS_FOR_SLIPS]

    def is_input(column: str) -> bool:
        filled = top.loc[top[column] != "", [item, column]]
        pairs = filled.drop_duplicates()
        several = filled[item][filled[item].duplicated()].nunique()
        is_text = bool(item_as_input(column))
        is_own = pairs[column].nunique() >= 0.8 * len(pairs) and (several >= 5 or is_text)
        return is_own and pairs[item].duplicated().sum() <= max(1, 0.2 * several) < several

    found = varying(table, item, columns)
    return [column for column in found if names.matching([column], names.LABEL) or not is_input(column)]


def one_question(sheet: Sheet, questions: Sequence[str], *, sure: bool = True) -> str:
    """Several columns can be read together only if it is ``sure`` that each holds answers."""
    if not questions:
        raise InputError(
            f"{sheet.name} has no column of answers that we know. Pick one with {option('label')}. "
            f"Its columns are {quoted(sheet.table, 40)}."
        )
    if len(questions) > 1:
        examples = "".join(
            f"\n  {bare(name)!r}: {quoted(dict.fromkeys(map(_unlisted, sample(sheet.table[name]))), 4)}"
            for name in questions[:8]
        )
        listed = [bare(name) for name in questions]
        together = "" if sure else f" To read several, list them with {option('questions')}."
        message = (
            f"{sheet.name} has several questions, {quoted(listed)}. Pick one, as with "
            f"{option('label', listed[0])}.{together} Some of their answers:{examples}"
        )
        raise SeveralQuestions(message, by_label(questions)) if sure else InputError(message)
    return questions[0]


def _unlisted(cell: str) -> str:
    return " + ".join(map(str, choices.picks(cell)))
