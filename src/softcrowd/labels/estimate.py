"""The one estimate: from a question in any scheme to its labels. Every command and a study use it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, held, warn
from softcrowd.ids import among
from softcrowd.labels.averages import average, members
from softcrowd.labels.crowd import Crowd, crowd_of, crowds_of
from softcrowd.labels.method_warnings import fault, lone_votes
from softcrowd.labels.registry import METHODS, check_names, check_usable, run
from softcrowd.notes import Note
from softcrowd.question import OPINIONS, Question


@dataclass(frozen=True)
class Labels:
    """``soft`` has a row for each of the question's ``rows``. ``notes`` say where it should not be trusted."""

    question: Question
    method: str
    soft: np.ndarray
    notes: tuple[str, ...] = ()

    @cached_property
    def support(self) -> np.ndarray:
        """What a label and its confidence go by. The one-hot rows of a majority would hide ties and weak leads."""
        if self.method == "majority" and self.question.scheme.picks_one:
            return run(crowd_of(self.question), "standard")
        return self.soft

    def decoded(self) -> pd.DataFrame:
        """The scheme's table, with a row for each of the question's ``rows``."""
        question = self.question
        table = question.scheme.decode(question.rows, question.classes, self.soft)
        if self.support is self.soft:
            return table
        by_support = question.scheme.decode(question.rows, question.classes, self.support)
        return table.assign(**by_support[["label", "confidence", "tie"]])

    def of_items(self, ids: pd.Series | pd.Index, soft: np.ndarray | None = None) -> np.ndarray:
        """The soft labels of any items, from ours or other ``soft`` ones. One without votes has its gold, or none."""
        question, soft = self.question, self.soft if soft is None else soft
        rows = pd.Index(question.rows["item"]).get_indexer(pd.Index(ids))
        found = np.where(rows[:, None] < 0, question.scheme.no_label, soft[rows])
        return question.scheme.anchored(found, question.gold_of(ids))


def default_method(question: Question) -> str:
    """For a user who names none: the scheme's, or a plain one if it is not known who voted."""
    scheme, usual = question.scheme, question.scheme.default_method
    if question.target == OPINIONS:
        return OPINIONS
    if not question.anonymous:
        return usual
    warn(Note("plain_shares" if scheme.has_classes else "plain_method", usual=usual, plain=scheme.anonymous_method))
    return scheme.anonymous_method


def estimate(question: Question, method: str | None = None, *, engine: str = "native", **settings: Any) -> Labels:
    """By one method or an average, and by default the scheme's own. The ``settings`` include the seed."""
    if question.has_both_kinds:
        return _led_by_people(question, method, engine=engine, **settings)
    with held() as notes:
        if question.target == OPINIONS and len(question.gold):
            warn(Note("opinions_have_no_gold", items=len(question.gold)))
            question = question.without_gold()
        method = method or default_method(question)
        check_names(method, engine)
        check_usable(method, question)
        if lone := lone_votes(question):
            warn(lone)
        has_view = not question.scheme.picks_one and any(METHODS[part].view for part in members(method))
        # An average of methods for single choices stays whole, so that a warning names it.
        parts = members(method) if has_view else [method]
        soft = average(_on_rows(question, part, engine, settings) for part in parts)
    return Labels(question, method, question.scheme.anchored(soft, question.known), tuple(dict.fromkeys(notes)))


def people_as_gold(question: Question, method: str | None = None, **settings: Any) -> tuple[Question, Labels]:
    """The candidates' votes, with the people's labels as further gold. And those labels."""
    if question.target == OPINIONS:
        raise InputError(
            f"{option('candidates')} holds models to the people's one answer, which opinions lack. To get the "
            f"people's opinions, name the models with {option('exclude')} instead."
        )
    whole, scheme = replace(question, candidates=()), question.scheme
    people, models = whole.without(question.candidates), whole.only(whole.votes["annotator"].isin(question.candidates))
    is_checked = people.coded.item_votes.max() > 1  # or else nothing shows whom to trust
    theirs = estimate(people, method if is_checked else scheme.anonymous_method, **settings)
    answers = pd.DataFrame(
        {"item": people.rows["item"].array, "gold": scheme.as_answers(theirs.decoded())}, dtype="str"
    )
    gold = pd.concat([question.gold, answers.iloc[people.voted_rows]]).drop_duplicates("item", ignore_index=True)
    return replace(models, gold=gold), theirs


def _led_by_people(question: Question, method: str | None, **settings: Any) -> Labels:
    """The people label the items that they saw, and the candidates the rest."""
    models, theirs = people_as_gold(question, method, **settings)
    ours, ids = estimate(models, method, **settings), question.rows["item"]
    soft = np.where(among(ids, theirs.question.coded.items)[:, None], theirs.of_items(ids), ours.of_items(ids))
    notes = () if among(models.coded.items, models.gold["item"]).all() else ours.notes
    return Labels(question, ours.method, question.scheme.anchored(soft, question.known), notes)


def _on_rows(question: Question, name: str, engine: str, settings: dict[str, Any]) -> np.ndarray:
    scheme, voted = question.scheme, question.voted_rows
    if scheme.has_classes and not question.classes:  # nobody ticked anything
        return np.empty((len(question.rows), 0))
    if not scheme.picks_one and name in METHODS and (view := METHODS[name].view):
        found = METHODS[name].function(view(question))[voted]
    else:
        found = scheme.together([_watched(crowd, name, engine, settings) for crowd in crowds_of(question)])
    soft = np.full((len(question.rows), found.shape[1]), scheme.no_label)
    soft[voted] = found
    return soft


def _watched(crowd: Crowd, name: str, engine: str, settings: dict[str, Any]) -> np.ndarray:
    """The published methods have known failures, so a user who names one is told of them. An average hides those of
    its parts."""
    if name in ("calibrated", OPINIONS) or any(METHODS[part].schemes or METHODS[part].needs for part in members(name)):
        return run(crowd, name, engine=engine, **settings)
    faults: dict[str, Note] = {}

    def parts() -> Iterator[np.ndarray]:
        for part in members(name):
            soft = run(crowd, part, engine=engine, **settings)
            if found := fault(crowd, soft):
                faults[part] = found
            yield soft

    soft = average(parts())
    if faults:
        part, found = next(iter(faults.items()))
        found = found if part == name else fault(crowd, soft) or Note("averages_in", part=part, found=found)
        warn(Note("failed_method", method=name, found=found, better="standard" if crowd.anonymous else "calibrated"))
    return soft
