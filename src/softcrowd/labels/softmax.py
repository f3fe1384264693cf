"""The softmax of the vote counts (Peterson et al. 2019)."""

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd


def softmax(crowd: Crowd) -> np.ndarray:
    return special.softmax(crowd.counts.astype(float), axis=1)
