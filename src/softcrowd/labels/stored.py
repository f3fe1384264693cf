"""The label files of a study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.ids import positions
from softcrowd.labels.averages import mixtures, subsets
from softcrowd.labels.crowd import Crowd, index_votes
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.tables import read_about, read_table, write_parts, write_table


def read_soft(path: PathLike, items: Iterable[object], classes: Iterable[object]) -> np.ndarray:
    """The probabilities of a label file, in the order of ``items`` and ``classes``."""
    table, columns = read_table(path), [f"p_{name}" for name in classes]
    rows = positions(items, table["item"])
    if (rows < 0).any() or not set(columns) <= set(table):
        raise InputError(f"{path} lacks some of the task's items or classes. Delete it and run again.")
    return table[columns].fillna(_scheme_of(path).no_label).to_numpy()[rows]


def read_crowd(votes: PathLike, probs: PathLike | None = None) -> Crowd:
    about = read_about(votes)
    crowd = index_votes(read_table(votes), about["classes"], keep_repeats=about["keep_repeats"])
    crowd = replace(crowd, anonymous=about.get("anonymous", False), scheme=_scheme_of(votes))
    return replace(crowd, probs=read_soft(probs, crowd.items, crowd.classes)) if probs else crowd


def read_methods(paths: Iterable[PathLike], items: Iterable[object], classes: Sequence[str]) -> dict[str, np.ndarray]:
    """The soft labels in each label file, by the name of its method."""
    return {read_about(path)["settings"]["method"]: read_soft(path, items, classes) for path in paths}


def write_labels(
    path: PathLike,
    items: pd.DataFrame,
    classes: Sequence[str],
    soft: np.ndarray,
    scheme: Scheme,
    about: Mapping[str, Any],
) -> None:
    """``items`` has item, and for spans sentence, position and token."""
    write_table(path, _table(items, classes, soft, scheme), {**about, "classes": list(classes), "scheme": scheme.name})


def _table(items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray, scheme: Scheme) -> pd.DataFrame:
    table = scheme.decode(items, classes, soft)
    return table if "item" in table else pd.concat([items[["item"]].reset_index(drop=True), table], axis=1)


def _scheme_of(path: PathLike) -> Scheme:
    return SCHEMES[read_about(path).get("scheme", SINGLE.name)]


def write_average(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    items, classes = read_table(parts[0]), read_about(parts[0])["classes"]
    soft = read_methods(parts, items["item"], classes)
    (mean,) = mixtures(["agg"], soft, list(soft))
    write_labels(path, items, classes, mean, _scheme_of(parts[0]), about)


def write_subsets(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    """The label table of every subset, one after another, with the subset's name in ``method``."""
    items, classes, scheme = read_table(parts[0]), read_about(parts[0])["classes"], _scheme_of(parts[0])
    soft = read_methods(parts, items["item"], classes)

    def table(name: str) -> pa.Table:
        (mean,) = mixtures([name], soft, [])
        return pa.Table.from_pandas(_table(items, classes, mean, scheme).assign(method=name), preserve_index=False)

    schema, about = table(next(iter(soft))).schema, {**about, "classes": classes, "scheme": scheme.name}
    write_parts(path, map(table, subsets(soft)), schema, about, use_dictionary=["label", "method"])
