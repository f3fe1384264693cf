"""Which voted items train and which validate. Positions count within ``Items.voted``."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.datasets.task import Items, vote_counts

VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    """``gold`` holds the class that each ``validation`` item is scored against."""

    train: np.ndarray
    validation: np.ndarray
    gold: np.ndarray


def validation_targets(items: Items, votes: pd.DataFrame) -> np.ndarray:
    """Gold where there is some, else the majority. Another pool's gold would leak the shift, so not that."""
    majority = vote_counts(votes, items.ids(items.voted), items.classes).argmax(axis=1)
    gold = items.gold[items.voted]
    return majority if items.shift == "annotators" else np.where(gold >= 0, gold, majority)


def stratified_order(units: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each item's unit's place in a shuffled order that runs class by class.

    Taking every n-th place is then a stratified sample. A sentence goes by its first word's class.
    """
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    return np.lexsort((rng.random(len(first)), targets[first])).argsort()[unit]


def split_voted(items: Items, targets: np.ndarray, seed: int) -> Split:
    """The task's own validation set, or else a stratified tenth drawn by ``seed``."""
    held = (items.table["split"].iloc[items.voted] == "validation").to_numpy()
    if not held.any():
        rng = np.random.default_rng([seed, 0])
        place = stratified_order(items.units[items.voted], targets, rng)
        count = max(1, round((place.max() + 1) * VALIDATION_SHARE))
        held = np.isin(place, ((np.arange(count) + rng.random()) * (place.max() + 1) / count).astype(int))
    return Split(np.flatnonzero(~held), np.flatnonzero(held), targets[held])


def bootstrap(split: Split, units: np.ndarray, seed: int) -> Split:
    """Redraw the training units with replacement. Validation items stay out, as the split came first."""
    found, unit = np.unique(units[split.train], return_inverse=True)
    drawn = np.bincount(np.random.default_rng([seed, 1]).integers(len(found), size=len(found)), minlength=len(found))
    return Split(np.repeat(split.train, drawn[unit]), split.validation, split.gold)
