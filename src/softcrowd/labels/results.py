"""The table of `labels`, for any scheme and any number of questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.evaluation.ties import leaders
from softcrowd.ids import among, encode, texts
from softcrowd.labels.averages import members
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.estimating import estimate_soft
from softcrowd.labels.gather import GoldSource, crowd_of, default_method
from softcrowd.labels.registry import METHODS, check_suits, estimate, methods_for
from softcrowd.labels.unvoted import with_unvoted
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.known import gold_of, known_answers
from softcrowd.readers.questions import Questions, each, held_warnings, stacked, warn_by_question
from softcrowd.readers.votes import Votes
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import label_table
from softcrowd.schemes.spans import span_table

_FIRST_COLUMNS = ("question", "item", "sentence", "position", "token", "label", "confidence", "tie", "mean", "sd")
_LAST_COLUMNS = ("votes", "control")


@dataclass(frozen=True)
class Result:
    """One question's ``table``, and the ``method`` that made it."""

    table: pd.DataFrame
    method: str
    classes: list[str]
    scheme: Scheme


def labels_of(
    votes: Votes,
    gold: GoldSource | None = None,
    method: str | None = None,
    *,
    probs: Source | None = None,
    declared: bool = False,
    engine: str = "native",
    seed: int = 0,
) -> Result:
    """By default, by the scheme's own method. ``gold`` may add a class, unless the classes were ``declared``."""
    scheme = votes.scheme
    method = method or default_method(votes, scheme.labels_method)
    check_suits(method, scheme)
    if scheme.picks_one:
        crowd = crowd_of(votes, gold, probs, declared=declared)
        if gold is not None and crowd.has_gold.all() and len(crowd.items) > max(1, len(votes.gold)):
            _warn_of_gold_everywhere()
        return labels_of_crowd(crowd, method, engine=engine, seed=seed)
    items, known = voted_items(votes), known_answers(votes, gold)
    soft = soft_of(votes, items, known, method, engine=engine, seed=seed)
    table = scheme.decode(items, votes.classes, soft)
    if not scheme.of_tokens:
        table["votes"] = items["item"].map(votes.votes["item"].value_counts()).to_numpy()
        if len(known):
            table["control"] = among(items["item"], known["item"])
    elif unvoted := table["confidence"].isna().sum():
        warn(f"{unvoted:,} tokens have no votes. They stay in their sentences, with the tag O and no probabilities.")
    return Result(table, method, votes.classes, scheme)


def voted_items(votes: Votes) -> pd.DataFrame:
    """In natural order. Tokens are in reading order, and bring their whole sentence."""
    if not votes.scheme.of_tokens:
        return pd.DataFrame({"item": encode(votes.votes["item"])[1]})
    tokens = votes.items
    voted = tokens["sentence"][among(tokens["item"], votes.votes["item"])]
    return tokens[among(tokens["sentence"], voted)].reset_index(drop=True)


def soft_of(
    votes: Votes, items: pd.DataFrame, known: pd.DataFrame, method: str, *, engine: str = "native", seed: int = 0
) -> np.ndarray:
    """``estimate_soft`` for votes that were read, with their ``known_answers``."""
    if len(known) > 1 and among(votes.votes["item"], known["item"]).all():
        _warn_of_gold_everywhere()
    how: dict[str, Any] = {"anonymous": votes.anonymous, "keep_repeats": votes.keep_repeats}
    return estimate_soft(
        votes.votes, votes.classes, votes.scheme, items, method, gold=known, engine=engine, seed=seed, **how
    )


def _warn_of_gold_everywhere() -> None:
    warn(
        "There is gold for every item, so gold replaces all votes. "
        f"To use them, leave out {option('gold')}, or pass {option('no_gold', True)} for the export's own."
    )


