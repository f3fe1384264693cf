"""The public entry to the labelling methods."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.labels.crowd import Crowd, index_votes
from softcrowd.labels.given import aligned, with_gold
from softcrowd.labels.registry import estimate


def soft_labels(
    votes: pd.DataFrame,
    method: str = "agg",
    *,
    classes: Iterable[object] | None = None,
    engine: str = "native",
    seed: int = 0,
    gold: Mapping[object, object] | pd.Series | None = None,
    probs: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Turn votes into a probability distribution over the classes for each item.

    Parameters
    ----------
    votes
        A vote a row, in the columns item, annotator, label (or task, worker, label). A missing label is
        no vote. Of an annotator's repeated votes on an item, the last counts.
    method
        ``standard``, ``softmax``, ``wawa``, ``zbs``, ``ds``, ``glad``, ``mace``, their mean ``agg``, the
        mean of some (``ds+glad``), the one-hot ``majority``, our own ``calibrated``, or ``crowdlab``.
    classes
        All classes, in order; ties go to the first. By default the labels seen, in natural order.
    engine
        ``native``, or ``crowdkit`` for the library that the paper used.
    seed
        Draws the random starts of ``mace``.
    gold
        Known classes by item id. They replace those items' labels, and anchor the annotators' estimates.
    probs
        A model's held-out probabilities, indexed by item id with a column a class. Only ``crowdlab`` uses them.

    Returns
    -------
    A frame of shape (items, classes), indexed by item id in natural order. Each row sums to 1.

    Raises
    ------
    InputError
        With the cause and the fix, when the votes or an argument cannot be used.
    """
    crowd = checked_crowd(votes, classes, gold, probs, seed)
    soft = estimate(crowd, method, engine=engine, seed=seed)
    return pd.DataFrame(soft, index=crowd.items.rename("item"), columns=crowd.classes, copy=False)


def checked_crowd(
    votes: pd.DataFrame,
    classes: Iterable[object] | None,
    gold: Mapping[object, object] | pd.Series | None,
    probs: pd.DataFrame | None,
    seed: int,
) -> Crowd:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    crowd = index_votes(votes, classes)
    crowd = crowd if gold is None else with_gold(crowd, gold, "gold")
    return crowd if probs is None else replace(crowd, probs=aligned(probs, crowd, "probs"))
