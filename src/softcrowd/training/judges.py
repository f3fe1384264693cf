"""What a study's logits are scored against."""

from typing import Self

import numpy as np
import pandas as pd

from softcrowd.evaluation.calibration import halvings as draw_halves
from softcrowd.evaluation.predictions import Predictions
from softcrowd.ids import positions
from softcrowd.question import OPINIONS
from softcrowd.schemes.scheme import Scheme, stretches
from softcrowd.task import Task, vote_shares


class Judge:
    """Pairs the logits of a task's ``rows`` with their ``gold``. Only the ``counted`` rows have some.

    For opinions, each of the ``votes`` on a row is a gold of its own.
    """

    def __init__(
        self, task: Task, rows: np.ndarray, gold: np.ndarray, halvings: int, votes: pd.DataFrame | None = None
    ) -> None:
        self._task, self.counted = task, task.scheme.is_known(gold)
        self._places, self.gold = np.flatnonzero(self.counted), gold[self.counted]
        self._stretches = stretches(task.sentences[rows], self.counted)
        if task.target == OPINIONS and votes is not None and len(votes):
            places = positions(votes["item"], task.ids(rows))
            codes = task.scheme.codes(votes["label"][places >= 0], task.classes)
            order = np.lexsort((*codes.reshape(len(codes), -1).T, places[places >= 0]))
            self._places, self.gold = places[places >= 0][order], codes[order]
            self.counted, self._stretches = np.isin(np.arange(len(rows)), places), self._places
        rows = rows[self._places]
        self.units = task.units[rows]
        self.halves = draw_halves(self.units, halvings)
        if not self.halves.any():  # a single group cannot be halved, so its examples are
            self.halves = draw_halves(task.sentences[rows], halvings)

    @classmethod
    def of_test(cls, task: Task, halvings: int) -> Self:
        return cls(task, task.test, task.gold[task.test], halvings, task.test_votes)

    @classmethod
    def of_validation(cls, task: Task, places: np.ndarray, gold: np.ndarray, halvings: int) -> Self:
        """``places`` count within the voted items."""
        return cls(task, task.voted[places], gold, halvings, task.votes)

    def __call__(self, logits: np.ndarray) -> Predictions:
        paired = logits if self.counted.all() and len(self.gold) == len(logits) else logits[self._places]
        return self._task.scheme.predictions(paired, self.gold, self.halves, self._task.classes, self._stretches)


def share_logits(task: Task) -> np.ndarray:
    """The logits of always predicting the training items' mean vote shares."""
    shares = vote_shares(task.votes, task.ids(task.voted), task.classes, task.scheme)
    return prior_logits(shares[task.scheme.has_label(shares)], task.scheme)


def prior_logits(soft: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The logits of the mean of the rows. One more row, of no known class, keeps them finite."""
    blind = scheme.probabilities(np.zeros((1, *soft.shape[1:])))[0]
    return scheme.logits((soft.sum(axis=0) + blind) / (len(soft) + 1))
