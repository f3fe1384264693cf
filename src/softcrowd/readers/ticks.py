"""An answer that is spread over a column for each option, each ticked or not."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from softcrowd.readers.cells import sample
from softcrowd.readers.sheet import cell_text

_ON = {"1", "1.0", "true", "x"}
_OFF = {"0", "0.0", "false", ""}
_FEWEST_ROWS = 4
ANSWERED = 0.9  # of the rows, in a run of columns that have nothing else to show that they are one question


def is_ticks(cells: pd.Series) -> bool:
    if not {cell.casefold() for cell in sample(cells)} <= _ON | _OFF:
        return False
    values = {cell.casefold() for cell in cells.unique().tolist()}
    return values <= _ON | _OFF


def ticked(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Shape (rows, columns)."""
    return np.column_stack([table[column].str.casefold().isin(_ON).to_numpy() for column in columns])


def joined(table: pd.DataFrame, question: str, options: Mapping[str, str]) -> pd.DataFrame:
    """``options`` maps columns to classes. They make way for one column, ``question``, that lists the ticks."""
    patterns, rows = np.unique(ticked(table, list(options)), axis=0, return_inverse=True)
    picks = [cell_text([name for name, on in zip(options.values(), row, strict=True) if on]) for row in patterns]
    cells = pd.Series(np.array(picks, object)[rows.ravel()], table.index, dtype="str")
    return table.drop(columns=list(options)).assign(**{question: cells})


def split_names(columns: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The question that the names start with, if any, and each column's class."""
    starts = [columns[0][: sign.end()] for sign in re.finditer(r"[._:= ](?=.)", columns[0])]
    shared = [start for start in starts if all(column.startswith(start) and column != start for column in columns)]
    prefix = next((start for start in shared if start.endswith(".")), shared[-1] if shared else "")
    return prefix.rstrip("._:= "), {column: column[len(prefix) :] for column in columns}


def one_hot_runs(table: pd.DataFrame, columns: Sequence[str]) -> list[list[str]]:
    """Runs of neighbours among ``columns`` in which a row has one tick."""
    if not columns or len(table) < _FEWEST_ROWS:
        return []
    ticks, runs, start = ticked(table, columns), [], 0
    while start < len(columns):
        end = start + int((ticks[:, start:].cumsum(axis=1).max(axis=0) <= 1).sum())
        used = [columns[place] for place in range(start, end) if ticks[:, place].any()]
        if len(used) > 1 and ticks[:, start:end].any(axis=1).mean() >= ANSWERED:
            runs.append(used)
            start = end
        else:
            start += 1
    return runs
