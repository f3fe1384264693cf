"""The label files of a study."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcrowd.files import PathLike
from softcrowd.labels.crowd import Crowd, index_votes
from softcrowd.labels.registry import subsets
from softcrowd.labels.stored import label_table, mixtures, read_soft
from softcrowd.tables import read_about, read_table, write_parts, write_table


def read_crowd(votes: PathLike, probs: PathLike | None = None) -> Crowd:
    about = read_about(votes)
    crowd = index_votes(read_table(votes), about["classes"], keep_repeats=about["keep_repeats"])
    return replace(crowd, probs=read_soft(probs, crowd.items)) if probs else crowd


def read_methods(paths: Iterable[PathLike], items: Iterable[object]) -> dict[str, np.ndarray]:
    """The soft labels in each label file, by the name of its method."""
    return {read_about(path)["settings"]["method"]: read_soft(path, items) for path in paths}


def write_average(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    items, classes = read_table(parts[0], ["item"])["item"], read_about(parts[0])["classes"]
    soft = read_methods(parts, items)
    (mean,) = mixtures(["agg"], soft, list(soft))
    write_table(path, label_table(items, classes, mean), {**about, "classes": classes})


def write_subsets(path: PathLike, parts: Sequence[PathLike], about: Mapping[str, Any]) -> None:
    """The label table of every subset, one after another, with the subset's name in ``method``."""
    items, classes = read_table(parts[0], ["item"])["item"], read_about(parts[0])["classes"]
    soft = read_methods(parts, items)

    def table(name: str) -> pa.Table:
        (mean,) = mixtures([name], soft, [])
        return pa.Table.from_pandas(label_table(items, classes, mean).assign(method=name), preserve_index=False)

    schema, about = table(next(iter(soft))).schema, {**about, "classes": classes}
    write_parts(path, map(table, subsets(soft)), schema, about, use_dictionary=["label", "method"])
