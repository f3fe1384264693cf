"""Macro F1. Trainers choose their epoch by it, so it stands apart from the metrics that only report."""

import numpy as np


def f1_from_counts(hits: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Macro F1 over the last axis. ``sizes`` is each class's gold count plus its predicted count.

    As in scikit-learn, a class that is neither in the gold nor predicted is left out of the mean.
    """
    return (2 * hits / np.maximum(sizes, 1)).sum(axis=-1) / np.maximum((sizes > 0).sum(axis=-1), 1)


def macro_f1(predicted: np.ndarray, gold: np.ndarray) -> float:
    sizes = np.bincount(np.concatenate([predicted, gold]))
    return float(f1_from_counts(np.bincount(gold[predicted == gold], minlength=len(sizes)), sizes))
