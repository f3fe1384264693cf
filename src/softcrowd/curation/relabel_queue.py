"""What to relabel first: a score for each item, lowest first."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab


def active_lab(crowd: Crowd, fit: Crowdlab) -> np.ndarray:
    """The confidence that would remain if one more annotator answered at random (Goh and Mueller 2023)."""
    weight = fit.model_weight + np.bincount(crowd.item, fit.annotator_weights[crowd.annotator])
    newcomer, confidence = fit.annotator_weights.mean(), fit.soft[np.arange(len(fit.label)), fit.label]
    return (weight * confidence + newcomer / len(crowd.classes)) / (weight + newcomer)


def ranks(scores: np.ndarray, votes: np.ndarray, has_gold: np.ndarray) -> np.ndarray:
    """1 is first. Items with gold come last, and in a tie those with fewer votes come first."""
    return np.lexsort((votes, scores.round(12), has_gold)).argsort() + 1
