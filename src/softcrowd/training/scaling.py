"""Standardise features by the voted items' statistics."""

from typing import Any

import numpy as np

LIMIT = 6.0
_ROWS_AT_ONCE = 8192


def fit_scaling(features: np.ndarray) -> dict[str, list[float]]:
    """Encoders have constant features. Those get a factor of 0, not a division by 0."""
    mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    varies = spread > 1e-6 * np.abs(mean) + 1e-12
    return {"mean": mean.tolist(), "factor": np.divide(1, spread, where=varies, out=0 * spread).tolist()}


def scaled(features: np.ndarray, mean: list[float], factor: list[float], dtype: Any = np.float16) -> np.ndarray:
    """Z-scores, clipped: a feature that barely varied in training would swamp shifted data."""
    result: np.ndarray = np.empty(features.shape, dtype)
    centre, gain = np.array(mean, features.dtype), np.array(factor, features.dtype)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        result[rows] = ((features[rows] - centre) * gain).clip(-LIMIT, LIMIT)
    return result
