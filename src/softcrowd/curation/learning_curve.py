"""How much data a target accuracy needs, from log(error) = -a log(n) + b (Rosenfeld et al. 2020)."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

REACH = 100  # a power law is not trusted beyond this many times the data that it was fitted on
_FLAT = 0.05  # at this slope, ten times the data takes only a tenth off the error


@dataclass(frozen=True)
class Curve:
    """``outlook`` is reached, flat, cannot tell, out of reach or needs more.

    ``needed`` lies between ``low`` and ``high``.
    """

    a: float
    a_low: float
    a_high: float
    b: float
    size: float
    accuracy: float
    target: float
    outlook: str
    needed: float
    low: float
    high: float


def fit_curve(sizes: np.ndarray, errors: np.ndarray, target: float) -> Curve:
    """``sizes`` and the positive ``errors`` have shape (repeats, steps), with the full data last.

    A repeat's subsets are nested, so its points are not independent. Each repeat therefore gets its own
    line, and the 95% intervals come from the spread between the lines (Fieller's, for the size).
    """
    lines = np.array([np.polyfit(np.log(n), np.log(error), 1) for n, error in zip(sizes, errors, strict=True)])
    (slope, intercept), spread = (
        lines.mean(axis=0),
        np.cov(lines.T) / len(lines) * stats.t.ppf(0.975, len(lines) - 1) ** 2,
    )
    gap, size, accuracy = intercept - np.log(1 - target), sizes[:, -1].mean(), 1 - errors[:, -1].mean()
    margin, needed, low, high = np.sqrt(spread[0, 0]), np.nan, np.nan, np.nan
    falls = slope + margin < -1e-9
    if falls:
        # The log sizes x where (slope x + gap)^2 equals its own squared margin.
        roots = np.roots([slope**2 - spread[0, 0], 2 * (slope * gap - spread[0, 1]), gap**2 - spread[1, 1]])
        needed, low, high = np.exp(np.clip([-gap / slope, *np.sort(roots.real)], -700, 700))
    if accuracy >= target:
        outlook = "reached"
    elif falls:
        outlook = "out of reach" if needed > REACH * size else "needs more"
    else:
        # Flat only if even the steepest slope that the repeats allow is slight, and would not get there.
        hopeful = np.log(1 - accuracy) + (slope - margin) * np.log(REACH)
        outlook = "cannot tell" if hopeful <= np.log(1 - target) or slope - margin < -_FLAT else "flat"
    return Curve(
        -slope, -slope - margin, -slope + margin, intercept, size, accuracy, target, outlook, needed, low, high
    )
