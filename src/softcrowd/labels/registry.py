"""The methods by name, and their averages."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from softcrowd.errors import InputError, unknown
from softcrowd.labels import calibrated, crowdlab, ds, glad, mace, majority, softmax, standard, wawa, zbs
from softcrowd.labels.crowd import Crowd


@dataclass(frozen=True)
class Method:
    """Raise ``revision`` when a change alters the method's results: studies then redo what used it."""

    function: Callable[..., np.ndarray]
    revision: int = 1
    in_crowdkit: bool = False
    needs_probs: bool = False

    @property
    def defaults(self) -> dict[str, Any]:
        """The method's settings: the keyword-only arguments of its function."""
        arguments = inspect.signature(self.function).parameters.values()
        return {a.name: a.default for a in arguments if a.kind is a.KEYWORD_ONLY}


METHODS = {
    "majority": Method(majority.majority),
    "standard": Method(standard.standard, in_crowdkit=True),
    "softmax": Method(softmax.softmax),
    "wawa": Method(wawa.wawa, in_crowdkit=True),
    "zbs": Method(zbs.zbs, in_crowdkit=True),
    "ds": Method(ds.ds, in_crowdkit=True),
    "glad": Method(glad.glad, in_crowdkit=True),
    "mace": Method(mace.mace, in_crowdkit=True),
    "calibrated": Method(calibrated.calibrated),
    "crowdlab": Method(crowdlab.crowdlab, needs_probs=True),
}
PAPER_METHODS = ("standard", "softmax", "wawa", "zbs", "ds", "glad", "mace")
ENGINES = ("native", "crowdkit")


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


def check_names(name: str, engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(unknown("engine", engine, ENGINES))
    for part in members(str(name)):
        if part not in METHODS:
            raise InputError(unknown("method", part, [*METHODS, "agg"]))


def estimate(
    crowd: Crowd, name: str, *, engine: str = "native", seed: int = 0, settings: Mapping[str, Any] = {}
) -> np.ndarray:
    """Soft labels of shape (items, classes), by one method or an average."""
    check_names(name, engine)
    if len(crowd.classes) == 1:
        return np.ones(crowd.shape)

    def run(part: str) -> np.ndarray:
        method = METHODS[part]
        options = ({"seed": seed} if "seed" in method.defaults else {}) | dict(settings)
        if engine == "crowdkit" and method.in_crowdkit:
            from softcrowd.labels import crowdkit_engine  # takes seconds to import

            return crowdkit_engine.run(crowd, part, **options)
        return method.function(crowd, **options)

    return crowd.anchor(average(map(run, members(name))))
