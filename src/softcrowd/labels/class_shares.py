"""How common each class is among the items that an item's annotators meet.

Work is seldom dealt out at random: a team gets its own batch, and a rule answers only where it fires. With one set of
class shares for all items, a model would have to read such a difference as the annotators' bias.
"""

import numpy as np

from softcrowd.labels.candidates import Candidates

CROWD_ITEMS = 2.0  # how many items of each class the whole crowd's shares are worth, for an annotator's


def local_shares(candidates: Candidates, soft: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each item's prior, of shape (items, width): the mean over its annotators of the shares on their other items.

    ``counts`` are the ``candidates``' counts of the beliefs ``soft``.
    """
    crowd, sizes = candidates.crowd, candidates.class_sizes(soft) + 0.5
    pseudo_items = CROWD_ITEMS * len(sizes)
    met = np.bincount(candidates.row, counts) + pseudo_items * (sizes / sizes.sum())[candidates.row_truth]
    weight = 1 / (crowd.annotator_votes - 1 + pseudo_items)
    shares = candidates.add_up((met * weight[candidates.row_who])[candidates.row]) * candidates.weight
    shares -= soft * np.bincount(crowd.item, weight[crowd.annotator]).astype(np.float32)[:, None]
    shares /= crowd.item_votes[:, None]
    return np.maximum(shares, 1e-9, out=shares)
