"""The task that `fit` learns: a user's items, with soft labels from their votes and gold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.datasets.kinds import KINDS
from softcrowd.datasets.task import Task
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import positions, texts
from softcrowd.labels.gather import GoldSource, crowd_of, default_method, gold_as_text, source_name
from softcrowd.labels.registry import check_names, estimate
from softcrowd.readers import names
from softcrowd.readers.columns import InputColumns
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.inputs import ItemsSource, training_items
from softcrowd.readers.items import ItemTable, check_known
from softcrowd.readers.keyed import to_classes
from softcrowd.readers.votes import Votes
from softcrowd.schemes.single import SINGLE
from softcrowd.training.calibrating import clear_labels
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
) -> Labelled:
    """``options`` are those that the votes were read with. An item with gold needs no votes."""
    check_names(method or SINGLE.fit_method)
    read = training_items(items, votes, columns)
    check_known(votes.votes["item"], read.table["item"], votes.names[0], read.sheet.name)
    read = _with_sure_gold(read, "gold" in columns, bool(options.get("no_gold")))
    known = _gold(read, gold, votes.classes)
    voted = known[known.index.isin(votes.votes["item"])]
    crowd = crowd_of(votes, voted if len(voted) else None, probs, declared=bool(options.get("classes")))
    classes, method = texts(crowd.classes), method or default_method(crowd, SINGLE.fit_method)
    if len(classes) < 2:
        raise InputError(f"Every vote is {classes[0]!r}, so there is nothing to learn. Check {option('label')}.")
    if len(strays := known[~known.isin(classes)]):
        raise InputError(
            f"{source_name(gold, 'The gold')}, item {strays.index[0]!r}: {strays.iloc[0]!r} is not among the classes "
            f"{quoted(classes, 20)}. Correct it, or list all classes with {option('classes')}."
        )
    from_export = pd.Series(crowd.classes[crowd.gold_labels], crowd.items[crowd.gold_items])
    known = pd.concat([known, from_export.drop(known.index, errors="ignore")])

    kind, table = KINDS[read.kind], read.table.assign(split="train", gold=read.table["item"].map(known))
    has_label, units = (table["item"].isin(crowd.items) | table["gold"].notna()).to_numpy(), kind.units(table)
    task = Task(kind, classes, table[np.isin(units, units[has_label])].reset_index(drop=True), votes.votes)
    if (distinct := task.twins.max() + 1) < FOLDS:
        raise InputError(
            f"There are {distinct} different inputs with votes ({read.columns}), and a model needs {FOLDS}."
        )

    soft, rows = estimate(crowd, method, seed=seed), positions(crowd.items, task.items["item"])
    targets, labels = np.zeros((len(task.items), len(classes))), np.full(len(task.items), -1)
    targets[rows], labels[rows] = soft, clear_labels(crowd.counts if method == "majority" else soft)
    sure = task.gold >= 0
    targets[sure], labels[sure] = np.eye(len(classes))[task.gold[sure]], task.gold[sure]
    unused = f" {(~has_label).sum():,} have no votes, and are not learnt from." if not has_label.all() else ""
    return Labelled(task, targets, labels, method, read.columns, read.summary + unused)


def _with_sure_gold(read: ItemTable, named: bool, unwanted: bool) -> ItemTable:
    """A column called "label" may hold anyone's labels, so it is gold only if the user says so."""
    column = read.gold_column
    if column is None or named or (names.plain(column) in names.GOLD and not unwanted):
        return read
    if not unwanted:
        warn(
            f"{read.sheet.name}: {column!r} is not used. "
            f"If it holds true classes, pass {option('columns.gold', column)}."
        )
    return replace(read, table=read.table.assign(gold=""), gold_column=None)


def _gold(read: ItemTable, gold: GoldSource | None, classes: list[str]) -> pd.Series:
    """The true class by item. ``gold`` overrides the items' own."""
    own = read.table[read.table["gold"] != ""]
    known = pd.Series(to_classes(own["gold"].tolist(), classes), pd.Index(own["item"], dtype="str"), dtype="str")
    if gold is None:
        return known
    given, name = gold_as_text(gold, classes), source_name(gold, "gold")
    found = given.index.isin(read.table["item"])
    if len(given) and not found.any():
        raise InputError(
            f"No item of {name} is in {read.sheet.name}. Its ids look like {quoted(given.index[:3])}, and the items' "
            f"like {quoted(read.table['item'].iloc[:3])}. "
            f"Use the same ids, and give gold items' inputs with {option('items')}."
        )
    if not found.all():
        warn(f"{(~found).sum():,} items of {name} are not in {read.sheet.name}, and are ignored.")
    given = given[found].reset_index().drop_duplicates().set_index("index").iloc[:, 0]
    if given.index.has_duplicates:
        raise InputError(f"{name} gives item {given.index[given.index.duplicated()][0]!r} two classes. Keep one.")
    return pd.concat([given, known.drop(given.index, errors="ignore")])
