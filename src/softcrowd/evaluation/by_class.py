"""Precision and recall by class."""

from typing import NamedTuple

import numpy as np


class ByClass(NamedTuple):
    """An entry a class. One that is never said has a precision of NaN, and one that is never true a recall of NaN."""

    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    support: np.ndarray


def from_counts(hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> ByClass:
    """From how often each class was said and true, said, and true. Leading axes, such as redraws, are kept."""
    with np.errstate(invalid="ignore"):
        return ByClass(hits / said, hits / true, 2 * hits / (said + true), true)


def by_class(labels: np.ndarray, gold: np.ndarray, classes: int, weights: np.ndarray | None = None) -> ByClass:
    """``labels`` and ``gold`` have a class number an item, or for ticks a 0 or 1 for each item and class.

    ``weights`` count each item so many times. With the shape (redraws, items), each result has a row a redraw.
    """
    said, true = (one == 1 if one.ndim == 2 else one[:, None] == np.arange(classes) for one in (labels, gold))
    weights = np.ones(len(gold)) if weights is None else weights.astype(float)
    return from_counts(weights @ (said & true), weights @ said, weights @ true)
