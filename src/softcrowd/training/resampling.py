"""Frozen heads trained on parts of a task: held-out probabilities, and the points of a learning curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.datasets.task import Task
from softcrowd.errors import InputError
from softcrowd.training.judges import Judge
from softcrowd.training.runs import apply_heads
from softcrowd.training.seeds import heads_by_recipe
from softcrowd.training.splits import Split, stratified_order, study_split
from softcrowd.training.streams import Stream

_FOLDS, _STEPS = 5, 10


def _logits(
    task: Task,
    features: np.ndarray,
    soft: np.ndarray,
    split: Split,
    seed: int,
    recipe: Mapping[str, Any],
    on: np.ndarray,
) -> np.ndarray:
    (run,) = heads_by_recipe(task, features, soft[:, None], [""], split, seed, recipe)
    if run.status != "ok":
        raise InputError("A head diverged. Lower frozen.learning_rate.")
    return apply_heads(run.head[None], on)[0]


def cross_validated(task: Task, features: np.ndarray, majority: np.ndarray, recipe: Mapping[str, Any]) -> np.ndarray:
    """Each voted item's probabilities, from a head that never saw it, not even to choose its epoch."""
    label = majority.argmax(axis=1)
    place = stratified_order(task.units[task.voted], label, np.random.default_rng(0))
    probs = np.empty(majority.shape)
    for fold in np.unique(place % _FOLDS):
        held = place % _FOLDS == fold
        validation = np.flatnonzero(~held & np.isin(place, np.unique(place[~held])[::10]))
        split = Split(np.setdiff1d(np.flatnonzero(~held), validation), validation, label[validation])
        probs[held] = special.softmax(
            _logits(task, features, majority, split, 0, recipe, features[held]).astype(float), axis=1
        )
    return probs


def curve_points(
    task: Task,
    features: tuple[np.ndarray, np.ndarray],
    soft: np.ndarray,
    repeats: int,
    recipe: Mapping[str, Any],
) -> pd.DataFrame:
    """The test error with 10% to 100% of the training units. ``features`` are the voted items' and the test set's."""
    judge, rows = Judge.of_test(task, halvings=1), []
    for repeat in range(repeats):
        whole = study_split(task, repeat)
        found, unit = np.unique(task.units[task.voted[whole.train]], return_inverse=True)
        place = Stream.CURVE.of(repeat).permutation(len(found))[unit]
        for step in range(1, _STEPS + 1):
            part = Split(whole.train[place * _STEPS < step * len(found)], whole.validation, whole.gold)
            made = judge(_logits(task, features[0], soft, part, repeat, recipe, features[1]))
            errors = max((made.labels != made.gold).sum(), 0.5)  # 0 has no logarithm
            rows.append((repeat, step, len(part.train), errors / made.gold.size))
    return pd.DataFrame(rows, columns=["repeat", "step", "size", "error"])
