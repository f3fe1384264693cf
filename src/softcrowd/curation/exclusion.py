"""Whom to leave out of the labels. A flag alone is not enough: the held-out votes must agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.curation.advice import CONTRARY, LEANINGS, REVIEW
from softcrowd.curation.points import Points

_SURE = 2.0  # standard errors, by which leaving people out must help
_PRIOR_VOTES = np.geomspace(0.01, 100, 41)


def exclusions(people: pd.DataFrame, points: Points, copiers: Sequence[Sequence[object]]) -> dict[str, np.ndarray]:
    """Two columns for the table ``people``, whose rows ``points`` numbers: whom to leave out, and why a suspect stays.

    Gold and copying need no support from the held-out votes.
    """
    flags = [set(flag.split("; ")) - set(LEANINGS) for flag in people["flag"]]
    suspect = (people["advice"] == REVIEW).to_numpy()
    school = people.reindex(columns=["school"], fill_value="")["school"].to_numpy()
    is_copy = np.zeros(len(people), bool)
    for names in copiers:
        group = np.flatnonzero(people["annotator"].isin(names))
        is_copy[np.delete(group, people["votes"].to_numpy()[group].argmax())] = True
    stays = {
        "they are a school, so settle the guidelines with them": school != "",
        "the labels allow for a leaning": [not own for own in flags],
        "one of those who answer alike should stay": [own == {"copying"} for own in flags],
        "first ask whether they misread the task, or mean it": [own <= set(CONTRARY) for own in flags],
    }
    cases = [suspect & ~is_copy & np.array(mask) for mask in stays.values()]
    because = np.select(cases, list(stays), "").astype(object)
    proven = is_copy | ((because == "") & np.array(["poor on gold" in own for own in flags]))
    if (noise := suspect & ~proven & (because == "")).any():
        # A school's votes say little about another's, so each is tried apart, with those who are in none.
        sides = [~proven & np.isin(school, ["", one]) for one in sorted(set(school) - {""}) or [""]]
        gains = np.zeros(points.item.max() + 1)
        for some in (points.only(side[points.who]) for side in sides):
            saved = held_out_errors(some, np.ones(len(some.who), bool)) - held_out_errors(some, ~noise[some.who])
            gains += np.bincount(some.item, saved, len(gains))
        if gains.mean() <= _SURE * gains.std() / np.sqrt(len(gains)):
            because[noise] = "held-out votes are predicted no better without theirs"
    return {"exclude": suspect & (because == ""), "kept_because": because.astype(str)}


def held_out_errors(points: Points, counted: np.ndarray) -> np.ndarray:
    """The squared error in predicting each vote, of anyone, from the others on its item that are ``counted``.

    The prediction is their mean, drawn toward the crowd's by as many votes as suits it best.
    """
    item, items = points.item, points.item.max() + 1
    usual = points.values.mean(axis=0)
    votes = np.bincount(item, counted, items)
    pull = points.sums(item, items, counted) - votes[:, None] * usual
    own = points.squares - 2 * (points.values @ usual) + usual @ usual
    along = points.dot(pull, item) - (pull @ usual)[item]
    # Without the vote itself: how many others there are, and their pull's product with it and with itself.
    others = (votes[item] - counted).astype(int)
    hits, sizes = along - counted * own, np.square(pull).sum(axis=1)[item] - counted * (2 * along - own)
    trusts = 1 / (np.arange(others.max() + 1) + _PRIOR_VOTES[:, None])
    trust = trusts[np.argmin(trusts**2 @ np.bincount(others, sizes) - 2 * trusts @ np.bincount(others, hits))][others]
    return own - 2 * trust * hits + trust**2 * sizes
