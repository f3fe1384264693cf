"""Groups of annotators side by side: their agreement within and between them, and their rate of each class.

The items are taken as given, and the people as a sample of their group. So intervals and tests vary the people.
"""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy import sparse, special

from softcrowd.curation.peers import share
from softcrowd.curation.points import MEAN, Points, class_marks, incidence
from softcrowd.notes import Note
from softcrowd.question import SMALLEST_GROUP, Question

AGREEMENT = ["group", "other_group", "items", "alpha", "low", "high", "p"]
RATES = ["group", "annotators", "votes", "class", "rate", "low", "high", "p"]
LEVEL = 0.05
_SHUFFLES = 999
_HALF_WEIGHT = 10  # in the test, someone with this many votes counts half as much as the busiest


def compare_groups(question: Question, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The tables of agreement and of rates for the roster's groups, and notes. ``question`` has no repeats."""
    assert question.roster is not None
    points, named = Points.of(question), question.roster["group"].reindex(question.coded.annotators).fillna("")
    group, names = pd.factorize(named.mask(named == ""), sort=True)
    grouped = (group >= 0).sum()
    shared, group = _on_shared_items(points, group)
    notes: list[str] = [Note("ungrouped", annotators=left) for left in [grouped - (group >= 0).sum()] if left]
    if not shared.any():
        return pd.DataFrame(columns=AGREEMENT), pd.DataFrame(columns=RATES), [Note("no_groups")] if grouped else []
    shown, group = np.unique(np.append(-1, group), return_inverse=True)
    names, group = names[shown[1:]], group[1:] - 1

    chances = permutation_test(points.only(shared), _marked(question)[0].only(shared), group, seed)
    agreement = agreement_of_groups(points.only(shared), group, names).assign(p=chances[0])
    rates = rates_of_groups(question, shared, group, names).assign(p=np.tile(chances[1:], len(names)))
    if (least := _least_chance(np.bincount(group[group >= 0]))) > LEVEL:
        notes.append(Note("few_in_groups", least=least))
    return agreement, rates, notes


def _on_shared_items(points: Points, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the votes on items that two groups saw, and the groups without whoever then has none, or too few."""
    while True:
        own = group[points.who]
        cells = np.unique(points.item[own >= 0].astype(np.int64) * len(group) + own[own >= 0])
        shared = (own >= 0) & (np.bincount(cells // len(group), minlength=points.item.max() + 1) > 1)[points.item]
        left = np.where(np.bincount(points.who, shared, len(group)) > 0, group, -1)
        left[np.bincount(left + 1)[left + 1] < SMALLEST_GROUP] = -1
        if (left == group).all():
            return shared, group
        group = left


def agreement_of_groups(points: Points, group: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """Alpha for the pairs of votes within each group, and between each two. All go by the same chance disagreement.

    ``group`` numbers that of every annotator who has votes. The intervals are the jackknife's, over the annotators.
    """
    item, items, own = points.item, points.item.max() + 1, group[points.who]
    weight = 1 / (np.bincount(item)[item] - 1).clip(1)
    by_chance = 2 * (points.squares.mean() - np.square(points.values.mean(axis=0)).sum()) * len(item) / (len(item) - 1)
    gaps, pairs, present = [], [], []  # of each annotator with each group
    for inside in own == np.arange(len(names))[:, None]:
        present.append(votes := np.bincount(item, inside, items))
        squares = votes[item] * points.squares + np.bincount(item, inside * points.squares, items)[item]
        apart = squares - 2 * points.dot(points.sums(item, items, inside), item)
        gaps.append(np.bincount(points.who, weight * apart, len(group)) / (by_chance if by_chance > 1e-12 else np.nan))
        pairs.append(np.bincount(points.who, weight * (votes[item] - inside), len(group)))
    rows = []
    for one, other in combinations_with_replacement(range(len(names)), 2):
        sides = [(group == a) & (pairs[b] > 0) for a, b in ((one, other), (other, one))]
        if not sides[0].any():
            continue
        # Each pair is counted from both of its ends, and leaves with either.
        gap, met = (sides[0] * part[other] + (one != other) * sides[1] * part[one] for part in (gaps, pairs))
        without = 1 - share(gap.sum() - 2 * gap, (met.sum() - 2 * met).round(9))
        variance = sum((side.sum() - 1) * without[side].var() for side in sides[: 1 + (one != other)])
        reach, alpha = _t(min(side.sum() for side in sides)) * np.sqrt(variance), 1 - gap.sum() / met.sum()
        both = (present[one] * (present[other] - (one == other)) > 0).sum()
        rows.append(
            (names[one], names[other], both, alpha, np.maximum(alpha - reach, -1), np.minimum(alpha + reach, 1))
        )
    return pd.DataFrame(rows, columns=AGREEMENT[:-1])


def _marked(question: Question) -> tuple[Points, list[str]]:
    """The votes with a column a class, after one for the value on a scale, and the columns' names."""
    points, classes = Points.of(question), list(question.scheme.all_names(question.classes))
    if not question.scheme.is_scale:
        return points, classes
    marks = class_marks(question)[question.coded.answer]
    return replace(points, values=sparse.hstack([points.values, marks], "csr")), [MEAN, *classes]


def rates_of_groups(question: Question, counted: np.ndarray, group: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """Each group's mean over the items of the ``counted`` votes. Where it missed some, the others fill the gap."""
    points, classes = _marked(question)
    points = points.only(counted)
    item, own = pd.factorize(points.item)[0], group[points.who]
    cell = pd.factorize(item.astype(np.int64) * len(names) + own)[0]
    weight = 1 / np.bincount(cell)[cell]
    by_item = incidence(item, item.max() + 1, weight / np.bincount(item, weight)[item])
    by_group = incidence(own, len(names), weight / np.bincount(own, weight)[own])
    # Least squares for a level an item, plus an effect a group.
    present, met = (by_item @ incidence(own, len(names)).T).toarray(), by_group @ incidence(item, item.max() + 1).T
    means = (by_item @ points.values).toarray()
    excess = (by_group @ points.values).toarray() - met @ means
    effects = np.linalg.lstsq(np.eye(len(names)) - met @ present, excess, rcond=1e-9)[0]
    levels = means - present @ effects
    rates = levels.mean(axis=0) + effects

    # The error comes from how far a group's people are from each other, on the same items.
    by_person = incidence(points.who, len(group), weight / np.bincount(own, weight)[own])
    part = by_person.sum(axis=1)
    pulls = (by_person @ points.values).toarray() - (by_person @ incidence(item, len(levels)).T) @ levels
    # Their own votes drew their group's rate and their items' levels toward them, which this undoes.
    own_say = share(by_person @ by_item.sum(axis=0), part)
    pulls = ((pulls - part[:, None] * effects[group]) / (np.sqrt(1 - part) * (1 - own_say)).clip(1e-9)[:, None])[
        group >= 0
    ]
    members = incidence(group[group >= 0], len(names))
    people = np.bincount(group[group >= 0])
    reach = _t(np.maximum(2, 1 / (members @ np.square(part[group >= 0]))))[:, None] * np.sqrt(
        members @ np.square(pulls)
    )
    columns = [one.repeat(len(classes)) for one in (names, people, np.bincount(own))]
    ends, shares = np.array([rates, rates - reach, rates + reach]), slice(question.scheme.is_scale, None)
    ends[..., shares] = ends[..., shares].clip(0, 1)
    columns += [classes * len(names), *ends.reshape(3, -1)]
    return pd.DataFrame(dict(zip(RATES, columns, strict=False)))


def permutation_test(points: Points, marked: Points, group: np.ndarray, seed: int) -> np.ndarray:
    """The p-values for "people agree more within their group", then for "the groups differ" in each ``marked`` column.

    Whole annotators are dealt to the groups at random. Each statistic is held against the largest of all in each deal
    (Westfall and Young 1993), so where the groups are alike, the chance of any p under 0.05 is 5%.
    """
    people = np.flatnonzero(group >= 0)
    item, size = marked.item, np.bincount(marked.item)
    met = incidence(marked.who, len(group)) @ incidence(item, len(size)).T
    excess = marked.sums(marked.who, len(group)) - met @ (marked.sums(item, len(size)) / size.clip(1)[:, None])
    votes = np.bincount(marked.who, 1 - 1 / size[item], len(group))[people]
    excess, weight = excess[people] / (votes + _HALF_WEIGHT)[:, None], votes / (votes + _HALF_WEIGHT)

    some = points.sample(seed)
    departures = some.values.toarray() - some.habits()[some.who]
    agreed, shared = (some.by_pair(one)[people][:, people] for one in (departures, np.ones((len(departures), 1))))
    unusual = sparse.triu(agreed - shared * (agreed.sum() / shared.sum()), format="coo")

    def statistics(dealt: np.ndarray) -> list[float]:
        sums = np.zeros((dealt.max() + 1, excess.shape[1]))
        np.add.at(sums, dealt, excess)
        within = unusual.data @ (dealt.take(unusual.row) == dealt.take(unusual.col))
        return [within, *np.sqrt((1 / np.bincount(dealt, weight)) @ np.square(sums))]

    rng, own = np.random.default_rng(seed), group[people]
    scores = np.array([statistics(own), *(statistics(rng.permutation(own)) for _ in range(_SHUFFLES))])
    spread = scores.std(axis=0)
    scores = (scores - scores.mean(axis=0)) / np.where(spread > 1e-9 * np.abs(scores).max(axis=0), spread, np.inf)
    return (scores.max(axis=1)[:, None] >= scores[0] - 1e-9).mean(axis=0)


def _least_chance(sizes: np.ndarray) -> float:
    """That of dealing the people into the very same groups, under whichever names."""
    namings = special.gammaln(np.bincount(sizes) + 1).sum()
    return float(np.exp(namings + special.gammaln(sizes + 1).sum() - special.gammaln(sizes.sum() + 1)))


def _t(people: np.ndarray | int) -> np.ndarray:
    return special.stdtrit(np.asarray(people) - 1, 0.975)
