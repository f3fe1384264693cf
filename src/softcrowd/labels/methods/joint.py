"""Labels from the votes and the items' content together. See docs/joint.md."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def joint(crowd: Crowd, calibrated: np.ndarray) -> np.ndarray:
    assert crowd.probs is not None
    soft = calibrated * np.sqrt(crowd.probs / crowd.probs.mean(axis=0))
    return soft / soft.sum(axis=1, keepdims=True)


METHOD = Method(joint, "Joint", needs=("calibrated",), needs_features=True)
