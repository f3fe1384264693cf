"""95% intervals of scores and of their paired differences, by redrawing the items, or whole groups of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from softcrowd.evaluation.scores import Score, one_hot

_DRAWS = 2000
_MOST_BLOCKS = 1000  # more groups are dealt into so many blocks, whose sums vary just as theirs do

Interval = tuple[float, float, float]  # the value, then its low and its high end


@dataclass(frozen=True)
class Redraws:
    """``group`` numbers the groups of the items that count, from 0."""

    group: np.ndarray
    seed: int

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each item's block, and how often each sample has each block. The first sample is the set itself."""
        rng, groups = np.random.default_rng(self.seed), self.group.max() + 1
        blocks = min(groups, _MOST_BLOCKS)
        times = np.r_[np.ones((1, blocks)), rng.multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS)]
        return (rng.permutation(groups) % blocks)[self.group], times

    def of(self, score: Score, rows: np.ndarray) -> "Draws":
        """``rows`` are those of our items among the score's."""
        block, times = self._blocks
        terms = score.terms[rows]
        sums = (one_hot(block, times.shape[1]).T @ terms).toarray()
        with np.errstate(invalid="ignore", divide="ignore"):
            values = score.of_sums(times @ sums)
        counted = np.abs(terms).sum(axis=1) > 0
        groups = len(np.unique(self.group[counted]))
        return Draws(values[0], values[1:], groups, int(counted.sum()) if score.is_share else None)


@dataclass(frozen=True)
class Draws:
    """A score's ``value``, and those of the redraws. It rests on so many ``groups``, or as a share on ``tries``."""

    value: float
    values: np.ndarray
    groups: int
    tries: int | None = None

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(self.value - other.value, self.values - other.values, min(self.groups, other.groups))

    def interval(self, *, is_biased: bool = False) -> Interval:
        """A score that ``is_biased``, as the ECE is, grows in a redraw. Its interval is mirrored to allow for that."""
        values = self.values[~np.isnan(self.values)]
        if self.groups < 2 or np.isnan(self.value):
            return self.value, np.nan, np.nan
        t = special.stdtrit(self.groups - 1, 0.975)
        if self.tries is not None:
            return self.value, *self._wilson(values.var(), t)
        if not len(values) or not np.ptp(values):  # every redraw is alike, which shows nothing of other items
            return self.value, np.nan, np.nan
        tail = special.ndtr(-t * np.sqrt(self.groups / (self.groups - 1)))  # few groups vary less than their source
        low, high = np.quantile(values, (tail, 1 - tail))
        if is_biased:
            low, high = min(low, 2 * self.value - high), max(high, 2 * self.value - low)
        return self.value, min(low, self.value), max(high, self.value)

    def _wilson(self, variance: float, t: float) -> tuple[float, float]:
        """For as many independent tries as would vary so much. Redraws alone would make a share of 1 certain."""
        assert self.tries is not None
        spread, z = self.value * (1 - self.value), special.ndtri(0.975)
        tries = self.groups
        if self.tries > self.groups and variance > 0:
            tries = np.clip(spread / variance * (1 - 1 / self.groups) * (z / t) ** 2, 1, self.tries)
        middle, reach = self.value + z**2 / tries / 2, z * np.sqrt(spread / tries + (z / tries / 2) ** 2)
        low, high = np.clip(np.array([middle - reach, middle + reach]) / (1 + z**2 / tries), 0, 1)
        return min(low, self.value), max(high, self.value)
