"""Whether the annotators of an item go wrong together. If they do, its votes show less than they seem to."""

import numpy as np

from softcrowd.labels.candidates import Candidates
from softcrowd.labels.confusion import PRIOR_VOTES


def error_correlation(candidates: Candidates, soft: np.ndarray) -> float:
    """How far an item's votes go right or wrong together, given the beliefs ``soft``, less one standard error.

    It is about 0 or less where the beliefs explain the votes.
    """
    votes, counts = candidates.crowd.item_votes, candidates.count(soft)
    hits = counts * candidates.right
    usual = (np.bincount(candidates.truth, hits) + 1) / (np.bincount(candidates.truth, counts) + 2)
    recall = np.bincount(candidates.row, hits) + PRIOR_VOTES * usual[candidates.row_truth]
    recall = (recall / (np.bincount(candidates.row, counts) + PRIOR_VOTES))[candidates.row]

    def over_pairs(values: np.ndarray) -> float:
        products = np.square(candidates.add_up(values)) - candidates.add_up(np.square(values))
        return float(np.einsum("ik,ik->i", soft, products) @ (1 / votes))

    pairs, most = (votes * (votes - 1.0)).sum() / 2, over_pairs(np.sqrt(recall * (1 - recall)))
    if not pairs or most <= 0:
        return 0.0
    return over_pairs(candidates.right - recall) / most - 1 / np.sqrt(pairs)
