"""Whether two groups of annotators follow the same truth.

If everyone errs independently, two annotators' agreement above chance is the product of their skills. Then the
agreement across two groups, squared, is at least the product of the agreements within them. Where it is less,
one group shares something that the other does not: its mistakes, or its reading of the task.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcrowd.labels.crowd import Crowd


@dataclass(frozen=True)
class Covariance:
    """The share of agreeing pairs of votes, less the share by chance. ``influence`` is each item's pull on it."""

    value: float
    influence: np.ndarray

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.influence))

    @property
    def z(self) -> float:
        return self.value / self.error if self.error > 1e-9 else 0.0


@dataclass(frozen=True)
class Comparison:
    first: Covariance
    second: Covariance
    across: Covariance

    @property
    def overlap(self) -> float:
        """The correlation between the two groups' truths: 1 if they are the same."""
        within = self.first.value * self.second.value
        return abs(self.across.value) / np.sqrt(within) if min(self.first.value, self.second.value) > 0 else 1.0

    @property
    def z(self) -> float:
        """By how many standard errors the groups' truths differ."""
        first, second, across = self.first, self.second, self.across
        if min(first.value, second.value) <= 0:
            return 0.0
        influence = second.value * first.influence + first.value * second.influence
        error = float(np.linalg.norm(influence - 2 * across.value * across.influence))
        return float((first.value * second.value - across.value**2) / max(error, 1e-9))


def compare(crowd: Crowd, first: np.ndarray, second: np.ndarray, skill: np.ndarray | None = None) -> Comparison:
    """``first`` and ``second`` are masks of the two groups' votes.

    Where the able annotators mostly meet each other, they would pass for a school. Given each one's ``skill``,
    the covariances are in units of what the pairs' skills would make them.
    """
    skill = np.ones(len(crowd.annotators)) if skill is None else skill
    one, other = (_Sums.of(crowd, mask, skill) for mask in (first, second))
    # Items weigh by their votes rather than their pairs, or a few with very many votes would settle everything.
    weight = 1 / crowd.item_votes
    return Comparison(_covariance(one, one, weight), _covariance(other, other, weight), _covariance(one, other, weight))


def habits(crowd: Crowd, votes: np.ndarray) -> np.ndarray:
    """Of shape (annotators, classes): each annotator's shares of the labels, among the ``votes`` in that mask."""
    people, k = len(crowd.annotators), len(crowd.classes)
    given = np.bincount(crowd.annotator.astype(np.int64) * k + crowd.label, votes, people * k).reshape(people, k)
    return given / np.maximum(given.sum(axis=1, keepdims=True), 1)


@dataclass(frozen=True)
class _Sums:
    """Over one group's votes on each item: their departures from their annotators' habits, of shape (items, classes),
    and their annotators' skills. The ``own`` sums are of each vote's product with itself."""

    departures: np.ndarray
    skills: np.ndarray
    own_departures: np.ndarray
    own_skills: np.ndarray

    @classmethod
    def of(cls, crowd: Crowd, votes: np.ndarray, skill: np.ndarray) -> "_Sums":
        (n, k), usual = crowd.shape, habits(crowd, votes)
        item, who, label = crowd.item[votes], crowd.annotator[votes], crowd.label[votes]
        voted = sparse.csr_array((np.ones(len(item)), (item, who)), (n, len(skill)))
        counts = np.bincount(item.astype(np.int64) * k + label, minlength=n * k).reshape(n, k)
        squares = 1 - 2 * usual[who, label] + np.square(usual).sum(axis=1)[who]
        return cls(counts - voted @ usual, voted @ skill, np.bincount(item, squares, n), voted @ np.square(skill))


def _covariance(left: _Sums, right: _Sums, weight: np.ndarray) -> Covariance:
    products, pairs = np.einsum("ik,ik->i", left.departures, right.departures), left.skills * right.skills
    if left is right:  # a vote makes no pair with itself
        products, pairs = products - left.own_departures, pairs - left.own_skills
    total = weight @ pairs
    if total < 1e-9:
        return Covariance(0.0, np.zeros(len(weight)))
    value = float(weight @ products / total)
    return Covariance(value, weight * (products - value * pairs) / total)
