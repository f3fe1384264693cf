"""Annotator ability times item easiness, fitted by EM (Whitehill et al. 2009)."""

import numpy as np

from softcrowd.evaluation.rows import row_softmax
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method

_MAX_STEPS = 25
_MAX_HALVINGS = 8
_VOTES_AT_ONCE = 32_000  # so that a block stays in the processor's cache
_STEP_TOLERANCE = 1e-6  # a vote: the M-step ends when a step can gain no more than this


def glad(crowd: Crowd, *, rounds: int = 100, tolerance: float = 1e-5) -> np.ndarray:
    """P(correct) = sigmoid(alpha_j exp(b_i)). One vector holds every alpha, then every b."""
    cells, k, split = crowd.cells, len(crowd.classes), len(crowd.annotators)
    cast = cells.incidence(crowd.annotator, split)
    objective = _Objective(crowd)
    point, previous = np.ones(split + len(crowd.items)), -np.inf
    for _ in range(rounds):
        scores = (cast @ point[:split]) * np.exp(point[split:])[cells.item] + cells.votes * np.log(k - 1)
        right = cells.posterior(scores[:, None].copy())[:, 0]
        objective.right = right.astype(np.float32)[cells.of_vote]
        point, value = _maximise(objective, point)
        monitor = (value - ((1 - right) * cells.votes).sum() * np.log(k - 1)) / (len(crowd.item) * k)
        if monitor - previous < tolerance:
            break
        previous = monitor
    return row_softmax(cells.dense(scores))


class _Objective:
    """The expected log-posterior, given ``right``: each vote's chance of being correct.

    ``value`` moves to a point; the derivatives are taken at the last point it was given.
    """

    def __init__(self, crowd: Crowd) -> None:
        self._annotator, self._item = crowd.annotator, crowd.item
        self._split = len(crowd.annotators)
        self._residual = crowd.by_item(crowd.annotator, self._split, np.float32)
        self._variance = crowd.by_item(crowd.annotator, self._split, np.float32)
        self._loss = np.empty(len(crowd.item), np.float32)
        self.right = np.empty(0, np.float32)

    def value(self, point: np.ndarray) -> float:
        self._point = point
        self._alpha = point[: self._split].astype(np.float32)
        self._beta = np.exp(point[self._split :].clip(-20, 20)).astype(np.float32)
        for start in range(0, len(self.right), _VOTES_AT_ONCE):
            some = slice(start, start + _VOTES_AT_ONCE)
            logit = self._alpha.take(self._annotator[some])
            logit *= self._beta.take(self._item[some])
            logit.clip(-60, 60, out=logit)
            inverse = np.exp(-logit)
            inverse += 1
            chance, right = 1 / inverse, self.right[some]
            np.subtract(right, chance, out=self._residual.data[some])
            np.multiply(chance, 1 - chance, out=self._variance.data[some])
            logit *= 1 - right
            np.add(np.log(inverse, out=inverse), logit, out=self._loss[some])
        return float(-self._loss.sum(dtype=float) - 0.5 * np.square(point - 1).sum())

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and the diagonal of the Fisher information."""
        alpha, beta, residual, variance = self._alpha, self._beta, self._residual, self._variance
        gradient = np.concatenate([residual.T @ beta, beta * (residual @ alpha)]) - (self._point - 1)
        return gradient, 1.0 + np.concatenate([variance.T @ beta**2, beta**2 * (variance @ alpha**2)])

    def curvature(self, direction: np.ndarray, diagonal: np.ndarray) -> float:
        """The Fisher information along ``direction``."""
        mixed = self._variance @ (self._alpha * direction[: self._split].astype(np.float32))
        return float((diagonal * direction**2).sum() + 2 * (mixed * self._beta**2 * direction[self._split :]).sum())


def _maximise(objective: _Objective, point: np.ndarray) -> tuple[np.ndarray, float]:
    """Conjugate gradients (Polak-Ribiere), preconditioned so that a few steps are enough."""
    value = objective.value(point)
    direction = last_gradient = np.zeros_like(point)
    last_gain = np.inf
    for _ in range(_MAX_STEPS):
        gradient, diagonal = objective.slopes()
        scaled = gradient / diagonal
        gain = (scaled * gradient).sum()
        if gain < _STEP_TOLERANCE * len(objective.right):
            break
        direction = scaled + max(0, (gain - (scaled * last_gradient).sum()) / last_gain) * direction
        if (slope := (direction * gradient).sum()) <= 0:
            direction, slope = scaled, gain
        step = min(slope / objective.curvature(direction, diagonal), 2 / np.abs(direction).max())
        for _ in range(_MAX_HALVINGS):
            if (reached := objective.value(point + step * direction)) >= value:
                break
            step /= 2
        else:
            break
        point, value, last_gradient, last_gain = point + step * direction, reached, gradient, gain
    return point, value


METHOD = Method(glad, "GLAD", in_crowdkit=True)
