"""Whether two groups of annotators follow the same truth.

If everyone errs independently, two annotators' agreement above chance is the product of their skills. Then the
agreement across two groups, squared, is at least the product of the agreements within them. Where it is less,
one group shares something that the other does not: its mistakes, or its reading of the task.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcrowd.curation.points import Points, incidence


@dataclass(frozen=True)
class Covariance:
    """For choices, the share of agreeing pairs less that by chance. ``influence`` is each item's pull on it."""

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
        return self.across.value / np.sqrt(within) if min(self.first.value, self.second.value) > 0 else 1.0

    @property
    def z(self) -> float:
        """By how many standard errors the groups' truths differ."""
        first, second, across = self.first, self.second, self.across
        if min(first.value, second.value) <= 0 or not across.influence.any():
            return 0.0
        influence = second.value * first.influence + first.value * second.influence
        error = float(np.linalg.norm(influence - 2 * abs(across.value) * across.influence))
        return float((first.value * second.value - across.value * abs(across.value)) / max(error, 1e-9))


def compare(points: Points, first: np.ndarray, second: np.ndarray) -> Comparison:
    """``first`` and ``second`` have a weight for each vote, which is 0 outside that group.

    Where the able annotators mostly meet each other, they would pass for a school. With their skills as weights,
    the covariances are in units of what those would make them.
    """
    votes = np.bincount(points.item)
    one, other = (_Sums.of(points.only(weights > 0), weights[weights > 0], len(votes)) for weights in (first, second))
    weight = 1 / votes.clip(1)  # or a few items with very many votes would settle everything
    return Comparison(_covariance(one, one, weight), _covariance(other, other, weight), _covariance(one, other, weight))


@dataclass(frozen=True)
class _Sums:
    """Over one group's votes on each item: their weighted departures from their annotators' habits, and the squared
    weights. The ``own`` sums are of each vote's product with itself."""

    departures: np.ndarray
    skills: np.ndarray
    own_departures: np.ndarray
    own_skills: np.ndarray

    @classmethod
    def of(cls, points: Points, weights: np.ndarray, items: int) -> "_Sums":
        usual, by_item = points.habits(), incidence(points.item, items, weights)
        due = sparse.csr_array((weights.astype(float), (points.item, points.who)), (items, len(usual))) @ usual
        departures = points.sums(points.item, items, weights) - due
        squares = points.squares - 2 * points.dot(usual, points.who) + np.square(usual).sum(axis=1)[points.who]
        return cls(departures, by_item @ weights, by_item @ (weights * squares), by_item @ weights**3)


def _covariance(left: _Sums, right: _Sums, weight: np.ndarray) -> Covariance:
    products, pairs = np.einsum("ik,ik->i", left.departures, right.departures), left.skills * right.skills
    if left is right:  # a vote makes no pair with itself
        products, pairs = products - left.own_departures, pairs - left.own_skills
    total = weight @ pairs
    if total < 1e-9:
        return Covariance(0.0, np.zeros(len(weight)))
    value = float(weight @ products / total)
    return Covariance(value, weight * (products - value * pairs) / total)
