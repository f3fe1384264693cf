"""Worker agreement with aggregate: votes weighted by agreement with the majority (Ustalov et al. 2024)."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method


def wawa(crowd: Crowd) -> np.ndarray:
    agrees = crowd.cells.winners(crowd.cells.votes)[crowd.cells.of_vote]
    return weighted_shares(crowd, np.bincount(crowd.annotator, agrees) / crowd.annotator_votes)


def weighted_shares(crowd: Crowd, skill: np.ndarray) -> np.ndarray:
    """Skill-weighted vote shares. An item whose annotators all have no skill keeps its plain shares."""
    weights = crowd.cells.dense(np.bincount(crowd.cells.of_vote, skill[crowd.annotator]))
    unskilled = ~weights.any(axis=1)
    weights[unskilled] = crowd.counts[unskilled]
    return weights / weights.sum(axis=1, keepdims=True)


METHOD = Method(wawa, "Wawa", in_crowdkit=True)
