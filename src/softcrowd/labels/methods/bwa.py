"""Bayesian weighted average: each class against the rest, with a precision an annotator (Li, Rubinstein, Cohn 2019)."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method

_PRIOR_VOTES = 15.0  # the authors' a_v: how many votes the crowd's error rate is worth, for an annotator's
_PRIOR_PRECISION = 1.0  # their lambda: the pull of an item's score toward the class's mean
_LEAST_ERROR = 1e-6  # a class that nobody disputes would give infinite precisions


def bwa(crowd: Crowd, *, rounds: int = 100, tolerance: float | None = 1e-3) -> np.ndarray:
    """The scores of an item's classes, scaled to sum to 1."""
    k, cells = crowd.shape[1], crowd.cells
    voted = crowd.by_item(crowd.annotator, len(crowd.annotators), np.float32)
    answer = crowd.annotator.astype(np.int64) * k + crowd.label
    scores = (crowd.counts / crowd.item_votes[:, None]).astype(np.float32)
    # Disagreement with the vote shares understates the error, which the authors correct by 4 (1 - 1/K).
    error = crowd.item_votes @ (scores * (1 - scores)) / len(answer) * 4 * (1 - 1 / k)
    prior_error = (_PRIOR_VOTES * np.maximum(error, _LEAST_ERROR)).astype(np.float32)
    evidence = (_PRIOR_VOTES + crowd.annotator_votes[:, None]).astype(np.float32)
    crowd.anchor(scores)
    for _ in range(rounds):
        # A vote for a class errs by (1 - score) squared, and any other vote by score squared.
        errors = voted.T @ np.square(scores)
        np.add.at(errors.reshape(-1), answer, (1 - 2 * scores[cells.item, cells.label])[cells.of_vote])
        precision = evidence / (prior_error + np.maximum(errors, 0))
        updated = np.tile(_PRIOR_PRECISION * scores.mean(axis=0), (len(scores), 1))
        updated[cells.item, cells.label] += np.bincount(cells.of_vote, precision.reshape(-1)[answer])
        updated /= _PRIOR_PRECISION + voted @ precision
        change = np.abs(crowd.anchor(updated) - scores).max()
        scores = updated
        if tolerance is not None and change < tolerance:
            break
    return scores / scores.sum(axis=1, keepdims=True, dtype=float)


METHOD = Method(bwa, "BWA")
