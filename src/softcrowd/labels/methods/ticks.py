"""The default for multi-label votes: annotators' skill is shared across the classes. See docs/labels.md.

An annotator's log-odds of ticking a class depend on whether it applies. They add up a term for the crowd, the class,
the annotator and their pair, and one for how obvious the class is in this item. Without the last, a rare class would
drift into "the items where it is tempting".
"""

import numpy as np
from scipy import sparse, special

from softcrowd.labels.answers import Ticks
from softcrowd.labels.method import Method
from softcrowd.labels.restraint import Restraint, led_by, less_sure

_ROUNDS = 6
# How obvious a class is, in three levels that stand for a normal distribution, and the prior on its spread.
_LEVELS, _LEVEL_SHARES = np.array([-np.sqrt(3), 0, np.sqrt(3)]), np.array([1, 4, 1]) / 6
_SPREAD, _SPREAD_SD = 1.0, 0.3
# Each term varies along some axes of (annotator, class, whether it applies, level). Its prior has this sd.
_TERMS: tuple[tuple[tuple[int, ...], float | np.ndarray], ...] = (
    ((2,), 3.0),
    ((1, 2), np.array([[1.0], [0.3]])),  # classes differ more in how tempting they are than in how often they are seen
    ((0,), 0.6),  # some tick much and some little
    ((0, 2), 0.8),
    ((0, 1), 0.5),
    ((0, 1, 2), 0.3),
)


def ticks(votes: Ticks) -> np.ndarray:
    majority = votes.anchor((np.sign(votes.shares - 0.5) + 1) / 2)
    restraint = Restraint(votes, majority, ~np.isnan(votes.gold).all(axis=1))
    soft = _fit(votes, restraint)
    claim = np.where(votes.shares % 1 == 0, majority, restraint.blend(soft))  # unanimous votes stand
    both_ways = less_sure(np.stack([1 - soft, soft], axis=2), votes.item_votes)
    return led_by(both_ways, np.stack([1 - claim, claim], axis=2))[..., 1]


def _fit(votes: Ticks, restraint: Restraint) -> np.ndarray:
    (n, k), people = votes.gold.shape, len(votes.annotator_votes)
    saw = sparse.csr_array((np.ones(len(votes.item), np.float32), (votes.item, votes.annotator)))
    vote, column = np.nonzero(votes.ticked)
    cells = (votes.item[vote] * k + column, votes.annotator[vote] * k + column)
    ticked = sparse.csr_array((np.ones(len(vote), np.float32), cells), (n * k, people * k))

    soft = votes.anchor(votes.shares)
    level, habits = _LEVEL_SHARES, _Habits(people, k)
    for done in range(_ROUNDS):
        beliefs = (np.stack([1 - soft, soft], axis=2)[..., None] * level).astype(np.float32)
        hits = (ticked.T @ beliefs.reshape(n * k, -1)).reshape(habits.shape)
        met = (saw.T @ beliefs.reshape(n, -1)).reshape(habits.shape)
        for _ in range(1 if done else 3):
            habits.update_terms(hits, met)
        if done:  # the start knows no levels
            habits.update_spread(hits, met)

        odds = habits.log_odds().astype(np.float32)
        scores = ticked @ odds.reshape(people * k, -1)
        scores -= (saw @ np.logaddexp(0, odds).reshape(people, -1)).reshape(n * k, -1)
        scores = scores.reshape(n, k, 2, -1)
        top = scores.max(axis=3)
        level = np.exp(scores - top[..., None]) * _LEVEL_SHARES.astype(np.float32)
        totals = np.einsum("ikal->ika", level)
        level /= totals[..., None]
        evidence = np.diff(top + np.log(totals), axis=2)[..., 0]
        soft = votes.anchor(special.expit(evidence + special.logit(restraint.prior(soft))))
    return soft


class _Habits:
    """The log-odds of a tick. Each update is a Newton step, from the expected ``hits`` among the cases ``met``."""

    def __init__(self, people: int, classes: int) -> None:
        self.shape = (people, classes, 2, len(_LEVELS))
        self._terms = [
            np.zeros([size if axis in axes else 1 for axis, size in enumerate(self.shape)]) for axes, _ in _TERMS
        ]
        self._terms[0][0, 0, :, 0] = -3, 1
        self._spread = _SPREAD

    def log_odds(self) -> np.ndarray:
        return sum(self._terms) + self._spread * _LEVELS

    def _slope_and_information(self, hits: np.ndarray, met: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = special.expit(self.log_odds())
        return hits - met * chance, met * chance * (1 - chance)

    def update_terms(self, hits: np.ndarray, met: np.ndarray) -> None:
        for term, (axes, sd) in zip(self._terms, _TERMS, strict=True):
            others = tuple(axis for axis in range(len(self.shape)) if axis not in axes)
            slope, information = (part.sum(others, keepdims=True) for part in self._slope_and_information(hits, met))
            term += ((slope - term / sd**2) / (information + 1 / sd**2)).clip(-1, 1)
        for term in self._terms[1:]:  # what all share belongs to the crowd's term, which the steps are slow to find
            shared = term.mean(axis=(0, 1), keepdims=True)
            term -= shared
            self._terms[0] += shared

    def update_spread(self, hits: np.ndarray, met: np.ndarray) -> None:
        slope, information = self._slope_and_information(hits, met)
        pull = (self._spread - _SPREAD) / _SPREAD_SD**2
        change = ((slope * _LEVELS).sum() - pull) / ((information * _LEVELS**2).sum() + _SPREAD_SD**-2)
        self._spread = max(0.0, self._spread + change)


METHOD = Method(ticks, "Ticks", revision=2, schemes=("multilabel",), view=Ticks.of)
