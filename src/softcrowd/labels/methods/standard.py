"""Vote shares (Uma et al. 2020)."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def standard(crowd: Crowd) -> np.ndarray:
    return crowd.counts / crowd.item_votes[:, None]


METHOD = Method(standard, "Standard", in_crowdkit=True, needs_annotators=False)
