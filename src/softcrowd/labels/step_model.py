"""Votes on a scale: each annotator has a leaning, an exactness and a precision. See docs/labels.md.

The log-odds of a vote at the distance d from the true step are leaning * d - exactness * |d| - precision * d^2 / 2.
That covers an expert, a blurred view with an offset, and a guess. It is fitted by EM.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.median import median
from softcrowd.labels.restraint import Restraint, led_by, less_sure, shared_bias

_ROUNDS = 20
_TRAIT_SD = np.array([0.25, 0.8, 0.3])  # of the three traits between annotators
_MOST_VOTES = 100  # that a record counts for. Otherwise one annotator could become the truth, and then look perfect
_BLUR = 0.5  # units, by which the steps' shares are smoothed. On a fine scale they would be mostly chance
_LEAST_UNIT = 0.5  # steps
_OWN_AFTER = 10  # votes after which an annotator counts half towards the crowd's precision


def fit_steps(crowd: Crowd) -> tuple[np.ndarray, np.ndarray]:
    """The model's soft labels, and the median's. Both allow for an offset that the gold shows all to share."""
    k = len(crowd.classes)
    means = crowd.counts @ np.arange(k) / crowd.item_votes
    variance = np.square(crowd.label - means[crowd.item]).sum() / max(1, (crowd.item_votes - 1).sum())
    unit = max(_LEAST_UNIT, np.sqrt(variance))
    shift = shared_bias(means, crowd.as_ratings().gold, unit)[0]
    moved = replace(crowd, label=(crowd.label + round(shift)).clip(0, k - 1))
    middle = crowd.anchor(median(moved))
    restraint = Restraint(crowd, middle, crowd.has_gold)

    soft = _fit(crowd, unit, shift, restraint)
    voted = (crowd.counts + moved.counts > 0) | crowd.has_gold[:, None]
    in_range = (voted.cumsum(axis=1) > 0) & (voted[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    return led_by(less_sure(soft, crowd.item_votes), restraint.blend(soft) * in_range), middle


def _fit(crowd: Crowd, unit: float, shift: float, restraint: Restraint) -> np.ndarray:
    """Distances are in ``unit`` steps, the votes' usual spread."""
    k, people = len(crowd.classes), len(crowd.annotators)
    distance = (np.arange(k)[:, None] - np.arange(k)) / unit
    blur = special.softmax(-np.square(distance / _BLUR) / 2, axis=0)
    annotators = _Annotators(crowd.annotator_votes, distance + shift / unit)
    cast = crowd.by_item(crowd.annotator * k + crowd.label, people * k)
    soft = crowd.anchor(crowd.counts / crowd.item_votes[:, None])
    for _ in range(_ROUNDS):
        annotators.update((cast.T @ soft).reshape(people, k, k))
        scores = cast @ annotators.log_chances().reshape(people * k, k) + np.log(restraint.prior(soft) @ blur)
        soft = crowd.anchor(special.softmax(scores, axis=1))
    return soft


class _Annotators:
    """Tables have the shape (annotators, labels, true steps)."""

    def __init__(self, votes: np.ndarray, distance: np.ndarray) -> None:
        self._terms = np.stack([distance, -np.abs(distance), -np.square(distance) / 2], axis=2)
        self._votes, self._usual = votes, np.array([0, 0, 0.5])
        self._traits = np.tile(self._usual, (len(votes), 1))

    def log_chances(self) -> np.ndarray:
        return np.asarray(special.log_softmax(np.tensordot(self._traits, self._terms, (1, 2)), axis=1))

    def update(self, counts: np.ndarray) -> None:
        """One Newton step, from the expected ``counts`` of votes."""
        counts = counts * np.minimum(1, _MOST_VOTES / self._votes)[:, None, None]
        terms, chances, met = self._terms, np.exp(self.log_chances()), counts.sum(axis=1)
        expected, means = chances * met[:, None], np.einsum("alk,lkt->akt", chances, terms, optimize=True)
        slope = np.tensordot(counts - expected, terms) - (self._traits - self._usual) / _TRAIT_SD**2
        information = np.tensordot(expected, terms[..., None] * terms[:, :, None]) + np.diag(_TRAIT_SD**-2)
        information -= (means * met[..., None]).transpose(0, 2, 1) @ means
        self._traits += np.linalg.solve(information, slope[..., None])[..., 0].clip(-1, 1)
        # The crowd has no leaning and no exactness of its own: each annotator has to earn those.
        self._usual[2] = np.average(self._traits[:, 2], weights=self._votes / (self._votes + _OWN_AFTER))
