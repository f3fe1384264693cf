"""Frozen heads trained on parts of a task: cross-validation, and the points of a learning curve."""

import numpy as np
import pandas as pd

from softcrowd.task import Task
from softcrowd.training.choosing import only_head
from softcrowd.training.head import Head, fit_heads
from softcrowd.training.judges import Judge
from softcrowd.training.losses import Losses, against_labels, against_soft
from softcrowd.training.runs import apply_heads
from softcrowd.training.seeds import validated_heads
from softcrowd.training.splits import FOLDS, Split, stratified_order, study_split
from softcrowd.training.streams import Stream

_STEPS = 10


def folds_and_judge(
    task: Task, soft: np.ndarray, units: np.ndarray, seed: int, *, is_soft: bool = False
) -> tuple[np.ndarray, Losses | None]:
    """For all the voted items, with ``units`` kept whole. It judges by the top classes, unless the aim ``is_soft``."""
    scheme = task.scheme
    labels = scheme.clear_codes(soft, task.classes, task.sentences[task.voted])
    folds = stratified_order(units, scheme.strata(labels), Stream.FOLDS.of(seed)) % FOLDS
    if is_soft:
        return folds, against_soft(scheme, soft)
    judge = Judge.of_validation(task, np.arange(len(soft)), labels, halvings=1)
    return folds, against_labels(judge) if judge.counted.any() else None


def cross_validated(task: Task, features: np.ndarray, soft: np.ndarray, units: np.ndarray, seed: int) -> Head:
    """The head of all the voted items, with each one's held-out logits."""
    folds, judge = folds_and_judge(task, soft, units, seed)
    return only_head(fit_heads(features, soft[:, None], task.scheme, np.arange(len(soft)), folds, judge, seed))


def curve_points(task: Task, features: tuple[np.ndarray, np.ndarray], soft: np.ndarray, repeats: int) -> pd.DataFrame:
    """The test error with 10% to 100% of the training units. ``features`` are the voted items' and the test set's."""
    judge, rows = Judge.of_test(task, halvings=1), []
    for repeat in range(repeats):
        whole = study_split(task, repeat)
        found, unit = np.unique(task.units[task.voted[whole.train]], return_inverse=True)
        place = Stream.CURVE.of(repeat).permutation(len(found))[unit]
        for step in range(1, _STEPS + 1):
            part = Split(whole.train[place * _STEPS < step * len(found)], whole.validation, whole.gold)
            head = only_head(validated_heads(task, features[0], soft[:, None], part, repeat))
            made = judge(apply_heads(head.weights[None], features[1])[0])
            errors = max((made.labels != made.gold).sum(), 0.5)  # 0 has no logarithm
            rows.append((repeat, step, len(part.train), errors / made.gold.size))
    return pd.DataFrame(rows, columns=["repeat", "step", "size", "error"])
