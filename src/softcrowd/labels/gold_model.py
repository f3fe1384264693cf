"""A regularised logistic model of the gold, given an item's votes and an estimate from them. See docs/judges.md."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.shortlist import WIDTH

# Priors, as standard deviations of log-odds. The spread of the annotators' own weights is chosen by cross-validation.
SPREADS = (0.5, 1.5, 4.0)
_POOLED_SD, _OFFSET_SD, _POWER_SD = 1.0, 1.0, 0.5
_OWN = 2.0  # what a vote says of its own class, beside what it says of any one class
_FLOOR = 0.01  # of the estimate's probabilities
_FEWEST_VOTES = 10  # on the gold, for weights of one's own. The others count through the pool
_MOST_WEIGHTS = 5000
_ROUNDS = 100


class GoldModel:
    """The log-odds of a class are the sum of its offset, a power of the ``estimate``, and a weight for each vote.

    The vote shares and the estimate count as two more annotators, whose weights are the crowd's. On a scale,
    neighbouring steps have like weights.
    """

    def __init__(self, crowd: Crowd, estimate: np.ndarray, known: np.ndarray) -> None:
        k, met = len(crowd.classes), np.bincount(crowd.annotator, np.isin(crowd.item, known))
        named = np.argsort(-met, kind="stable")[
            : min((met >= _FEWEST_VOTES).sum(), _MOST_WEIGHTS // (k * min(k, WIDTH)))
        ]
        columns = (named[:, None] * k + np.arange(k)).ravel()
        votes = crowd.by_item(crowd.annotator.astype(np.int64) * k + crowd.label, len(met) * k)[:, columns]
        pooled = [sparse.csr_array(part) for part in (crowd.counts / crowd.item_votes[:, None], estimate)]
        self._features = sparse.hstack([*pooled, votes / np.sqrt(max(1, met[named].sum() / len(known)))], format="csr")
        self._logs = np.log(estimate + _FLOOR / k)
        self._logs -= (self._logs * estimate).sum(axis=1, keepdims=True)
        self._people, self._basis, self._own = len(named), *_likeness(k, crowd.scheme.is_scale)

    def fitted(self, items: np.ndarray, targets: np.ndarray, asked: np.ndarray | slice) -> Iterator[np.ndarray]:
        """For each of the SPREADS, the soft labels of the ``asked`` items, learnt from the ``items``' ``targets``."""
        from scipy import optimize  # slow to import

        k, rank = self._basis.shape
        features, logs, new_features = self._features[items], self._logs[items], self._features[asked]
        ends = np.cumsum([1, k, self._people + 2])
        free, transposed = np.zeros(ends[-1] + (self._people + 2) * rank**2), features.T.tocsr()

        def scores(free: np.ndarray, features: sparse.csr_array, logs: np.ndarray) -> np.ndarray:
            power, offsets, own, pairs = np.split(free, ends)
            weights = own[:, None, None] * self._own + self._basis @ pairs.reshape(len(own), rank, rank) @ self._basis.T
            return np.asarray(
                features @ (sd * weights).reshape(-1, k) + _POWER_SD * (1 + power) * logs + _OFFSET_SD * offsets
            )

        def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
            log_probs = scores(free, features, logs)
            log_probs -= np.logaddexp.reduce(log_probs, axis=1, keepdims=True)
            errors = np.exp(log_probs) - targets
            weights = sd * (transposed @ errors).reshape(-1, k, k)
            slopes = (
                [_POWER_SD * (errors * logs).sum()],
                _OFFSET_SD * errors.sum(axis=0),
                (weights * self._own).sum(axis=(1, 2)),
                (self._basis.T @ weights @ self._basis).ravel(),
            )
            return free @ free / 2 - (targets * log_probs).sum(), free + np.concatenate(slopes)

        for spread in SPREADS:
            sd = np.r_[_POOLED_SD, _POOLED_SD, np.full(self._people, spread)][:, None, None]
            options = {"maxiter": _ROUNDS, "ftol": 1e-6}
            free = optimize.minimize(loss, free, jac=True, method="L-BFGS-B", options=options).x
            yield special.softmax(scores(free, new_features, self._logs[asked]), axis=1)


def _likeness(classes: int, is_scale: bool) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which weights may vary over the classes, and the weights of a vote that is simply right."""
    if not is_scale or classes == 2:
        return np.eye(classes, classes if classes <= WIDTH else 0) / _OWN, np.eye(classes)
    place = np.linspace(-1, 1, classes)
    sizes, directions = np.linalg.eigh(np.exp(-np.square(place[:, None] - place)) + 0.1 * np.eye(classes))
    return (directions * np.sqrt(sizes))[:, -WIDTH:] / np.sqrt(_OWN), -np.square(place[:, None] - place)
