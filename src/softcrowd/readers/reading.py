"""What one file gave, before its labels are tidied and it is merged with others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.ids import factorize
from softcrowd.readers import names
from softcrowd.readers.cells import sample
from softcrowd.readers.sheet import ROW, Sheet, bare
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_SHOWN_VOTES = 3
MOST_OFFERS = 7
MOST_LISTED = 40  # columns in a flag; more are found again from the layout
FILE_NAME = "the file's name"  # the column that `annotator_from_file` adds
Ways = dict[str, dict[str, Any]]  # by question, the reading options that pick it


@dataclass(frozen=True)
class Doubt:
    """A sign of a misreading. A ``grave`` one is an error, unless the user has named the layout."""

    message: str
    grave: bool = False


class SeveralQuestions(InputError):
    """An error only for those who need one question."""

    def __init__(self, sheet: Sheet, questions: Ways) -> None:
        first = spelt(next(iter(questions.values())))
        super().__init__(f"{sheet.name} has several questions, {quoted(questions)}. Pick one, as with {first}.")
        self.questions = questions


def ask(sheet: Sheet, labels: Mapping[str, str]) -> NoReturn:
    """For a file whose questions are picked by these ``labels``."""
    raise SeveralQuestions(sheet, {question: {"label": label} for question, label in labels.items()})


def spelt(options: Mapping[str, Any]) -> str:
    """As the caller would write them. A column is named alone, not in a list of one."""
    alone = {name: value[0] for name, value in options.items() if name == "item" and len(value) == 1}
    short = {name: value for name, value in options.items() if not isinstance(value, list) or len(value) <= MOST_LISTED}
    return " ".join(option(name, value) for name, value in ((short | alone) or dict.fromkeys(options)).items())


def unsure(sheet: Sheet, why: str, offers: Ways) -> InputError:
    """A refusal with a line for each reading that fits: when it is the right one, and the options that give it."""
    lines = [
        f"\n  If {when}: {spelt(options)}".removesuffix(": ") for when, options in list(offers.items())[:MOST_OFFERS]
    ]
    return InputError(f"{sheet.name}: {why}{''.join(lines)}")


@dataclass
class Reading:
    """``votes`` has item, annotator and label, and perhaps gold and seconds, indexed by place in the file.

    ``inputs`` is indexed by item. ``said`` has the words for each role's columns. ``rows`` names
    the columns of the sheet that describe single votes, where a row is one. ``roles`` gives the columns of the item
    and the rest. ``classes`` are known even if nobody chose them. ``tool`` is set if a signature was recognised.
    ``notes`` are warnings that wait until it is sure that this sheet is the one to read.

    ``scheme`` is the one that the file states, until the answers are parsed. A reading is ``by_token`` once its items
    are tokens, and no longer whole texts. ``tokens`` has the tool's own tokens of each text, and ``texts`` the
    texts that the tokens came from. With ``gold_is_a_vote``, the gold is one of the item's votes.
    Offsets may be ``in_utf16`` units. ``keywords`` are the options that were inferred, and
    the ``unread`` columns gave neither votes nor inputs. ``traits`` has those that go with the annotator.
    """

    sheet: Sheet
    layout: str
    said: dict[str, str]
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
    in_utf16: bool = False
    unread: list[str] = field(default_factory=list)
    traits: pd.DataFrame | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    _repeated: np.ndarray | None = None

    @property
    def columns(self) -> str:
        return ", ".join(self.said.values())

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
        return "\nVotes as they were read:" + "".join(lines) if lines else ""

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


def said_of(role: str, column: str) -> str:
    return "items numbered by row" if column == ROW else f"{role}={column if column == FILE_NAME else repr(column)}"


def item_as_input(item: str | None) -> list[str]:
    """An item that goes by its text or its image keeps that as an input."""
    return [item] if item and names.matching([bare(item)], names.TEXT + names.IMAGE) else []


def per_item(table: pd.DataFrame, item: str, columns: Sequence[str]) -> pd.DataFrame:
    """Each item's first filled value in ``columns``."""
    codes, items = factorize(table[item])
    firsts = {}
    for column in columns:
        rows, first = np.flatnonzero((table[column] != "") & table[column].notna())[::-1], np.full(len(items), -1)
        first[codes[rows]] = rows
        firsts[column] = table[column].array.take(first, allow_fill=True, fill_value="")
    return pd.DataFrame(firsts, items, pd.Index(list(firsts), dtype="str"))


def one_question(sheet: Sheet, questions: Sequence[str], *, sure: bool = True) -> str:
    """Several columns can be read together only if it is ``sure`` that each holds answers."""
    if not questions:
        raise InputError(
            f"{sheet.name} has no column of answers that we know. Pick one with {option('label')}. "
            f"Its columns are {quoted(sheet.table, 40)}."
        )
    if len(questions) == 1:
        return questions[0]
    if sure:
        ask(sheet, {bare(column): bare(column) for column in questions})
    offers = {
        f"{bare(name)!r} holds the votes ({quoted(dict.fromkeys(sample(sheet.table[name])), 3)})": {"label": bare(name)}
        for name in questions
    }
    raise unsure(
        sheet, f"it may have several questions. To read several, list them with {option('questions')}.", offers
    )
