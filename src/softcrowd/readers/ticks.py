"""An answer that is spread over a column for each option, each ticked or not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.cells import sample
from softcrowd.readers.selection import listed_columns
from softcrowd.readers.sheet import Sheet, cell_text

_ON = {"1", "1.0", "true", "x"}
_OFF = {"0", "0.0", "false", ""}
_FEWEST_ROWS = 4
_NAMELESS = " / "  # joins the columns of a question that has no name of its own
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


def as_one_question(sheet: Sheet, columns: list[str]) -> tuple[Sheet, str | None]:
    """The sheet with these columns joined, and the name under which ``with_question`` joins them again."""
    if len(columns) < 2:
        return sheet, None
    question, classes = split_names(columns)
    question = question if question and question not in sheet.table else _NAMELESS.join(columns)
    return _with_joined(sheet, question, classes), question


def with_question(sheet: Sheet, label: str) -> tuple[Sheet, str]:
    """The column that the option ``label`` names. It may be made of 0/1 columns, by their prefix or as a list."""
    table, start = sheet.table, len(label)
    if label in table or names.matching(table, [names.plain(label)]) or label.isdecimal():
        return sheet, sheet.find(label, option("label"))
    columns = [name for name in table if name.casefold().startswith(label.casefold()) and name[start] in "._:= "]
    classes = {name: name[start + 1 :] for name in columns if is_ticks(table[name])}
    if len(classes) < 2:
        parts = label.split(_NAMELESS)
        columns = parts if set(parts) <= set(table) else listed_columns(sheet, label, "label")
        if len(columns) == 1:
            return sheet, columns[0]
        if not all(is_ticks(table[name]) for name in columns):
            raise InputError(
                f"{sheet.name}: {option('label')} takes one question, or the 0/1 columns of its options, not "
                f"{quoted(columns)}. For several questions, pass {option('questions', columns)}."
            )
        classes = split_names(columns)[1]
    return _with_joined(sheet, label, classes), label


def _with_joined(sheet: Sheet, question: str, classes: dict[str, str]) -> Sheet:
    options = sheet.options | {question: list(classes.values())}
    return replace(sheet, table=joined(sheet.table, question, classes), options=options)
