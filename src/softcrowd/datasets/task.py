"""What a task is: training items with votes, and a shifted test set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.datasets.download import Source
from softcrowd.files import PathLike
from softcrowd.ids import positions
from softcrowd.tables import read_about, read_table, write_table

Kind = Literal["text", "pair", "tokens", "image", "features"]
INPUT_COLUMNS: dict[str, list[str]] = {
    "text": ["text"],
    "pair": ["text", "text_pair"],
    "tokens": ["word", "sentence"],
    "image": ["image"],
    "features": ["features"],
}


@dataclass
class Task:
    """``items`` has item, split (train, validation, test), gold and the ``INPUT_COLUMNS`` of the kind.

    ``votes`` covers exactly the train and validation items, and ``test_votes`` only test items.
    With ``shift="annotators"``, gold is the other pool's majority, so validation must not look at it.
    ``note`` goes on every figure: it says when a crowd is simulated, or gold is held-out votes.
    """

    kind: Kind
    classes: list[str]
    items: pd.DataFrame
    votes: pd.DataFrame
    test_votes: pd.DataFrame | None = None
    shift: Literal["input", "annotators"] = "input"
    note: str = ""
    keep_repeats: bool = False

    def write(self, items: PathLike, votes: PathLike, test_votes: PathLike, about: Mapping[str, Any]) -> None:
        about = {**about, "kind": self.kind, "classes": self.classes, "shift": self.shift, "note": self.note}
        text_columns = dict.fromkeys(("item", "annotator", "label"), "str")
        held_out = self.votes.iloc[:0] if self.test_votes is None else self.test_votes
        write_table(votes, self.votes.astype(text_columns), {**about, "keep_repeats": self.keep_repeats})
        write_table(test_votes, held_out.astype(text_columns), about)
        table = self.items[["item", "split", "gold", *INPUT_COLUMNS[self.kind]]]
        write_table(items, table.astype({"item": "str", "gold": "str"}), about, row_group_size=8192)


@dataclass(frozen=True)
class Dataset:
    """A built-in task. ``load`` gets the downloaded files by name, and the ``options`` as keywords.

    Raise ``revision`` when a change alters what ``load`` returns: studies then redo the task.
    """

    kind: Kind
    load: Callable[..., Task]
    sources: tuple[Source, ...] = ()
    has_test_votes: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    revision: int = 1


class Items:
    """A stored items.parquet. The inputs, which can be large, are read only on request."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        about = read_about(path)
        self.kind: Kind = about["kind"]
        self.classes: list[str] = about["classes"]
        self.shift: str = about["shift"]
        self.note: str = about["note"]
        self.table = read_table(path, ["item", "split", "gold", *["sentence"] * (self.kind == "tokens")])
        is_test = (self.table["split"] == "test").to_numpy()
        self.voted, self.test = np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def ids(self, rows: np.ndarray) -> pd.Series:
        return self.table["item"].iloc[rows]

    @cached_property
    def gold(self) -> np.ndarray:
        """Each item's class number, or -1."""
        return pd.Index(self.classes).get_indexer(self.table["gold"])

    @cached_property
    def units(self) -> np.ndarray:
        """Numbers what must stay together in any split: a sentence's words, else the single item."""
        if self.kind == "tokens":
            return pd.factorize(self.table["sentence"])[0]
        return np.arange(len(self.table))

    def inputs(self, name: str) -> pa.ChunkedArray:
        with pq.ParquetFile(self.path) as file:
            return file.read([name])[name]

    def texts(self, ids: pd.Index) -> pd.DataFrame:
        """The inputs of the items ``ids`` that a person can read: none for images and features."""
        names = [name for name in INPUT_COLUMNS[self.kind] if name not in ("image", "features")]
        rows = positions(ids, self.table["item"])
        return pd.DataFrame({name: self.inputs(name).take(rows).to_pandas() for name in names}, dtype="str")


def vote_counts(votes: pd.DataFrame, items: pd.Series, classes: list[str]) -> np.ndarray:
    """Votes for each of ``items`` and each class."""
    rows = positions(votes["item"], items)
    counts = np.zeros((len(items), len(classes)))
    np.add.at(counts, (rows[rows >= 0], positions(votes["label"], classes)[rows >= 0]), 1)
    return counts


def majority_of(votes: pd.DataFrame, items: pd.Series, classes: list[str]) -> np.ndarray:
    """The name of each item's most voted class (the first, in a tie), or None without votes."""
    counts = vote_counts(votes, items, classes)
    return np.array([*classes, None], dtype=object)[np.where(counts.any(axis=1), counts.argmax(axis=1), -1)]
