"""The mean over all items of what is known of a random few, helped by predictions that may be as biased as they like.

This is prediction-powered inference (Angelopoulos, Duchi and Zrnic 2023), for the items in hand. See docs/judges.md.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

_PENALTIES = np.array([0.3, 1, 3, 10, 30, 100, 300, 1e9])  # the last leaves the gold alone
_OWN_SCALES = (0.0, 0.3, 1.0)  # of the annotators' own features, beside the pooled ones


def predictions(pooled: np.ndarray, own: sparse.csr_array, known: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Every item's ``truth`` by ridge regression on its features. That of a ``known`` item leaves the item out.

    The penalty is the one that predicts the known items best. So the predictions need no further weight.
    """
    features, mean = sparse.hstack([sparse.csr_array(pooled), own], format="csr"), truth.mean(axis=0)
    if len(known) < 3:
        return np.tile(mean, (len(pooled), 1))
    seen = features[known].toarray()
    centre, fits = seen.mean(axis=0), []
    for own_scale in _OWN_SCALES:
        scale = np.repeat([1, own_scale], [pooled.shape[1], own.shape[1]])
        left, sizes, right = np.linalg.svd((seen - centre) * scale, full_matrices=False)
        projected = left.T @ (truth - mean)
        for penalty in _PENALTIES:
            gain = sizes / (sizes**2 + penalty)
            leverage = np.square(left) @ (sizes * gain) + 1 / len(known)
            errors = (truth - mean - left @ ((sizes * gain)[:, None] * projected)) / (1 - leverage[:, None])
            fits.append((errors, scale[:, None] * (right.T @ (gain[:, None] * projected))))
    errors, weights = min(fits, key=lambda fit: np.square(fit[0]).sum())
    found = features @ weights + mean - centre @ weights
    found[known] = truth - errors
    return np.asarray(found.clip(truth.min(axis=0), truth.max(axis=0)))


@dataclass(frozen=True)
class Rates:
    """An entry a column of the truth. The intervals hold 95% of the time."""

    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, known: np.ndarray, ends: np.ndarray) -> Self:
        """``predicted`` has a row for every item, and ``truth`` for the ``known`` ones. ``ends`` has the least and
        the most that the truth can be.
        """
        if len(known) < min(2, len(predicted)):
            return cls(*np.full((3, predicted.shape[1]), np.nan))
        errors = truth - predicted[known]
        rate = (predicted.mean(axis=0) + errors.mean(axis=0)).clip(*ends)
        down, up = reach(errors, len(known), len(predicted), ends[1] - ends[0])
        return cls(rate, (rate - down).clip(*ends), (rate + up).clip(*ends))

    def __sub__(self, other: "Rates") -> "Rates":
        """For independent samples (Newcombe 1998)."""
        gap = self.rate - other.rate
        down = np.hypot(self.rate - self.low, other.high - other.rate)
        return Rates(gap, gap - down, gap + np.hypot(self.high - self.rate, other.rate - other.low))


def reach(errors: np.ndarray, gold: int, items: int, span: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far an interval goes down and up, from so many ``gold`` items with such ``errors``.

    It is a score interval: a mean that is further out would bring a variance of its own, by the errors' skew. For the
    gold alone that is Wilson's. The skew counts one more error of the whole ``span``, which a small sample may lack.
    """
    errors = errors - errors.mean(axis=0)
    squares, cubes = (np.power(errors, power).mean(axis=0) for power in (2, 3))
    factor = special.stdtrit(max(1, gold - 1), 0.975) ** 2 * (1 - gold / items) / max(1, gold - 1)

    def to(side: int) -> np.ndarray:
        skew = factor * (side * gold * cubes + span**3) / np.maximum(gold * squares + span**2, 1e-300) / 2
        return np.asarray((skew + np.sqrt(skew**2 + (1 + factor) * factor * squares)) / (1 + factor))

    return to(-1), to(1)
