"""The default for ordinal votes: an ordered probit model, or a freer one where that fits. See docs/schemes.md."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.median import median
from softcrowd.labels.minimax import fit_minimax
from softcrowd.labels.probit import Probit, fit_probit

# Minimax entropy follows careless annotators' habits better than the probit model. But it needs steps that are about
# equally common, and votes enough to fill each annotator's matrix. Each pair is where its weight is 0, and where 1.
_GUESSING = (0.15, 0.22)  # the share of the votes
_EVENNESS = (0.75, 0.83)  # one minus the total variation distance of the steps' shares from even shares
_VOTES_A_CELL = (4.0, 10.0)  # in the matrix of the typical vote's annotator
_TO_MEDIAN = 0.1  # the median's weight, so that the model overrules it only on clear grounds


def graded(crowd: Crowd) -> np.ndarray:
    probit = fit_probit(crowd)
    weight = _weight_of_minimax(crowd, probit)
    soft = (1 - _TO_MEDIAN) * probit.soft + _TO_MEDIAN * median(crowd)
    if not weight:
        return soft
    return (1 - weight) * soft + weight * fit_minimax(crowd)


def _weight_of_minimax(crowd: Crowd, probit: Probit) -> float:
    k = len(crowd.classes)
    evenness = 1 - np.abs(probit.soft.mean(axis=0) - 1 / k).sum() / 2
    votes_a_cell = np.median(crowd.annotator_votes[crowd.annotator]) / k**2
    conditions = ((probit.guessing, _GUESSING), (evenness, _EVENNESS), (votes_a_cell, _VOTES_A_CELL))
    return min(float(np.interp(value, ends, (0, 1))) for value, ends in conditions)


METHOD = Method(graded, "Graded", schemes=("ordinal",))
