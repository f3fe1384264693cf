"""What sets the schools apart: their rate of each class, and the items that divide them."""

import numpy as np
import pandas as pd

from softcrowd.curation.advice import ENOUGH_GOLD
from softcrowd.curation.groups import agreement_of_groups, rates_of_groups
from softcrowd.curation.points import Points
from softcrowd.notes import Note
from softcrowd.question import OPINIONS, Question

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


def describe_schools(question: Question, school: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The tables of the schools and of their items, and notes. ``school`` has each annotator's, or "".

    ``question`` has no repeats.
    """
    side, names = pd.factorize(school.mask(school == ""), sort=True)
    theirs = side[question.coded.annotator] >= 0
    points = Points.of(question).tamed().only(theirs)
    pairs = agreement_of_groups(points, side, names)
    within, across = (pairs["alpha"][(pairs["group"] == pairs["other_group"]) == same].mean() for same in (True, False))
    rates = rates_of_groups(question, theirs, side, names).drop(columns=["low", "high"])
    notes: list[str] = [Note("schools", number=_NUMBERS[len(names)], within=within, across=across)]
    if question.target != OPINIONS:
        notes.append(_by_gold(question, side, names))
    labels = question.coded.answers[question.coded.answer[theirs]]
    items = _divided(points, side[points.who], labels, names, question.coded.items)
    return rates.rename(columns={"group": "school"}), items, notes


def _by_gold(question: Question, side: np.ndarray, names: pd.Index) -> Note:
    coded, scheme = question.coded, question.scheme
    gold = question.gold.set_index("item")["gold"][lambda known: scheme.is_known(question.gold_of(known.index))]
    place = gold.index.get_indexer(coded.items)[coded.item]
    tested = (place >= 0) & (side[coded.annotator] >= 0)
    school = side[coded.annotator[tested]]
    if np.bincount(school, minlength=len(names)).min() < ENOUGH_GOLD:
        return Note("schools_undecided")
    number, answers = pd.factorize(coded.answers.append(pd.Index(gold)))
    gaps = scheme.gaps(answers, question.classes, coded.answer[tested], number[len(coded.answers) + place[tested]])
    errors = np.bincount(school, gaps) / np.bincount(school)
    said = ", ".join(
        f"{one:.3g} for {name}" if scheme.is_scale else f"{one:.0%} for {name}"
        for name, one in zip(names, errors, strict=True)
    )
    return Note("schools_on_gold", items=len(np.unique(place[tested])), errors=said)


def _divided(points: Points, side: np.ndarray, labels: pd.Index, names: pd.Index, ids: pd.Index) -> pd.DataFrame:
    """The items on which two schools' mean answers are a standard deviation of the votes apart, the clearest first.

    A school's label is that of its vote which is nearest to its mean.
    """
    cell, cells = pd.factorize(points.item.astype(np.int64) * len(names) + side, sort=True)
    votes, (item, school) = np.bincount(cell), np.divmod(cells, len(names))
    means = points.sums(cell, len(cells)) / votes[:, None]
    nearest = np.lexsort((points.squares - 2 * points.dot(means, cell), cell))[np.cumsum(votes) - votes]
    said = pd.DataFrame({"item": item, "school": names[school], "label": labels[nearest]})
    table = said.pivot(index="item", columns="school", values="label")
    starts = np.flatnonzero(np.diff(item, prepend=-1))
    gap = (np.maximum.reduceat(means, starts) - np.minimum.reduceat(means, starts)).max(axis=1)
    spread = np.sqrt((points.values.power(2).mean(axis=0) - np.square(points.values.mean(axis=0))).max())
    is_divided = (gap >= spread) & (table.nunique(axis=1) > 1)
    table = table.rename(columns=lambda name: f"label_school_{name.lower()}").rename_axis(columns=None)
    table = table.assign(gap=gap, votes=np.add.reduceat(votes, starts))[is_divided].reset_index()
    return table.assign(item=ids[table["item"]]).sort_values(["gap", "votes"], ascending=False, ignore_index=True)