def labels_of_crowd(crowd: Crowd, method: str, *, engine: str = "native", seed: int = 0) -> Result:
    """For votes that pick one class. With content, items without votes get a row too."""
    soft, classes = estimate(crowd, method, engine=engine, seed=seed), texts(crowd.classes)
    counts = crowd.anchor(crowd.counts.copy())
    table = label_table(crowd.items, classes, soft, counts if method == "majority" else None)
    table = table.assign(votes=crowd.item_votes, control=crowd.has_gold)
    knows_order = any(METHODS[part].schemes for part in members(method))  # then a tie of the commonest votes is none
    if not knows_order and (tied := (leaders(counts).sum(axis=1) > 1).sum()):
        left = table["tie"].sum()
        outcome = f"{left:,} stay tied, and get the first class" if left else "the annotators' records decide them"
        warn(
            f"The votes tie on {tied:,} of {len(table):,} items ({tied / len(table):.0%}); with {method}, "
            f"{outcome}. {option('min_confidence')} holds uncertain items back."
        )
    if crowd.content is not None:
        table = with_unvoted(table, crowd)
    probs = table[[f"p_{name}" for name in classes]].to_numpy()
    for name, values in crowd.scheme.summaries(classes, probs).items():
        table.insert(list(table).index("votes"), name, values)
    return Result(table, method, classes, crowd.scheme)


def labels_by_question(
    read: Votes | Questions,
    gold: GoldSource | None,
    method: str | None,
    *,
    probs: Source | None,
    declared: bool,
    engine: str,
    seed: int,
) -> dict[str, Result]:
    """A lone question has the name "". Of several, each that the ``method`` does not suit gets its own default."""
    how: dict[str, Any] = {"probs": probs, "declared": declared, "engine": engine, "seed": seed}
    if isinstance(read, Votes):
        return {"": labels_of(read, gold, method, **how)}
    questions, results, said = each(read), {}, {}
    methods = _methods(questions, method)
    if probs is not None and len(questions) > 1:
        raise InputError(
            f"{option('probs')} is for one question. Pick one of {quoted(questions)} with {option('label')}."
        )
    for name, votes in questions.items():
        with held_warnings() as said[name]:
            try:
                known = gold_of(name, gold, list(questions))
                results[name] = labels_of(votes, known, methods[name], **how)
            except InputError as error:
                raise InputError(f"Question {name!r}: {error}") from None
    warn_by_question(said)
    return results


def _methods(questions: Mapping[str, Votes], method: str | None) -> dict[str, str | None]:
    if method is None:
        return dict.fromkeys(questions)
    unsuited = [name for name, one in questions.items() if not set(members(method)) <= set(methods_for(one.scheme))]
    if len(unsuited) in (0, len(questions)):
        return dict.fromkeys(questions, method)
    warn(f"The method {method!r} does not suit the scheme of {quoted(unsuited)}, so the default is used there.")
    return {name: None if name in unsuited else method for name in questions}


def spans_by_question(read: Votes | Questions, results: Mapping[str, Result]) -> dict[str, Result]:
    """For the questions that ask for spans, results with a row a span."""
    found = {}
    for name, votes in span_questions(read).items():
        assert votes.sentences is not None
        tokens = results[name].table.merge(votes.items[["sentence", "position", "start", "end"]], how="left")
        text = tokens["sentence"].astype(object).map(votes.sentences.set_index("sentence")["text"].astype(object))
        found[name] = replace(results[name], table=span_table(tokens.assign(text=text)))
    return found


def span_questions(read: Votes | Questions) -> dict[str, Votes]:
    found = {name: votes for name, votes in each(read).items() if votes.scheme.of_tokens}
    if not found:
        schemes = dict.fromkeys(votes.scheme.name for votes in each(read).values())
        raise InputError(
            f"These votes have the scheme {quoted(schemes)}, so there are no spans to write. "
            f"If they are tags, pass {option('scheme', 'spans')}."
        )
    return found


def one_table(results: Mapping[str, Result]) -> pd.DataFrame:
    """Several questions' tables go below each other. A cell is empty where its column is for another question."""
    if "" in results:
        return results[""].table
    tables = {name: result.table for name, result in results.items()}
    whole = stacked({name: _with_room_for_blanks(table) for name, table in tables.items()})
    if all(list(table) == list(whole)[1:] for table in tables.values()):
        return whole
    ours = [*_FIRST_COLUMNS, *(column for column in whole if column.startswith("p_")), *_LAST_COLUMNS]
    return whole[[*(column for column in ours if column in whole), *(column for column in whole if column not in ours)]]


def _with_room_for_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Or whole numbers and truth values would turn into floats and objects beside empty cells."""
    types = {"i": "Int64", "b": "boolean"}
    return table.astype({name: types[kind.kind] for name, kind in table.dtypes.items() if kind.kind in types})
