"""What a study's logits are scored against."""

from typing import Self

import numpy as np

from softcrowd.evaluation.calibration import halvings as draw_halves
from softcrowd.evaluation.predictions import Predictions
from softcrowd.schemes.scheme import Scheme, stretches
from softcrowd.task import Task, vote_shares


class Judge:
    """Pairs the logits of a task's ``rows`` with their ``gold``. Only the ``counted`` rows have some."""

    def __init__(self, task: Task, rows: np.ndarray, gold: np.ndarray, halvings: int) -> None:
        self._task, self.counted = task, task.scheme.is_known(gold)
        self._stretches = stretches(task.sentences[rows], self.counted)
        rows = rows[self.counted]
        self.gold, self.units = gold[self.counted], task.units[rows]
        self.halves = draw_halves(self.units, halvings)
        if not self.halves.any():  # a single group cannot be halved, so its examples are
            self.halves = draw_halves(task.sentences[rows], halvings)

    @classmethod
    def of_test(cls, task: Task, halvings: int) -> Self:
        return cls(task, task.test, task.gold[task.test], halvings)

    @classmethod
    def of_validation(cls, task: Task, places: np.ndarray, gold: np.ndarray, halvings: int) -> Self:
        """``places`` count within the voted items."""
        return cls(task, task.voted[places], gold, halvings)

    def __call__(self, logits: np.ndarray) -> Predictions:
        counted = logits if self.counted.all() else logits[self.counted]
        return self._task.scheme.predictions(counted, self.gold, self.halves, self._task.classes, self._stretches)


def share_logits(task: Task) -> np.ndarray:
    """The logits of always predicting the training items' mean vote shares."""
    shares = vote_shares(task.votes, task.ids(task.voted), task.classes, task.scheme)
    return prior_logits(shares[task.scheme.has_label(shares)], task.scheme)


def prior_logits(soft: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The logits of the mean of the rows. One more row, of no known class, keeps them finite."""
    blind = scheme.probabilities(np.zeros((1, *soft.shape[1:])))[0]
    return scheme.logits((soft.sum(axis=0) + blind) / (len(soft) + 1))
