"""The paper's analyses of one task's runs: a table with method, n_methods, seed, status, f1 and cll."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from softcrowd.evaluation.metrics import RUN_SCORES, STUDY_METRICS, further_scores
from softcrowd.evaluation.significance import (
    mann_whitney,
    mean_interval,
    outcome,
    progress_marks,
    smallest_p,
    smallest_paired_p,
    wilcoxon,
)

SIGNS = {metric.name: metric.sign for metric in STUDY_METRICS}


def performance(runs: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """Table 3: the mean and sample standard deviation over the runs that did not diverge."""
    rows = []
    for method in methods:
        own = runs[runs["method"] == method]
        ok = own[own["status"] == "ok"]
        row = {"method": method, "runs": len(ok), "diverged": len(own) - len(ok)}
        for score in (*RUN_SCORES, *further_scores(runs)):
            row |= {f"{score}_mean": ok[score].mean(), f"{score}_sd": ok[score].std()}
        rows.append(row)
    return pd.DataFrame(rows)


def significance(
    runs: pd.DataFrame, methods: Sequence[str], soft: Sequence[str], *, alpha: float, paired: bool
) -> pd.DataFrame:
    """Every method against every other. ``outcome`` is 1 where ``method`` is better, -1 where worse.

    ``soft`` names the methods of the paper's heatmaps, whose number sets their corrections. Any other pair is
    corrected for all ``methods``.
    """
    ok = runs[runs["status"] == "ok"]
    rows = []
    for metric, sign in SIGNS.items():
        scores = {m: sign * ok[ok["method"] == m].set_index("seed")[metric].dropna() for m in methods}
        for one, other in combinations(methods, 2):
            in_heatmap = one in soft and other in soft
            family = len(soft if in_heatmap else methods)
            tests, strict = family - 1, family * (family - 1)
            p, direction = mann_whitney(scores[one].to_numpy(), scores[other].to_numpy())
            by_seed = (scores[one] - scores[other]).dropna().to_numpy()
            p_paired, paired_direction = wilcoxon(by_seed) if paired else (np.nan, 0)
            for method, against, way in ((one, other, 1), (other, one, -1)):
                rows.append(
                    {
                        "metric": metric,
                        "method": method,
                        "against": against,
                        "difference": sign * (scores[method].mean() - scores[against].mean()),
                        "p": p,
                        "p_paired": p_paired,
                        "outcome": outcome(p, way * direction, tests, alpha),
                        "outcome_strict": outcome(p, way * direction, strict, alpha),
                        "outcome_paired": outcome(p_paired, way * paired_direction, tests, alpha),
                        "outcome_paired_strict": outcome(p_paired, way * paired_direction, strict, alpha),
                        "in_heatmap": in_heatmap,
                        "tests": tests,
                        "tests_strict": strict,
                    }
                )
    seeds = runs["seed"].nunique()
    least = {"smallest_p": smallest_p(seeds), "smallest_p_paired": smallest_paired_p(seeds) if paired else np.nan}
    return pd.DataFrame(rows).assign(alpha=alpha, **least)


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
