"""Probabilities and gold that come from outside, checked and lined up with a crowd."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import positions, texts
from softcrowd.labels.crowd import Crowd
from softcrowd.readers.names import LABEL, is_metadata, matching

ROUNDING = 0.01


def aligned(table: object, crowd: Crowd, source: str) -> np.ndarray:
    """``table`` has a row an item id and a column a class, in any order. Extra items are ignored."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{source} is a {type(table).__name__}. It must be a DataFrame: item ids by classes.")
    if len(set(texts(table.index))) < len(table):
        raise InputError(f"{source} repeats an item. Give each item one row.")
    rows, columns = positions(crowd.items, table.index), positions(crowd.classes, table.columns)
    if (rows < 0).any():
        raise InputError(
            f"{source} has no row for {(rows < 0).sum():,} voted items, such as {quoted(crowd.items[rows < 0], 3)}. "
            f"Its ids look like {quoted(table.index[:3])}. Give every item a row, under its id."
        )
    if (columns < 0).any():
        raise InputError(
            f"{source} has no column for the classes {quoted(crowd.classes[columns < 0])}. "
            f"It has {quoted(table.columns)}. Name a column for each class."
        )
    values = table.iloc[rows, columns].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    totals = values.sum(axis=1)
    others = table.iloc[rows, np.setdiff1d(range(table.shape[1]), columns)]
    sums_to_one = [np.abs(totals + rest - 1) <= ROUNDING + 1e-9 for rest in _unvoted_shares(others)]
    valid = (values >= 0).all(axis=1) & max(sums_to_one, key=np.sum)
    if not valid.all():
        row = valid.argmin()
        raise InputError(
            f"{source}, item {str(crowd.items[row])!r}: {quoted(values[row], 5)} are not probabilities. "
            "Each row must hold numbers of 0 or more that sum to 1, with a column for every class of the model."
        )
    values = np.where(totals[:, None] > 0, values, 1)
    return values / values.sum(axis=1, keepdims=True)


def _unvoted_shares(others: pd.DataFrame) -> list[np.ndarray]:
    """What the other columns may add to each row's sum.

    A model may know classes that nobody voted for. They belong to the sum, and are then dropped. Other numbers, such as
    a fold or a confidence, do not.
    """
    numbers = others.select_dtypes("number")
    shares = numbers.loc[:, ((numbers >= 0) & (numbers <= 1 + ROUNDING)).all()]
    unnamed = shares.loc[:, [not (is_metadata(str(name)) or matching([str(name)], LABEL)) for name in shares]]
    return [np.zeros(len(others)), shares.sum(axis=1).to_numpy(), unnamed.sum(axis=1).to_numpy()]


def with_gold(crowd: Crowd, gold: Mapping[object, object] | pd.Series, source: str) -> Crowd:
    """``gold`` maps item ids to classes. Items without votes are ignored."""
    if not isinstance(gold, Mapping | pd.Series):
        raise InputError(f"{source} is a {type(gold).__name__}. It must be a Series or dict from item id to class.")
    known = pd.Series(gold, dtype=object).dropna()
    rows = positions(known.index, crowd.items)
    if len(known) and (rows < 0).all():
        raise InputError(
            f"No item of {source} has a vote. Its ids look like {quoted(known.index[:3])}, "
            f"and the votes' like {quoted(crowd.items[:3])}. Use the same ids in both."
        )
    if (rows < 0).any():
        warn(f"{(rows < 0).sum():,} items of {source} have no votes, and are ignored.")
    known, rows = known[rows >= 0], rows[rows >= 0]
    labels = positions(known, crowd.classes)
    if (labels < 0).any():
        raise InputError(
            f"{source}, item {str(known.index[labels.argmin()])!r}: "
            f"{str(known.iloc[labels.argmin()])!r} is not among the "
            f"classes {quoted(crowd.classes, 20)}. Correct it, or declare the classes."
        )
    pairs = np.unique(np.c_[rows, labels], axis=0)
    if (clash := np.diff(pairs[:, 0]) == 0).any():
        raise InputError(f"{source} gives item {str(crowd.items[pairs[clash.argmax(), 0]])!r} two classes. Keep one.")
    return replace(crowd, gold_items=pairs[:, 0], gold_labels=pairs[:, 1])
