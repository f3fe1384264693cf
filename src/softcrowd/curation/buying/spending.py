"""Share a budget among the items."""

import math

import numpy as np

from softcrowd.curation.buying.needs import MOST_VOTES

LEAST_WORTH = 1 / 2000  # in labels. A vote that brings less is not worth its price, whatever the budget.
# Each further vote for an item counts for a share of the one before. Bought now it may prove needless, while the next
# round can buy it knowing how the first came out. The longer the list, the less is left to such a round. These are the
# list's length, in votes an item, and the share until then.
_PATIENCE = (0.25, 0.2), (0.5, 0.5), (MOST_VOTES, 0.75)
_NEWCOMER = 0.25  # what a vote counts for if none of the present annotators can cast it


def spend(worth: np.ndarray, free: np.ndarray, budget: int, rng: np.random.Generator) -> np.ndarray:
    """The item of each vote to buy, the best first. ``free`` counts the annotators who could still vote on each."""
    steps = np.diff(worth, axis=1, prepend=0)
    # A vote that pays only with those after it is worth their average, and none is worth more than the one before.
    averages = [worth[:, more - 1] / more for more in range(1, MOST_VOTES + 1)]
    steps[:, 0] = np.max(averages, axis=0)
    steps = np.minimum.accumulate(steps, axis=1)
    item, further = np.nonzero(steps >= LEAST_WORTH)
    value = steps[item, further] * np.where(further < free[item], 1, _NEWCOMER)
    # Ties are drawn by lot, or a file's first items, and so its first annotators, would get all the checks.
    lot = rng.permutation(len(worth))[item]
    listed, waiting = np.empty(0, int), np.arange(len(item))
    for length, share in _PATIENCE:
        priority = value[waiting] * share ** further[waiting]
        ranked = waiting[np.lexsort((lot[waiting], -priority.round(9)))]
        room = min(budget, math.ceil(length * len(worth))) - len(listed)
        listed, waiting = np.append(listed, ranked[:room]), ranked[room:]
        if len(listed) == budget:
            break
    return item[listed]
