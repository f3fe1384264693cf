"""The hard baseline: all probability on the class with most votes."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def majority(crowd: Crowd) -> np.ndarray:
    return (crowd.counts.argmax(axis=1)[:, None] == np.arange(len(crowd.classes))).astype(float)


METHOD = Method(majority, "Majority", needs_annotators=False)
