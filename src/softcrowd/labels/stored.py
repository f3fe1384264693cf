"""The label files of a study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.ids import positions
from softcrowd.labels.averages import mixtures, subsets
from softcrowd.question import Question
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.tables import read_about, read_table, write_parts, write_table

if TYPE_CHECKING:  # or an edit to any method would redo all that reads labels
    from softcrowd.labels.estimate import Labels


def read_soft(path: PathLike, items: Iterable[object], classes: Iterable[object]) -> np.ndarray:
    """The probabilities of a label file, in the order of ``items`` and ``classes``."""
    table, columns = read_table(path), [f"p_{name}" for name in classes]
    rows = positions(items, table["item"])
    if (rows < 0).any() or not set(columns) <= set(table):
        raise InputError(f"{path} lacks some of the task's items or classes. Delete it and run again.")
    return table[columns].fillna(_scheme_of(path).no_label).to_numpy()[rows]


def with_stored_probs(question: Question, path: PathLike) -> Question:
    ids = question.coded.items
    return replace(question, probs=pd.DataFrame(read_soft(path, ids, question.classes), ids, question.classes))


def read_methods(paths: Iterable[PathLike], items: Iterable[object], classes: Sequence[str]) -> dict[str, np.ndarray]:
    """The soft labels in each label file, by the name of its method."""
    return {read_about(path)["settings"]["method"]: read_soft(path, items, classes) for path in paths}


def write_labels(path: PathLike, labels: "Labels", about: Mapping[str, Any]) -> None:
    question = labels.question
    about = {**about, "classes": question.classes, "scheme": question.scheme.name}
    write_table(path, _with_ids(labels.decoded(), question.rows), about)


def _table(items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray, scheme: Scheme) -> pd.DataFrame:
    return _with_ids(scheme.decode(items, classes, soft), items)


def _with_ids(table: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    return table if "item" in table else pd.concat([items[["item"]].reset_index(drop=True), table], axis=1)


def _scheme_of(path: PathLike) -> Scheme:
    """A table that names no scheme holds single choices."""
    return SCHEMES[read_about(path).get("scheme", "single")]


def write_average(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    items, classes = read_table(parts[0]), read_about(parts[0])["classes"]
    soft = read_methods(parts, items["item"], classes)
    (mean,) = mixtures(["agg"], soft, list(soft))
    scheme = _scheme_of(parts[0])
    write_table(path, _table(items, classes, mean, scheme), {**about, "classes": classes, "scheme": scheme.name})


def write_subsets(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    """The label table of every subset, one after another, with the subset's name in ``method``."""
    items, classes, scheme = read_table(parts[0]), read_about(parts[0])["classes"], _scheme_of(parts[0])
    soft = read_methods(parts, items["item"], classes)

    def table(name: str) -> pa.Table:
        (mean,) = mixtures([name], soft, [])
        return pa.Table.from_pandas(_table(items, classes, mean, scheme).assign(method=name), preserve_index=False)

    schema, about = table(next(iter(soft))).schema, {**about, "classes": classes, "scheme": scheme.name}
    write_parts(path, map(table, subsets(soft)), schema, about, use_dictionary=["label", "method"])
