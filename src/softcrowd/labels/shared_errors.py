"""Whether the annotators of an item go wrong together. If they do, its votes show less than they seem to."""

import numpy as np

from softcrowd.labels.confusion import PRIOR_VOTES
from softcrowd.labels.shortlist import Shortlist


def error_correlation(shortlist: Shortlist, soft: np.ndarray) -> float:
    """How far an item's votes go right or wrong together, given the beliefs ``soft``, less one standard error.

    It is about 0 or less where the beliefs explain the votes.
    """
    votes, counts = shortlist.crowd.item_votes, shortlist.count(soft)
    hits = counts * shortlist.right
    usual = (np.bincount(shortlist.truth, hits) + 1) / (np.bincount(shortlist.truth, counts) + 2)
    recall = np.bincount(shortlist.row, hits) + PRIOR_VOTES * usual[shortlist.row_truth]
    recall = (recall / (np.bincount(shortlist.row, counts) + PRIOR_VOTES))[shortlist.row]

    def over_pairs(values: np.ndarray) -> float:
        products = np.square(shortlist.add_up(values)) - shortlist.add_up(np.square(values))
        return float(np.einsum("ik,ik->i", soft, products) @ (1 / votes))

    pairs, most = (votes * (votes - 1.0)).sum() / 2, over_pairs(np.sqrt(recall * (1 - recall)))
    if not pairs or most <= 0:
        return 0.0
    return over_pairs(shortlist.right - recall) / most - 1 / np.sqrt(pairs)
