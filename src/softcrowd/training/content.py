"""Give a crowd its items' content: read the items, encode them, and fit the head. It loads torch only to encode."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.datasets.kinds import KINDS, Kind
from softcrowd.datasets.task import Task
from softcrowd.errors import InputError, SoftcrowdWarning
from softcrowd.files import PathLike
from softcrowd.ids import natural_order, positions, texts
from softcrowd.labels.content import Content
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import GoldSource, VotesSource, as_votes, gather, is_bare
from softcrowd.labels.held_out import with_head
from softcrowd.labels.registry import check_annotators, check_suits
from softcrowd.progress import Progress, shown
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.inputs import ItemsSource, training_items
from softcrowd.readers.items import ItemTable, check_known
from softcrowd.readers.votes import Votes
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import DEFAULT_MODELS, fetch_model
from softcrowd.training.item_gold import check_gold_classes, item_gold
from softcrowd.training.model import QUIET_SECONDS
from softcrowd.training.scaling import fit_scaling, scaled

# An input that more items share than this is a category, such as a row of a few yes-or-no features. It is no copy.
_MOST_COPIES = 10


@dataclass(frozen=True)
class ContentOptions:
    """Where the ``items`` are, unless the votes carry them, and how to encode them."""

    items: ItemsSource | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    compute: Compute = field(default_factory=Compute)
    max_length: int = MAX_LENGTH


@dataclass(frozen=True)
class Gathered:
    """The ``crowd`` and the ``table`` of its votes. ``items`` has the export's input columns, and the items' texts."""

    crowd: Crowd
    table: pd.DataFrame
    items: pd.DataFrame


def content_options(
    items: ItemsSource | None, model: PathLike | None, columns: Mapping[str, Any] | None, **hardware: Any
) -> ContentOptions:
    from softcrowd.training.fitting import checked

    return ContentOptions(items, columns or {}, None if model is None else str(model), checked(Compute, hardware))


def gather_with_content(
    source: VotesSource,
    gold: GoldSource | None,
    probs: Source | None,
    options: Mapping[str, Any],
    wanted: ContentOptions,
    method: str,
    seed: int,
    *,
    head: bool = True,
    say: Callable[[str], None] | None = None,
) -> Gathered:
    """As ``gather``, for a ``method`` that reads the items. An item with gold needs no votes.

    Without ``head``, the caller fits that itself.
    """
    if is_bare(source, options):  # gather keeps its types, and warns
        with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
            votes = as_votes(source, options)
    else:
        votes = as_votes(source, options)
        source, options = votes, {"classes": options.get("classes")}
    check_suits(method, votes.scheme)
    read = read_content(votes, wanted, method)
    known = item_gold(read, gold, votes.classes)
    voted = known[known.index.isin(votes.votes["item"])]
    crowd, table = gather(source, voted if len(voted) else None, probs, options)
    check_gold_classes(known, texts(crowd.classes), gold)
    check_annotators(crowd, method)
    if say:
        say(read.summary)
    crowd = with_content(crowd, read, known, wanted)
    return Gathered(with_shown_head(crowd, seed) if head else crowd, table, _with_texts(votes.items, read))


def read_content(votes: Votes, wanted: ContentOptions, method: str) -> ItemTable:
    """The items, voted on or not. A column of theirs is gold only if the user says so: it would replace the votes."""
    if wanted.items is None and len(votes.items.columns) == 1:
        raise InputError(
            f"The method {method!r} reads the items, and {votes.names[0]} has no texts, images or features. "
            f"Give them with {option('items')}, or give a model's held-out probabilities with {option('probs')}."
        )
    read = training_items(wanted.items, _with_unvoted(votes), wanted.columns)
    check_known(votes.votes["item"], read.table["item"], votes.names[0], read.sheet.name)
    if "gold" in wanted.columns:
        return read
    return replace(read, table=read.table.assign(gold=""), gold_column=None)


def _with_unvoted(votes: Votes) -> Votes:
    """Count the export's items without votes as voted, if they have every input that the voted ones all have."""
    filled = votes.items.notna() & (votes.items != "")
    voted = votes.items["item"].isin(votes.votes["item"])
    usable = filled.loc[:, filled[voted].all()].all(axis=1)
    return replace(votes, votes=votes.items.loc[voted | usable, ["item"]])


def _with_texts(carried: pd.DataFrame, read: ItemTable) -> pd.DataFrame:
    new = [name for name in KINDS[read.kind].readable if name not in carried]
    if not new or set(read.columns.names) <= set(carried):
        return carried
    return carried.merge(read.table[["item", *new]].astype("str"), on="item", how="outer")


def with_content(crowd: Crowd, read: ItemTable, known: pd.Series, wanted: ContentOptions) -> Crowd:
    """``known`` has the true class of some of the items, by id."""
    kind, table, pretrained = KINDS[read.kind], read.table, None
    if kind.modality:
        pretrained = fetch_model(wanted.model or DEFAULT_MODELS[kind.modality])
    elif wanted.model:
        raise InputError(
            f"The input is numeric {read.columns}, which no pretrained model reads. Leave out {option('model')}, or "
            f"name another input, as in {option('columns.text')}."
        )
    inputs = table[list(kind.columns)].reset_index(drop=True)
    gold = pd.Index(texts(crowd.classes)).get_indexer(table["item"].map(known))
    with shown(QUIET_SECONDS) as progress:
        features = Encoder(kind, pretrained, wanted.max_length).encode_cached(inputs, wanted.compute, progress)
    return _attached(crowd, table["item"], scaled(features, **fit_scaling(features)), _groups(kind, inputs), gold)


def with_shown_head(crowd: Crowd, seed: int) -> Crowd:
    with shown(QUIET_SECONDS) as progress:
        return with_head(crowd, seed, progress)


def with_task_content(crowd: Crowd, task: Task, features: np.ndarray, seed: int, progress: Progress) -> Crowd:
    """In a study. ``features`` are the voted items'. The task's gold is there to score labels, so it stays out."""
    groups, no_gold = _groups(task.kind, task.inputs(task.voted)), np.full(len(features), -1)
    return with_head(_attached(crowd, task.ids(task.voted), features, groups, no_gold), seed, progress)


def _attached(crowd: Crowd, ids: pd.Series, features: np.ndarray, groups: np.ndarray, gold: np.ndarray) -> Crowd:
    """The rows go in the order of their ids, so that the order of the file decides nothing."""
    order = natural_order(texts(ids))
    items = pd.Index(texts(ids), dtype="str")[order]
    rows = positions(crowd.items, items)
    gold = gold[order]
    gold[rows] = -1  # the crowd has its own
    return replace(crowd, content=Content(items, features[order], pd.factorize(groups[order])[0], gold, rows))


def _groups(kind: Kind, inputs: pd.DataFrame) -> np.ndarray:
    """Numbers what is held out together: a sentence's words, and the copies of an input."""
    units = kind.units(inputs)
    twins = pd.factorize(np.array(kind.examples(inputs), dtype=object))[0]
    copies = pd.Series(units).groupby(twins).transform("nunique").to_numpy()
    return np.where(copies <= _MOST_COPIES, twins, twins.max() + 1 + units)
