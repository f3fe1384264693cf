"""Averages of methods, and their names."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

PAPER_METHODS = ("standard", "softmax", "wawa", "zbs", "ds", "glad", "mace")


def members(name: str, agg: Sequence[str] = PAPER_METHODS) -> list[str]:
    """The methods that ``name`` averages, sorted: one, a subset such as ``ds+glad``, or ``agg``."""
    return sorted(agg if name == "agg" else set(name.split("+")))


def subsets(methods: Iterable[str]) -> list[str]:
    """The names of all subsets of two or more methods."""
    names = sorted(methods)
    return ["+".join(subset) for size in range(2, len(names) + 1) for subset in combinations(names, size)]


def average(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The mean, holding one part at a time."""
    remaining = iter(parts)
    total, count = next(remaining).copy(), 1
    for part in remaining:
        total += part
        count += 1
    return total / count


def mixtures(names: Iterable[str], soft: Mapping[str, np.ndarray], agg: Sequence[str]) -> Iterable[np.ndarray]:
    """The soft labels of each name: a method in ``soft``, ``agg`` or a subset."""
    return (average(soft[part] for part in members(name, agg)) for name in names)
