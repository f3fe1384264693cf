"""Soft labels for any scheme, from a table of votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.errors import warn
from softcrowd.ids import encode
from softcrowd.labels import registry
from softcrowd.labels.answers import Answers, Ratings, Tags, Ticks
from softcrowd.labels.averages import average, members
from softcrowd.labels.crowd import Crowd, index_votes
from softcrowd.readers.known import known_ticks
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.scheme import Scheme

_LONE_SHARE = 0.9  # of the items, with one vote each, from which the user is warned


def estimate_soft(
    votes: pd.DataFrame,
    classes: Sequence[str],
    scheme: Scheme,
    items: pd.DataFrame,
    method: str,
    *,
    gold: pd.DataFrame | None = None,
    anonymous: bool = False,
    keep_repeats: bool = False,
    engine: str = "native",
    seed: int = 0,
    settings: Mapping[str, Any] = {},
) -> np.ndarray:
    """A row for each of ``items``, and a column a class. Numeric votes give two: the estimate and its sd.

    ``votes`` has item, annotator and label, as text. ``items`` has item, and must hold every voted one. For spans it
    also has sentence and token (or word), in reading order. ``gold`` is what ``known_answers`` gives. An item with
    neither votes nor gold gets the scheme's ``no_label``. The ``method`` must need no model of the items.
    """
    registry.check_names(method, engine)
    registry.check_suits(method, scheme)
    if anonymous:
        registry.check_needs_no_annotators(method, scheme)
    if not keep_repeats:
        votes = votes.drop_duplicates(["item", "annotator"], keep="last")
    given = _Given(votes, list(classes), scheme, items, gold, anonymous, engine, seed, settings)
    if not scheme.has_classes:
        return _numbers(given, method)
    if scheme.picks_one:
        return _choices(given, method, given.classes)
    return (_tags if scheme.of_tokens else _ticks)(given, method)


@dataclass(frozen=True)
class _Given:
    votes: pd.DataFrame
    classes: list[str]
    scheme: Scheme
    items: pd.DataFrame
    gold: pd.DataFrame | None
    anonymous: bool
    engine: str
    seed: int
    settings: Mapping[str, Any]

    def rows(self, ids: pd.Index | pd.Series) -> np.ndarray:
        return pd.Index(self.items["item"]).get_indexer(pd.Index(ids))

    def known(self) -> pd.DataFrame:
        """The gold in the order of the items, with NaN for none."""
        gold = pd.DataFrame(columns=["item", "gold"], dtype="str") if self.gold is None else self.gold
        return gold.set_index("item").reindex(self.items["item"])

    def estimate(self, crowd: Crowd, method: str, gold: np.ndarray) -> np.ndarray:
        """``gold`` has a class or -1 for each of the crowd's items."""
        known = np.flatnonzero(gold >= 0)
        crowd = replace(crowd, gold_items=known, gold_labels=gold[known], anonymous=self.anonymous)
        return registry.estimate(crowd, method, engine=self.engine, seed=self.seed, settings=self.settings)


def indexed(votes: pd.DataFrame) -> tuple[Answers, pd.Series, pd.Index, pd.Index]:
    """The votes in canonical order with their labels, and the ids of the items and the annotators."""
    (item, items), (annotator, annotators) = encode(votes["item"]), encode(votes["annotator"])
    order = np.lexsort((pd.factorize(votes["label"], sort=True)[0], annotator, item))
    return Answers(item[order], annotator[order]), votes["label"].iloc[order], items, annotators


def _choices(given: _Given, method: str, classes: list[str]) -> np.ndarray:
    crowd = index_votes(given.votes, classes, keep_repeats=True)
    if given.scheme.picks_one:
        crowd = replace(crowd, scheme=given.scheme)
    gold, rows = given.scheme.codes(given.known()["gold"], classes), given.rows(crowd.items)
    soft = given.scheme.targets(gold, len(classes))
    soft[rows] = given.estimate(crowd, method, gold[rows])
    return soft


