"""How common each class is among the items that an item's annotators meet.

Work is seldom dealt out at random: a team gets its own batch, and a rule answers only where it fires. With one set of
class shares for all items, a model would have to read such a difference as the annotators' bias.
"""

import numpy as np

from softcrowd.labels.shortlist import Shortlist

CROWD_ITEMS = 2.0  # how many items of each class the whole crowd's shares are worth, for an annotator's


def local_shares(shortlist: Shortlist, soft: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each item's prior, of shape (items, width): the mean over its annotators of the shares on their other items.

    ``counts`` are the ``shortlist``'s counts of the beliefs ``soft``.
    """
    crowd, sizes = shortlist.crowd, shortlist.class_sizes(soft) + 0.5
    pseudo_items = CROWD_ITEMS * len(sizes)
    met = np.bincount(shortlist.row, counts) + pseudo_items * (sizes / sizes.sum())[shortlist.row_truth]
    weight = 1 / (crowd.annotator_votes - 1 + pseudo_items)
    shares = shortlist.add_up((met * weight[shortlist.row_who])[shortlist.row]) * shortlist.weight
    shares -= soft * np.bincount(crowd.item, weight[crowd.annotator]).astype(np.float32)[:, None]
    shares /= crowd.item_votes[:, None]
    return np.maximum(shares, 1e-9, out=shares)
