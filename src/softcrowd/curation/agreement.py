"""Agreement between annotators, for any numbers of votes. Items with a single vote say nothing about it."""

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.labels.crowd import Crowd

MEASURES = ("pairwise", "fleiss_kappa", "krippendorff_alpha")
_RESAMPLES = 1000


def agreement(crowd: Crowd, seed: int = 0) -> pd.DataFrame:
    """Each measure's value, with a 95% interval from resampling the items. NaN where it is undefined."""
    counts = crowd.counts[crowd.item_votes > 1]
    table = pd.DataFrame(np.nan, pd.Index(MEASURES, name="measure"), ["value", "low", "high"])
    if not len(counts):
        return table
    # Items with the same counts are interchangeable, so only their multiplicities are resampled.
    pattern, _ = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(counts), index=False))
    repeats, patterns = np.bincount(pattern), counts[np.unique(pattern, return_index=True)[1]]
    votes, by_class = patterns.sum(axis=1), sparse.csr_array(patterns.T.astype(float))
    agreeing = (patterns * (patterns - 1)).sum(axis=1) / (votes * (votes - 1))

    def measures(weights: np.ndarray) -> list[float]:
        pairwise, total = weights @ agreeing / len(counts), weights @ votes
        # Kappa weighs every item alike (Gwet's form for unequal votes), and alpha every vote.
        chance = np.square(by_class @ (weights / votes) / len(counts)).sum()
        expected = (total**2 - np.square(by_class @ weights).sum()) / (total - 1)
        if chance > 1 - 1e-12:
            return [pairwise, np.nan, np.nan]
        return [pairwise, (pairwise - chance) / (1 - chance), 1 - weights @ (votes * (1 - agreeing)) / expected]

    rng = np.random.default_rng(seed)
    draws = pd.DataFrame([measures(rng.multinomial(len(counts), repeats / len(counts))) for _ in range(_RESAMPLES)])
    table["value"], table[["low", "high"]] = measures(repeats), draws.quantile([0.025, 0.975]).to_numpy().T
    return table


def confused_classes(crowd: Crowd) -> pd.DataFrame:
    """Pairs of classes by their ``share`` of all disagreement.

    ``rate`` is how often a vote for one of the two meets a vote for the other on the same item.
    """
    counts = sparse.csr_array(crowd.counts[crowd.item_votes > 1].astype(float))
    meetings = sparse.triu(counts.T @ (sparse.diags_array(1 / (counts.sum(axis=1) - 1)) @ counts), k=1).tocoo()
    votes = counts.sum(axis=0)
    columns = {
        "one": crowd.classes[meetings.row],
        "other": crowd.classes[meetings.col],
        "share": meetings.data / (meetings.data.sum() or 1),
        "rate": 2 * meetings.data / (votes[meetings.row] + votes[meetings.col]),
    }
    return pd.DataFrame(columns).sort_values("share", ascending=False, kind="stable", ignore_index=True)
