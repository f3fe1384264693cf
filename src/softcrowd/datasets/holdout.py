"""Ways to hold out a test set that resembles deployment, as the lecture advises. Each returns a mask of items."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, unknown


def by_values(cells: pd.Series, values: Sequence[str], setting: str) -> np.ndarray:
    folded = cells.str.casefold()
    present = set(folded)
    for value in values:
        if value.casefold() not in present:
            raise InputError(f"{setting}: {unknown('value', value, cells.unique())}")
    return folded.isin([value.casefold() for value in values]).to_numpy()


def at_random(units: np.ndarray, share: float, seed: int, classes: np.ndarray | None = None) -> np.ndarray:
    """Whole units, in random order, until they hold ``share`` of the items. One unit at least stays out.

    Given the items' ``classes``, rare ones are over-sampled: each class aims at an equal part of the test
    set, but keeps half of its units for training.
    """
    _, unit = np.unique(units, return_inverse=True)
    sizes, rng = np.bincount(unit), np.random.default_rng(seed)
    order = rng.permutation(len(sizes))
    if classes is not None:
        frequency = np.bincount(classes)
        rarest = pd.Series(frequency[classes] * len(frequency) + classes).groupby(unit).min().to_numpy()[order]
        groups = pd.Series(rarest).groupby(rarest)
        turn, spare = groups.cumcount().to_numpy(), groups.transform("size").to_numpy() // 2
        order = order[np.lexsort((turn, turn >= spare))]
    count = int(np.abs(np.cumsum(sizes[order]) - share * len(unit)).argmin()) + 1
    return np.isin(unit, order[: min(count, len(sizes) - 1)])


def latest(times: np.ndarray, share: float) -> np.ndarray:
    """The most recent items. Those of one moment stay together."""
    moments, counts = np.unique(times, return_counts=True)
    later = len(times) - np.cumsum(counts)[:-1]
    return times > moments[np.abs(later - share * len(times)).argmin()] if len(later) else np.ones(len(times), bool)


def as_times(cells: pd.Series, file: str, unit: str) -> np.ndarray:
    """Numbers, or ISO dates. 01/02/2024 could be either of two days, so it is refused."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.notna().all():
        return numbers.to_numpy()
    dates = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
    if (bad := dates.isna()).any():
        raise InputError(
            f"{file}, {unit} {bad.idxmax()}: {cells[bad].iloc[0]!r} is no time that we can order. "
            "Write times as numbers, or as 2024-01-31 or 2024-01-31T09:30."
        )
    return dates.astype("int64").to_numpy()
