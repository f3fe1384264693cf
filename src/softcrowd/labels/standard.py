"""Vote shares (Uma et al. 2020)."""

import numpy as np

from softcrowd.labels.crowd import Crowd


def standard(crowd: Crowd) -> np.ndarray:
    return crowd.counts / crowd.item_votes[:, None]
