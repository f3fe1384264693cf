"""Whole answers in any scheme, and how far apart two of them are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from softcrowd.ids import encode, texts
from softcrowd.labels.answers import Answers
from softcrowd.labels.crowd import COLUMNS
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.scheme import Scheme

_CHANCE_PAIRS = 20_000  # of answers drawn at random; enough for two digits
_SPAN_JOINER = "\n"

Mark = tuple[str, str]


def text_votes(votes: pd.DataFrame) -> pd.DataFrame:
    """The item, annotator and label of votes such as an ``Audit`` keeps. Spans are named by their place and type."""
    table = pd.DataFrame({name: pd.array(texts(votes[name]), "str") for name in COLUMNS})
    if "spans" not in votes:
        return table
    labels = [span_answer(f"{start}-{end} {kind}" for start, end, kind, _ in spans) for spans in votes["spans"]]
    return table.assign(label=pd.array(labels, "str"))


def span_answer(spans: Iterable[str]) -> str:
    """One label for the spans of a sentence, each written as "0-4 PER"."""
    return _SPAN_JOINER.join(sorted(filter(None, spans)))


def last_of_each(votes: pd.DataFrame) -> pd.DataFrame:
    """An annotator's last vote on each item. Agreeing with oneself is no second opinion."""
    return votes.drop_duplicates(["item", "annotator"], keep="last")


@dataclass(frozen=True)
class Ballots(Answers):
    """One answer by an annotator on an item a row, sorted by item. ``answer`` indexes the distinct ``labels``.

    ``row`` is each ballot's place in the table that it came from.
    """

    answer: np.ndarray
    row: np.ndarray
    items: pd.Index
    annotators: pd.Index
    labels: pd.Index
    scheme: Scheme
    classes: Sequence[str]

    @classmethod
    def of(cls, table: pd.DataFrame, scheme: Scheme, classes: Sequence[str]) -> "Ballots":
        (item, items), (who, names), (answer, labels) = (encode(table[one]) for one in COLUMNS)
        row = np.lexsort((who, item))
        return cls(item[row], who[row], answer[row], row, items, names, labels, scheme, classes)

    def only(self, kept: np.ndarray) -> "Ballots":
        """The ballots in the mask ``kept``. Items, annotators and answers keep their numbers."""
        return replace(self, **{name: getattr(self, name)[kept] for name in ("item", "annotator", "answer", "row")})

    @cached_property
    def sizes(self) -> np.ndarray:
        """The ballots on each item."""
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def values(self) -> np.ndarray:
        """Where each of the ``labels`` lies on a scale."""
        if not self.scheme.has_classes:
            return self.labels.to_numpy(float)
        return ORDINAL.values(self.classes)[pd.Index(self.classes).get_indexer(self.labels)]

    @cached_property
    def marks(self) -> list[frozenset[Mark]]:
        """What each of the ``labels`` is made of: classes, each with its place if it is the type of a span."""
        return [_marks(label, self.scheme) for label in self.labels]

    def gaps(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Between answers: their distance on a scale, else 1 - F1, which is 0 or 1 for single choices."""
        if self.scheme.is_scale:
            return np.abs(self.values[one] - self.values[other])
        if self.scheme.picks_one:
            return (one != other).astype(float)
        pair, distinct = pd.factorize(one.astype(np.int64) * len(self.labels) + other)
        sets = ((self.marks[a], self.marks[b]) for a, b in zip(*np.divmod(distinct, len(self.labels)), strict=True))
        return np.array([len(a ^ b) / max(1, len(a) + len(b)) for a, b in sets], float)[pair]

    def chance_gaps(self) -> np.ndarray:
        """The gaps between answers that are paired at random, whatever their items."""
        one, other = np.random.default_rng(0).choice(self.answer, (2, _CHANCE_PAIRS))
        return self.gaps(one, other)


def _marks(label: str, scheme: Scheme) -> frozenset[Mark]:
    if not scheme.of_tokens:
        return frozenset((name, "") for name in scheme.names(label))
    spans = (span.partition(" ") for span in label.split(_SPAN_JOINER) if span)
    return frozenset((kind, place) for place, _, kind in spans)
