"""The held-out loss once each class has an offset, beside one temperature (Alexandari, Kundaje and Shrikumar 2020).

A temperature alone can hand a constant the test set's class shares, but not a model. Offsets do that for both.
"""

import numpy as np

_PRIOR_SD = 3.0  # of the offsets, and of the sharpness about 1. It only keeps a small or separable half finite
_MOST_ITEMS = 4000  # of a half, to fit on
_ROUNDS, _TOLERANCE = 30, 0.01  # the latter in the summed loss


def losses_with_offsets(logits: np.ndarray, gold: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Shape (halvings, items): the NLL by the other half's fit, and 0 on that half."""
    gaps = np.array(logits.T, np.float32, order="C")
    gaps -= gaps.max(axis=0)
    losses, fit = np.zeros(halves.shape), np.eye(1, 1 + len(gaps))[0]
    for loss, half in zip(losses, halves, strict=True):
        rows = np.flatnonzero(half)[:: 1 + half.sum() // _MOST_ITEMS]
        fit = _fitted(gaps[:, rows], gold[rows], fit)
        loss[~half] = _scaled(gaps[:, ~half], gold[~half], fit)[0]
    return losses


def _scaled(gaps: np.ndarray, gold: np.ndarray, fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's NLL, and the probabilities by class and item. ``fit`` is the sharpness, then the offsets."""
    scores = float(fit[0]) * gaps + fit[1:, None].astype(np.float32)
    scores -= scores.max(axis=0)
    odds = np.exp(np.maximum(scores, -60))
    total = odds.sum(axis=0)
    return np.log(total) - scores[gold, np.arange(len(gold))], odds / total


def _fitted(gaps: np.ndarray, gold: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """By Newton's method, with a step halved until it helps."""
    usual = np.eye(1, len(fit))[0]
    seen = np.r_[gaps[gold, np.arange(len(gold))].sum(dtype=float), np.bincount(gold, minlength=len(gaps))]
    least, step = np.inf, np.zeros(len(fit))
    for _ in range(_ROUNDS):
        losses, probs = _scaled(gaps, gold, tried := fit - step)
        if (loss := losses.sum(dtype=float) + np.square(tried - usual).sum() / 2 / _PRIOR_SD**2) > least:
            step /= 2
            continue
        least, fit, weighted = loss, tried, probs * gaps
        means = np.vstack([weighted.sum(axis=0), probs]).astype(float)
        bend = np.diag(np.r_[(weighted * gaps).sum(dtype=float), means[1:].sum(axis=1)])
        bend[0, 1:] = bend[1:, 0] = weighted.sum(axis=1, dtype=float)
        slope = means.sum(axis=1) - seen + (fit - usual) / _PRIOR_SD**2
        step = np.linalg.solve(bend - means @ means.T + np.eye(len(fit)) / _PRIOR_SD**2, slope)
        if slope @ step < _TOLERANCE:
            break
    return fit
