"""Score any probabilities, a model's or a method's, against gold and votes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.evaluation.metrics import LEAST_PROBABILITY, METRICS, SMOOTHING, Predictions, tvd
from softcrowd.ids import positions, texts
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import gold_as_text, is_path, source_name
from softcrowd.labels.given import ROUNDING
from softcrowd.readers import names
from softcrowd.readers.columns import numeric_columns
from softcrowd.readers.keyed import read_probabilities, read_sheet
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE


def probability_table(source: Any, scheme: Scheme = SINGLE, name: str | None = None) -> pd.DataFrame:
    """Item ids by classes, both as text. An array's items and classes are numbered from 0."""
    name = name or source_name(source, "probabilities")
    if is_path(source):
        sheet = read_sheet(source)
        others = [
            column
            for column in sheet.table
            if column != (names.first(sheet.table, names.ITEM) or sheet.table.columns[0])
        ]
        prefixed = [column[2:] for column in others if column.startswith("p_")]
        source = read_probabilities(source, prefixed or numeric_columns(sheet, others))
    if isinstance(source, pd.DataFrame):
        table = source.set_index("item") if "item" in source else source
        if prefixed := [column for column in table if str(column).startswith("p_")]:
            table = table[prefixed].rename(columns=lambda column: column[2:])
    elif isinstance(source, np.ndarray | list) and np.ndim(np.array(source, dtype=object)) == 2:
        table = pd.DataFrame(source)
    else:
        raise InputError(f"{name} must have a row an item and a column a class: a DataFrame, a path or a 2-d array.")
    table = table.apply(pd.to_numeric, errors="coerce").astype(float)
    table = table.set_axis(texts(table.index)).set_axis(texts(table.columns), axis=1)
    if not scheme.sums_to_one:
        if table.empty or not ((table >= 0) & (table <= 1)).all(axis=None):
            raise InputError(f"{name} must hold a number from 0 to 1 for each item and class.")
        return table
    if not len(table) or table.shape[1] < 2:
        raise InputError(f"{name} needs at least one item, and a column for each of two or more classes.")
    if not (valid := (table >= 0).all(axis=1) & ((table.sum(axis=1) - 1).abs() <= ROUNDING + 1e-9)).all():
        row = valid.to_numpy().argmin()
        raise InputError(
            f"{name}, item {table.index[row]!r}: "
            f"{quoted(table.iloc[row], 5)}, in the columns {quoted(table, 5)}, are not "
            "probabilities. Each row must hold numbers of 0 or more that sum to 1. "
            f"If each class has a probability of its own, pass {option('scheme', 'multilabel')}."
        )
    return table.div(table.sum(axis=1), axis=0)


def gold_scores(
    table: pd.DataFrame, gold: Any, smoothing: float, scheme: Scheme, *, by_position: bool
) -> dict[str, float]:
    """A list or array of gold goes with the rows in order. So does any Series, ``by_position``."""
    if isinstance(gold, pd.DataFrame) and gold.shape[1] == 1:
        gold = gold.iloc[:, 0]
    in_order = isinstance(gold, pd.Series) and (by_position or _only_counts_rows(gold.index, table.index))
    if in_order or isinstance(gold, np.ndarray | list | tuple):
        if np.ndim(gold) != 1 or len(gold) != len(table):
            raise InputError(
                f"gold has the shape {np.shape(gold)}. Give one class for each of the {len(table):,} items."
            )
        table, gold = table.reset_index(drop=True), pd.Series(list(gold))
    name, known = source_name(gold, "gold"), gold_as_text(gold, list(table))
    if known.index.has_duplicates:
        raise InputError(f"{name} repeats item {known.index[known.index.duplicated()][0]!r}. Give each item once.")
    rows = _rows(table, known.index, name)
    known, rows = known[rows >= 0].iloc[np.argsort(rows[rows >= 0])], np.sort(rows[rows >= 0])
    if scheme.is_scale and len(strays := known[~known.isin(table.columns)].unique()):
        raise InputError(
            f"{name} has {quoted(strays)}, which is not on the scale {quoted(table, 20)}. Give it a column."
        )
    table = _with_classes(table, known.unique(), name)
    labels = positions(known, table.columns)
    probs = (1 - smoothing) * table.to_numpy()[rows] + smoothing / table.shape[1]
    if impossible := (probs[np.arange(len(rows)), labels] == 0).sum():
        warn(
            f"{impossible:,} items have a probability of 0 for their gold. "
            f"That counts as {LEAST_PROBABILITY:g}, and swamps the NLL and "
            f"the CLL. The paper's tables use {option('smoothing', SMOOTHING)}."
        )
    made = Predictions.from_probabilities(probs, labels)
    return {metric: METRICS[metric].function(made) for metric in scheme.metrics}


def _only_counts_rows(index: pd.Index, ids: pd.Index) -> bool:
    """As in ``test["gold"]``, when the ids are in another column of ``test``. Some numbers may be ids by chance."""
    if index.name is not None or not pd.api.types.is_integer_dtype(index) or len(index) != len(ids):
        return False
    numbers = texts(index)
    if set(numbers) != set(ids):
        return True
    if numbers != list(ids) and index.equals(pd.RangeIndex(len(index))):
        warn(
            "The gold's index is taken for item ids. "
            "If the gold is in the order of the rows instead, pass it as a list."
        )
    return False


def mean_tvd(table: pd.DataFrame, crowd: Crowd) -> float:
    """The mean total variation distance from each item's vote shares."""
    rows = _rows(table, crowd.items, "the votes")
    table = _with_classes(table, texts(crowd.classes), "the votes")
    shares = np.zeros((len(rows), table.shape[1]))
    shares[:, positions(crowd.classes, table.columns)] = crowd.counts / crowd.item_votes[:, None]
    return float(tvd(table.to_numpy()[rows[rows >= 0]], shares[rows >= 0]).mean())


def _rows(table: pd.DataFrame, items: pd.Index, name: str) -> np.ndarray:
    if table.index.has_duplicates:
        raise InputError(f"The probabilities repeat item {table.index[table.index.duplicated()][0]!r}. Give each once.")
    rows = positions(items, table.index)
    if (rows < 0).all():
        raise InputError(
            f"No item of {name} has probabilities. Its ids look like {quoted(items[:3])}, and theirs like "
            f"{quoted(table.index[:3])}. Use the same ids in both."
        )
    if (rows < 0).any():
        warn(f"{(rows < 0).sum():,} items of {name} have no probabilities, and are left out.")
    return rows


def _with_classes(table: pd.DataFrame, classes: Sequence[str], name: str) -> pd.DataFrame:
    lacking = [one for one in classes if one not in table.columns]
    if len(lacking) == len(classes):
        raise InputError(
            f"The classes of {name} are {quoted(classes)}, but the probabilities' columns are {quoted(table)}. "
            "Name the columns for the classes."
        )
    if lacking:
        warn(f"The probabilities have no column for {quoted(lacking)} of {name}, which therefore gets 0.")
    return table.reindex(columns=[*table, *lacking], fill_value=0.0)
