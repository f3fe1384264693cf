"""Repeated votes: one annotator on one item more than once."""

import numpy as np
import pandas as pd

from softcrowd.ids import encode, positions
from softcrowd.labels.crowd import Crowd
from softcrowd.question import COLUMNS


def one_vote_each(crowd: Crowd, seed: int) -> Crowd:
    """Keep one of each set of repeats, at random. Agreeing with oneself is no second opinion."""
    starts = np.flatnonzero((np.diff(crowd.item, prepend=-1) != 0) | (np.diff(crowd.annotator, prepend=-1) != 0))
    if len(starts) == len(crowd.item):
        return crowd
    kept = np.zeros(len(crowd.item), bool)
    kept[starts + np.random.default_rng(seed).integers(np.diff(starts, append=len(kept)))] = True
    return crowd.only(kept)[0]


def self_consistency(crowd: Crowd, votes: pd.DataFrame) -> pd.DataFrame:
    """For each annotator, the items that they labelled again, and their mean share of agreeing pairs on those.

    The table has no columns if ``votes`` holds no repeat.
    """
    table = pd.DataFrame(index=range(len(crowd.annotators)))
    if len(votes) == len(crowd.item):
        return table
    (item, _), (annotator, annotators), (label, _) = (encode(votes[name]) for name in COLUMNS)
    who = np.append(positions(annotators, crowd.annotators), -1)[annotator]
    cast = pd.DataFrame({"who": who, "item": item, "label": label})[who >= 0]
    alike = cast[cast.duplicated(["who", "item"], keep=False)].value_counts()
    if alike.empty:
        return table
    times, agreeing = (counts.groupby(["who", "item"]).sum() for counts in (alike, alike * (alike - 1)))
    shares = (agreeing / (times * (times - 1))).groupby("who")
    return table.assign(repeated_items=shares.size().reindex(table.index, fill_value=0), self_consistency=shares.mean())
