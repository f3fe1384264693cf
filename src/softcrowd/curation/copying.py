"""Pairs of annotators who share wrong answers beyond chance.

Two copies can outvote the others, so "wrong" means against the plurality of the item's remaining votes.
Two experts also dissent together, as do two people with one bias. The null chance allows for both.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special

from softcrowd.labels.crowd import Crowd

_FEWEST_SHARED = 5
_POPULAR = 30  # an answer that more people gave is no secret; skipping those keeps the search linear
_PARTNERS = 3
_FALSE_ALARMS = 0.01  # for the whole crowd
_EXCESS = 0.5  # of the dissents that chance would leave unshared, this many must be shared
_Votes = tuple[np.ndarray, np.ndarray]


def copying(crowd: Crowd, consensus: np.ndarray) -> dict[int, str]:
    order = np.argsort(crowd.annotator, kind="stable")
    edges = np.concatenate([[0], np.cumsum(crowd.annotator_votes)])
    item, label = crowd.item[order], crowd.label[order]
    prior = np.bincount(consensus, minlength=len(crowd.classes)) + 1.0
    meetings = (crowd.item_votes * (crowd.item_votes - 1)).sum()
    pairs = min(meetings / _FEWEST_SHARED, len(crowd.annotators) * (len(crowd.annotators) - 1)) / 2
    overall = (crowd.counts * (crowd.counts - 1)).sum() / max(1, meetings)
    reasons: dict[int, str] = {}
    for pair in _suspects(crowd):
        votes = [(item[edges[j] : edges[j + 1]], label[edges[j] : edges[j + 1]]) for j in pair]
        shared, dissents, expected, p = _test(crowd, votes[0], votes[1], prior, overall)
        if p * pairs < _FALSE_ALARMS:
            for one, other in (pair, pair[::-1]):
                reasons[one] = (
                    f"shares {shared:,} of {dissents:,} answers that go against the other votes with "
                    f"'{crowd.annotators[other]}', where chance gives {expected:,.0f}"
                )
    return reasons


def _suspects(crowd: Crowd) -> Iterator[tuple[int, int]]:
    """For each annotator, the few others who most often dissent alike. The one with fewer votes comes first."""
    if len(crowd.classes) < 2:
        return
    cells, top = crowd.cells, np.partition(crowd.counts, -2, axis=1)[:, -2:]
    rival = np.where(cells.votes == top[cells.item, 1], top[cells.item, 0], top[cells.item, 1])
    dissent = ((cells.votes - 2 < rival) & (cells.votes <= _POPULAR))[cells.of_vote]
    place = (crowd.annotator[dissent], cells.of_vote[dissent])
    gave = sparse.csr_array((np.ones(dissent.sum(), np.int32), place), (len(crowd.annotators), len(cells.item)))
    together, totals = (gave @ gave.T).tocoo(), gave.sum(axis=1)
    often = (together.data >= _FEWEST_SHARED) & (together.row != together.col)
    one, other = together.row[often], together.col[often]
    order = np.lexsort((-together.data[often] / np.sqrt(totals[other]), one))
    close = order[np.arange(len(order)) - np.searchsorted(one[order], one[order]) < _PARTNERS]
    for a, b in np.unique(np.sort(np.c_[one[close], other[close]], axis=1), axis=0).tolist():
        yield (a, b) if crowd.annotator_votes[a] <= crowd.annotator_votes[b] else (b, a)


def _test(
    crowd: Crowd, first: _Votes, second: _Votes, prior: np.ndarray, overall: float
) -> tuple[int, int, float, float]:
    """Shared dissents, all dissents, the number that chance would share, and the p-value."""
    k, at = len(crowd.classes), np.searchsorted(second[0], first[0]).clip(max=len(second[0]) - 1)
    both = (second[0][at] == first[0]) & (crowd.item_votes[first[0]] > 2) & (np.diff(first[0], prepend=-1) > 0)
    answers, rows = (first[1][both], second[1][at[both]]), np.arange(both.sum())
    rest = crowd.counts[first[0][both]].astype(float)
    for answer in answers:
        rest[rows, answer] -= 1
    others, plurality = rest.sum(axis=1), rest.argmax(axis=1)

    # With errors spread evenly, agreement above chance is the product of two annotators' skills. The
    # skills come from agreement with the rest alone, which copying cannot inflate.
    def above_chance(share: float) -> float:
        return (share - 1 / k) / (1 - 1 / k)

    among_rest = ((rest * (rest - 1)).sum() + 10 * overall) / ((others * (others - 1)).sum() + 10)
    rest_skill = np.sqrt(np.clip(above_chance(among_rest), 0.01, 0.98))
    skills = []
    for answer in answers:
        met = rest[rows, answer] / others
        generous = above_chance(met.mean() + met.std() / np.sqrt(len(met))) / rest_skill
        skills.append(np.clip(generous, 0, 0.99))

    def chance_of(skill: float, answer: np.ndarray) -> np.ndarray:
        return (1 - skill) / k + skill * (answer[:, None] == np.arange(k))

    by_rest = np.log(prior) + rest * np.log1p(k * rest_skill / (1 - rest_skill))
    results = []
    for lead, follow in ((0, 1), (1, 0)):
        against = rest[rows, answers[lead]] < rest.max(axis=1)
        said = answers[lead][against]
        truth = special.softmax(by_rest[against] + np.log(chance_of(skills[lead], said)), axis=1)
        by_skill = (truth * chance_of(skills[follow], said)).sum(axis=1)
        habit = np.bincount(plurality * k + answers[follow], minlength=k * k).reshape(k, k)
        by_habit = (habit[plurality[against], said] - (answers[follow][against] == said)) / habit.sum(axis=1)[
            plurality[against]
        ]
        shared, dissents, expected = (
            int((answers[follow][against] == said).sum()),
            len(said),
            np.maximum(by_skill, by_habit).sum(),
        )
        enough = shared >= _FEWEST_SHARED and shared - expected >= _EXCESS * (dissents - expected)
        results.append(
            (shared, dissents, expected, special.bdtrc(shared - 1, dissents, expected / dissents) if enough else 1.0)
        )
    return max(results, key=lambda result: result[3])
