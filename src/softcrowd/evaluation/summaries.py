"""The paper's analyses of one task's runs: a table with method, n_methods, seed, status, f1 and cll."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from softcrowd.evaluation.metrics import RUN_SCORES, STUDY_METRICS
from softcrowd.evaluation.significance import (
    mann_whitney,
    mean_interval,
    outcome,
    paired_p,
    progress_marks,
    smallest_p,
)

SIGNS = {metric.name: metric.sign for metric in STUDY_METRICS}


def performance(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """Table 3: the mean and sample standard deviation over the runs that did not diverge."""
    rows = []
    for method in methods:
        own = runs[runs["method"] == method]
        ok = own[own["status"] == "ok"]
        row = {"method": method, "runs": len(ok), "diverged": len(own) - len(ok)}
        for score in RUN_SCORES:
            row |= {f"{score}_mean": ok[score].mean(), f"{score}_sd": ok[score].std()}
        rows.append(row)
    return pd.DataFrame(rows)


def significance(
    runs: pd.DataFrame, methods: Sequence[str], soft: Sequence[str], *, alpha: float, paired: bool
) -> pd.DataFrame:
    """Every method against every other. ``outcome`` is 1 where ``method`` is better, -1 where worse.

    ``soft`` names the methods of the paper's heatmaps, whose number sets both corrections.
    """
    ok = runs[runs["status"] == "ok"]
    tests, strict = len(soft) - 1, len(soft) * (len(soft) - 1)
    best_p = smallest_p(runs["seed"].nunique())
    rows = []
    for metric, sign in SIGNS.items():
        scores = {m: sign * ok[ok["method"] == m].set_index("seed")[metric].dropna() for m in methods}
        for one, other in combinations(methods, 2):
            p, direction = mann_whitney(scores[one].to_numpy(), scores[other].to_numpy())
            by_seed = paired_p((scores[one] - scores[other]).dropna().to_numpy()) if paired else np.nan
            for method, against, way in ((one, other, direction), (other, one, -direction)):
                rows.append(
                    {
                        "metric": metric,
                        "method": method,
                        "against": against,
                        "difference": sign * (scores[method].mean() - scores[against].mean()),
                        "p": p,
                        "p_paired": by_seed,
                        "outcome": outcome(p, way, tests, alpha),
                        "outcome_strict": outcome(p, way, strict, alpha),
                        "in_heatmap": method in soft and against in soft,
                    }
                )
    return pd.DataFrame(rows).assign(tests=tests, tests_strict=strict, alpha=alpha, smallest_p=best_p)


def significance_score(tests: pd.DataFrame, soft: Sequence[str]) -> pd.DataFrame:
    """Table 4: significant wins minus losses, over all tasks. Each column sums to zero."""
    scores = tests[tests["in_heatmap"]].pivot_table("outcome", "method", "metric", aggfunc="sum")
    return scores.loc[list(soft), list(SIGNS)].rename_axis(columns=None).reset_index()


def subset_curve(runs: pd.DataFrame, methods: Sequence[str], seeds: Sequence[int], *, alpha: float) -> pd.DataFrame:
    """Scores by the number of methods averaged. Every size uses the same ``seeds``."""
    is_subset = runs["method"].map(lambda name: set(name.split("+")) <= set(methods))
    pool = runs[is_subset & runs["seed"].isin(seeds) & (runs["status"] == "ok")]
    groups = [pool[pool["n_methods"] == size] for size in range(1, len(methods) + 1)]
    rows = []
    for metric, sign in SIGNS.items():
        marks = progress_marks([sign * g[metric].dropna().to_numpy() for g in groups], len(methods), alpha)
        for size, (group, mark) in enumerate(zip(groups, marks, strict=True), start=1):
            by_seed = group.groupby("seed")[metric].mean().to_numpy()
            rows.append((metric, size, len(group), *mean_interval(by_seed), *mark))
    columns = ["metric", "n_methods", "runs", "mean", "low", "high", "beats_single", "beats_previous"]
    return pd.DataFrame(rows, columns=columns)
