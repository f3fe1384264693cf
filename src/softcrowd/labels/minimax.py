"""Ordinal minimax conditional entropy (Zhou, Liu, Platt and Meek 2014), without its terms for the items.

An annotator's log-odds of a label add up one of four parameters for each threshold of the scale: the truth and the
label each lie below it or not. The model takes all steps to be equally common, and fails badly where they are not.
"""

import numpy as np
import scipy  # loads its slow optimiser only when that is used
from scipy import special

from softcrowd.labels.crowd import Crowd

_ROUNDS, _STEPS = 12, 15


def fit_minimax(crowd: Crowd) -> np.ndarray:
    k, people = len(crowd.classes), len(crowd.annotators)
    above = np.arange(k) >= np.arange(1, k)[:, None]
    sides = np.stack([~above, above], axis=1).astype(float)
    # Dividing by k gives the authors' penalty of k squared to parameters that have a penalty of 1.
    design = np.einsum("sal,sbk->sablk", sides, sides).reshape(-1, k * k) / k
    cast = crowd.by_item(crowd.annotator * k + crowd.label, people * k)

    def log_chances(point: np.ndarray) -> np.ndarray:
        """Of shape (annotators, labels, true classes)."""
        return special.log_softmax((point.reshape(people, -1) @ design).reshape(people, k, k), axis=1)

    def objective(point: np.ndarray, counts: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_chances(point)
        surplus = counts - counts.sum(axis=1, keepdims=True) * np.exp(logs)
        return point @ point / 2 - (counts * logs).sum(), point - (surplus.reshape(people, -1) @ design.T).ravel()

    soft, point = crowd.anchor(crowd.counts / crowd.item_votes[:, None]), np.zeros(people * len(design))
    for _ in range(_ROUNDS):
        counts = (cast.T @ soft).reshape(people, k, k)
        point = scipy.optimize.minimize(objective, point, (counts,), "L-BFGS-B", True, options={"maxiter": _STEPS}).x
        soft = crowd.anchor(special.softmax(cast @ log_chances(point).reshape(people * k, k), axis=1))
    return soft
