"""Ids and class names as text, so that nothing depends on their type or their order of arrival."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

_DIGITS = re.compile(r"[0-9]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")


def as_text(value: object) -> str:
    """``1``, ``1.0`` and ``"1"`` are one id."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def texts(values: Iterable[object]) -> list[str]:
    listed = values.tolist() if isinstance(values, pd.Index | pd.Series | np.ndarray) else values
    return [value if type(value) is str else as_text(value) for value in listed]


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(24)


def natural_order(names: list[str]) -> np.ndarray:
    """Positions that sort numbers by value, and other names with ``w2`` before ``w10``."""
    keys: list[float] | list[str]
    if all(map(_NUMBER.fullmatch, names)):
        # Integers stay exact: 19-digit ids are common, and floats would tie them.
        keys = [int(name) if len(name) < 99 and "." not in name else float(name) for name in names]
    else:
        keys = [_DIGITS.sub(_padded, name) for name in names]
    order = sorted(range(len(names)), key=names.__getitem__)
    order.sort(key=keys.__getitem__)
    return np.array(order, dtype=np.intp)


def encode(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes (-1 for a missing value) and the distinct values in natural order."""
    codes, found = pd.factorize(values)
    if isinstance(found, pd.CategoricalIndex):
        found = found.astype(found.categories.dtype)
    if found.dtype == object:
        merged, _ = pd.factorize(np.array(texts(found), dtype=object))
        codes = np.append(merged, -1)[codes]
        found = found[np.unique(merged, return_index=True)[1]]
    numeric = pd.api.types.is_numeric_dtype(found.dtype)
    order = found.argsort() if numeric else natural_order(texts(found))
    rank = np.full(len(found) + 1, -1, dtype=np.int32)
    rank[order] = np.arange(len(found))
    return rank[codes], found[order]


def positions(values: Iterable[object], known: Iterable[object]) -> np.ndarray:
    """Where each value stands in ``known``, compared as text; -1 where it does not."""
    place = {name: index for index, name in enumerate(texts(known))}
    return np.array([place.get(name, -1) for name in texts(values)], dtype=np.intp)
