"""Our own method: shrunk confusion matrices, discounted for correlated votes. See docs/calibrated.md."""

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.shrunk import ShrunkModel

# The fit absorbs most of the correlation between votes, so what is left in its residuals is scaled up.
_BASE_CORRELATION, _RESIDUAL_GAIN = 0.1, 3.0
_AGG_SHARE = 0.25


def calibrated(crowd: Crowd, agg: np.ndarray) -> np.ndarray:
    model = ShrunkModel(crowd, agg)
    correlation = min(1, _BASE_CORRELATION + _RESIDUAL_GAIN * max(0, model.correlation()))
    # n correlated votes carry the evidence of n / (1 + (n - 1) correlation) independent ones.
    tempered = special.softmax(model.scores / (1 + correlation * (crowd.item_votes[:, None] - 1)), axis=1)
    levels = np.sort((1 - _AGG_SHARE) * tempered + _AGG_SHARE * agg, axis=1)
    # Tempering sets how sure we are. Which class comes first is for the model and agg to settle as equals.
    ranks = np.argsort(np.argsort(model.posterior + agg, axis=1, kind="stable"), axis=1)
    return np.take_along_axis(levels, ranks, axis=1)


METHOD = Method(calibrated, "Calibrated", needs=("agg",))
