"""How well predictions and soft labels match the gold."""

import numpy as np

SMOOTHING = 0.01


def f1_from_counts(hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Macro F1 over the last axis. ``sizes`` is each class's gold count plus its predicted count.

    As in scikit-learn, a class that is neither in the gold nor predicted is left out of the mean.
    """
    return (2 * hits / np.maximum(sizes, 1)).sum(axis=-1) / (sizes > 0).sum(axis=-1)


def macro_f1(predicted: np.ndarray, gold: np.ndarray) -> float:
    sizes = np.bincount(np.concatenate([predicted, gold]))
    return float(f1_from_counts(np.bincount(gold[predicted == gold], minlength=len(sizes)), sizes))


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
