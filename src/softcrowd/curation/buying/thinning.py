"""Leave votes out at random, to see what they were worth."""

import numpy as np
import pandas as pd

FEWEST_ITEMS = 20  # that have a vote to spare
_MOST_DRAWS, _ENOUGH_VOTES = 5, 20_000  # over all draws


def caps(votes: np.ndarray) -> list[int]:
    """The limits worth trying, for items with so many ``votes``: up to three, all under the usual number."""
    several = votes[votes > 1]
    if len(several) < FEWEST_ITEMS:
        return []
    usual = int(np.median(several))
    return sorted({usual - 1 if usual <= 5 else usual // 2, min(3, (usual + 1) // 2), 1}, reverse=True)


def draws(votes: int) -> int:
    """How many random orders to average over. In a large crowd, one is as good as many."""
    return int(np.clip(_ENOUGH_VOTES // votes, 1, _MOST_DRAWS))


def turns(item: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each vote's place among its item's, in a random order."""
    order = rng.permutation(len(item))
    return pd.Series(order).groupby(item[order]).cumcount().to_numpy()[order.argsort()]
