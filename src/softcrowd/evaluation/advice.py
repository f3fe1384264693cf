"""Which method to train on, and how sure that is."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from softcrowd.evaluation.metrics import STUDY_METRICS
from softcrowd.evaluation.verdict import Scores, compare

CLEAR, TRADE_OFF, GUESS = "clear", "trade-off", "guess"
# A loss under this is no reason to give up a clear gain on the other metric.
NEGLIGIBLE = {"f1": 0.005, "cll": 0.005}
# The runs that diverge are seldom the best, so the rest flatter a method that lost many.
LEAST_KEPT = 0.8
_PAIRS = (("cll", "f1"), ("f1", "cll"))  # the study is about calibration, so the CLL comes first


def advise(scores: Mapping[str, Scores], baseline: str, seeds: int, freedom: float, alpha: float) -> pd.DataFrame:
    """Each method against the baseline, with the study's answer in every row.

    ``recommended`` marks a clear winner. ``choice`` is always a method, perhaps the baseline, and ``certainty``
    says how sure it is. In a trade-off, the choice has the best CLL, and ``best_f1`` is the alternative.
    The choice comes first, and the others by their CLL. Every chart and table of the task keeps that order.
    """
    others = {method: own for method, own in scores.items() if method != baseline}
    table = compare(others, scores[baseline], freedom, alpha)
    table["diverged"] = [seeds - len(own) for own in others.values()]
    table = table.assign(baseline=baseline, baseline_diverged=seeds - len(scores[baseline]))

    means = _means(scores, seeds)
    sound = table[table["method"].isin(means.index) & (table["diverged"] <= _spare(seeds))]
    best_cll, best_f1 = (str(means[name].idxmax()) if len(means) else baseline for name in ("cll", "f1"))
    is_worse = (table["cll_high"] < 0) | (table["f1_high"] < 0)
    is_better = (sound["cll_low"] > 0) | (sound["f1_low"] > 0)
    if winner := _winner(sound):
        choice, certainty = winner, CLEAR
    elif is_better.any() and best_cll != best_f1:
        choice, certainty = best_cll, TRADE_OFF
    elif is_worse.all() and not is_better.any() and best_cll == baseline:
        choice, certainty = baseline, CLEAR
    else:
        able = means.drop(table["method"][is_worse], errors="ignore")
        choice, certainty = str(able["cll"].idxmax()) if len(able) else best_cll, GUESS
    table = table.iloc[np.lexsort((-table["cll_gain"].fillna(-np.inf), table["method"] != choice))]
    return table.reset_index(drop=True).assign(
        recommended=lambda rows: rows["method"] == winner, choice=choice, certainty=certainty, best_f1=best_f1
    )


def in_order(table: pd.DataFrame) -> list[str]:
    """The methods of a task's verdict, with its baseline in its place among them."""
    methods, first = table["method"].tolist(), table.iloc[0]
    ahead = (table["cll_gain"] > 0) | (table["method"] == first["choice"])
    methods.insert(0 if first["choice"] == first["baseline"] else int(ahead.sum()), first["baseline"])
    return methods


def _spare(seeds: int) -> int:
    """How many runs a method may lose, and still be chosen."""
    return int(round(seeds * (1 - LEAST_KEPT), 6))


def _means(scores: Mapping[str, Scores], seeds: int) -> pd.DataFrame:
    """The signed mean scores of the methods that kept enough runs, or failing that, the most."""
    enough = max(1, min(seeds - _spare(seeds), max(map(len, scores.values()))))
    kept = {
        name: np.mean([run[0] for run in own.values()], axis=0) for name, own in scores.items() if len(own) >= enough
    }
    means = pd.DataFrame(list(kept.values()), list(kept), [metric.name for metric in STUDY_METRICS])
    return means.fillna(0) * [metric.sign for metric in STUDY_METRICS]


def _winner(table: pd.DataFrame) -> str | None:
    """A method that is clearly better on one metric, and measures no worse on the other."""
    for metric, other in _PAIRS:
        able = table[(table[f"{metric}_low"] > 0) & (table[f"{other}_gain"] >= -NEGLIGIBLE[other])]
        if len(able):
            return str(able["method"][able[f"{metric}_gain"].idxmax()])
    return None
