"""The plain baseline for numeric votes: each item's mean, with its standard error."""

import numpy as np

from softcrowd.labels.answers import Ratings
from softcrowd.labels.method import Method

_POOLED = 4  # how many votes the spread over all items is worth, beside an item's own


def mean(ratings: Ratings) -> np.ndarray:
    """The estimate and its sd, in two columns. The sd is NaN if no item has two votes."""
    votes = ratings.item_votes
    means = np.bincount(ratings.item, ratings.value) / votes
    squares = np.bincount(ratings.item, np.square(ratings.value - means[ratings.item]))
    pooled = squares.sum() / (votes - 1).sum() if votes.max() > 1 else np.nan
    variance = (squares + _POOLED * pooled) / (votes - 1 + _POOLED)
    return np.c_[means, np.sqrt(variance / votes)]


METHOD = Method(mean, "Mean", needs_annotators=False, schemes=("numeric",), view=Ratings.of)
