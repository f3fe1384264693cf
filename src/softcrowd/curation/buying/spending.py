"""Share a budget among the items."""

import numpy as np

from softcrowd.curation.buying.needs import MOST_VOTES

LEAST_WORTH = 1 / 2000  # in labels. A vote that brings less is not worth its price, whatever the budget.
# Each further vote for an item counts for this much of the one before. Bought now it may prove needless, while the
# next round can buy it knowing how the first came out.
_PATIENCE = 0.5
_NEWCOMER = 0.25  # the same for a vote that none of the present annotators can cast


def spend(worth: np.ndarray, free: np.ndarray, budget: int, rng: np.random.Generator) -> np.ndarray:
    """The item of each vote to buy, the best first. ``free`` counts the annotators who could still vote on each."""
    steps = np.diff(worth, axis=1, prepend=0)
    # A vote that pays only with those after it is worth their average, and none is worth more than the one before.
    averages = [worth[:, more - 1] / more for more in range(1, MOST_VOTES + 1)]
    steps[:, 0] = np.max(averages, axis=0)
    steps = np.minimum.accumulate(steps, axis=1)
    place = np.arange(MOST_VOTES)
    priority = steps * _PATIENCE**place * np.where(place < free[:, None], 1, _NEWCOMER)
    item, further = np.nonzero(steps >= LEAST_WORTH)
    # Ties are drawn by lot, or a file's first items, and so its first annotators, would get all the checks.
    lot = rng.permutation(len(worth))
    return item[np.lexsort((lot[item], -priority[item, further].round(9)))[:budget]]
