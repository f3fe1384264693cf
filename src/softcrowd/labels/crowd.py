"""Votes as integer arrays in a canonical order: what every method works on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import encode, positions, texts
from softcrowd.labels.answers import Answers
from softcrowd.labels.cells import Cells
from softcrowd.labels.content import Content
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

COLUMNS = ("item", "annotator", "label")
CROWDKIT_COLUMNS = ("task", "worker", "label")
MAX_CELLS = 500_000_000


@dataclass(frozen=True)
class Crowd(Answers):
    """Votes sorted by item, then annotator. Every item and annotator has at least one.

    ``item``, ``annotator`` and ``label`` have shape (votes,) and index ``items``, ``annotators`` and
    ``classes``. The items ``gold_items`` are known to be of the classes ``gold_labels``.
    ``probs`` (items, classes) holds a model's held-out predictions, and ``content`` the items' features, for
    methods that use them.
    In an ``anonymous`` crowd, the annotators are placeholders: the source did not say who voted.
    The ``scheme`` is single, or ordinal if the classes are the steps of a scale.
    """

    label: np.ndarray
    items: pd.Index
    annotators: pd.Index
    classes: pd.Index
    gold_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    gold_labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    probs: np.ndarray | None = None
    anonymous: bool = False
    content: Content | None = None
    scheme: Scheme = SINGLE

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.items), len(self.classes)

    @cached_property
    def counts(self) -> np.ndarray:
        """Votes for each item and class."""
        n, k = self.shape
        return np.bincount(self.item.astype(np.int64) * k + self.label, minlength=n * k).reshape(n, k)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.counts, self.item, self.label, self.gold_items, self.gold_labels)

    @cached_property
    def answers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (annotator, label) pairs that occur: each vote's pair, and each pair's two parts."""
        k = len(self.classes)
        keys = self.annotator.astype(np.int64) * k + self.label
        seen = np.bincount(keys) > 0
        pairs = np.flatnonzero(seen)
        return (np.cumsum(seen, dtype=np.int32) - 1)[keys], pairs // k, pairs % k

    @cached_property
    def has_gold(self) -> np.ndarray:
        """For each item, whether its class is known."""
        return np.isin(np.arange(len(self.items)), self.gold_items)

    @cached_property
    def gold_of_votes(self) -> np.ndarray:
        """For each vote, its item's known class, or -1."""
        gold = np.full(len(self.items), -1)
        gold[self.gold_items] = self.gold_labels
        return gold[self.item]

    def only(self, kept: np.ndarray) -> tuple["Crowd", np.ndarray, np.ndarray]:
        """The crowd of the votes in the mask ``kept``, and where its items and annotators stand in this one."""
        items, item = np.unique(self.item[kept], return_inverse=True)
        annotators, annotator = np.unique(self.annotator[kept], return_inverse=True)
        known = np.isin(self.gold_items, items)
        rest = replace(
            self,
            item=item.astype(np.int32),
            annotator=annotator.astype(np.int32),
            label=self.label[kept],
            items=self.items[items],
            annotators=self.annotators[annotators],
            gold_items=np.searchsorted(items, self.gold_items[known]),
            gold_labels=self.gold_labels[known],
            probs=None if self.probs is None else self.probs[items],
            content=None if self.content is None else replace(self.content, rows=self.content.rows[items]),
        )
        return rest, items, annotators

    def sum_answers(self, values: np.ndarray) -> np.ndarray:
        """Add up ``values``, which has a row for each of the ``answers``, by annotator."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.answers[1], prepend=-1)))

    def by_item(self, column: np.ndarray, width: int, dtype: type = np.float64) -> sparse.csr_array:
        """An (items, width) matrix with a one for each vote, in that vote's ``column``."""
        starts = np.concatenate([[0], np.cumsum(self.item_votes)]).astype(np.int32)
        return sparse.csr_array((np.ones(len(column), dtype), column, starts), (len(self.items), width))

    def anchor(self, soft: np.ndarray) -> np.ndarray:
        """Overwrite the rows of gold items, in place."""
        soft[self.gold_items] = 0
        soft[self.gold_items, self.gold_labels] = 1
        return soft

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "item": self.items[self.item],
                "annotator": self.annotators[self.annotator],
                "label": self.classes[self.label],
            }
        )


