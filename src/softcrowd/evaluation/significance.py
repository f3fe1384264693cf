"""Tests between the scores of two methods' runs."""

import numpy as np
from scipy import stats


def mann_whitney(first: np.ndarray, second: np.ndarray) -> tuple[float, int]:
    """The two-sided p-value, and 1 if ``first`` tends higher, -1 if lower, else 0."""
    if not len(first) or not len(second) or np.ptp(np.concatenate([first, second])) == 0:
        return 1.0, 0
    result = stats.mannwhitneyu(first, second, alternative="two-sided")
    return float(result.pvalue), int(np.sign(result.statistic - len(first) * len(second) / 2))


def smallest_p(runs: int) -> float:
    """The best that Mann-Whitney can give with this many distinct scores a side."""
    return mann_whitney(np.arange(runs), np.arange(runs) + runs)[0]


def paired_p(differences: np.ndarray) -> float:
    """The two-sided Wilcoxon signed-rank p-value."""
    nonzero = differences[differences != 0]
    return float(stats.wilcoxon(nonzero).pvalue) if len(nonzero) > 1 else 1.0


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
