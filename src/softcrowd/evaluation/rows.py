"""Arithmetic within the rows of a tall table of few classes, where NumPy's cost for each row would dominate."""

import numpy as np

_MOST_COLUMNS = 32  # with more, a row is long enough to be worth a call
_VALUES_AT_ONCE = 50_000  # so that a block stays in the processor's cache


def row_max(table: np.ndarray) -> np.ndarray:
    """``table.max(axis=1)``."""
    if not 0 < table.shape[1] <= _MOST_COLUMNS:
        return table.max(axis=1)
    top, step = table[:, 0].copy(), _VALUES_AT_ONCE // table.shape[1]
    for start in range(0, len(table), step):
        some = top[start : start + step]
        for column in table[start : start + step].T[1:]:
            np.maximum(some, column, out=some)
    return top


def row_softmax(scores: np.ndarray) -> np.ndarray:
    """In place, and equal to SciPy's to the last bit."""
    step = _VALUES_AT_ONCE // scores.shape[1] + 1
    for start in range(0, len(scores), step):
        block = scores[start : start + step]
        block -= row_max(block)[:, None]
        np.exp(block, out=block)
        block /= block.sum(axis=1, keepdims=True)
    return scores
