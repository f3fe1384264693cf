"""The frozen runs of one seed."""

from collections.abc import Mapping, Sequence

import numpy as np

from softcrowd.labels.averages import mixtures
from softcrowd.task import Task
from softcrowd.training.head import Head, fit_heads
from softcrowd.training.judges import Judge
from softcrowd.training.losses import against_labels
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split, bootstrap, study_split

_TARGETS_AT_ONCE = 100_000_000


def train_seed(
    task: Task,
    features: np.ndarray,
    soft: Mapping[str, np.ndarray],
    names: Sequence[str],
    agg: Sequence[str],
    seed: int,
) -> list[Run]:
    """A run for each of ``names``: a method of ``soft``, an average of some, or ``agg``. All share one bootstrap."""
    split = bootstrap(study_split(task, seed), task.units[task.voted], seed)
    size = max(1, _TARGETS_AT_ONCE // (max(features.shape) * len(task.classes)))
    runs = [Run(name, "diverged", 0, np.empty(0, np.float32), split.validation, split.gold) for name in names]
    for start in range(0, len(names), size):
        targets = np.stack([q.astype(np.float32) for q in mixtures(names[start : start + size], soft, agg)], axis=1)
        for run, head in zip(runs[start:], validated_heads(task, features, targets, split, seed), strict=False):
            if head:
                run.status, run.epoch, run.head, run.validation_logits = "ok", head.step, head.weights, head.held_out
    return runs


def validated_heads(
    task: Task, features: np.ndarray, targets: np.ndarray, split: Split, seed: int
) -> list[Head | None]:
    """Their one fold is the split's validation set."""
    folds = np.where(np.isin(np.arange(len(features)), split.validation), 0, -1)
    judge = Judge.of_validation(task, split.validation, split.gold, halvings=1)
    losses = against_labels(judge) if judge.counted.any() else None
    return fit_heads(features, targets, task.scheme, split.train, folds, losses, seed)
