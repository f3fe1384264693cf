"""What most annotators said, as the target of items that have no gold."""

import numpy as np
import pandas as pd

from softcrowd.schemes.multilabel import JOINER
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.task import vote_shares


def majority_of(
    votes: pd.DataFrame,
    items: pd.Series,
    classes: list[str],
    scheme: Scheme = SINGLE,
    sentences: np.ndarray | None = None,
) -> np.ndarray:
    """Each item's most voted label (the first class, in a tie), or None without votes. Tags need ``sentences``."""
    shares = vote_shares(votes, items, classes, scheme)
    if scheme.picks_one:
        codes = shares.argmax(axis=1)
    else:
        codes = scheme.clear_codes(shares, classes, np.arange(len(items)) if sentences is None else sentences)
    distinct, place = np.unique(scheme.targets(codes, len(classes)) == 1, axis=0, return_inverse=True)
    labels = np.array([JOINER.join(np.array(classes, object)[row]) for row in distinct], object)
    labels = labels[place]
    labels[~scheme.has_label(shares)] = None
    return labels
