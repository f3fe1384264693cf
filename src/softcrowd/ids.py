"""Ids and class names as text, so that nothing depends on their type or their order of arrival."""

import re
import weakref
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_DIGITS = re.compile(r"[0-9]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_WIDEST_NUMBER = 24  # digits, up to which numbers inside names are sorted by value
_MANY_NAMES = 1_000  # from here on, sorting whole columns beats sorting in Python
_NAMES_AT_ONCE = 20_000
# What is known of Arrow arrays, by their id, for as long as they live.
_factorized: dict[int, tuple[np.ndarray, pa.ChunkedArray]] = {}
_all_distinct: weakref.WeakValueDictionary[int, pa.ChunkedArray] = weakref.WeakValueDictionary()


def as_text(value: object) -> str:
    """``1``, ``1.0`` and ``"1"`` are one id."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def texts(values: Iterable[object]) -> list[str]:
    listed = values.tolist() if isinstance(values, pd.Index | pd.Series | np.ndarray) else values
    return [value if type(value) is str else as_text(value) for value in listed]


def arrow_text(values: object) -> pa.ChunkedArray | None:
    """The Arrow array behind a column or an index of text, or None for anything else."""
    array = getattr(values, "array", None)
    return array.__arrow_array__() if isinstance(array, pd.arrays.ArrowStringArray) else None


def factorize(values: pd.Series | pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Read-only codes (-1 for a missing value), and the distinct values in their order of arrival.

    Hashing a column of ids is the dearest step of most checks, so it is done once. What is remembered cannot go
    stale: an Arrow array never changes, and pandas gives an edited column a new one.
    """
    text = arrow_text(values)
    if text is None:
        return pd.factorize(values)
    if _all_distinct.get(id(text)) is text:
        return np.arange(len(values), dtype=np.int32), pd.Index(values.array)
    if id(text) not in _factorized:
        coded = text.dictionary_encode().combine_chunks()
        found = pa.chunked_array([coded.dictionary])
        _factorized[id(text)] = pc.fill_null(coded.indices, -1).to_numpy(), found
        weakref.finalize(text, _factorized.pop, id(text))
        _all_distinct[id(found)] = found
    codes, found = _factorized[id(text)]
    return codes, pd.Index(pd.arrays.ArrowStringArray(found, dtype=values.dtype))


def distinct(values: pd.Series | pd.Index) -> pd.Index:
    """In their order of arrival, without the missing value."""
    return factorize(values)[1]


def among(values: pd.Series | pd.Index, known: pd.Series | pd.Index) -> np.ndarray:
    """``values.isin(known)``, which for text would make a Python object of every ``known`` value."""
    text, known_text = arrow_text(values), arrow_text(known)
    if text is None or known_text is None:
        return np.asarray(values.isin(known))
    if len(text) < len(known_text):  # only the shorter of the two is worth hashing
        known_text = known_text.filter(pc.is_in(known_text, text)) if len(text) else text
    return pc.is_in(text, known_text).to_numpy()


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(_WIDEST_NUMBER)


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


def _natural_order_of(found: pd.Index) -> np.ndarray:
    """The same for an index, with no Python loop over many names unless they are fractions or signed numbers."""
    names = arrow_text(found)
    if names is None or len(names) < _MANY_NAMES:
        return natural_order(texts(found))
    if pc.all(pc.ascii_is_decimal(names)).as_py() and (width := pc.max(pc.binary_length(names)).as_py()) < 99:
        keys = names.cast(pa.int64()) if width < 19 else pc.ascii_lpad(names, width, "0")
    elif all(map(_NUMBER.fullmatch, found)):
        return natural_order(texts(found))
    else:
        keys = _with_padded_numbers(names.combine_chunks())
    order = pc.sort_indices(pa.table([keys, names], ["key", "name"]), [("key", "ascending"), ("name", "ascending")])
    return order.to_numpy().astype(np.intp)


def _with_padded_numbers(names: pa.LargeStringArray) -> pa.ChunkedArray:
    """The names' bytes, with zeros before each run of digits, so that all runs are as long as the longest."""
    parts = [names[start : start + _NAMES_AT_ONCE] for start in range(0, len(names), _NAMES_AT_ONCE)]
    width = min(_WIDEST_NUMBER, max(_digit_runs(part)[3].max(initial=0) for part in parts))
    padded = []
    for part in parts:
        data, edges, starts, lengths = _digit_runs(part)
        zeros = np.maximum(width - lengths, 0)
        data = np.insert(data, np.repeat(starts, zeros), ord("0"))
        edges = edges + np.append(0, np.cumsum(zeros))[np.searchsorted(starts, edges)]
        padded.append(pa.Array.from_buffers(pa.large_binary(), len(part), [None, *map(pa.py_buffer, (edges, data))]))
    return pa.chunked_array(padded)


def _digit_runs(names: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The names' bytes in a row, the edges between the names, and the start and length of each run of digits.

    Each name gets a zero byte at its end, which changes no order and keeps its digits from the next name's.
    """
    ended = pc.binary_join_element_wise(names, pa.scalar("", names.type), pa.scalar("\0", names.type))
    edges = np.frombuffer(ended.buffers()[1], np.int64, len(names) + 1)
    data = np.frombuffer(ended.buffers()[2], np.uint8, edges[-1])
    changes = np.flatnonzero(np.diff((data >= ord("0")) & (data <= ord("9")), prepend=False))
    return data, edges, changes[::2], changes[1::2] - changes[::2]


def encode(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes (-1 for a missing value) and the distinct values in natural order."""
    codes, found = factorize(values)
    if isinstance(found, pd.CategoricalIndex):
        found = found.astype(found.categories.dtype)
    if found.dtype == object:
        merged, _ = pd.factorize(np.array(texts(found), dtype=object))
        codes = np.append(merged, -1)[codes]
        found = found[np.unique(merged, return_index=True)[1]]
    numeric = pd.api.types.is_numeric_dtype(found.dtype)
    order = found.argsort() if numeric else _natural_order_of(found)
    rank = np.full(len(found) + 1, -1, dtype=np.int32)
    rank[order] = np.arange(len(found))
    return rank[codes], found[order]


def positions(values: Iterable[object], known: Iterable[object]) -> np.ndarray:
    """Where each value stands in ``known``, compared as text; -1 where it does not."""
    names, known_text = texts(values), arrow_text(known)
    if known_text is not None and len(names) < len(known_text) and not known_text.null_count:
        wanted = pa.array([name.encode(errors="surrogatepass") for name in names], pa.large_binary())
        places = np.flatnonzero(pc.is_in(known_text.cast(wanted.type), wanted))
        place = dict(zip(known_text.take(places).to_pylist(), places.tolist(), strict=True))
    else:
        place = {name: index for index, name in enumerate(texts(known))}
    return np.array([place.get(name, -1) for name in names], dtype=np.intp)
