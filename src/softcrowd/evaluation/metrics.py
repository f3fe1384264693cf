"""How well predictions and soft labels match the gold."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from softcrowd.evaluation.calibration import reliability
from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions

SMOOTHING = 0.01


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
    probs, gold = made.choices()
    return float(-np.log(probs[np.arange(len(gold)), gold].clip(LEAST_PROBABILITY)).mean())


def steps_off(made: Predictions) -> np.ndarray:
    """Each item's error in steps of the scale, of the median class: no other choice has a lower expected error."""
    median = (made.probs.cumsum(axis=1) >= 0.5).argmax(axis=1)
    return np.asarray(np.abs(median - made.gold))


def ranked_errors(made: Predictions) -> np.ndarray:
    """Each item's mean squared error of the chance to be at or below each step of the scale but the last."""
    is_at_or_below = made.gold[:, None] <= np.arange(made.probs.shape[1] - 1)
    return np.asarray(np.square(made.probs.cumsum(axis=1)[:, :-1] - is_at_or_below).mean(axis=1))


ACCURACY = Metric("accuracy", "Accuracy", 1, lambda made: float((made.labels == made.gold).mean()), 100, 2)
F1 = Metric("f1", "F1", 1, Predictions.f1, 100, 2)
NLL = Metric("nll", "NLL", -1, _nll)
CLL = Metric("cll", "CLL", -1, Predictions.cll)
ECE = Metric("ece", "ECE", -1, lambda made: reliability(*made.choices()).ece)
MAE = Metric("mae", "MAE", -1, lambda made: float(steps_off(made).mean()))
RPS = Metric("rps", "RPS", -1, lambda made: float(ranked_errors(made).mean()))
METRICS = {metric.name: metric for metric in (ACCURACY, F1, NLL, CLL, ECE, MAE, RPS)}
STUDY_METRICS = (F1, CLL)  # what a study's runs are scored, tested and compared on
RUN_SCORES = [prefix + metric.name for prefix in ("", "validation_") for metric in STUDY_METRICS]
SCALE_METRICS = (MAE, RPS)
CLL_OF = "cll:"  # and a class's name, where each class has a CLL


def further_scores(columns: Iterable[str]) -> list[str]:
    """The columns that hold a scheme's own scores. They are reported, and decide nothing. Lower is better."""
    return [name for name in columns if name.startswith((CLL_OF, *(metric.name for metric in SCALE_METRICS)))]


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
