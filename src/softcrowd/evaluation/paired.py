"""How far one set of soft labels is ahead of another on the same gold items, with 95% intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse, special

from softcrowd.evaluation.f1 import f1_from_counts
from softcrowd.evaluation.metrics import SMOOTHING
from softcrowd.evaluation.ties import top_class

SCORES = ("accuracy", "f1", "nll", "ece")
FEWEST_RESAMPLED = 10  # resampling fewer items than this says nothing
_RESAMPLES, _CELLS_AT_ONCE = 1000, 5_000_000
_BINS = 15  # of the ECE, as in ``reliability``
_Z = 1.96


def paired_scores(soft: Mapping[str, np.ndarray], gold: np.ndarray, baseline: str, seed: int) -> pd.DataFrame:
    """A row for each of ``soft``: each of the SCORES, its difference from the ``baseline``'s, and that one's interval.

    The NLL is smoothed, as in the paper's Table 2.
    """
    terms = {name: _terms(probs, gold) for name, probs in soft.items()}
    scores = {name: _scores(matrix.sum(axis=0)[None], len(gold))[0] for name, matrix in terms.items()}
    draws = _resampled(terms, len(gold), seed)
    rows = {}
    for name in soft:
        difference = scores[name] - scores[baseline]
        low, high = np.quantile(draws[name] - draws[baseline], (0.025, 0.975), axis=0)
        low, high = np.minimum(low, difference), np.maximum(high, difference)
        # A sample overstates a small ECE, and a resample does so again. Its mirrored interval allows for that.
        low[3], high[3] = min(low[3], 2 * difference[3] - high[3]), max(high[3], 2 * difference[3] - low[3])
        if name != baseline:
            low[0], high[0] = _accuracy_interval(*wins_and_losses(soft[name], soft[baseline], gold), len(gold))
            # Resampling cannot draw a disagreement that the gold happens to lack, so F1 gets at least that margin.
            low[1] = min(low[1], difference[1] - (difference[0] - low[0]))
            high[1] = max(high[1], difference[1] + (high[0] - difference[0]))
            if len(gold) < FEWEST_RESAMPLED:
                low[1:] = high[1:] = np.nan
        rows[name] = np.transpose([scores[name], difference, low, high]).ravel()
    columns = [score + part for score in SCORES for part in ("", "_difference", "_low", "_high")]
    return pd.DataFrame(list(rows.values()), list(rows), columns)


def wins_and_losses(soft: np.ndarray, other: np.ndarray, gold: np.ndarray) -> tuple[int, int]:
    """On how many items only ``soft`` is right, and on how many only the ``other``."""
    right, other_right = top_class(soft) == gold, top_class(other) == gold
    return int((right & ~other_right).sum()), int((other_right & ~right).sum())


def sign_test(wins: int, losses: int) -> float:
    """The chance of so many ``wins`` or more between two equally good methods (McNemar's exact test, one-sided)."""
    return float(special.bdtrc(wins - 1, wins + losses, 0.5)) if wins else 1.0


def _accuracy_interval(wins: int, losses: int, items: int) -> tuple[float, float]:
    """Wald's interval with one more win and one more loss, which holds up when there are few of either."""
    won, lost = (wins + 1) / (items + 2), (losses + 1) / (items + 2)
    reach = _Z * np.sqrt((won + lost - (won - lost) ** 2) / (items + 2))
    return max(won - lost - reach, -1.0), min(won - lost + reach, 1.0)


def _terms(probs: np.ndarray, gold: np.ndarray) -> sparse.csr_array:
    """What each item adds to the sums that ``_scores`` reads, so that a resample is one product."""
    (items, k), rows = probs.shape, np.arange(len(gold))
    label, confidence = top_class(probs), probs.max(axis=1)
    right, ones = (label == gold).astype(float), np.ones(items)
    surprise = -np.log((1 - SMOOTHING) * probs[rows, gold] + SMOOTHING / k)

    def block(values: np.ndarray, column: np.ndarray, width: int) -> sparse.csr_array:
        return sparse.csr_array((values, (rows, column)), (items, width))

    gaps = block(right - confidence, np.minimum((confidence * _BINS).astype(int), _BINS - 1), _BINS)
    hits, sizes = block(right, gold, k), block(ones, gold, k) + block(ones, label, k)
    return sparse.hstack([sparse.csr_array(surprise[:, None]), gaps, hits, sizes], format="csr")


def _scores(sums: np.ndarray, items: int) -> np.ndarray:
    """From sums of ``_terms``, a row a sample, to the SCORES of each sample."""
    surprise, gaps = sums[:, 0], sums[:, 1 : 1 + _BINS]
    hits, sizes = np.split(sums[:, 1 + _BINS :], 2, axis=1)
    return np.c_[
        hits.sum(axis=1) / items, f1_from_counts(hits, sizes), surprise / items, np.abs(gaps).sum(axis=1) / items
    ]


def _resampled(terms: Mapping[str, sparse.csr_array], items: int, seed: int) -> dict[str, np.ndarray]:
    """Every method's scores on the same bootstrap samples of the items."""
    rng, step = np.random.default_rng(seed), max(1, _CELLS_AT_ONCE // items)
    parts: dict[str, list[np.ndarray]] = {name: [] for name in terms}
    for start in range(0, _RESAMPLES, step):
        samples = rng.integers(items, size=(min(step, _RESAMPLES - start), items))
        weights = np.stack([np.bincount(sample, minlength=items) for sample in samples], axis=1).astype(float)
        for name, matrix in terms.items():
            parts[name].append(_scores((matrix.T @ weights).T, items))
    return {name: np.concatenate(found) for name, found in parts.items()}
