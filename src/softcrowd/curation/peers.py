"""Judge annotators against their peers on the same items, and against gold. No model of the truth is needed.

Each flag needs a large effect, and limits its false alarms for the whole crowd.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from softcrowd.curation.advice import CONTRARY, ENOUGH_GOLD, ENOUGH_VOTES, FALSE_ALARMS, LEANINGS, verdicts
from softcrowd.curation.points import Points
from softcrowd.curation.schools import Schools, find_schools
from softcrowd.notes import Note

_SECOND_VOICE = 10  # items shared with others than one's main peer
_CAVEATS = {
    "paired": "votes cannot show which of two annotators is off when they differ",
    "disputed": "differs from the others, but too few of them agree to show who is off",
    "weak": "the votes fit a weak annotator as well as a good one",
}


@dataclass(frozen=True)
class Seats:
    """Who answered what. ``unit`` numbers each vote's item or sentence, and ``who`` its annotator in ``names``."""

    unit: np.ndarray
    who: np.ndarray
    names: pd.Index

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each annotator's sum of ``values``, which has one a vote."""
        return np.bincount(self.who, values, len(self.names))

    def mean(self, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        return share(self.total(np.where(counted, values, 0)), self.total(counted))

    def of_peers(self, values: np.ndarray, trusted: np.ndarray) -> np.ndarray:
        """For each vote, the sum of ``values`` over the other ``trusted`` annotators' votes on its unit."""
        own = np.where(trusted[self.who], values, 0)
        return np.bincount(self.unit, own)[self.unit] - own

    def peers(self, trusted: np.ndarray) -> np.ndarray:
        return self.of_peers(np.ones(len(self.who)), trusted)

    @cached_property
    def everyone(self) -> np.ndarray:
        return np.ones(len(self.names), bool)

    @cached_property
    def shared(self) -> sparse.csr_array:
        """How many units each two annotators share."""
        seen = sparse.csr_array((np.ones(len(self.who)), (self.who, self.unit)))
        shared = seen @ seen.T
        return (shared - sparse.diags_array(shared.diagonal())).tocsr()

    @cached_property
    def witnessed(self) -> np.ndarray:
        """A mask of those who can be compared with more than one other annotator."""
        in_all, most = self.shared.sum(axis=1), self.shared.max(axis=1).toarray().ravel()
        return in_all - most >= np.minimum(_SECOND_VOICE, np.maximum(most / 2, 1))

    def typical(self, values: np.ndarray, evidence: np.ndarray, trusted: np.ndarray) -> np.ndarray:
        """For each annotator, the median of ``values`` among the ``trusted`` ones whom shared items link to them."""
        circle = connected_components(self.shared, directed=False)[1]
        known = pd.Series(np.where(trusted & (evidence > 0), values, np.nan))
        of_the_busy = known.where(evidence >= ENOUGH_VOTES).groupby(circle).transform("median")
        return of_the_busy.fillna(known.groupby(circle).transform("median")).to_numpy()


@dataclass(frozen=True)
class Suspicion:
    """One flag's case against each annotator.

    ``size`` is the effect, on a scale where 1 deserves the flag. ``innocent`` is the chance of so large an effect from
    someone who does not deserve it. ``evidence`` counts the votes or spans that it rests on.
    """

    size: np.ndarray
    innocent: np.ndarray
    evidence: np.ndarray
    reason: Callable[[int], str]

    def proven(self, enough: int) -> np.ndarray:
        tested = self.evidence >= enough
        return tested & (self.size >= 1) & (self.innocent * max(1, tested.sum()) < FALSE_ALARMS)


@dataclass(frozen=True)
class Comparison:
    """``columns`` are for the table of annotators. The ``useful`` ones are surely better than chance."""

    suspicions: dict[str, Suspicion]
    columns: dict[str, np.ndarray]
    evidence: np.ndarray
    useful: np.ndarray


def share(part: np.ndarray | float, whole: np.ndarray) -> np.ndarray:
    """NaN where the ``whole`` is nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def judged(
    seats: Seats,
    with_peers: Callable[[np.ndarray], Comparison],
    with_gold: Comparison | None,
    implied: Mapping[str, tuple[str, ...]],
    points: Points | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, list[str]]:
    """The table of annotators, and notes on what could not be told.

    ``with_peers`` compares everyone with those in a mask. A flag makes those that it has ``implied`` needless.
    Schools are looked for among the ``points``.
    """
    first = with_peers(seats.everyone)
    raised = {flag: one.proven(ENOUGH_VOTES) for flag, one in first.suspicions.items()}
    schools = _schools(points, raised, seed) if points else Schools.none(len(seats.names))
    suspect = np.any(list(raised.values()), axis=0) & ~schools.followers
    # Beside one annotator who is far off, the others look off the other way. So suspects are no witnesses.
    trusted = schools.member == 0 if schools else ~suspect
    second = first if trusted.all() else with_peers(trusted)
    reasons: list[dict[str, str]] = [{} for _ in seats.names]
    off_gold = np.zeros(len(reasons), bool)
    for flag, by_peers in second.suspicions.items():
        accused, found = by_peers.proven(ENOUGH_VOTES) & seats.witnessed & ~schools.followers, {}
        if with_gold:  # it can accuse someone alone, and can clear someone whom the peers accuse
            known = with_gold.suspicions[flag]
            accused &= ~((known.evidence >= ENOUGH_GOLD) & (known.size < 0.5))
            found = dict.fromkeys(np.flatnonzero(known.proven(ENOUGH_GOLD)).tolist(), known)
            off_gold[list(found)] = True
        found |= dict.fromkeys(np.flatnonzero(accused).tolist(), by_peers)
        for who, suspicion in found.items():
            if not any(flag in implied.get(earlier, ()) for earlier in reasons[who]):
                reasons[who][flag] = suspicion.reason(who)

    measured = first if schools else second
    columns = {name: np.where(np.isnan(one), first.columns[name], one) for name, one in measured.columns.items()}
    evidence, useful, by_gold = first.evidence, measured.useful | (schools.member >= 0), np.zeros(len(reasons), bool)
    if with_gold:
        columns |= with_gold.columns
        by_gold = with_gold.useful & (with_gold.evidence >= ENOUGH_GOLD)
        evidence, useful = np.maximum(evidence, with_gold.evidence), useful | by_gold
    flagged, few = np.array([bool(found) for found in reasons]), evidence < ENOUGH_VOTES
    doubts = {
        "paired": ~seats.witnessed & ~by_gold,
        "disputed": suspect & ~by_gold & (second.evidence < ENOUGH_VOTES),
        "weak": ~useful,
    }
    caveat = np.select(list(doubts.values()), [_CAVEATS[name] for name in doubts], "").astype(object)
    caveat[few] = [f"others or gold can check only {count:.0f} of the answers" for count in evidence[few]]
    is_kept = useful & ~doubts["disputed"] & ~(suspect & doubts["paired"])
    table = pd.DataFrame({"annotator": seats.names, "votes": np.bincount(seats.who), **columns})
    table = table.assign(**verdicts(reasons, few, is_kept, schools.names, off_gold))
    table["judged_votes"] = evidence.round().astype(int)
    table["caveat"] = np.where(flagged, "", caveat).astype(str)
    untold = ~flagged & ~few & (doubts["paired"] | doubts["disputed"])
    return table, [Note("too_few_peers", names=seats.names[untold])] if untold.any() else []


def _schools(points: Points, raised: Mapping[str, np.ndarray], seed: int) -> Schools:
    contrary = np.any([mask & (flag in CONTRARY) for flag, mask in raised.items()], axis=0)
    leanings = [mask for flag, mask in raised.items() if flag in LEANINGS]
    return find_schools(points, contrary, leanings, raised["near chance"], seed)
