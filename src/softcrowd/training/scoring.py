"""Scores of stored labels and runs. Of a run, this sees only its logits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.evaluation.advice import advise
from softcrowd.evaluation.calibration import reliability
from softcrowd.evaluation.metrics import (
    CLL,
    CLL_OF,
    RUN_SCORES,
    SCALE_METRICS,
    STUDY_METRICS,
    excess_kurtosis,
    further_scores,
    smoothed_nll,
    tvd,
)
from softcrowd.evaluation.predictions import Predictions
from softcrowd.evaluation.ties import top_class
from softcrowd.evaluation.verdict import Bootstrap, compare
from softcrowd.files import PathLike
from softcrowd.labels.stored import read_soft
from softcrowd.schemes.scheme import Scheme
from softcrowd.tables import read_matrix
from softcrowd.task import Task, vote_shares
from softcrowd.training.judges import Judge, share_logits
from softcrowd.training.runs import Run, logits_of
from softcrowd.training.splits import validation_targets

_TVD_BINS = 25
_LEAST_SHIFT = 0.05
_MEASURES = ["ece", "ece_scaled", "accuracy", "confidence", "tvd_mean", "tvd_sd", "tvd_kurtosis"]
_BINS = [f"bin_{name}{ending}" for ending in ("", "_scaled") for name in ("count", "accuracy", "confidence")]
QUALITY_COLUMNS = ["task", "method", "accuracy", "nll", "gold_items"]


def read_test_features(path: PathLike | None) -> np.ndarray | None:
    """Fine-tuned runs have none."""
    return read_matrix(path) if path else None


def label_quality(name: str, task: Task, labels: Mapping[str, PathLike]) -> list[tuple[str, str, float, float, int]]:
    """A row of ``QUALITY_COLUMNS`` a method, on the voted items that have gold."""
    scheme, scores = task.scheme, []
    rows = task.voted[scheme.is_known(task.gold[task.voted])]
    for method, path in labels.items() if len(rows) else ():
        soft = read_soft(path, task.ids(rows), task.classes)
        voted = scheme.has_label(soft)  # a word of a span task may have no votes
        if voted.any():
            probs, gold = Judge(task, rows[voted], task.gold[rows[voted]], 1)(scheme.logits(soft[voted])).choices()
            accuracy = float((top_class(probs) == gold).mean())
            scores.append((name, method, accuracy, smoothed_nll(probs, gold), int(voted.sum())))
    return scores


def score_runs(task: Task, runs: Iterable[Run], features: np.ndarray | None, halvings: int) -> pd.DataFrame:
    """The metrics of each run, on the test set and on its in-domain validation set. NaN if it diverged."""
    test, targets, rows = Judge.of_test(task, halvings), validation_targets(task), []
    for run, logits in logits_of(runs, features):
        row: dict[str, Any] = {"method": run.method, "status": run.status, "epoch": run.epoch}
        if logits is not None:
            made = test(logits)
            row |= _scores(made) | _further_scores(made, task)
            validation = Judge.of_validation(task, run.validation_rows, targets[run.validation_rows], halvings)
            if validation.counted.any():
                row |= _scores(validation(run.validation_logits), "validation_")
        rows.append(row)
    table, fixed = pd.DataFrame(rows), ["method", "status", "epoch", *RUN_SCORES]
    return table.reindex(columns=[*fixed, *further_scores(table)])


def _scores(made: Predictions, prefix: str = "") -> dict[str, float]:
    return {prefix + metric.name: metric.function(made) for metric in STUDY_METRICS}


def _further_scores(made: Predictions, task: Task) -> dict[str, float]:
    scores = {metric.name: metric.function(made) for metric in SCALE_METRICS if metric.name in task.scheme.metrics}
    return scores | {CLL_OF + name: CLL.function(one) for name, one in zip(task.classes, made.by_class(), strict=False)}


def _choice_probs(logits: np.ndarray, scheme: Scheme) -> np.ndarray:
    return special.softmax(scheme.choices(logits, np.zeros(logits.shape))[0], axis=1)


def calibration(
    task: Task, runs: Iterable[Run], features: np.ndarray | None, methods: Sequence[str], bins: int
) -> pd.DataFrame:
    """Reliability, before and after scaling, and TVD of each method's ensemble: the mean of its seeds' logits."""
    shares = vote_shares(task.test_votes, task.ids(task.test), task.classes, task.scheme)
    voted = task.scheme.has_label(shares)
    shares = _choice_probs(task.scheme.logits(shares[voted]), task.scheme)
    ok = [run for run in runs if run.status == "ok"]
    ensembles = [_ensemble(own) for method in methods if (own := [run for run in ok if run.method == method])]
    judge, rows = Judge.of_test(task, halvings=1), {}
    for run, stored in logits_of(ensembles, features):
        logits = np.asarray(stored, float)
        made = judge(logits)
        probs, gold = made.choices()
        row = {"accuracy": (probs.argmax(axis=1) == gold).mean(), "confidence": probs.max(axis=1).mean()}
        for ending, one in (("", made), ("_scaled", made.scaled())):
            binned = reliability(*one.choices(), bins)
            row |= {
                f"ece{ending}": binned.ece,
                **{f"bin_{name}{ending}": value for name, value in vars(binned).items()},
            }
        if voted.any():
            gaps = tvd(_choice_probs(logits[voted], task.scheme), shares).clip(0, 1)
            row |= {"tvd_mean": gaps.mean(), "tvd_sd": gaps.std(), "tvd_kurtosis": excess_kurtosis(gaps)}
            row["tvd_histogram"] = np.histogram(gaps, _TVD_BINS, (0, 1))[0]
        rows[run.method] = row
    table = pd.DataFrame([{"method": method, **rows.get(method, {})} for method in methods])
    lists = [*_BINS, "tvd_histogram"]
    table = table.reindex(columns=["method", *_MEASURES, *lists])
    return table.assign(**{name: table[name].astype(object).where(table[name].notna(), None) for name in lists})


def verdict(
    task: Task, runs: Iterable[tuple[int, Run]], features: np.ndarray | None, settings: Mapping[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method against the baseline, and against always predicting the class shares. ``runs`` come by seed."""
    judge, alpha = Judge.of_test(task, settings["halvings"]), settings["alpha"]
    bootstrap = Bootstrap(judge.units, judge.halves)
    scores: dict[str, dict[int, np.ndarray]] = {method: {} for method in settings["methods"]}
    with_offsets: dict[str, dict[int, np.ndarray]] = {method: {} for method in scores}
    seeds = set()
    for seed, group in groupby(runs, key=lambda pair: pair[0]):
        seeds.add(seed)
        for run, logits in logits_of((run for _, run in group), features):
            if logits is not None:
                scores[run.method][seed], with_offsets[run.method][seed] = bootstrap.both_scores(judge(logits))
    blind, blind_with_offsets = bootstrap.both_scores(judge(np.tile(share_logits(task), (len(task.test), 1))))
    over_shares = compare(with_offsets, dict.fromkeys(seeds, blind_with_offsets), bootstrap.freedom, alpha)
    cll = STUDY_METRICS.index(CLL)
    for name, found in (("cll", scores), ("cll_with_offsets", with_offsets)):
        over_shares[name] = [
            pd.Series([run[0, cll] for run in own.values()], dtype=float).mean() for own in found.values()
        ]
    of_shares = {f"shares_{metric.name}": score for metric, score in zip(STUDY_METRICS, blind[0], strict=True)}
    over_shares = over_shares.assign(
        **of_shares, shares_cll_with_offsets=blind_with_offsets[0, cll], **_shift(task, judge)
    )
    return advise(scores, settings["baseline"], len(seeds), bootstrap.freedom, alpha), over_shares


def _shift(task: Task, test: Judge) -> dict[str, Any]:
    """The class whose share differs most between training and the test set. It is named unless a trifle or luck."""
    voted = Judge.of_validation(task, np.arange(len(task.voted)), task.majority(task.votes, task.voted), 1)
    before, after = (task.scheme.shares(one.gold, len(task.classes)) for one in (voted, test))
    most = int((np.abs(after - before) + 1e-9 * (np.arange(len(after)) > 0)).argmax())  # of two classes, the second
    variance = before[most] * (1 - before[most]) / len(task.voted) + after[most] * (1 - after[most]) / len(task.test)
    is_shifted = abs(after[most] - before[most]) > max(_LEAST_SHIFT, 3 * np.sqrt(variance))
    return {
        "shifted_class": task.classes[most] * bool(is_shifted),
        "training_share": before[most],
        "test_share": after[most],
    }


def _ensemble(runs: Sequence[Run]) -> Run:
    """Heads are linear, so the mean head gives the mean logits."""
    head, logits = (np.mean([getattr(run, name) for run in runs], axis=0) for name in ("head", "test_logits"))
    return replace(runs[0], head=head, test_logits=logits)
