"""The table of votes to buy, from the needs of one question or several."""

from collections.abc import Iterator, Mapping
from functools import reduce
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.curation.buying.needs import MOST_VOTES, Needs
from softcrowd.curation.buying.spending import spend
from softcrowd.curation.buying.staffing import NOBODY, assign
from softcrowd.errors import InputError
from softcrowd.notes import Note


def checked_count(name: str, count: object) -> int:
    if not isinstance(count, Integral) or isinstance(count, bool) or count < 0:
        raise InputError(f"{name} is the number to list: a whole number, 0 or more, not {count!r}.")
    return int(count)


def plan(needs: Mapping[str, Needs], budget: int, seed: int, roster: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row a vote, the best first. Of several questions, a row asks for all, and is worth what it brings to each."""
    items = reduce(lambda known, more: known.append(more).unique(), (one.items for one in needs.values()))
    places = {name: items.get_indexer(one.items) for name, one in needs.items()}
    worth = np.zeros((len(items), MOST_VOTES))
    for name, one in needs.items():
        worth[places[name]] += one.worth
    skill, flagged = _pool(needs)
    limits = pd.Series(np.inf, skill.index)
    if roster is not None:  # a newcomer counts as typical
        limits, flagged = (
            roster["limit"].drop(flagged, errors="ignore"),
            [one for one in flagged if one in roster.index],
        )
        skill = skill.reindex((limits := limits[limits > 0]).index, fill_value=1.0)
    seen = _seen(needs, items, skill.index)
    free = len(skill) - np.diff(seen.indptr) if len(skill) else np.full(len(items), MOST_VOTES)

    rows = spend(worth, free, budget, np.random.default_rng(seed))
    who = assign(rows, seen, skill.to_numpy(), limits.to_numpy())
    bought = np.bincount(rows, minlength=len(items))
    # Objects, so that ids which are numbers stay whole beside an empty cell.
    names = np.array([*skill.index, ""], object)[who]
    table = pd.DataFrame({"item": items[rows], "annotator": names, "reason": _reasons(needs, places, bought)[rows]})
    table = table.astype({"reason": "str"})

    notes = [
        _size(len(rows), int(np.count_nonzero(bought)), budget),
        *_staff(who, len(skill), flagged, roster is not None),
    ]
    figures = {}
    for name, one in needs.items():
        outlook = one.outlook(bought[places[name]])
        notes += [Note("of_question", names=[name], note=note) if name else note for note in outlook.notes]
        figures[name] = outlook.figures
    table.attrs = {"notes": notes, **(figures.get("", {"questions": figures}))}
    return table


def _pool(needs: Mapping[str, Needs]) -> tuple[pd.Series, list[object]]:
    """The skill of those whom no question's audit flags, and the others."""
    flagged = list(dict.fromkeys(name for one in needs.values() for name in one.flagged))
    skills = [one.skill for one in needs.values() if len(one.skill)] or [pd.Series(dtype=float)]
    return pd.concat(skills).groupby(level=0, sort=False).mean().drop(flagged), flagged


def _seen(needs: Mapping[str, Needs], items: pd.Index, annotators: pd.Index) -> sparse.csr_array:
    """Of shape (items, annotators), with an entry for each pair that has met."""
    item = np.concatenate([items.get_indexer(pd.Index(one.seen["item"])) for one in needs.values()])
    who = np.concatenate([annotators.get_indexer(pd.Index(one.seen["annotator"])) for one in needs.values()])
    kept = who >= 0
    return sparse.csr_array((np.ones(kept.sum()), (item[kept], who[kept])), (len(items), len(annotators)))


def _reasons(needs: Mapping[str, Needs], places: Mapping[str, np.ndarray], bought: np.ndarray) -> np.ndarray:
    """For each item that gets votes, the reason of the question that needs them most."""
    first = np.full((len(needs), len(bought)), -1.0)
    for number, (name, one) in enumerate(needs.items()):
        first[number, places[name]] = one.worth[:, 0]
    neediest, reasons = first.argmax(axis=0), np.full(len(bought), "", object)
    for number, (name, one) in enumerate(needs.items()):
        own = np.flatnonzero(((neediest == number) & (bought > 0))[places[name]])
        reasons[places[name][own]] = [f"question '{name}': {text}" if name else text for text in one.reasons(own)]
    return reasons


def _size(rows: int, items: int, budget: int) -> str:
    if not rows:
        return Note("nothing_to_buy" if budget else "no_budget")
    return Note("buy_fewer" if rows < budget else "buy", votes=rows, items=items, kept=budget - rows, most=MOST_VOTES)


def _staff(who: np.ndarray, pool: int, flagged: list[object], has_roster: bool) -> Iterator[str]:
    if not len(who):
        return
    if not (pool or flagged or has_roster):
        yield Note("nobody_named")
        return
    if len(loads := np.bincount(who[who != NOBODY])):
        yield Note("workload", annotators=(loads > 0).sum(), most=loads.max())
    if unnamed := (who == NOBODY).sum():
        yield Note("beyond_roster" if has_roster else "someone_new", votes=unnamed)
    if flagged:
        yield Note("not_asked", names=flagged)