def _numbers(given: _Given, method: str) -> np.ndarray:
    answers, labels, items, _ = indexed(given.votes)
    gold, rows = given.known()["gold"].to_numpy(float, na_value=np.nan), given.rows(items)
    ratings = Ratings(answers.item, answers.annotator, labels.to_numpy(float), gold[rows])
    soft = np.full((len(gold), 2), np.nan)
    soft[rows] = average(_by_own_method(part, ratings) for part in members(method))
    return np.where(np.isnan(gold)[:, None], soft, np.c_[gold, np.zeros(len(gold))])


def _ticks(given: _Given, method: str) -> np.ndarray:
    (answers, labels, items, annotators), known = indexed(given.votes), given.known()
    if "judged" in known:
        soft = known_ticks(known.fillna(""), given.classes)
    else:
        soft = MULTILABEL.targets(MULTILABEL.codes(known["gold"], given.classes), len(given.classes))
    rows = given.rows(items)
    ticks = Ticks(answers.item, answers.annotator, MULTILABEL.ticks(labels, given.classes), soft[rows])

    def of_one_class(part: str, column: int) -> np.ndarray:
        name, label = given.classes[column], ticks.ticked[:, column].astype(np.int32)
        crowd = Crowd(ticks.item, ticks.annotator, label, items, annotators, pd.Index([f"not {name}", name]))
        return given.estimate(crowd, part, np.nan_to_num(ticks.gold[:, column], nan=-1).astype(int))[:, 1]

    def by(part: str) -> np.ndarray:
        if _is_own(part):
            return _by_own_method(part, ticks)
        return np.stack([of_one_class(part, column) for column in range(len(given.classes))], axis=1)

    if given.classes:
        soft[rows] = average(map(by, _parts(method)))
    return soft


def _tags(given: _Given, method: str) -> np.ndarray:
    def by(part: str) -> np.ndarray:
        if _is_own(part):
            tags = _as_tags(given)
            soft = given.scheme.targets(tags.gold, len(tags.classes))
            free = np.setdiff1d(tags.item, np.flatnonzero(tags.gold >= 0))
            soft[free] = _by_own_method(part, tags)[free]
            return soft
        # O goes last, so that a tie goes to the span: people miss spans more often than they invent them.
        outside, *others = given.classes
        return np.roll(_choices(given, part, [*others, outside]), 1, axis=1)

    return average(map(by, _parts(method)))


def _as_tags(given: _Given) -> Tags:
    votes, items, scheme = given.votes, given.items, given.scheme
    # Someone who tagged a sentence twice counts as two annotators.
    again = votes.groupby(["item", "annotator"], sort=False).cumcount(ascending=False).to_numpy()
    annotator = np.unique(encode(votes["annotator"])[0] * (again.max() + 1) + again, return_inverse=True)[1]
    token = given.rows(votes["item"])
    order = np.lexsort((annotator, token))
    return Tags(
        token[order],
        annotator[order],
        scheme.codes(votes["label"], given.classes)[order],
        given.classes,
        items["token" if "token" in items else "word"].to_numpy(object),
        encode(items["sentence"])[0],
        scheme.codes(given.known()["gold"], given.classes),
    )


def _is_own(name: str) -> bool:
    return name in registry.METHODS and bool(registry.METHODS[name].schemes)


def _parts(method: str) -> list[str]:
    """An average of methods for single choices stays whole, so that its warnings name it."""
    return members(method) if any(map(_is_own, members(method))) else [method]


def _by_own_method(name: str, answers: Answers) -> np.ndarray:
    votes = answers.item_votes[answers.item_votes > 0]
    if (votes == 1).mean() >= _LONE_SHARE:
        warn(
            f"{(votes == 1).sum():,} of {len(votes):,} items have only one vote. The annotators' skill, and so how "
            "sure a label is, cannot be known from these votes. Have some items labelled three times."
        )
    return registry.METHODS[name].function(answers)
