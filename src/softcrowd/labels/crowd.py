"""Single choices as integer arrays: what the methods work on, and what every scheme with classes is reduced to."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.errors import InputError
from softcrowd.labels.answers import Answers, Ratings
from softcrowd.labels.cells import Cells
from softcrowd.question import Question
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

MAX_CELLS = 500_000_000


@dataclass(frozen=True)
class Crowd(Answers):
    """Votes sorted by item, then annotator. Every item and annotator has at least one.

    ``item``, ``annotator`` and ``label`` have shape (votes,) and index ``items``, ``annotators`` and
    ``classes``. The items ``gold_items`` are known to be of the classes ``gold_labels``.
    ``probs`` (items, classes) holds a model's held-out predictions, for methods that use them. If the crowd
    ``has_content``, that model is our own, of the items' features.
    In an ``anonymous`` crowd, the annotators are placeholders: the source did not say who voted.
    The ``scheme`` is single, or ordinal if the classes are the steps of a scale.
    """

    label: np.ndarray
    items: pd.Index
    annotators: pd.Index
    classes: pd.Index
    gold_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    gold_labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    probs: np.ndarray | None = None
    anonymous: bool = False
    has_content: bool = False
    scheme: Scheme = SINGLE

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.items), len(self.classes)

    @cached_property
    def counts(self) -> np.ndarray:
        """Votes for each item and class."""
        n, k = self.shape
        return np.bincount(self.item.astype(np.int64) * k + self.label, minlength=n * k).reshape(n, k)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.counts, self.item, self.label, self.gold_items, self.gold_labels)

    @cached_property
    def answers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (annotator, label) pairs that occur: each vote's pair, and each pair's two parts."""
        k = len(self.classes)
        keys = self.annotator.astype(np.int64) * k + self.label
        seen = np.bincount(keys) > 0
        pairs = np.flatnonzero(seen)
        return (np.cumsum(seen, dtype=np.int32) - 1)[keys], pairs // k, pairs % k

    @cached_property
    def has_gold(self) -> np.ndarray:
        """For each item, whether its class is known."""
        return np.isin(np.arange(len(self.items)), self.gold_items)

    @cached_property
    def gold_of_votes(self) -> np.ndarray:
        """For each vote, its item's known class, or -1."""
        gold = np.full(len(self.items), -1)
        gold[self.gold_items] = self.gold_labels
        return gold[self.item]

    def only(self, kept: np.ndarray) -> tuple["Crowd", np.ndarray, np.ndarray]:
        """The crowd of the votes in the mask ``kept``, and where its items and annotators stand in this one."""
        items, item = np.unique(self.item[kept], return_inverse=True)
        annotators, annotator = np.unique(self.annotator[kept], return_inverse=True)
        known = np.isin(self.gold_items, items)
        rest = replace(
            self,
            item=item.astype(np.int32),
            annotator=annotator.astype(np.int32),
            label=self.label[kept],
            items=self.items[items],
            annotators=self.annotators[annotators],
            gold_items=np.searchsorted(items, self.gold_items[known]),
            gold_labels=self.gold_labels[known],
            probs=None if self.probs is None else self.probs[items],
        )
        return rest, items, annotators

    def without_gold(self) -> "Crowd":
        return replace(self, gold_items=self.gold_items[:0], gold_labels=self.gold_labels[:0])

    def as_ratings(self) -> Ratings:
        """With the number of each step as its value."""
        gold = np.full(len(self.items), np.nan)
        gold[self.gold_items] = self.gold_labels
        return Ratings(self.item, self.annotator, self.label.astype(float), gold)

    def sum_answers(self, values: np.ndarray) -> np.ndarray:
        """Add up ``values``, which has a row for each of the ``answers``, by annotator."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.answers[1], prepend=-1)))

    def by_item(self, column: np.ndarray, width: int, dtype: type = np.float64) -> sparse.csr_array:
        """An (items, width) matrix with a one for each vote, in that vote's ``column``."""
        starts = np.concatenate([[0], np.cumsum(self.item_votes)]).astype(np.int32)
        return sparse.csr_array((np.ones(len(column), dtype), column, starts), (len(self.items), width))

    def anchor(self, soft: np.ndarray) -> np.ndarray:
        """Overwrite the rows of gold items, in place."""
        soft[self.gold_items] = 0
        soft[self.gold_items, self.gold_labels] = 1
        return soft

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "item": self.items[self.item],
                "annotator": self.annotators[self.annotator],
                "label": self.classes[self.label],
            }
        )


def crowds_of(question: Question) -> Iterator[Crowd]:
    """A crowd for each of the single choices that the question's answers are made of."""
    coded, scheme, classes = question.coded, question.scheme, question.classes
    if max(len(coded.items), len(coded.annotators)) * len(classes) > MAX_CELLS:
        raise InputError(
            f"{len(coded.items):,} items, {len(coded.annotators):,} annotators and {len(classes):,} classes exceed the "
            f"limit of {MAX_CELLS:,} probabilities. Check that the label column holds classes, not free text."
        )
    golds = scheme.units(question.known[question.voted_rows], classes)
    probs = None if question.probs is None else scheme.apart(question.probs.reindex(coded.items).to_numpy())
    for number, (unit, gold) in enumerate(zip(scheme.units(question.codes, classes), golds, strict=True)):
        known = np.flatnonzero(gold.chosen >= 0)
        yield Crowd(
            coded.item,
            coded.annotator,
            unit.chosen.astype(np.int32),
            coded.items,
            coded.annotators,
            pd.Index(unit.classes),
            known,
            gold.chosen[known].astype(np.intp),
            probs=None if probs is None else probs[number],
            anonymous=question.anonymous,
            has_content=question.content is not None,
            scheme=scheme if scheme.picks_one else SINGLE,
        )


def crowd_of(question: Question) -> Crowd:
    """For votes that pick one class."""
    (crowd,) = crowds_of(question)
    return crowd
