"""The softmax of the vote counts (Peterson et al. 2019)."""

import numpy as np

from softcrowd.evaluation.rows import row_softmax
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def softmax(crowd: Crowd) -> np.ndarray:
    return row_softmax(crowd.counts.astype(float))


METHOD = Method(softmax, "Softmax", needs_annotators=False)
