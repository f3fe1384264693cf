"""The label table: item, label, confidence, tie, then a ``p_<class>`` column for each class."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from softcrowd.files import PathLike
from softcrowd.ids import positions, texts
from softcrowd.labels.crowd import leaders
from softcrowd.labels.registry import average, members
from softcrowd.tables import read_table


def label_table(
    items: Iterable[object], classes: Iterable[object], soft: np.ndarray, counts: np.ndarray | None = None
) -> pd.DataFrame:
    """Pass the vote ``counts`` for ``majority``, whose one-hot rows would hide ties and weak majorities."""
    names = texts(classes)
    support = soft if counts is None else counts / counts.sum(axis=1, keepdims=True)
    top = leaders(support)
    head = {
        "item": texts(items),
        "label": pd.Index(names)[top.argmax(axis=1)],
        "confidence": support.max(axis=1),
        "tie": top.sum(axis=1) > 1,
    }
    return pd.concat([pd.DataFrame(head), pd.DataFrame(soft, columns=[f"p_{n}" for n in names])], axis=1)


def read_soft(path: PathLike, items: Iterable[object]) -> np.ndarray:
    """The probabilities of a label file, in the order of ``items``."""
    table = read_table(path)
    return table.iloc[:, 4:].to_numpy()[positions(items, table["item"])]


def mixtures(names: Iterable[str], soft: Mapping[str, np.ndarray], agg: Sequence[str]) -> Iterable[np.ndarray]:
    """The soft labels of each name: a method in ``soft``, ``agg`` or a subset."""
    return (average(soft[part] for part in members(name, agg)) for name in names)
