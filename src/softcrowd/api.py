"""The public functions. They join the stages, and import the slow ones only when called."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from softcrowd.curation.audit import Audit, audit_crowd
from softcrowd.labels.gather import GoldSource, VotesSource, as_votes, check_seed, gather
from softcrowd.labels.registry import estimate
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.votes import Votes


def read_votes(source: VotesSource, **options: Any) -> Votes:
    """Read an annotation tool's export, or any table of votes.

    ``source`` is a path, a DataFrame, or a list of them for several rounds. The ``options`` are the reading flags
    of ``softcrowd labels`` as keywords, such as ``label="tone"`` or ``keep_repeats=True``. The result has the
    DataFrames ``votes``, ``items`` and ``gold``, the ``classes``, and a ``summary`` of how it was read.

    Examples
    --------
    >>> wide = pd.DataFrame({"id": [1, 2], "text": ["Good.", "Bad."], "a": ["yes", "no"], "b": ["yes", "no"]})
    >>> read = read_votes(wide)
    >>> len(read.votes), list(read.items), read.classes
    (4, ['item', 'text'], ['no', 'yes'])
    """
    return as_votes(source, options)


def soft_labels(
    votes: VotesSource,
    method: str = "agg",
    *,
    classes: Iterable[object] | None = None,
    engine: str = "native",
    seed: int = 0,
    gold: GoldSource | None = None,
    probs: Source | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Turn votes into a probability distribution over the classes for each item.

    Parameters
    ----------
    votes
        A path, what ``read_votes`` returns, or a DataFrame of item, annotator, label (or task, worker, label).
        A missing label is no vote. Of an annotator's repeated votes on an item, the last counts.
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
    options
        Those of ``read_votes``.

    Returns
    -------
    A frame of shape (items, classes), indexed by item id in natural order. Each row sums to 1.

    Raises
    ------
    InputError
        With the cause and the fix, when the votes or an argument cannot be used.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [1, 1, 2], "annotator": ["a", "b", "a"], "label": ["cat", "dog", "dog"]})
    >>> soft_labels(votes, "standard").loc[1].to_dict()
    {'cat': 0.5, 'dog': 0.5}
    """
    check_seed(seed)
    crowd, _ = gather(votes, gold, probs, {"classes": classes, **options})
    soft = estimate(crowd, method, engine=engine, seed=seed)
    return pd.DataFrame(soft, index=crowd.items.rename("item"), columns=crowd.classes, copy=False)


def audit(
    votes: VotesSource,
    *,
    classes: Iterable[object] | None = None,
    gold: GoldSource | None = None,
    probs: Source | None = None,
    seed: int = 0,
    **options: Any,
) -> Audit:
    """Say which annotators to distrust and which items to relabel.

    The arguments are those of ``soft_labels``. A ``seconds`` column in ``votes`` gives each annotator's median time.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [1, 1, 2, 2], "annotator": ["a", "b"] * 2, "label": ["x", "x", "y", "y"]})
    >>> audit(votes).annotators["votes"].tolist()
    [2, 2]
    """
    check_seed(seed)
    crowd, table = gather(votes, gold, probs, {"classes": classes, **options})
    return audit_crowd(crowd, table, seed=seed)
