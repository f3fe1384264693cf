"""Tests between the scores of two methods' runs."""

from itertools import product

import numpy as np
from scipy import stats

_MOST_ENUMERATED = 13


def mann_whitney(first: np.ndarray, second: np.ndarray) -> tuple[float, int]:
    """The two-sided p-value, and 1 if ``first`` tends higher, -1 if lower, else 0."""
    if not len(first) or not len(second) or np.ptp(np.concatenate([first, second])) == 0:
        return 1.0, 0
    result = stats.mannwhitneyu(first, second, alternative="two-sided")
    return float(result.pvalue), int(np.sign(result.statistic - len(first) * len(second) / 2))


def smallest_p(runs: int) -> float:
    """The best that Mann-Whitney can give with this many distinct scores a side."""
    return mann_whitney(np.arange(runs), np.arange(runs) + runs)[0]


def wilcoxon(differences: np.ndarray) -> tuple[float, int]:
    """The two-sided signed-rank p-value, and 1 if the ``differences`` tend above 0, -1 if below, else 0."""
    nonzero = differences[differences != 0]
    if len(nonzero) < 2:
        return 1.0, 0
    ranks = stats.rankdata(np.abs(nonzero))
    lead = ranks @ np.sign(nonzero)
    if len(ranks) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(nonzero).pvalue), int(np.sign(lead))
    # SciPy gives the same, but with tied ranks it takes a thousand times as long.
    leads = np.array(list(product((-1, 1), repeat=len(ranks)))) @ ranks
    return float((np.abs(leads) >= abs(lead)).mean()), int(np.sign(lead))


def smallest_paired_p(runs: int) -> float:
    return wilcoxon(np.arange(1, runs + 1))[0]


def outcome(p: float, direction: int, tests: int, alpha: float = 0.05) -> int:
    """``direction`` if ``p`` survives the Bonferroni correction for ``tests``, else 0."""
    return direction if p * tests < alpha else 0


def mean_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean and its 95% t interval, which is NaN for fewer than two values."""
    mean = float(values.mean()) if len(values) else np.nan
    if len(values) < 2:
        return mean, np.nan, np.nan
    reach = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return mean, mean - reach, mean + reach


def progress_marks(groups: list[np.ndarray], tests: int, alpha: float = 0.05) -> list[tuple[bool, bool]]:
    """For each group: whether it beats the first (``*``), and the last one marked ``+`` (``+``)."""
    marks, reference = [], groups[0]
    for group in groups:
        star, plus = (outcome(*mann_whitney(group, other), tests, alpha) > 0 for other in (groups[0], reference))
        marks.append((star, plus))
        reference = group if plus else reference
    return marks
