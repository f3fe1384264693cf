"""Our own method: four models of the annotators, discounted for correlated votes. See docs/calibrated.md."""

import numpy as np

from softcrowd.labels.candidates import Candidates
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.fits import fit_models
from softcrowd.labels.method import Method

# The evidence of n votes is divided by n to this power: the first where the plain model explains the votes, the
# second where they stay correlated. benchmarks/quality.py checks the pair by leaving one set out.
DISCOUNTS = (0.3, 0.55)
_RARE = 0.8  # a class is rare when it has under this much of an even share of the votes
_EXCESS = 1.05  # a rare class may get this many times the mass that the plain model gives it


def calibrated(crowd: Crowd, ebcc: np.ndarray, bwa: np.ndarray) -> np.ndarray:
    return Committee(crowd, ebcc, bwa).soft_labels(DISCOUNTS)


class Committee:
    """The four models, fitted. Each has a weight, its soft labels, and whether they need the discount."""

    def __init__(self, crowd: Crowd, ebcc: np.ndarray, bwa: np.ndarray) -> None:
        candidates = Candidates(crowd)
        fits = fit_models(candidates)
        self._crowd, self._trust, self._plain = crowd, fits.trust, candidates.widen(fits.plain)
        self._members = [(1.0, candidates.widen(fits.shrunk), True), ((1 + fits.trust) / 2, self._plain, True)]
        if not fits.by_gold:  # these two believe the majority. BWA is an average of votes, which never grows too sure.
            self._members += [(1.0, ebcc, True), (1.0, bwa, False)]

    def soft_labels(self, discounts: tuple[float, float]) -> np.ndarray:
        crowd = self._crowd
        power = crowd.item_votes[:, None] ** -(self._trust * discounts[0] + (1 - self._trust) * discounts[1])
        mean, levels = np.zeros(crowd.shape), np.zeros(crowd.shape)
        for weight, soft, too_sure in self._members:
            mean += weight * soft
            discounted = soft**power if too_sure else soft
            levels += weight * discounted / discounted.sum(axis=1, keepdims=True)
        levels /= levels.sum(axis=1, keepdims=True)
        # The discount sets how sure we are, and leaves the order of the classes alone.
        np.put_along_axis(levels, np.argsort(mean, axis=1, kind="stable"), np.sort(levels, axis=1), axis=1)
        return _without_inflation(crowd, crowd.anchor(levels), self._plain)


def _without_inflation(crowd: Crowd, soft: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """Move each rare class toward the plain model, until its mass is near that model's.

    Most votes for a rare class can be slips on the common ones. The other models stay close to the vote shares.
    """
    mass, target = soft.sum(axis=0), plain.sum(axis=0)
    rare = crowd.counts.sum(axis=0) < _RARE * len(crowd.label) / len(crowd.classes)
    inflated = rare & (mass > _EXCESS * target)
    if not inflated.any():
        return soft
    kept = (_EXCESS - 1) * target[inflated] / (mass - target)[inflated]
    moved = kept * soft[:, inflated] + (1 - kept) * plain[:, inflated]
    rest = soft[:, ~inflated] + 1e-12
    soft[:, ~inflated] = rest / rest.sum(axis=1, keepdims=True) * np.maximum(1 - moved.sum(axis=1, keepdims=True), 0)
    soft[:, inflated] = moved
    return soft / soft.sum(axis=1, keepdims=True)


METHOD = Method(calibrated, "Calibrated", revision=2, needs=("ebcc", "bwa"))
