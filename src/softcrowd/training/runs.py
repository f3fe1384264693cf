"""What training leaves for evaluation. Reading it needs NumPy alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from softcrowd.files import PathLike
from softcrowd.tables import read_about, read_arrow, write_table

_LOGITS_AT_ONCE = 80_000_000
_ROWS_AT_ONCE = 4096
_nothing = partial(np.empty, 0, np.float32)


@dataclass
class Run:
    """One model. A frozen run keeps its ``head``, a fine-tuned run its ``test_logits``, a diverged one neither.

    ``head`` has shape (classes, features + 1), with the bias last. ``losses`` is the mean training loss
    of each epoch, and ``epoch`` counts from 1 to the one that was kept.
    """

    method: str
    status: str
    epoch: int
    losses: np.ndarray
    validation_rows: np.ndarray
    validation_gold: np.ndarray
    validation_logits: np.ndarray = field(default_factory=_nothing)
    head: np.ndarray = field(default_factory=_nothing)
    test_logits: np.ndarray = field(default_factory=_nothing)


_SCALARS = ("method", "status", "epoch")
_ARRAYS = [f.name for f in fields(Run) if f.name not in _SCALARS]


def write_runs(path: PathLike, runs: Sequence[Run], classes: Sequence[str], about: Mapping[str, Any]) -> None:
    """A run a row; arrays are flattened in row-major order."""
    columns = {name: pa.array([getattr(run, name) for run in runs]) for name in _SCALARS}
    columns |= {name: pa.array([getattr(run, name).ravel() for run in runs]) for name in _ARRAYS}
    about = {**about, "classes": list(classes), "diverged": sum(run.status != "ok" for run in runs)}
    write_table(path, pa.table(columns), about, use_dictionary=False)


def read_runs(path: PathLike, methods: Collection[str] | None = None) -> list[Run]:
    table, k = read_arrow(path), len(read_about(path)["classes"])
    runs = []
    for row, method in enumerate(table["method"].to_pylist()):
        if methods is None or method in methods:
            values = {name: table[name][row].as_py() for name in _SCALARS}
            run = Run(**values, **{name: table[name][row].values.to_numpy() for name in _ARRAYS})
            run.validation_logits = run.validation_logits.reshape(-1, k)
            if len(run.validation_gold) > len(run.validation_rows):  # ticks
                run.validation_gold = run.validation_gold.reshape(-1, k)
            run.test_logits = run.test_logits.reshape(-1, k)
            run.head = run.head.reshape(k, -1)
            runs.append(run)
    return runs


def apply_heads(heads: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Logits of shape (heads, items, classes), from heads of shape (heads, classes, features + 1)."""
    stacked = heads.reshape(-1, heads.shape[2])
    weights = np.ascontiguousarray(stacked[:, :-1])
    logits = np.empty((len(stacked), len(features)), np.float32)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        logits[:, rows] = weights @ features[rows].astype(np.float32).T + stacked[:, -1:]
    return logits.reshape(*heads.shape[:2], -1).transpose(0, 2, 1)


def logits_of(runs: Iterable[Run], features: np.ndarray | None) -> Iterator[tuple[Run, np.ndarray | None]]:
    """Each run with its test logits, or None if it diverged. Frozen runs need the test ``features``."""
    ok = []
    for run in runs:
        if run.status != "ok":
            yield run, None
        elif features is None:
            yield run, run.test_logits
        else:
            ok.append(run)
    if features is None or not ok:
        return
    size = max(1, _LOGITS_AT_ONCE // (len(features) * len(ok[0].head)))
    for start in range(0, len(ok), size):
        group = ok[start : start + size]
        yield from zip(group, apply_heads(np.stack([run.head for run in group]), features), strict=True)
