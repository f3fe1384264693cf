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
from softcrowd.labels.registry import check_annotators, check_suits, estimate, estimate_quietly, needs_model
from softcrowd.labels.results import soft_of
from softcrowd.readers.batches import whole_sheet
from softcrowd.readers.columns import InputColumns
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.inputs import ItemsSource, as_table, carried_sheet, training_items
from softcrowd.readers.item_answers import scheme_gold, with_token_ids
from softcrowd.readers.items import ItemTable, check_known, read_items
from softcrowd.readers.known import known_answers
from softcrowd.readers.votes import Votes
from softcrowd.schemes.multilabel import JOINER
from softcrowd.training.content import ContentOptions, with_content, with_shown_head
from softcrowd.training.item_gold import check_gold_classes, item_gold, with_sure_gold
from softcrowd.training.splits import FOLDS


@dataclass(frozen=True)
class Labelled:
    """``targets`` are the items' soft labels, and ``labels`` their likeliest answers in the scheme's codes.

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
    scheme = votes.scheme
    scheme.check_trainable()
    method = method or default_method(votes, scheme.fit_method)
    check_suits(method, scheme)
    if not scheme.picks_one:
        return _of_several_answers(votes, items, gold, columns, method, seed, bool(options.get("no_gold")))
    read = training_items(items, votes, columns)
    check_known(votes.votes["item"], read.table["item"], votes.names[0], read.sheet.name)
    read = with_sure_gold(read, "gold" in columns, bool(options.get("no_gold")))
    known = item_gold(read, gold, votes.classes)
    voted = known[known.index.isin(votes.votes["item"])]
    crowd = crowd_of(votes, voted if len(voted) else None, probs, declared=bool(options.get("classes")))
    classes = texts(crowd.classes)
    if len(classes) < 2:
        raise InputError(f"Every vote is {classes[0]!r}, so there is nothing to learn. Check {option('label')}.")
    check_gold_classes(known, classes, gold)
    from_export = pd.Series(crowd.classes[crowd.gold_labels], crowd.items[crowd.gold_items])
    known = pd.concat([known, from_export.drop(known.index, errors="ignore")])

    task, summary = _task(votes, read, classes, known)
    if probs is None and needs_model(method):
        check_annotators(crowd, method)
        learnt = replace(read, table=task.items)  # the trainer finds these items' features in the cache
        crowd = with_shown_head(with_content(crowd, learnt, known, encoding or ContentOptions()), seed)
    soft, rows = estimate(crowd, method, seed=seed), positions(crowd.items, task.items["item"])
    targets, labels = np.zeros((len(task.items), len(classes))), np.full(len(task.items), -1)
    targets[rows], labels[rows] = soft, scheme.clear_codes(_judges(crowd, method, soft, seed), classes, rows)
    sure = task.gold >= 0
    targets[sure], labels[sure] = np.eye(len(classes))[task.gold[sure]], task.gold[sure]
    return Labelled(task, targets, labels, method, read.columns, summary)


def _task(votes: Votes, read: ItemTable, classes: list[str], known: pd.Series) -> tuple[Task, str]:
    """The items with votes or ``known`` labels, with the rest of their sentences, and a line that says so."""
    kind, table = KINDS[read.kind], read.table.assign(split="train", gold=read.table["item"].map(known))
    has_label, units = (table["item"].isin(votes.votes["item"]) | table["gold"].notna()).to_numpy(), kind.units(table)
    kept = table[np.isin(units, units[has_label])].reset_index(drop=True)
    task = Task(kind, classes, kept, votes.votes, scheme=votes.scheme)
    if (distinct := task.twins.max() + 1) < FOLDS:
        raise InputError(
            f"There are {distinct} different inputs with votes ({read.columns}), and a model needs {FOLDS}."
        )
    unused = f" {(~has_label).sum():,} have no votes, and are not learnt from." if not has_label.all() else ""
    return task, read.summary + unused


def _of_several_answers(
    votes: Votes,
    items: ItemsSource | None,
    gold: GoldSource | None,
    columns: Mapping[str, Any],
    method: str,
    seed: int,
    no_gold: bool,
) -> Labelled:
    """For ticks and spans. Gold on only some classes of an item steers its label, but does not score the model."""
    scheme, classes = votes.scheme, votes.classes
    if votes.votes["label"].nunique() < 2:
        raise InputError(f"Every vote is the same, so there is nothing to learn. Check {option('label')}.")
    read = with_sure_gold(_items_of(votes, items, columns), "gold" in columns, no_gold)
    own = pd.DataFrame({"item": read.table["item"], "gold": scheme_gold(read, votes)}).dropna()
    check_known(votes.votes["item"], read.table["item"], votes.names[0], read.sheet.name)

    with_inputs = votes if scheme.of_tokens else replace(votes, items=read.table[["item"]])
    known = known_answers(with_inputs, gold)
    if "judged" in known:
        own["judged"] = JOINER.join(classes)
    known = pd.concat([known, own] if gold is not None else [own, known]).drop_duplicates("item")
    whole = known[known["judged"] == JOINER.join(classes)] if "judged" in known else known

    task, summary = _task(votes, read, classes, whole.set_index("item")["gold"].astype("str"))
    targets = soft_of(votes, task.items, known, method, seed=seed)
    return Labelled(task, targets, scheme.clear_codes(targets, classes, task.sentences), method, read.columns, summary)


def _items_of(votes: Votes, items: ItemsSource | None, columns: Mapping[str, Any]) -> ItemTable:
    if not votes.scheme.of_tokens:
        return training_items(items, votes, columns)
    if items is not None:
        return read_items(with_token_ids(whole_sheet(as_table(items, None), columns), votes), columns)
    if (votes.items["token"] == "").all():
        raise InputError(f"{votes.names[0]} has tags, but no tokens to learn from. Give them with {option('items')}.")
    return read_items(carried_sheet(replace(votes, items=votes.items[["item", "sentence", "token"]])), {})


def _judges(crowd: Crowd, method: str, soft: np.ndarray, seed: int) -> np.ndarray:
    """What the model is scored and calibrated against. Labels that read the content would flatter it."""
    if crowd.content is not None:
        return estimate_quietly(crowd, "calibrated", seed=seed)
    return crowd.counts if method == "majority" else soft
