"""Scores of stored labels and runs. Of a run, this sees only its logits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.datasets.task import Task, vote_counts
from softcrowd.evaluation.calibration import halvings, reliability
from softcrowd.evaluation.metrics import RUN_SCORES, STUDY_METRICS, Predictions, excess_kurtosis, smoothed_nll, tvd
from softcrowd.evaluation.ties import top_class
from softcrowd.evaluation.verdict import Bootstrap, compare
from softcrowd.files import PathLike
from softcrowd.labels.stored import read_soft
from softcrowd.tables import read_matrix
from softcrowd.training.runs import Run, logits_of

_TVD_BINS = 25
_MEASURES = ["ece", "accuracy", "confidence", "tvd_mean", "tvd_sd", "tvd_kurtosis"]


def read_test_features(path: PathLike | None) -> np.ndarray | None:
    """Fine-tuned runs have none."""
    return read_matrix(path) if path else None


def label_quality(name: str, task: Task, labels: Mapping[str, PathLike]) -> list[tuple[str, str, float, float]]:
    """Task, method, accuracy and NLL on the voted items that have gold."""
    rows = task.voted[task.gold[task.voted] >= 0]
    gold, scores = task.gold[rows], []
    for method, path in labels.items() if len(rows) else ():
        soft = read_soft(path, task.ids(rows), task.classes)
        scores.append((name, method, float((top_class(soft) == gold).mean()), smoothed_nll(soft, gold)))
    return scores


def score_runs(task: Task, runs: Iterable[Run], features: np.ndarray | None, count: int) -> pd.DataFrame:
    """The metrics of each run, on the test set and on its in-domain validation set. NaN if it diverged."""
    gold, halves = task.gold[task.test], halvings(task.units[task.test], count)
    rows = []
    for run, logits in logits_of(runs, features):
        scores: tuple[float, ...] = (np.nan,) * len(RUN_SCORES)
        if logits is not None:
            own_halves = halvings(task.units[task.voted[run.validation_rows]], count)
            both = (
                Predictions(logits, gold, halves),
                Predictions(run.validation_logits, run.validation_gold, own_halves),
            )
            scores = tuple(metric.function(made) for made in both for metric in STUDY_METRICS)
        rows.append((run.method, run.status, run.epoch, *scores))
    return pd.DataFrame(rows, columns=["method", "status", "epoch", *RUN_SCORES])


def calibration(
    task: Task,
    runs: Iterable[Run],
    features: np.ndarray | None,
    methods: Sequence[str],
    bins: int,
) -> pd.DataFrame:
    """Reliability and TVD of each method's ensemble: the mean of its seeds' logits, unscaled."""
    counts = vote_counts(task.test_votes, task.ids(task.test), task.classes)
    voted = counts.any(axis=1)
    shares = counts[voted] / counts[voted].sum(axis=1, keepdims=True)
    ok = [run for run in runs if run.status == "ok"]
    ensembles = [_ensemble(own) for method in methods if (own := [run for run in ok if run.method == method])]
    rows = {}
    for run, logits in logits_of(ensembles, features):
        probs, gold = special.softmax(np.asarray(logits, float), axis=1), task.gold[task.test]
        binned = reliability(probs, gold, bins)
        row = {"ece": binned.ece, "accuracy": (probs.argmax(axis=1) == gold).mean()}
        row |= {"confidence": probs.max(axis=1).mean(), **{f"bin_{k}": v for k, v in vars(binned).items()}}
        if voted.any():
            gaps = tvd(probs[voted], shares).clip(0, 1)
            row |= {"tvd_mean": gaps.mean(), "tvd_sd": gaps.std(), "tvd_kurtosis": excess_kurtosis(gaps)}
            row["tvd_histogram"] = np.histogram(gaps, _TVD_BINS, (0, 1))[0]
        rows[run.method] = row
    table = pd.DataFrame([{"method": method, **rows.get(method, {})} for method in methods])
    lists = ["bin_count", "bin_accuracy", "bin_confidence", "tvd_histogram"]
    table = table.reindex(columns=["method", *_MEASURES, *lists])
    return table.assign(**{name: table[name].astype(object).where(table[name].notna(), None) for name in lists})


def verdict(
    task: Task, runs: Iterable[tuple[int, Run]], features: np.ndarray | None, settings: Mapping[str, Any]
) -> pd.DataFrame:
    """Each method against the baseline. ``runs`` come with their seeds."""
    units = task.units[task.test]
    bootstrap = Bootstrap(task.gold[task.test], units, halvings(units, settings["halvings"]))
    scores: dict[str, dict[int, np.ndarray]] = {method: {} for method in settings["methods"]}
    for seed, group in groupby(runs, key=lambda pair: pair[0]):
        for run, logits in logits_of((run for _, run in group), features):
            if logits is not None:
                scores[run.method][seed] = bootstrap.scores(logits)
    return compare(scores, settings["baseline"], settings["alpha"])


def _ensemble(runs: Sequence[Run]) -> Run:
    """Heads are linear, so the mean head gives the mean logits."""
    head, logits = (np.mean([getattr(run, name) for run in runs], axis=0) for name in ("head", "test_logits"))
    return replace(runs[0], head=head, test_logits=logits)
