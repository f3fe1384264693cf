"""A question as the arrays that a scheme's own method works on: numbers, ticks and tagged tokens."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from softcrowd.evaluation.spans import Spans, spans_of
from softcrowd.ids import encode
from softcrowd.question import PAIR, Question


@dataclass(frozen=True)
class Answers:
    """``item`` and ``annotator`` have shape (votes,), and number from 0. Votes are sorted by item, then annotator."""

    item: np.ndarray
    annotator: np.ndarray

    @cached_property
    def item_votes(self) -> np.ndarray:
        return np.bincount(self.item)

    @cached_property
    def annotator_votes(self) -> np.ndarray:
        return np.bincount(self.annotator)

    def turns(self, seed: int) -> np.ndarray:
        """Each vote's place among its item's, from 0, in a random order."""
        order = np.lexsort((np.random.default_rng(seed).random(len(self.item)), self.item))
        return (np.arange(len(order)) - (np.cumsum(self.item_votes) - self.item_votes)[self.item])[order.argsort()]


@dataclass(frozen=True)
class Ratings(Answers):
    """Each vote's ``value``, and each item's ``gold`` or NaN. Every item has a vote."""

    value: np.ndarray
    gold: np.ndarray

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(question.coded.item, question.coded.annotator, question.codes, question.known)

    def medians(self, values: np.ndarray) -> np.ndarray:
        """Each item's median of ``values``, which has one a vote."""
        return pd.Series(values).groupby(self.item).median().to_numpy()


@dataclass(frozen=True)
class Ticks(Answers):
    """``ticked`` has shape (votes, classes), and ``gold`` (items, classes): 1, 0 or NaN. Every item has a vote."""

    ticked: np.ndarray
    gold: np.ndarray

    @classmethod
    def of(cls, question: Question) -> Self:
        gold = question.scheme.targets(question.known, len(question.classes))
        return cls(question.coded.item, question.coded.annotator, question.codes == 1, gold)

    @cached_property
    def shares(self) -> np.ndarray:
        """The share of each item's annotators who ticked each class."""
        starts = np.cumsum(self.item_votes) - self.item_votes
        return np.add.reduceat(self.ticked, starts, dtype=float) / self.item_votes[:, None]

    def anchor(self, soft: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(self.gold), soft, self.gold)


@dataclass(frozen=True)
class Tags(Answers):
    """An item is a token. ``tag`` and ``gold`` (or -1) index ``classes``: O, then B- and I- of each type.

    ``words``, ``sentence`` and ``gold`` cover every token in reading order, those without votes too. An annotator
    has at most one vote on a token.
    """

    tag: np.ndarray
    classes: list[str]
    words: np.ndarray
    sentence: np.ndarray
    gold: np.ndarray

    @classmethod
    def of(cls, question: Question) -> Self:
        """Someone who tagged a sentence twice counts as two annotators."""
        coded, rows = question.coded, question.rows
        again = question.votes.groupby(PAIR, sort=False).cumcount(ascending=False).to_numpy()[coded.row]
        annotator = np.unique(coded.annotator * (again.max() + 1) + again, return_inverse=True)[1]
        token = question.voted_rows[coded.item]
        order = np.lexsort((annotator, token))
        words, sentence = rows["token"].to_numpy(object), encode(rows["sentence"])[0]
        return cls(
            token[order], annotator[order], question.codes[order], question.classes, words, sentence, question.known
        )

    @cached_property
    def item_votes(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.words))

    @cached_property
    def counts(self) -> np.ndarray:
        """Votes for each token and tag."""
        n, k = len(self.words), len(self.classes)
        return np.bincount(self.item.astype(np.int64) * k + self.tag, minlength=n * k).reshape(n, k)

    def in_text_order(self) -> tuple[Self, np.ndarray]:
        """With the sentences in an order that their words and votes alone decide, and each token's place in it."""
        position = pd.Series(self.sentence).groupby(self.sentence).cumcount().to_numpy()
        tokens = pd.DataFrame({"position": position, "word": self.words, "gold": self.gold})
        votes = pd.DataFrame({"position": position[self.item], "annotator": self.annotator, "tag": self.tag})
        keys = np.zeros((2, self.sentence.max() + 1), np.uint64)
        for key, table, sentence in zip(keys, (votes, tokens), (self.sentence[self.item], self.sentence), strict=True):
            np.add.at(key, sentence, pd.util.hash_pandas_object(table, index=False).to_numpy())
        sentence = np.lexsort(keys).argsort()[self.sentence]
        order = np.argsort(sentence, kind="stable")
        place = order.argsort()
        cast = np.argsort(place[self.item], kind="stable")
        moved = replace(self, item=place[self.item[cast]], annotator=self.annotator[cast], tag=self.tag[cast])
        return replace(moved, words=self.words[order], sentence=sentence[order], gold=self.gold[order]), place

    @cached_property
    def marks(self) -> tuple[Spans, np.ndarray]:
        """The spans that the annotators marked, and who marked each."""
        order = np.lexsort((self.item, self.annotator))
        token, who = self.item[order], self.annotator[order]
        breaks = (np.diff(token) != 1) | (np.diff(who) != 0) | (np.diff(self.sentence[token]) != 0)
        found = spans_of(self.tag[order], self.classes, np.cumsum(np.append(False, breaks)))
        return Spans(token[found.first], token[found.last], found.type), who[found.first]
