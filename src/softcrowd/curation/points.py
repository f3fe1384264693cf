"""Answers as points, so that one piece of arithmetic serves every scheme.

A rating or number is its value. Any other answer has a 1 for each class that it names.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.labels.crowd import Crowd
from softcrowd.question import Question

MEAN = "mean"  # the one dimension of a scale
MIDDLE = (0.05, 0.95)
_WORK = 10_000_000  # products of two votes' coordinates, which take about a tenth of a second
_FEWEST_ITEMS = 300  # in a sample
_MOST_VOTES = 200  # of an item make pairs, which grow with the square


@dataclass(frozen=True)
class Points:
    """``values`` has a row a vote, whose ``item`` and annotator (``who``, one of so many ``people``) are numbers.

    Votes are sorted by item, and no annotator has two on one.
    """

    item: np.ndarray
    who: np.ndarray
    values: sparse.csr_array
    people: int

    @classmethod
    def of(cls, question: Question) -> Self:
        """Of a question without repeats."""
        coded, scheme = question.coded, question.scheme
        if scheme.is_scale:
            values = sparse.csr_array(scheme.places(coded.answers, question.classes)[:, None])
        else:
            values = class_marks(question)
        return cls(coded.item, coded.annotator, values[coded.answer], len(coded.annotators))

    @classmethod
    def of_choices(cls, crowd: Crowd) -> Self:
        values = sparse.eye_array(len(crowd.classes), format="csr")[crowd.label]
        return cls(crowd.item, crowd.annotator, values, len(crowd.annotators))

    def tamed(self) -> Self:
        """With wild numbers drawn in to their ``fences``, or one slip of the finger would outweigh all else."""
        if self.values.shape[1] != 1:
            return self
        values = self.values.toarray()
        return replace(self, values=sparse.csr_array(values.clip(*fences(values))))

    def only(self, kept: np.ndarray) -> Self:
        """The votes in the mask ``kept``. Items and annotators keep their numbers."""
        return replace(self, item=self.item[kept], who=self.who[kept], values=self.values[np.flatnonzero(kept)])

    def sample(self, seed: int) -> Self:
        """Items with several votes, at random and numbered anew: all of them, unless their pairs are very many."""
        votes = np.bincount(self.item)
        order = np.random.default_rng(seed).permutation(np.flatnonzero(votes > 1))
        work = np.cumsum(votes[order] * (votes[order].clip(max=_MOST_VOTES) + 10)) * self.values.shape[1]
        some = self.only(np.isin(self.item, order[: max(_FEWEST_ITEMS, np.searchsorted(work, _WORK))], kind="table"))
        return replace(some, item=pd.factorize(some.item)[0])

    @cached_property
    def squares(self) -> np.ndarray:
        """Each vote's squared length."""
        return self.values.power(2).sum(axis=1)

    def dot(self, table: np.ndarray, row: np.ndarray) -> np.ndarray:
        """Each vote's product with its ``row`` of the ``table``."""
        vote = np.repeat(np.arange(len(row)), np.diff(self.values.indptr))
        return np.bincount(vote, self.values.data * table[row[vote], self.values.indices], len(row))

    def sums(self, row: np.ndarray, rows: int, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Of shape (rows, dimensions): the votes, added to their ``row``."""
        width, sizes = self.values.shape[1], np.diff(self.values.indptr)
        cell = row.repeat(sizes).astype(np.int64) * width + self.values.indices
        amounts = self.values.data * np.broadcast_to(weights, len(row)).repeat(sizes)
        return np.bincount(cell, amounts, rows * width).reshape(rows, width)

    def habits(self) -> np.ndarray:
        """Each annotator's mean answer."""
        return self.sums(self.who, self.people) / np.bincount(self.who, minlength=self.people).clip(1)[:, None]

    def by_pair(self, values: np.ndarray) -> sparse.csr_array:
        """For each two annotators, the sum over their shared items of the products of their votes' ``values``.

        An item weighs by its votes rather than its pairs, or a few with very many votes would settle everything.
        """
        width = values.shape[1]
        scaled = values / np.sqrt(np.bincount(self.item).clip(max=_MOST_VOTES)[self.item, None])
        scaled[np.arange(len(scaled)) - np.searchsorted(self.item, self.item) >= _MOST_VOTES] = 0
        places = self.who.repeat(width), (self.item[:, None].astype(np.int64) * width + np.arange(width)).ravel()
        spread = sparse.csr_array((scaled.ravel(), places), (self.people, (self.item.max(initial=0) + 1) * width))
        spread.eliminate_zeros()
        products = spread @ spread.T
        return products - sparse.diags_array(products.diagonal())


def fences(values: np.ndarray) -> tuple[float, float]:
    """A value beyond these is wild: further from the middle 90% of the votes than those are wide."""
    low, high = np.quantile(values, MIDDLE)
    return (2 * low - high, 2 * high - low) if high > low else (-np.inf, np.inf)


def class_marks(question: Question) -> sparse.csr_array:
    """Of shape (distinct answers, names of classes), with a 1 where an answer has the name."""
    scheme, answers = question.scheme, question.coded.answers
    place = {name: number for number, name in enumerate(scheme.all_names(question.classes))}
    marks = [(row, place[name]) for row, one in enumerate(answers) for name in scheme.names(one) if name in place]
    return sparse.csr_array((np.ones(len(marks)), np.reshape(marks, (-1, 2)).T.astype(int)), (len(answers), len(place)))


def incidence(row: np.ndarray, rows: int, weights: np.ndarray | float = 1.0) -> sparse.csc_array:
    """The matrix that adds each of some values to its ``row``."""
    return sparse.csc_array((np.ones(len(row)) * weights, row, np.arange(len(row) + 1)), (rows, len(row)))
