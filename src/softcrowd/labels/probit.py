"""An ordered probit model: an annotator sees an item's place on the scale with an offset and noise, or guesses."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.shortlist import softmax

_ROUNDS = 15
# An item may lie low, midway or high within its step. On a long scale the steps are fine enough as they are.
_PLACES, _LONG_SCALE = 3, 11
_OFFSET_SD = 0.35  # of the prior, in units of the votes' usual distance from their item's mean
_LOG_NOISE_SD, _LEAST_NOISE = 0.4, 0.15
_GUESSES, _ANSWERS = 0.5, 2.0  # the Beta prior on an annotator's chance of guessing
_OWN_AFTER = 10  # votes after which an annotator's own record counts as much as the crowd's
# The steps' prior is pulled this far back to the medians' shares, and flattened. Left free, steps swallow each other.
_TETHER, _PRIOR_POWER = 0.3, 0.85
_DISCOUNT = 0.2  # votes err together, so the evidence of n votes is divided by n to this power


@dataclass(frozen=True)
class Probit:
    """``soft`` has shape (items, classes), and ``guessing`` is the share of all votes that are taken for guesses."""

    soft: np.ndarray
    guessing: float


def middle_classes(crowd: Crowd) -> tuple[np.ndarray, np.ndarray]:
    """Each item's lower and upper median."""
    doubled, votes = 2 * crowd.counts.cumsum(axis=1), crowd.item_votes[:, None]
    return (doubled >= votes).argmax(axis=1), (doubled > votes).argmax(axis=1)


def fit_probit(crowd: Crowd) -> Probit:
    (n, k), people = crowd.shape, len(crowd.annotators)
    per_step = _PLACES if k <= _LONG_SCALE else 1
    step = np.arange(k * per_step) // per_step
    annotators = _Annotators(crowd, places=(np.arange(k * per_step) + 0.5) / per_step - 0.5)
    cast = crowd.by_item(crowd.annotator * k + crowd.label, people * k)
    sizes = of_medians = np.bincount(np.concatenate(middle_classes(crowd)), minlength=k) / 2

    def beliefs() -> np.ndarray:
        scores = cast @ np.log(annotators.chances()).reshape(people * k, -1) + _PRIOR_POWER * np.log(sizes + 2)[step]
        scores[crowd.gold_items] += np.where(step == crowd.gold_labels[:, None], 0, -np.inf)
        return softmax(scores)

    for _ in range(_ROUNDS):
        soft = beliefs()
        on_gold = cast[crowd.gold_items].T @ soft[crowd.gold_items]
        annotators.update((cast.T @ soft).reshape(people, k, -1), on_gold.reshape(people, k, -1))
        sizes = _TETHER * of_medians + (1 - _TETHER) * np.bincount(step, soft.sum(axis=0))
    soft = beliefs().reshape(n, k, per_step).sum(axis=2) ** (crowd.item_votes[:, None] ** -_DISCOUNT)
    guessing = float(np.average(annotators.guessing, weights=crowd.annotator_votes))
    return Probit(crowd.anchor(soft / soft.sum(axis=1, keepdims=True)), guessing)


class _Annotators:
    """Their parameters, in steps of the scale. Tables have the shape (annotators, labels, places)."""

    def __init__(self, crowd: Crowd, places: np.ndarray) -> None:
        (n, k), self._votes = crowd.shape, crowd.annotator_votes
        people = len(self._votes)
        self._to_edge = (np.arange(k - 1) + 0.5)[:, None] - places
        given = np.bincount(crowd.annotator * k + crowd.label, minlength=people * k).reshape(people, k)
        habit = given + _OWN_AFTER * (given.sum(axis=0) + 1) / (given.sum() + k)
        self._habit = (habit / habit.sum(axis=1, keepdims=True))[:, :, None]
        means = crowd.counts @ np.arange(k) / crowd.item_votes
        squares = np.square(crowd.label - means[crowd.item]).sum() / max(1, len(crowd.label) - n)
        usual = max(2 * _LEAST_NOISE, np.sqrt(squares))
        self._offset_precision = (_OFFSET_SD * usual) ** -2
        self._offset, self._crowd_offset = np.zeros(people), 0.0
        self._log_noise, self.guessing = np.full(people, np.log(usual)), np.full(people, 0.05)

    def _standard_edges(self) -> np.ndarray:
        offset = self._offset + self._crowd_offset
        return (self._to_edge - offset[:, None, None]) / np.exp(self._log_noise)[:, None, None]

    def chances(self) -> np.ndarray:
        seen = np.diff(special.ndtr(self._standard_edges()), axis=1, prepend=0, append=1)
        guessing = self.guessing[:, None, None]
        return (1 - guessing) * seen + guessing * self._habit

    def update(self, counts: np.ndarray, on_gold: np.ndarray) -> None:
        """One step of Fisher scoring, from the expected ``counts`` of all votes and of those ``on_gold``."""
        edges, chances, noise = self._standard_edges(), self.chances(), np.exp(self._log_noise)
        density = (1 - self.guessing)[:, None, None] * np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
        by_offset = -np.diff(density, axis=1, prepend=0, append=0) / noise[:, None, None]
        by_noise = -np.diff(density * edges, axis=1, prepend=0, append=0)

        def slope_and_information(seen: np.ndarray, change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            ratio = change / chances
            return (seen * ratio).sum(axis=(1, 2)), (seen.sum(axis=1) * (change * ratio).sum(axis=1)).sum(axis=1)

        precision = self._offset_precision
        slope, information = slope_and_information(counts, by_offset)
        self._offset += (slope - precision * self._offset) / (information + precision)
        # Votes cannot show an offset that all share. Careful annotators are taken to have none, unless gold says so.
        self._offset -= np.average(self._offset, weights=np.sqrt(self._votes) * (1 - self.guessing) ** 2 / noise)
        slope, information = slope_and_information(on_gold, by_offset)
        self._crowd_offset += (slope.sum() - precision * self._crowd_offset) / (information.sum() + precision)

        usual = np.average(self._log_noise, weights=self._votes / (self._votes + _OWN_AFTER))
        slope, information = slope_and_information(counts, by_noise)
        change = (slope - (self._log_noise - usual) / _LOG_NOISE_SD**2) / (information + _LOG_NOISE_SD**-2)
        self._log_noise = np.maximum(self._log_noise + change.clip(-0.5, 0.5), np.log(_LEAST_NOISE))

        guesses = self.guessing * (counts * self._habit / chances).sum(axis=(1, 2))
        self.guessing = (guesses + _GUESSES) / (self._votes + _GUESSES + _ANSWERS)
