"""From votes, gold and probabilities in any form that users give them, to one crowd."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias, TypeGuard

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.ids import among, distinct, encode, texts
from softcrowd.labels.crowd import COLUMNS, CROWDKIT_COLUMNS, Crowd, column_names, index_votes
from softcrowd.labels.given import aligned, with_gold
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import read_gold, read_probabilities, to_classes
from softcrowd.readers.options import from_keywords
from softcrowd.readers.questions import Questions, read_questions
from softcrowd.readers.votes import Votes, read_votes

VotesSource: TypeAlias = Votes | Questions | Source | Sequence[Source]
GoldSource: TypeAlias = Mapping[Any, Any] | pd.Series | Source


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def source_name(source: object, keyword: str) -> str:
    return str(source) if is_path(source) else keyword


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")


def as_votes(source: VotesSource, options: Mapping[str, Any]) -> Votes:
    """Read ``source``, unless it has been read."""
    read = from_keywords(options)
    if isinstance(source, Votes):
        if given := [name for name, value in options.items() if value is not None and name != "classes"]:
            raise InputError(f"These votes have been read already. Pass {option(given[0])} to read_votes instead.")
        return replace(source, classes=list(read.classes or source.classes))
    if isinstance(source, Questions):
        raise InputError(
            f"This takes one question, and these votes have {quoted(source)}. "
            f"Pick one, as in votes[{next(iter(source))!r}]."
        )
    return read_votes(_sources(source), read)


def as_questions(source: VotesSource, options: Mapping[str, Any]) -> Votes | Questions:
    """The same, for a caller that takes several questions."""
    if isinstance(source, Votes):
        return as_votes(source, options)
    if not isinstance(source, Questions):
        return read_questions(_sources(source), from_keywords(options))
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"These votes have been read already. Pass {option(given[0])} to read_votes instead.")
    return source


def is_bare(source: VotesSource, options: Mapping[str, Any]) -> TypeGuard[pd.DataFrame]:
    """Whether ``source`` is a DataFrame of single choices that needs no reading. It keeps the types of its ids."""
    if not isinstance(source, pd.DataFrame) or not options.keys() <= {"classes"}:
        return False
    labels = source.get("label")
    if isinstance(labels, pd.Series) and labels.dtype == object and labels.map(pd.api.types.is_list_like).any():
        return False
    who = [name for name in (*COLUMNS[:2], *CROWDKIT_COLUMNS[:2]) if name in source]
    return not ("question" in source and who and source.duplicated(who).any())


def _sources(source: Source | Sequence[Source]) -> list[Source]:
    sources: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or not all(is_path(one) or isinstance(one, pd.DataFrame) for one in sources):
        raise InputError(
            f"votes must be a pandas DataFrame, a path or what read_votes returns, not {type(source).__name__}."
        )
    return sources


def gather(
    source: VotesSource, gold: GoldSource | None, probs: Source | None, options: Mapping[str, Any]
) -> tuple[Crowd, pd.DataFrame]:
    """The crowd, and its table of votes. A DataFrame without reading options keeps the types of its ids."""
    if is_bare(source, options):
        crowd = index_votes(source, options.get("classes"))
        if gold is not None:
            crowd = with_gold(crowd, gold_series(gold, texts(crowd.classes)), source_name(gold, "gold"))
        return _with_probs(crowd, probs), source.rename(columns={column_names(source)[1]: "annotator"})
    votes = as_votes(source, options)
    return crowd_of(votes, gold, probs, declared=options.get("classes") is not None), votes.with_repeats


def crowd_of(votes: Votes, gold: GoldSource | None, probs: Source | None, *, declared: bool) -> Crowd:
    """``gold`` overrides the export's own. It may add classes, unless those were ``declared``."""
    if not votes.scheme.picks_one:
        raise InputError(
            f"The votes of {quoted(votes.names, 3)} have the scheme {votes.scheme.name!r}. Comparing methods, and "
            "a model of the items as a witness, need votes that pick one class: single or ordinal."
        )
    classes, voted = votes.classes, distinct(votes.votes["item"])
    known = votes.gold.set_index("item")["gold"]
    known, name = known[among(known.index, voted)], "the gold column"
    if len(known) > 1 and len(known) == len(voted):
        warn(
            f"{quoted(votes.names, 3)} has gold for every item, so gold replaces the votes of all {len(known):,}. "
            f"To use the votes, pass {option('no_gold', True)}."
        )
    if gold is not None:
        given, name = gold_as_text(gold, classes), source_name(gold, "gold")
        known = pd.concat([given, known.drop(given.index, errors="ignore")])
        unvoted = sorted(set(given[among(given.index, voted)]) - set(classes))
        if unvoted and not (declared or votes.scheme.is_scale) and given.isin(classes).any():
            warn(f"{name} has {quoted(unvoted)}, which nobody voted for. It is added to the classes.")
            classes = list(encode(pd.Series(classes + unvoted))[1])
    crowd = index_votes(votes.votes, classes, keep_repeats=votes.keep_repeats)
    crowd = replace(crowd, anonymous=votes.anonymous, scheme=votes.scheme)
    return _with_probs(with_gold(crowd, known, name), probs)


