"""The methods by name."""

from typing import Any

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.labels.averages import average, members
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods import (
    bwa,
    calibrated,
    crowdlab,
    ds,
    ebcc,
    glad,
    graded,
    joint,
    mace,
    majority,
    mean,
    median,
    opinions,
    robust,
    segments,
    softmax,
    standard,
    ticks,
    wawa,
    zbs,
)
from softcrowd.question import Question
from softcrowd.schemes.scheme import Scheme

METHODS = {
    "majority": majority.METHOD,
    "standard": standard.METHOD,
    "softmax": softmax.METHOD,
    "wawa": wawa.METHOD,
    "zbs": zbs.METHOD,
    "ds": ds.METHOD,
    "glad": glad.METHOD,
    "mace": mace.METHOD,
    "ebcc": ebcc.METHOD,
    "bwa": bwa.METHOD,
    "calibrated": calibrated.METHOD,
    "opinions": opinions.METHOD,
    "crowdlab": crowdlab.METHOD,
    "joint": joint.METHOD,
    "graded": graded.METHOD,
    "median": median.METHOD,
    "robust": robust.METHOD,
    "mean": mean.METHOD,
    "ticks": ticks.METHOD,
    "segments": segments.METHOD,
}
ENGINES = ("native", "crowdkit")


def check_names(name: str, engine: str = "native") -> None:
    if engine not in ENGINES:
        raise InputError(unknown("engine", engine, ENGINES))
    for part in members(str(name)):
        if part not in METHODS:
            raise InputError(unknown("method", part, [*METHODS, "agg"]))


def methods_for(scheme: Scheme) -> list[str]:
    """The methods that suit a scheme: its own, and those for single choices if it has classes.

    A model of the items gives one class an item, so the methods that rest on one need such votes.
    """
    own = [name for name, method in METHODS.items() if scheme.name in method.schemes]
    usual = [name for name, method in METHODS.items() if scheme.has_classes and not method.schemes]
    return own + [name for name in usual if scheme.picks_one or not needs_model(name)]


def check_suits(name: str, scheme: Scheme) -> None:
    check_names(name)
    suited = methods_for(scheme)
    for part in members(name):
        if part not in suited:
            made_for = METHODS[part].schemes
            hint = f" If the votes are {made_for[0]}, pass {option('scheme', made_for[0])}." if made_for else ""
            raise InputError(
                f"The method {name!r} cannot take votes of the scheme {scheme.name!r}. Leave out {option('method')} "
                f"for {scheme.default_method!r}, or choose from {quoted(suited, 30)}.{hint}"
            )


def foundations(name: str) -> list[str]:
    """Every method that the method ``name`` rests on, directly or through another."""
    direct = {part for need in METHODS[name].needs for part in members(need)}
    return sorted(direct.union(*map(foundations, direct)))


def needs_probs(name: str) -> bool:
    return any(METHODS[part].needs_probs for part in (name, *foundations(name)))


def needs_features(name: str) -> bool:
    return any(METHODS[part].needs_features for part in (name, *foundations(name)))


def needs_model(name: str) -> bool:
    """Whether the method or average ``name`` rests on a model's probabilities: a user's, or from the content."""
    check_names(name)
    return any(needs_probs(part) or needs_features(part) for part in members(name))


def check_usable(name: str, question: Question) -> None:
    scheme = question.scheme
    check_suits(name, scheme)
    if question.anonymous and any(METHODS[part].needs_annotators for part in members(name)):
        usable = [known for known in methods_for(scheme) if not METHODS[known].needs_annotators]
        raise InputError(
            f"The method {name!r} must know who cast each vote, and these votes do not say. "
            f"Choose one of {quoted(usable)}, such as {option('method', scheme.anonymous_method)}."
        )


def run(crowd: Crowd, name: str, *, engine: str = "native", seed: int = 0, **settings: Any) -> np.ndarray:
    """The soft labels of a method or an average on single choices, with nothing checked."""

    def by(part: str) -> np.ndarray:
        method = METHODS[part]
        options = {key: value for key, value in {"seed": seed, **settings}.items() if key in method.parameters}
        if len(crowd.classes) == 1:
            return np.ones(crowd.shape)
        if engine == "crowdkit" and method.in_crowdkit:
            from softcrowd.labels import crowdkit_engine  # takes seconds to import

            return crowdkit_engine.run(crowd, part, **options)
        return method.function(crowd, *(run(crowd, need, seed=seed) for need in method.needs), **options)

    return crowd.anchor(average(map(by, members(name))))
