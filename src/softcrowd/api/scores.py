"""Score any labels or predictions against gold, and against votes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.api.request import VotesSource, check_seed
from softcrowd.api.scored import Scored, scored
from softcrowd.errors import InputError, quoted, warn
from softcrowd.evaluation.intervals import Draws, Interval, Redraws
from softcrowd.ids import among
from softcrowd.notes import Note
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.item_column import Column, item_column, masks_of

ALL = "all"
_FEW_GROUPS = 20


def evaluate(
    probabilities: Source | np.ndarray,
    gold: Gold | Iterable[object] | None = None,
    *,
    votes: VotesSource | None = None,
    smoothing: float = 0.0,
    scheme: str | None = None,
    intervals: bool = False,
    against: Source | np.ndarray | None = None,
    by: Column | None = None,
    group: Column | None = None,
    items: Source | None = None,
    seed: int = 0,
) -> pd.Series | pd.DataFrame:
    """Score probabilities: accuracy, f1, nll, cll and ece against ``gold``, and tvd against ``votes``.

    A scale adds mae and rps. Ticks get f1, nll, cll and ece as means over the classes, and each class's f1 and cll.
    For spans, f1 counts whole spans. Numeric labels get rmse and mae.

    Parameters
    ----------
    probabilities
        What ``predict_proba`` or ``soft_labels`` returns, the table or file of ``softcrowd predict`` or
        ``softcrowd labels``, or an array whose classes are numbered from 0. A table of bare labels gets the
        scores that need no probabilities.
    gold
        True classes by item id, as for ``soft_labels``, or a list or array in the order of the rows.
    votes
        Adds the mean total variation distance from each item's vote shares.
    smoothing
        The share of each row that is first spread evenly. The paper's Table 2 uses 0.01.
    scheme
        Needed only for probabilities that softcrowd did not make.
    intervals
        Gives a table instead, with a row a ``metric``: its ``value``, and a 95% interval from ``low`` to ``high``.
        It adds precision and recall by class, and the cross-entropy against the votes. The next three imply it.
    against
        Other probabilities for the same items. They are scored too, and further rows are each paired ``difference``.
    by, group
        Each ``slice`` of the items gets its own rows, and the items of a group are redrawn together. Either is a
        column of the probabilities, the gold, the votes or ``items``, or a Series by item id.

    Examples
    --------
    >>> probabilities = pd.DataFrame({"cat": [0.9, 0.4], "dog": [0.1, 0.6]}, index=["a", "b"])
    >>> evaluate(probabilities, {"a": "cat", "b": "cat"})[["accuracy", "nll"]].round(3).to_dict()
    {'accuracy': 0.5, 'nll': 0.511}
    """
    if not intervals and against is None and by is None and group is None:
        scores = scored(probabilities, gold, votes, smoothing, scheme).scores
        return pd.Series({name: score.value for name, score in scores.items()}, dtype=float)
    results = {"probabilities": probabilities} | ({} if against is None else {"against": against})
    return score_table(results, gold, votes, smoothing, scheme, by, group, items, seed)


def score_table(
    results: Mapping[str, Any],
    gold: Any,
    votes: VotesSource | None,
    smoothing: float,
    scheme: str | None,
    by: Column | None,
    group: Column | None,
    items: Source | None,
    seed: int,
) -> pd.DataFrame:
    """A row for each of the ``results`` or pair of them, slice and metric. They are scored on their shared items."""
    check_seed(seed)
    found = {name: scored(result, gold, votes, smoothing, scheme) for name, result in results.items()}
    for note in (note for one in found.values() for note in one.caveats):
        warn(note)
    ids, first = _shared_items(found), next(iter(found.values()))
    subjects = ids if first.subjects is None else first.subjects[first.ids.get_indexer(ids)]
    sources = [items, *results.values(), gold, votes]
    groups = subjects if group is None else pd.Index(item_column(group, "group", subjects, sources))
    if group is not None and groups.nunique() < _FEW_GROUPS:
        warn(Note("few_groups", groups=groups.nunique()))
    slices = {ALL: np.ones(len(ids), bool)}
    if by is not None:
        slices |= masks_of(item_column(by, "by", subjects, sources))
    rows = [
        (file, name, metric, *interval, int(kept.sum()), file not in found)
        for name, kept in slices.items()
        for file, metric, interval in _intervals(found, ids[kept], Redraws(groups[kept].factorize()[0], seed))
    ]
    table = pd.DataFrame(rows, columns=["file", "slice", "metric", "value", "low", "high", "items", "difference"])
    return table.iloc[table["file"].factorize()[0].argsort(kind="stable")].reset_index(drop=True)


def _shared_items(found: Mapping[str, Scored]) -> pd.Index:
    """Those that count in some score of every result."""
    counted = [
        one.ids[sum(abs(score.terms).sum(axis=1) for score in one.scores.values()) != 0] for one in found.values()
    ]
    ids = reduce(lambda kept, others: kept[among(kept, others)], counted)
    if ids.empty:
        raise InputError(f"{quoted(found)} have no scored item in common. Use the same ids in each.")
    if len(ids) < max(map(len, counted)):
        warn(Note("only_shared_items", items=len(ids)))
    return ids


def _intervals(found: Mapping[str, Scored], ids: pd.Index, redraws: Redraws) -> Iterator[tuple[str, str, Interval]]:
    draws: dict[str, dict[str, Draws]] = {}
    for file, one in found.items():
        rows = one.ids.get_indexer(ids)
        draws[file] = {metric: redraws.of(score, rows) for metric, score in (one.scores | one.details).items()}
        for metric, (value, low, high) in _of_draws(draws[file]).items():
            yield file, metric, (value, np.maximum(low, 0), high)
    for (file, ours), (other, theirs) in combinations(draws.items(), 2):
        for metric, interval in _of_draws({name: ours[name] - theirs[name] for name in ours if name in theirs}).items():
            yield f"{file} - {other}", metric, interval


def _of_draws(draws: Mapping[str, Draws]) -> dict[str, Interval]:
    """A redraw cannot hold a mistake that the items happen to lack, so F1 gets at least accuracy's margins."""
    found = {metric: drawn.interval(is_biased=metric == "ece") for metric, drawn in draws.items()}
    if "accuracy" in found:
        (right, least, most), (value, low, high) = found["accuracy"], found["f1"]
        found["f1"] = value, np.fmin(low, value - (right - least)), np.fmax(high, min(value + (most - right), 1))
    return found
