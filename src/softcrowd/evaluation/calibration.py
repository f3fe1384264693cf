"""Calibrated log-likelihood (Ashukha et al. 2020) and expected calibration error (Guo et al. 2017)."""

import math
from dataclasses import dataclass

import numpy as np

from softcrowd.evaluation.ties import top_class

_SHARPNESS_RANGE = (1e-4, 1e2)  # sharpness is 1 / temperature
_TOLERANCE = 1e-3  # of the sharpness. The loss is flat at its minimum, so the CLL is far closer than that
_NEAR = 0.03  # within this share of a sharpness, a parabola gives the NLL to about 1e-6
_SAMPLE = 8192  # this many items say roughly where the minimum of a larger set lies
_LEAST_EXPONENT = np.float32(-60)  # smaller odds would be subnormal numbers, which are slow
_FEW_MISTAKES = 10  # only mistakes hold a temperature up, so with fewer it overfits


def halvings(units: np.ndarray, count: int = 5) -> np.ndarray:
    """Masks of shape (count, items), true on the half that fits the temperature.

    Items that share a unit stay together. The draw is fixed, so every run meets the same halves.
    """
    found, unit = np.unique(units, return_inverse=True)
    rng = np.random.default_rng(0)
    return np.stack([(rng.permutation(len(found)) < len(found) // 2)[unit] for _ in range(count)])


class Scaling:
    """Temperature scaling of one run's logits. Halves share the passes over the logits that they can."""

    def __init__(self, logits: np.ndarray, gold: np.ndarray) -> None:
        self._gaps = np.array(logits.T, dtype=np.float32, order="C")
        self._gaps -= self._gaps.max(axis=0)
        self._gold_gap = self._gaps[gold, np.arange(len(gold))]
        self._passes: dict[float, np.ndarray] = {}
        every = len(gold) // _SAMPLE
        rough = Scaling(logits[::every], gold[::every]).sharpness if every > 1 else 1.0
        self.sharpness: float = self._minimise(np.ones(len(gold), np.float32), rough)

    def fit(self, half: np.ndarray) -> float:
        """The temperature of least NLL on ``half``. It is never worse there than 1.

        A half with few mistakes would make the model nearly certain, and one mistake in the other half would then
        swamp the score. So it sharpens only as far as it would with one more item, of no known class (Platt 1999).
        """
        weights = half.astype(np.float32)
        fitted = self._minimise(weights, self.sharpness)
        if fitted > 1 and np.count_nonzero((self._gold_gap < 0) & half) < _FEW_MISTAKES:
            doubt = float((self._gold_gap - self._gaps.mean(axis=0)) @ weights) / (half.sum() + 1)
            fitted = max(1.0, self._minimise(weights, 1.0, doubt))
        # The loss is convex, so only a fit that rounding keeps from 1 can be worse.
        return 1.0 if abs(fitted - 1) < _TOLERANCE else 1 / fitted

    def losses(self, temperature: float) -> np.ndarray:
        """Each item's NLL."""
        nearest = self._nearest(1 / temperature)
        step, (loss, slope, bend) = 1 / temperature - nearest, self._pass(nearest)
        return loss + step * (slope + step / 2 * bend)

    def _nearest(self, sharpness: float) -> float:
        """A sharpness whose pass is known and can stand for this one's, or else this one."""
        near = [known for known in self._passes if abs(sharpness - known) <= _NEAR * known]
        return min(near, key=lambda known: abs(sharpness - known), default=float(np.float32(sharpness)))

    def _pass(self, sharpness: float) -> np.ndarray:
        """Each item's NLL and its first two derivatives in the sharpness."""
        if sharpness not in self._passes:
            odds = self._gaps * sharpness
            np.exp(np.maximum(odds, _LEAST_EXPONENT, out=odds), out=odds)
            total = odds.sum(axis=0)
            odds *= self._gaps
            mean = odds.sum(axis=0) / total
            odds *= self._gaps
            loss = np.log(total) - sharpness * self._gold_gap
            self._passes[sharpness] = np.array([loss, mean - self._gold_gap, odds.sum(axis=0) / total - mean * mean])
        return self._passes[sharpness]

    def _minimise(self, weights: np.ndarray, sharpness: float, doubt: float = 0.0) -> float:
        """Newton's method on a convex loss, kept inside a shrinking bracket. ``doubt`` adds to its slope.

        The slope nears its ``limit`` about exponentially, so the steps work on the logarithm of what it lacks.
        """
        (low, high), limit = _SHARPNESS_RANGE, doubt - float(self._gold_gap @ weights)
        sharpness = self._nearest(sharpness)
        for _ in range(50):
            slope, bend = (self._pass(sharpness)[1:] @ weights).tolist()
            slope += doubt
            if slope == 0 or high / low < 1 + _TOLERANCE:
                break
            low, high = (low, sharpness) if slope > 0 else (sharpness, high)
            lacking, step = limit - slope, math.inf
            if min(bend, lacking, limit) > 0:
                step = math.log(lacking / limit) * lacking / bend
            if abs(step) <= _NEAR * sharpness:
                return min(max(sharpness + step, low), high)
            sharpness = sharpness + step if low < sharpness + step < high else math.sqrt(low * high)
        return sharpness


def held_out_losses(logits: np.ndarray, gold: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Shape (halvings, items): the NLL at the temperature of the other half, and 0 on that half."""
    scaling = Scaling(logits, gold)
    return np.stack([scaling.losses(scaling.fit(half)) * ~half for half in halves])


def mean_held_out(losses: np.ndarray, halves: np.ndarray) -> float:
    return float((losses.sum(axis=1, dtype=float) / (~halves).sum(axis=1)).mean())


def cll(logits: np.ndarray, gold: np.ndarray, halves: np.ndarray) -> float:
    """The mean held-out NLL after temperature scaling. Lower is better; NaN if a half is empty."""
    return mean_held_out(held_out_losses(logits, gold, halves), halves) if halves.any() else np.nan


def cross_scaled(logits: np.ndarray, gold: np.ndarray, half: np.ndarray) -> np.ndarray:
    """The logits of each half, divided by the temperature of the other."""
    if not half.any():
        return logits
    scaling = Scaling(logits, gold)
    return logits / np.where(half, scaling.fit(~half), scaling.fit(half))[:, None]


@dataclass(frozen=True)
class Reliability:
    """For each bin of top-label confidence: its items, and their accuracy and confidence (0 if empty)."""

    count: np.ndarray
    accuracy: np.ndarray
    confidence: np.ndarray

    @property
    def ece(self) -> float:
        return float(np.average(np.abs(self.accuracy - self.confidence), weights=self.count))


def reliability(probs: np.ndarray, gold: np.ndarray, bins: int = 15) -> Reliability:
    """Equal bins that include their lower edge; a confidence of 1 falls in the last."""
    confidence = probs.max(axis=1)
    place = np.minimum((confidence * bins).astype(int), bins - 1)
    count = np.bincount(place, minlength=bins)
    sums = (np.bincount(place, values, bins) for values in (top_class(probs) == gold, confidence))
    return Reliability(count, *(total / np.maximum(count, 1) for total in sums))
