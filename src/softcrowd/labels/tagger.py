"""A small model of the words: a logistic regression on each word, its shape and its neighbours."""

from itertools import groupby

import numpy as np
import pandas as pd
import scipy  # loads its slow optimiser only when that is used
from scipy import sparse
from threadpoolctl import threadpool_limits

from softcrowd.labels.shortlist import softmax

_FOLDS = 4
_PENALTY = 0.3  # on the squared weights, beside the summed loss
_OPTIMISER = {"maxiter": 30, "maxcor": 5}
_AFFIX = 3  # letters
_CURVATURE = 0.02  # of a typical token's loss. It only sets the units of the search
_TRUST, _FLOOR = (0.0, 1.5), 1e-6
_MOST_TOKENS = 200_000  # that a fold learns from, which bounds the time on a large corpus


class Tagger:
    """``sentence`` numbers each word's sentence, in reading order."""

    def __init__(self, words: np.ndarray, sentence: np.ndarray, tags: int) -> None:
        self._features, self._fold = _features(words, sentence), sentence % _FOLDS
        self._weights = np.zeros((_FOLDS, self._features.shape[1], tags), np.float32)

    def held_out(self, targets: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        """Each token's tag probabilities, by weights that did not learn from its sentence. A new call goes on from
        the last one's weights."""
        probs = np.tile(targets[labelled].mean(axis=0), (len(targets), 1))
        with threadpool_limits(1, "blas"):
            for fold, start in enumerate(self._weights):
                held = self._fold == fold
                rows = np.flatnonzero(labelled & ~held)
                if len(rows) and held.any():
                    rows = rows[:: -(-len(rows) // _MOST_TOKENS)]
                    self._weights[fold] = _fit(self._features[rows], targets[rows].astype(np.float32), start)
                    probs[held] = softmax(self._features[held] @ self._weights[fold])
        return _calibrated(probs, targets[labelled], labelled)


def _calibrated(probs: np.ndarray, targets: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Scale what the words add to the tags' shares, as suits the held-out tokens. Chance patterns go."""
    shares = np.log(targets.mean(axis=0) + _FLOOR)
    gains = np.log(probs + _FLOOR) - shares
    known = gains[labelled]

    def loss(trust: float) -> float:
        return float(-(targets * np.log(softmax(shares + trust * known))).sum())

    trust = scipy.optimize.minimize_scalar(loss, bounds=_TRUST, method="bounded", options={"xatol": 0.02}).x
    return softmax(shares + trust * gains)


def _fit(features: sparse.csr_array, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
    unit = ((_CURVATURE * features.sum(axis=0) + _PENALTY) ** -0.5).astype(np.float32)[:, None]

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point.reshape(start.shape).astype(np.float32) * unit
        probs = softmax(features @ weights)
        loss = -(targets * np.log(probs)).sum(dtype=float) + _PENALTY / 2 * np.square(weights).sum(dtype=float)
        return loss, (unit * (features.T @ (probs - targets) + _PENALTY * weights)).ravel().astype(float)

    found = scipy.optimize.minimize(objective, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=_OPTIMISER)
    return found.x.reshape(start.shape) * unit


def _shape(word: str) -> str:
    """Aa for "Paris", and 0.0 for "3.14"."""
    kinds = ("A" if one.isupper() else "a" if one.isalpha() else "0" if one.isdigit() else one for one in word)
    return "".join(kind for kind, _ in groupby(kinds))


def _features(words: np.ndarray, sentence: np.ndarray) -> sparse.csr_array:
    """A column for each value of each trait that occurs twice or more."""
    word, distinct = pd.factorize(pd.Series(words, dtype="str").fillna(""))
    lowered = distinct.str.lower()
    lower, shape, prefix, suffix = (
        pd.factorize(trait)[0][word] + 1
        for trait in (lowered, distinct.map(_shape), lowered.str[:_AFFIX], lowered.str[-_AFFIX:])
    )

    def beside(trait: np.ndarray, step: int) -> np.ndarray:
        """The trait of the word ``step`` places on, or 0 beyond the sentence."""
        return np.where(np.roll(sentence, -step) == sentence, np.roll(trait, -step), 0)

    traits = [np.zeros_like(word), word, lower, shape, prefix, suffix]
    traits += [beside(lower, step) for step in (-2, -1, 1, 2)]
    for step in (-1, 1):
        traits += [beside(shape, step), beside(shape, step) * (shape.max() + 1) + shape]
    rows, ones = np.arange(len(word)), np.ones(len(word), np.float32)
    matrix = sparse.hstack([sparse.csr_array((ones, (rows, pd.factorize(trait)[0]))) for trait in traits], "csr")
    return matrix[:, matrix.sum(axis=0) > 1]
