"""The frozen runs of one seed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from softcrowd.datasets.task import Task
from softcrowd.labels.averages import mixtures
from softcrowd.training.judges import Judge
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split, bootstrap, study_split
from softcrowd.training.tuned_heads import tune_heads

_TARGETS_AT_ONCE = 100_000_000


def train_seed(
    task: Task,
    features: np.ndarray,
    soft: Mapping[str, np.ndarray],
    names: Sequence[str],
    agg: Sequence[str],
    seed: int,
    recipe: Mapping[str, Any],
) -> list[Run]:
    """A run for each of ``names``: a method of ``soft``, an average of some, or ``agg``. All share one bootstrap."""
    split = bootstrap(study_split(task, seed), task.units[task.voted], seed)
    size = max(1, _TARGETS_AT_ONCE // (max(features.shape) * len(task.classes)))
    runs: list[Run] = []
    for start in range(0, len(names), size):
        group = names[start : start + size]
        targets = np.stack([q.astype(np.float32) for q in mixtures(group, soft, agg)], axis=1)
        runs += heads_by_recipe(task, features, targets, group, split, seed, recipe)
    return runs


def heads_by_recipe(
    task: Task,
    features: np.ndarray,
    targets: np.ndarray,
    names: Sequence[str],
    split: Split,
    seed: int,
    recipe: Mapping[str, Any],
) -> list[Run]:
    """``recipe`` is the config's `frozen` section."""
    fixed = dict(recipe)
    if fixed.pop("tuned", False):
        judge = Judge.of_validation(task, split.validation, split.gold, halvings=1)
        return tune_heads(features, targets, names, split, task.scheme, judge if judge.counted.any() else None, seed)
    from softcrowd.training.heads import train_heads  # needs torch, which is slow to import

    return train_heads(features, targets, names, split, seed=seed, **fixed)
