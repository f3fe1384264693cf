"""Agreement where some disagreements are worse than others: on a scale, and between sets of ticks."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

_RESAMPLES = 1000


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And how often each occurs. Equal rows are interchangeable, so only those numbers need resampling."""
    pattern, _ = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(rows), index=False))
    return rows[np.unique(pattern, return_index=True)[1]].astype(float), np.bincount(pattern)


def with_intervals(
    repeats: np.ndarray, names: Sequence[str], measures: Callable[[np.ndarray], Sequence[float]], seed: int
) -> pd.DataFrame:
    """Each measure's value, with a 95% interval from resampling the ``repeats``. NaN where it is undefined."""
    table, rows = pd.DataFrame(np.nan, pd.Index(names, name="measure"), ["value", "low", "high"]), repeats.sum()
    rng = np.random.default_rng(seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        if rows:
            table["value"] = measures(repeats)
        if rows > 1:  # else every resample is that row
            draws = [measures(rng.multinomial(rows, repeats / rows)) for _ in range(_RESAMPLES)]
            table[["low", "high"]] = pd.DataFrame(draws).quantile([0.025, 0.975]).to_numpy().T
    return table


def resampled(
    rows: np.ndarray, names: Sequence[str], measures: Callable[..., Sequence[float]], seed: int
) -> pd.DataFrame:
    """The same from a row an item. ``measures`` takes the distinct rows, and how often each counts."""
    distinct, repeats = distinct_rows(rows)
    return with_intervals(repeats, names, partial(measures, distinct), seed)


def _alpha(votes: np.ndarray, sums: np.ndarray, squares: np.ndarray, weights: np.ndarray) -> float:
    """Krippendorff's alpha for squared distances. ``sums`` has a row an item, and a column a dimension."""
    observed = weights @ ((votes * squares - np.square(sums).sum(axis=1)) / (votes - 1))
    total, energy = weights @ votes, weights @ squares
    expected = (total * energy - np.square(weights @ sums).sum()) / (total - 1)
    return 1 - observed / expected if expected > 1e-12 * energy else np.nan


def interval_agreement(item: np.ndarray, value: np.ndarray, seed: int) -> pd.DataFrame:
    """The measure ``interval_alpha``, from each vote's item and value."""
    shared = np.bincount(item)[item] > 1
    scaled = value - np.median(value)
    scaled = scaled / (np.abs(scaled).max() or 1)  # so that no square overflows
    rows = np.column_stack([np.bincount(item[shared], scaled[shared] ** power) for power in range(3)])

    def measures(rows: np.ndarray, weights: np.ndarray) -> list[float]:
        return [_alpha(rows[:, 0], rows[:, 1:2], rows[:, 2], weights)]

    return resampled(rows[rows[:, 0] > 1], ["interval_alpha"], measures, seed)


def _alpha_of_steps(counts: np.ndarray, places: np.ndarray, weights: np.ndarray) -> float:
    return _alpha(counts.sum(axis=1), (counts @ places)[:, None], counts @ places**2, weights)


def ordinal_alpha(counts: np.ndarray, weights: np.ndarray) -> float:
    """From the votes for each step on items with several. The distance is that between two steps' mean ranks."""
    totals = weights @ counts
    return _alpha_of_steps(counts, (np.cumsum(totals) - totals / 2) / totals.sum(), weights)


def ordinal_agreement(counts: np.ndarray, values: np.ndarray, seed: int) -> pd.DataFrame:
    """From each item's votes for each step, and the steps' ``values``."""

    def measures(rows: np.ndarray, weights: np.ndarray) -> list[float]:
        return [ordinal_alpha(rows, weights), _alpha_of_steps(rows, values - values.mean(), weights)]

    return resampled(counts[counts.sum(axis=1) > 1], ["ordinal_alpha", "interval_alpha"], measures, seed)


def tick_agreement(votes: np.ndarray, ticks: np.ndarray, seed: int) -> pd.DataFrame:
    """From each item's ``votes``, and its ``ticks`` for each class. Two answers are as far apart as ticks differ."""

    def measures(rows: np.ndarray, weights: np.ndarray) -> list[float]:
        votes, ticks = rows[:, 0], rows[:, 1:]
        given = ticks.sum(axis=1)
        matched = weights @ ((np.square(ticks).sum(axis=1) - given) / (votes - 1))
        return [_alpha(votes, ticks, given, weights), matched / (weights @ given)]

    rows = np.column_stack([votes, ticks])[votes > 1]
    return resampled(rows, ["krippendorff_alpha", "tick_agreement"], measures, seed)


def tick_agreement_by_class(votes: np.ndarray, ticks: np.ndarray, classes: Sequence[str]) -> pd.DataFrame:
    """Each class as a question of yes or no, in the columns of the single-choice table."""
    votes, ticks = votes[votes > 1], ticks[votes > 1]
    given, total = ticks.sum(axis=0), max(1, votes.sum())
    agreeing = (ticks * (ticks - 1) / (votes - 1)[:, None]).sum(axis=0) / np.where(given > 0, given, np.nan)
    alpha = 1 - (1 - agreeing) * (total - 1) / np.where(given < total, total - given, np.nan)
    columns = {"votes": given.astype(int), "share": given / total, "agreement": agreeing, "alpha": alpha}
    return pd.DataFrame({"class": classes, **columns})
