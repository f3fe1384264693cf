"""The likeliest class, when rounding must not break a tie."""

import numpy as np

from softcrowd.evaluation.rows import row_max

TIE_TOLERANCE = 1e-9


def leaders(soft: np.ndarray) -> np.ndarray:
    """Which classes share the top probability of each row, rounding noise aside."""
    return soft >= row_max(soft)[:, None] - TIE_TOLERANCE


def top_class(soft: np.ndarray) -> np.ndarray:
    """The likeliest class of each row. Ties go to the first."""
    return leaders(soft).argmax(axis=1)
