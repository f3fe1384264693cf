"""Whether the items with gold are easier than the rest, as control items often are."""

import numpy as np
import pandas as pd

from softcrowd.task import Task

_CLEAR = 2.33  # standard errors: a random sample passes for easy once in a hundred times


def is_gold_easy(task: Task) -> bool:
    """Whether two votes on one of them agree clearly more often than two on another item."""
    alike = task.votes.groupby(["item", "label"]).size()
    votes, pairs = (values.groupby("item").sum() for values in (alike, alike * (alike - 1)))
    agreement = (pairs / (votes * (votes - 1))).dropna()
    has_gold = agreement.index.isin(pd.Index(task.items["item"][task.scheme.is_known(task.gold)]))
    if has_gold.all() or not has_gold.any():
        return False
    error = agreement.std() * np.sqrt(1 / has_gold.sum() + 1 / (~has_gold).sum())
    return bool(agreement[has_gold].mean() - agreement[~has_gold].mean() > _CLEAR * error)