def index_votes(votes: pd.DataFrame, classes: Iterable[object] | None = None, *, keep_repeats: bool = False) -> Crowd:
    """Check a table of votes and put it in canonical order. A missing label is no vote."""
    names = column_names(votes)
    try:
        label, voted = encode(votes[names[2]])
        if (label < 0).any():
            votes, label = votes[label >= 0], label[label >= 0]
        (item, items), (annotator, annotators) = encode(votes[names[0]]), encode(votes[names[1]])
    except (TypeError, NotImplementedError):
        raise InputError(
            "The votes hold lists or other nested values. Give one item, annotator and label a row, "
            f"or, for several classes an answer, pass {option('scheme', 'multilabel')}."
        ) from None
    if not len(label):
        raise InputError("There are no votes: the table is empty, or every label is missing.")
    for name, codes in zip(names, (item, annotator), strict=False):
        if codes.min() < 0:
            row = votes.index[codes.argmin()]
            raise InputError(f"The vote in row {row} has no {name}. Fill it in, or drop the row.")
    if classes is not None:
        declared = _declared(classes, voted)
        label, voted = positions(voted, declared).astype(np.int32)[label], declared
    if max(len(items), len(annotators)) * len(voted) > MAX_CELLS:
        raise InputError(
            f"{len(items):,} items, {len(annotators):,} annotators and {len(voted):,} classes exceed the "
            f"limit of {MAX_CELLS:,} probabilities. Check that the label column holds classes, not free text."
        )
    keys = item.astype(np.int64) * len(annotators) + annotator
    order = np.lexsort((label, keys)) if keep_repeats else _last_of_each(keys)
    return Crowd(item[order], annotator[order], label[order], items, annotators, voted)


def column_names(votes: pd.DataFrame) -> tuple[str, str, str]:
    if not isinstance(votes, pd.DataFrame):
        raise InputError(f"votes must be a pandas DataFrame, not {type(votes).__name__}.")
    for names in (COLUMNS, CROWDKIT_COLUMNS, ("item", "worker", "label")):
        if all(list(votes.columns).count(name) == 1 for name in names):
            return names
    raise InputError(
        "votes needs the columns item, annotator, label (or task, worker, label), once each. "
        f"It has {quoted(votes.columns) or 'none'}: rename them."
    )


def _declared(classes: Iterable[object], voted: pd.Index) -> pd.Index:
    if isinstance(classes, str):
        raise InputError(f"classes must be a list of classes, not the text {classes!r}.")
    declared = pd.Index(list(classes))
    if len(set(texts(declared))) < len(declared) or declared.hasnans:
        raise InputError(f"classes repeats a class or has an empty one: {quoted(declared)}. List each once.")
    strays = voted[positions(voted, declared) < 0]
    if len(strays):
        raise InputError(
            f"The votes use {quoted(strays)}, which the classes ({quoted(declared, 20)}) leave out. "
            "Add them to the classes, or correct the votes."
        )
    return declared


def _last_of_each(keys: np.ndarray) -> np.ndarray:
    if int(keys.max() + 1) * len(keys) < 2**63:  # sorting numbers that carry their row is far quicker than argsort
        in_order, order = np.divmod(np.sort(keys * len(keys) + np.arange(len(keys))), len(keys))
    else:
        in_order = keys[order := np.argsort(keys, kind="stable")]
    last = np.append(np.diff(in_order) != 0, True)
    if not last.all():
        warn(f"{(~last).sum():,} votes were repeated by the same annotator on the same item; the last counts.")
    return order[last]
