"""What a study's logits are scored against."""

from typing import Self

import numpy as np

from softcrowd.datasets.task import Task, vote_counts
from softcrowd.evaluation.calibration import halvings as draw_halves
from softcrowd.evaluation.predictions import Predictions


class Judge:
    """Pairs the logits of a task's ``rows`` with their ``gold``. Only the ``counted`` rows have some."""

    def __init__(self, task: Task, rows: np.ndarray, gold: np.ndarray, halvings: int) -> None:
        self.counted = gold >= 0
        self.gold, self.units = gold[self.counted], task.units[rows[self.counted]]
        self.halves = draw_halves(self.units, halvings)

    @classmethod
    def of_test(cls, task: Task, halvings: int) -> Self:
        return cls(task, task.test, task.gold[task.test], halvings)

    @classmethod
    def of_validation(cls, task: Task, places: np.ndarray, gold: np.ndarray, halvings: int) -> Self:
        """``places`` count within the voted items. A single group cannot be halved, so its examples are."""
        rows = task.voted[places]
        judge = cls(task, rows, gold, halvings)
        if not judge.halves.any():
            judge.halves = draw_halves(task.kind.units(task.items)[rows[judge.counted]], halvings)
        return judge

    def __call__(self, logits: np.ndarray) -> Predictions:
        return Predictions(logits if self.counted.all() else logits[self.counted], self.gold, self.halves)


def share_logits(task: Task) -> np.ndarray:
    """The logits of always predicting the training items' mean vote shares. Each class gets half an item more."""
    counts = vote_counts(task.votes, task.ids(task.voted), task.classes)
    return np.log((counts / counts.sum(axis=1, keepdims=True)).sum(axis=0) + 0.5)
