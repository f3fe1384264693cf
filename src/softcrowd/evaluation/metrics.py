"""How well predictions and soft labels match the gold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softcrowd.evaluation.calibration import cll, halvings, reliability
from softcrowd.evaluation.f1 import macro_f1
from softcrowd.evaluation.ties import top_class

SMOOTHING = 0.01
LEAST_PROBABILITY = 1e-15  # what a probability of 0 counts as, so that a logarithm stays finite


@dataclass
class Predictions:
    """``logits`` of shape (items, classes), each item's ``gold`` class, and the ``halves`` for the CLL."""

    logits: np.ndarray
    gold: np.ndarray
    halves: np.ndarray

    @classmethod
    def from_probabilities(cls, probs: np.ndarray, gold: np.ndarray, units: np.ndarray | None = None) -> "Predictions":
        made = cls(
            np.log(probs.clip(LEAST_PROBABILITY)), gold, halvings(np.arange(len(gold)) if units is None else units)
        )
        made.probs, made.labels = probs, top_class(probs)
        return made

    @cached_property
    def probs(self) -> np.ndarray:
        odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True), dtype=float)
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.logits.argmax(axis=1)


@dataclass(frozen=True)
class Metric:
    """Times its ``sign``, more of a metric is better. It is printed times ``scale``, with ``digits`` decimals."""

    name: str
    title: str
    sign: int
    function: Callable[[Predictions], float]
    scale: int = 1
    digits: int = 3


def _nll(made: Predictions) -> float:
    return float(-np.log(made.probs[np.arange(len(made.gold)), made.gold].clip(LEAST_PROBABILITY)).mean())


ACCURACY = Metric("accuracy", "Accuracy", 1, lambda made: float((made.labels == made.gold).mean()), 100, 2)
F1 = Metric("f1", "F1", 1, lambda made: macro_f1(made.labels, made.gold), 100, 2)
NLL = Metric("nll", "NLL", -1, _nll)
CLL = Metric("cll", "CLL", -1, lambda made: cll(made.logits, made.gold, made.halves))
ECE = Metric("ece", "ECE", -1, lambda made: reliability(made.probs, made.gold).ece)
METRICS = {metric.name: metric for metric in (ACCURACY, F1, NLL, CLL, ECE)}
STUDY_METRICS = (F1, CLL)  # what a study's runs are scored, tested and compared on
RUN_SCORES = [prefix + metric.name for prefix in ("", "validation_") for metric in STUDY_METRICS]


def smoothed_nll(soft: np.ndarray, gold: np.ndarray) -> float:
    """The paper's Table 2: the NLL of 0.99 q + 0.01/K, which stays finite when q misses the gold."""
    chance = soft[np.arange(len(gold)), gold]
    return float(-np.log((1 - SMOOTHING) * chance + SMOOTHING / soft.shape[1]).mean())


def tvd(probs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each item's total variation distance between two distributions."""
    return np.abs(probs - shares).sum(axis=1) / 2


def excess_kurtosis(values: np.ndarray) -> float:
    """0 for a normal distribution; NaN when the values do not vary."""
    squares = np.square(values - values.mean())
    return float(np.square(squares).mean() / squares.mean() ** 2 - 3) if np.ptp(values) else np.nan
