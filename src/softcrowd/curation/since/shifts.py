"""Tests of whether annotators' mean losses differ between two rounds, when the rounds differ in other ways too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

BETTER, WORSE, STEADY, CANNOT_TELL = "better", "worse", "no clear change", "cannot tell"
WITH_THE_REST = "moved with the rest"
_FALSE_DISCOVERIES = 0.05
# A check only rules out another cause of a change that is already sure, so its z may be this much lower.
_CHECK = 1.35
_UNEVEN = 0.5  # harder items cost a good annotator more than the typical one: up to this share more
_MEDIAN_ERROR = 1.25  # the standard error of a median, over that of a mean
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Shift:
    """For each annotator, a mean loss ``before`` and ``after``, and the standard ``error`` of the difference.

    NaN is not known. A difference under ``smallest`` is of no interest, however sure.
    """

    before: np.ndarray
    after: np.ndarray
    error: np.ndarray
    smallest: float

    @property
    def size(self) -> np.ndarray:
        return self.after - self.before

    @property
    def z(self) -> np.ndarray:
        return self.size / np.maximum(self.error, _ROUNDING) * (np.abs(self.size) > self.smallest + _ROUNDING)

    def usual(self, values: np.ndarray) -> np.ndarray:
        """For each annotator with a known shift, the median of the others' ``values``. Without others, it is 0."""
        known, medians = np.flatnonzero(np.isfinite(self.z)), np.zeros(len(values))
        if (others := len(known) - 1) > 0:
            order = known[np.argsort(values[known])]
            rank, ranked = np.arange(len(order)), values[order]
            middle = (others - 1) // 2, others // 2
            medians[order] = np.mean([ranked[place + (place >= rank)] for place in middle], axis=0)
        return medians

    def beyond_the_rest(self) -> "Shift":
        usual = self.usual(self.size)
        beyond_noise = np.sign(usual) * (np.abs(usual) - self._error_of_the_rest()).clip(0)
        after = self.after - usual - _UNEVEN * beyond_noise
        return replace(self, after=after, error=np.hypot(self.error, self._error_of_the_rest()))

    def in_standing(self) -> "Shift":
        """On harder items everyone draws nearer to the typical annotator. This is the shift that cannot be that."""
        before, after = (values - self.usual(values) for values in (self.before, self.after))
        expected = after.clip(np.minimum(before, 0), np.maximum(before, 0))
        if np.isfinite(self.z).sum() < 3:
            expected = np.full(len(after), np.nan)
        return replace(self, before=expected, after=after, error=np.hypot(self.error, self._error_of_the_rest()))

    def _error_of_the_rest(self) -> float:
        errors = self.error[np.isfinite(self.z)]
        return _MEDIAN_ERROR * np.median(errors) / np.sqrt(len(errors) - 1) if len(errors) > 1 else 0.0


def checked(shift: Shift, checks: Sequence[Shift]) -> np.ndarray:
    """The z of the ``shift``, as far as all the ``checks`` bear it out."""
    z = np.array([shift.z, *(_CHECK * check.z for check in checks)])
    return np.sign(shift.z) * (z * np.sign(shift.z)).min(axis=0).clip(0)


def surely(z: np.ndarray) -> np.ndarray:
    """A mask of the two-sided tests that pass Benjamini and Hochberg's procedure. NaN is no test."""
    from scipy.stats import false_discovery_control

    tested, found = np.isfinite(z), np.zeros(len(z), bool)
    if tested.any():
        found[tested] = false_discovery_control(2 * special.ndtr(-np.abs(z[tested]))) <= _FALSE_DISCOVERIES
    return found


def with_the_rest(shift: Shift, checks: Sequence[Shift]) -> np.ndarray:
    """A mask of those who surely changed, and the same way as the typical other annotator."""
    usual = shift.usual(shift.size) * np.sign(shift.size)
    return surely(checked(shift, checks)) & (usual > np.maximum(shift.smallest, np.abs(shift.size) / 2))


def verdicts(z: np.ndarray, is_sure: np.ndarray) -> np.ndarray:
    """A positive ``z`` is a greater loss."""
    return np.select([is_sure & (z > 0), is_sure, np.isfinite(z)], [WORSE, BETTER, STEADY], CANNOT_TELL).astype(object)
