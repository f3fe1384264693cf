"""The default for ordinal votes: it leaves the median only where two unlike models agree. See docs/labels.md.

One takes the truth for an exact step, which an expert hits. The other takes it for a number, which everyone blurs.
Each loses badly to the median where the other is right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.learning_from_gold import taught
from softcrowd.labels.method import Method
from softcrowd.labels.methods.calibrated import by_members
from softcrowd.labels.methods.robust import robust
from softcrowd.labels.restraint import led_by
from softcrowd.labels.step_model import fit_steps

_FOLDS = 3
_ENOUGH_ITEMS = 10_000  # held-out votes, after which no further fold is fitted
_CLEAR = special.ndtri(0.999)  # standard errors
_LEAST_SD, _UNKNOWN_SD = 0.05, 0.5  # in steps. It is unknown if no item has two votes


def graded(crowd: Crowd) -> np.ndarray:
    return taught(crowd, _by_models)


def _by_models(crowd: Crowd) -> np.ndarray:
    as_classes = by_members(crowd)
    if len(crowd.classes) == 2:  # two steps have no order to learn from
        return as_classes
    read = _Readings.of(crowd)
    if _steps_are_exact(crowd):
        return led_by((as_classes + read.as_steps) / 2, read.as_steps)
    return led_by((as_classes + read.as_steps + read.as_numbers) / 3, np.eye(len(crowd.classes))[read.agreed])


@dataclass(frozen=True)
class _Readings:
    """The two models' soft labels. The ``agreed`` step is the middle one of their labels and the median."""

    as_steps: np.ndarray
    as_numbers: np.ndarray
    agreed: np.ndarray

    @classmethod
    def of(cls, crowd: Crowd) -> Self:
        as_steps, median = fit_steps(crowd)
        value, sd = robust(crowd.as_ratings()).T
        edges = np.r_[-np.inf, np.arange(1, len(crowd.classes)) - 0.5, np.inf]
        sd = np.nan_to_num(sd, nan=_UNKNOWN_SD).clip(_LEAST_SD)
        as_numbers = np.diff(special.ndtr((edges - value[:, None]) / sd[:, None]), axis=1)
        labels = top_class(as_steps), np.searchsorted(edges, value) - 1, top_class(median)
        return cls(as_steps, as_numbers, np.sort(labels, axis=0)[1])


def _steps_are_exact(crowd: Crowd) -> bool:
    """Whether the model of steps alone hits clearly more held-out votes than the agreed step does."""
    leads, turn = np.zeros(len(crowd.items)), np.where(crowd.item_votes[crowd.item] > 1, crowd.turns(0), -1)
    for fold in range(min(_FOLDS, 1 + _ENOUGH_ITEMS // len(leads), turn.max() + 1)):
        out = turn == fold
        read, item, label = _Readings.of(crowd.only(~out)[0]), crowd.item[out], crowd.label[out]
        leads[item] += (top_class(read.as_steps)[item] == label).astype(int) - (read.agreed[item] == label)
    return bool(leads.sum() > _CLEAR * np.linalg.norm(leads))


METHOD = Method(graded, "Graded", revision=2, schemes=("ordinal",))
