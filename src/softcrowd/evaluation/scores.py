"""Each metric as a function of sums over the items, so that a slice or a redraw of them is one product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from softcrowd.evaluation.f1 import f1_from_counts
from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions
from softcrowd.evaluation.ties import top_class

_BINS = 15  # of the ECE, as in ``reliability``


@dataclass(frozen=True)
class Score:
    """``terms`` has a row an item. ``of_sums`` takes their sums, a row a sample, and gives each sample's score.

    A score that ``is_share`` has two terms: whether the item is a hit, and whether it counts.
    """

    terms: sparse.csr_array
    of_sums: Callable[[np.ndarray], np.ndarray]
    is_share: bool = False

    @property
    def value(self) -> float:
        with np.errstate(invalid="ignore"):
            return float(self.of_sums(self.terms.sum(axis=0)[None])[0])

    def placed(self, rows: np.ndarray, items: int) -> "Score":
        """Its items are the ``rows`` of so many ``items``, and the others do not count."""
        return replace(self, terms=(one_hot(rows, items).T @ self.terms).tocsr())


def one_hot(columns: np.ndarray, width: int, values: np.ndarray | float = 1.0) -> sparse.csr_array:
    cells = np.broadcast_to(values, columns.shape).astype(float), (np.arange(len(columns)), columns)
    return sparse.csr_array(cells, (len(columns), width))


def mean_of(values: np.ndarray, counted: np.ndarray | None = None) -> Score:
    counted = np.ones(len(values), bool) if counted is None else counted
    terms = sparse.csr_array(np.c_[values * counted, counted].astype(float))
    return Score(terms, lambda sums: sums[:, 0] / sums[:, 1], is_share=values.dtype == bool)


def root_of(score: Score) -> Score:
    return Score(score.terms, lambda sums: np.sqrt(score.of_sums(sums)))


def average(scores: Sequence[Score]) -> Score:
    """Of those that a sample defines."""
    ends = np.cumsum([score.terms.shape[1] for score in scores])[:-1]

    def of_sums(sums: np.ndarray) -> np.ndarray:
        values = np.array([score.of_sums(own) for score, own in zip(scores, np.split(sums, ends, axis=1), strict=True)])
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))

    return Score(sparse.hstack([score.terms for score in scores], format="csr"), of_sums)


def macro_f1(hits: sparse.csr_array, sizes: sparse.csr_array) -> Score:
    """From each item's hits by class, and the classes that it is said or known to be."""
    return Score(sparse.hstack([hits, sizes], format="csr"), lambda sums: f1_from_counts(*np.split(sums, 2, axis=1)))


def of_labels(labels: np.ndarray, gold: np.ndarray, classes: int) -> dict[str, Score]:
    hits, sizes = one_hot(gold, classes, labels == gold), one_hot(gold, classes) + one_hot(labels, classes)
    return {"accuracy": mean_of(labels == gold), "f1": macro_f1(hits, sizes)}


def of_class(said: np.ndarray, true: np.ndarray) -> dict[str, Score]:
    """From two masks."""
    f1 = mean_of(1.0 * (said & true), (1.0 * said + true) / 2)  # a hit counts whole, and a miss by half
    return {"f1": f1, "precision": mean_of(true, said), "recall": mean_of(said, true)}


def of_probabilities(made: Predictions) -> dict[str, Score]:
    """For one choice of a class an item. The CLL keeps the temperatures of the whole set."""
    probs, gold = made.choices()
    surprise, confidence = -np.log(probs[np.arange(len(gold)), gold].clip(LEAST_PROBABILITY)), probs.max(axis=1)
    losses = made.losses() if made.halves.any() else np.full(made.halves.shape, np.nan)
    gaps = one_hot(
        np.minimum((confidence * _BINS).astype(int), _BINS - 1), _BINS, (top_class(probs) == gold) - confidence
    )
    terms = sparse.hstack([np.ones((len(gold), 1)), gaps], format="csr")
    return {
        "nll": mean_of(surprise),
        "cll": average([mean_of(loss, ~half) for loss, half in zip(losses, made.halves, strict=True)]),
        "ece": Score(terms, lambda sums: np.abs(sums[:, 1:]).sum(axis=1) / sums[:, 0]),
    }
