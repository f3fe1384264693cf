"""The task that `fit` learns: a user's items, with soft labels from their votes and gold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.datasets.kinds import KINDS
from softcrowd.datasets.task import Task
from softcrowd.errors import InputError
from softcrowd.ids import positions, texts
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import GoldSource, crowd_of, default_method
from softcrowd.labels.registry import check_annotators, check_names, estimate, estimate_quietly, needs_model
from softcrowd.readers.columns import InputColumns
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.inputs import ItemsSource, training_items
from softcrowd.readers.items import check_known
from softcrowd.readers.votes import Votes
from softcrowd.schemes.single import SINGLE
from softcrowd.training.calibrating import clear_labels
from softcrowd.training.content import ContentOptions, with_content, with_shown_head
from softcrowd.training.item_gold import check_gold_classes, item_gold, with_sure_gold
from softcrowd.training.splits import FOLDS


@dataclass(frozen=True)
class Labelled:
    """``targets`` are the items' soft labels, and ``labels`` their top classes: -1 for a tie, or for no label at all.

    A word without votes or gold stays in the task, as its sentence needs it. Its row of ``targets`` is all 0.
    """

    task: Task
    targets: np.ndarray
    labels: np.ndarray
    method: str
    columns: InputColumns
    summary: str


def labelled_task(
    votes: Votes,
    items: ItemsSource | None,
    gold: GoldSource | None,
    probs: Source | None,
    columns: Mapping[str, Any],
    *,
    method: str | None,
    seed: int,
    options: Mapping[str, Any],
    encoding: ContentOptions | None = None,
) -> Labelled:
    """``options`` are those that the votes were read with. An item with gold needs no votes.

    ``encoding`` says how to encode the items, if the method reads them.
    """
    check_names(method or SINGLE.fit_method)
    read = training_items(items, votes, columns)
    check_known(votes.votes["item"], read.table["item"], votes.names[0], read.sheet.name)
    read = with_sure_gold(read, "gold" in columns, bool(options.get("no_gold")))
    known = item_gold(read, gold, votes.classes)
    voted = known[known.index.isin(votes.votes["item"])]
    crowd = crowd_of(votes, voted if len(voted) else None, probs, declared=bool(options.get("classes")))
    classes, method = texts(crowd.classes), method or default_method(crowd, SINGLE.fit_method)
    if len(classes) < 2:
        raise InputError(f"Every vote is {classes[0]!r}, so there is nothing to learn. Check {option('label')}.")
    check_gold_classes(known, classes, gold)
    from_export = pd.Series(crowd.classes[crowd.gold_labels], crowd.items[crowd.gold_items])
    known = pd.concat([known, from_export.drop(known.index, errors="ignore")])

    kind, table = KINDS[read.kind], read.table.assign(split="train", gold=read.table["item"].map(known))
    has_label, units = (table["item"].isin(crowd.items) | table["gold"].notna()).to_numpy(), kind.units(table)
    task = Task(kind, classes, table[np.isin(units, units[has_label])].reset_index(drop=True), votes.votes)
    if (distinct := task.twins.max() + 1) < FOLDS:
        raise InputError(
            f"There are {distinct} different inputs with votes ({read.columns}), and a model needs {FOLDS}."
        )

    if probs is None and needs_model(method):
        check_annotators(crowd, method)
        learnt = replace(read, table=task.items)  # the trainer finds these items' features in the cache
        crowd = with_shown_head(with_content(crowd, learnt, known, encoding or ContentOptions()), seed)
    soft, rows = estimate(crowd, method, seed=seed), positions(crowd.items, task.items["item"])
    targets, labels = np.zeros((len(task.items), len(classes))), np.full(len(task.items), -1)
    targets[rows], labels[rows] = soft, clear_labels(_judges(crowd, method, soft, seed))
    sure = task.gold >= 0
    targets[sure], labels[sure] = np.eye(len(classes))[task.gold[sure]], task.gold[sure]
    unused = f" {(~has_label).sum():,} have no votes, and are not learnt from." if not has_label.all() else ""
    return Labelled(task, targets, labels, method, read.columns, read.summary + unused)


def _judges(crowd: Crowd, method: str, soft: np.ndarray, seed: int) -> np.ndarray:
    """What the model is scored and calibrated against. Labels that read the content would flatter it."""
    if crowd.content is not None:
        return estimate_quietly(crowd, "calibrated", seed=seed)
    return crowd.counts if method == "majority" else soft
