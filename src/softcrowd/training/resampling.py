"""Frozen heads trained on parts of a task: cross-validation, and the points of a learning curve."""

import numpy as np
import pandas as pd

from softcrowd.errors import InputError
from softcrowd.progress import Progress, silent
from softcrowd.task import Task
from softcrowd.training.head import Head, fit_heads
from softcrowd.training.judges import Judge
from softcrowd.training.runs import apply_heads
from softcrowd.training.seeds import validated_heads
from softcrowd.training.splits import FOLDS, Split, stratified_order, study_split
from softcrowd.training.streams import Stream

_STEPS = 10


def _only(heads: list[Head | None]) -> Head:
    if heads[0] is None:
        raise InputError("The linear head found no finite weights. Check the features for extreme values.")
    return heads[0]


def cross_validated(
    task: Task, features: np.ndarray, soft: np.ndarray, units: np.ndarray, seed: int, progress: Progress = silent
) -> Head:
    """The head of all the voted items, with each one's held-out logits. The folds keep ``units`` whole."""
    scheme, everything = task.scheme, np.arange(len(soft))
    labels = scheme.clear_codes(soft, task.classes, task.sentences[task.voted])
    folds = stratified_order(units, scheme.strata(labels), Stream.FOLDS.of(seed)) % FOLDS
    judge = Judge.of_validation(task, everything, labels, halvings=1)
    judged = judge if judge.counted.any() else None
    return _only(fit_heads(features, soft[:, None], scheme, everything, folds, judged, seed, progress))


def curve_points(task: Task, features: tuple[np.ndarray, np.ndarray], soft: np.ndarray, repeats: int) -> pd.DataFrame:
    """The test error with 10% to 100% of the training units. ``features`` are the voted items' and the test set's."""
    judge, rows = Judge.of_test(task, halvings=1), []
    for repeat in range(repeats):
        whole = study_split(task, repeat)
        found, unit = np.unique(task.units[task.voted[whole.train]], return_inverse=True)
        place = Stream.CURVE.of(repeat).permutation(len(found))[unit]
        for step in range(1, _STEPS + 1):
            part = Split(whole.train[place * _STEPS < step * len(found)], whole.validation, whole.gold)
            head = _only(validated_heads(task, features[0], soft[:, None], part, repeat))
            made = judge(apply_heads(head.weights[None], features[1])[0])
            errors = max((made.labels != made.gold).sum(), 0.5)  # 0 has no logarithm
            rows.append((repeat, step, len(part.train), errors / made.gold.size))
    return pd.DataFrame(rows, columns=["repeat", "step", "size", "error"])
