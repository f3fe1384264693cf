"""The middle vote: the plain baseline on a scale."""

import numpy as np

from softcrowd.labels.answers import Ratings
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.mean import mean

_WIDER = np.sqrt(np.pi / 2)  # a median's standard error over a mean's, for normal noise


def median(votes: Crowd | Ratings) -> np.ndarray:
    """Two middle steps share the probability, and two middle numbers are averaged."""
    if isinstance(votes, Ratings):
        return np.c_[votes.medians(votes.value), np.where(votes.item_votes > 2, _WIDER, 1) * mean(votes)[:, 1]]
    doubled, total, one_hot = 2 * votes.counts.cumsum(axis=1), votes.item_votes[:, None], np.eye(len(votes.classes))
    return (one_hot[(doubled >= total).argmax(axis=1)] + one_hot[(doubled > total).argmax(axis=1)]) / 2


METHOD = Method(median, "Median", needs_annotators=False, schemes=("ordinal", "numeric"), view=Ratings.of)