def default_method(votes: Crowd | Votes, usual: str) -> str:
    """The method for a user who names none: the ``usual`` one, or a plain one if it is not known who voted."""
    if not votes.anonymous:
        return usual
    plain = votes.scheme.anonymous_method
    meaning = ": each class's share" if votes.scheme.has_classes else ""
    warn(f"The votes do not say who cast them, which {usual!r} must know. So {plain!r} is used{meaning}.")
    return plain


def gold_series(gold: GoldSource, classes: Sequence[str]) -> pd.Series:
    """The true class by item id."""
    if isinstance(gold, Mapping | pd.Series):
        return pd.Series(gold, dtype=object).dropna()
    if isinstance(gold, pd.DataFrame) and gold.empty:
        return pd.Series(dtype=object)
    if is_path(gold) or isinstance(gold, pd.DataFrame):
        return read_gold(gold, classes)
    raise InputError(
        f"gold is a {type(gold).__name__}. "
        f"It must be a Series or dict from item id to class, or a table of item and gold."
    )


def gold_as_text(gold: GoldSource, classes: Sequence[str]) -> pd.Series:
    """The same, with ids as text and classes spelt as in ``classes``."""
    given = gold_series(gold, classes)
    return pd.Series(to_classes(texts(given), classes), pd.Index(texts(given.index), dtype="str"), dtype="str")


def _with_probs(crowd: Crowd, probs: Source | None) -> Crowd:
    if probs is None:
        return crowd
    is_keyed = isinstance(probs, pd.DataFrame) and "item" in probs.columns and "item" not in texts(crowd.classes)
    table = read_probabilities(probs, texts(crowd.classes)) if is_path(probs) or is_keyed else probs
    return replace(crowd, probs=aligned(table, crowd, source_name(probs, "probs")))


def without(votes: Votes, excluded: Iterable[object]) -> Votes:
    """Leave out the annotators ``excluded``, and say so in the summary."""
    names, table = texts([excluded] if isinstance(excluded, str) else excluded), votes.votes
    if not names:
        return votes
    if votes.anonymous:
        raise InputError(f"{option('exclude')} needs named annotators, and these votes do not say who cast them.")
    annotators = set(table["annotator"].unique())
    if strays := [name for name in names if name not in annotators]:
        raise InputError(f"{option('exclude')}: {unknown('annotator', strays[0], sorted(annotators))}")
    kept = table[~table["annotator"].isin(names)]
    if kept.empty:
        raise InputError(f"{option('exclude')} leaves no votes. Name fewer annotators.")
    lost = table["item"][~among(table["item"], kept["item"])].unique()
    if len(lost):
        warn(f"{len(lost):,} items lose every vote, and get no label: {quoted(lost, 5)}.")
    summary = f"{votes.summary}\nLeft out {len(table) - len(kept):,} votes by {quoted(names)}."
    return replace(votes, votes=kept, summary=summary)


def each_without(read: Votes | Questions, excluded: Iterable[object]) -> Votes | Questions:
    """The same for several questions, of which an annotator may have answered only some."""
    if isinstance(read, Votes):
        return without(read, excluded)
    names = texts(excluded)
    voters = {question: set(votes.votes["annotator"].unique()) for question, votes in read.items()}
    everyone = sorted(set().union(*voters.values()))
    if strays := [name for name in names if name not in everyone]:
        raise InputError(f"{option('exclude')}: {unknown('annotator', strays[0], everyone)}")
    return Questions({one: without(read[one], [name for name in names if name in voters[one]]) for one in read})
