"""Which voted items train and which validate. Positions count within ``Task.voted``."""

from dataclasses import dataclass

import numpy as np

from softcrowd.task import Task, vote_counts
from softcrowd.training.streams import Stream

VALIDATION_SHARE = 0.1
FOLDS = 5
_MOST_GOLD_HELD = 0.25  # of the examples


@dataclass(frozen=True)
class Split:
    """``gold`` holds what each ``validation`` item is scored against, in the scheme's codes."""

    train: np.ndarray
    validation: np.ndarray
    gold: np.ndarray


def validation_targets(task: Task) -> np.ndarray:
    """Gold where there is some, else the majority, or -1 for a tie. Another pool's gold would leak the shift."""
    if task.scores_ties and task.scheme.picks_one:
        majority = vote_counts(task.votes, task.ids(task.voted), task.classes).argmax(axis=1)
    else:
        majority = task.majority(task.votes, task.voted)
    gold = task.gold[task.voted]
    return majority if task.shift == "annotators" else np.where(gold >= 0, gold, majority)


def stratified_order(units: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each item's unit's place in a shuffled order that runs class by class.

    Taking every n-th place is then a stratified sample. A sentence goes by its first word's class.
    """
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    return np.lexsort((rng.random(len(first)), targets[first])).argsort()[unit]


def split_voted(task: Task, targets: np.ndarray, seed: int) -> Split:
    """The task's own validation set, or else a stratified tenth drawn by ``seed``."""
    held = (task.items["split"].iloc[task.voted] == "validation").to_numpy()
    if not held.any():
        rng = Stream.VALIDATION.of(seed)
        place = stratified_order(task.units[task.voted], task.scheme.strata(targets), rng)
        count = max(1, round((place.max() + 1) * VALIDATION_SHARE))
        held = np.isin(place, ((np.arange(count) + rng.random()) * (place.max() + 1) / count).astype(int))
    return Split(np.flatnonzero(~held), np.flatnonzero(held), targets[held])


def study_split(task: Task, seed: int) -> Split:
    return split_voted(task, validation_targets(task), seed)


def bootstrap(split: Split, units: np.ndarray, seed: int) -> Split:
    """Redraw the training units with replacement. Validation items stay out, as the split came first."""
    found, unit = np.unique(units[split.train], return_inverse=True)
    drawn = np.bincount(Stream.BOOTSTRAP.of(seed).integers(len(found), size=len(found)), minlength=len(found))
    return Split(np.repeat(split.train, drawn[unit]), split.validation, split.gold)


def split_for_fit(task: Task, labels: np.ndarray, seed: int) -> Split:
    """A stratified tenth, and the items with gold, which calibration needs. Of much gold, most stays in training."""
    rng = Stream.VALIDATION.of(seed)
    place = stratified_order(task.twins, task.scheme.strata(labels), rng)
    every, count = round(1 / VALIDATION_SHARE), place.max() + 1
    tenth = np.arange(rng.integers(min(every, count)), count, every)
    with_gold = rng.permutation(np.setdiff1d(place[task.scheme.is_known(task.gold[task.voted])], tenth))
    held = np.isin(place, [*tenth, *with_gold[: max(0, int(_MOST_GOLD_HELD * count) - len(tenth))]])
    return Split(np.flatnonzero(~held), np.flatnonzero(held), labels[held])


def validation_f1(task: Task, split: Split, logits: np.ndarray) -> float:
    """The scheme's F1 of the validation items' ``logits``, or 0 if none can be scored."""
    if not task.scheme.is_known(split.gold).any():
        return 0.0
    sentences = task.sentences[task.voted[split.validation]]
    return task.scheme.known_predictions(logits, split.gold, task.classes, sentences).f1()
