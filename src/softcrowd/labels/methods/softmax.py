"""The softmax of the vote counts (Peterson et al. 2019)."""

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def softmax(crowd: Crowd) -> np.ndarray:
    return special.softmax(crowd.counts.astype(float), axis=1)


METHOD = Method(softmax, "Softmax", needs_annotators=False)
