"""The hard baseline: all probability on the class with most votes."""

import numpy as np

from softcrowd.labels.crowd import Crowd


def majority(crowd: Crowd) -> np.ndarray:
    return (crowd.counts.argmax(axis=1)[:, None] == np.arange(len(crowd.classes))).astype(float)
