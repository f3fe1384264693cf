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

from softcrowd.curation.flags import ENOUGH_GOLD, ENOUGH_VOTES
from softcrowd.notes import Note

_FALSE_ALARMS = 0.02  # how many annotators a rule may expect to flag wrongly, in the whole crowd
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
        return tested & (self.size >= 1) & (self.innocent * max(1, tested.sum()) < _FALSE_ALARMS)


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
) -> tuple[pd.DataFrame, list[str]]:
    """The table of annotators, and notes on what could not be told.

    ``with_peers`` compares everyone with those in a mask. A flag makes those that it has ``implied`` needless.
    """
    first = with_peers(seats.everyone)
    suspect = np.any([one.proven(ENOUGH_VOTES) for one in first.suspicions.values()], axis=0)
    # Beside one annotator who is far off, the others look off the other way. So suspects are no witnesses.
    second = with_peers(~suspect) if suspect.any() else first
    reasons: list[dict[str, str]] = [{} for _ in seats.names]
    for flag, suspicion in second.suspicions.items():
        for who, reason in _reasons(seats, suspicion, with_gold.suspicions[flag] if with_gold else None).items():
            if not any(flag in implied.get(earlier, ()) for earlier in reasons[who]):
                reasons[who][flag] = reason

    columns = {name: np.where(np.isnan(values), first.columns[name], values) for name, values in second.columns.items()}
    evidence, useful, by_gold = first.evidence, second.useful, np.zeros(len(reasons), bool)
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
    table = {
        "annotator": seats.names,
        "votes": np.bincount(seats.who),
        **columns,
        "flag": ["; ".join(found) for found in reasons],
        "advice": np.select([flagged, few, is_kept], ["review", "too few votes", "keep"], "unclear"),
        "reason": ["; ".join(found.values()) for found in reasons],
        "judged_votes": evidence.round().astype(int),
        "caveat": np.where(flagged, "", caveat).astype(str),
    }
    untold = ~flagged & ~few & (doubts["paired"] | doubts["disputed"])
    return pd.DataFrame(table), [Note("too_few_peers", names=seats.names[untold])] if untold.any() else []


def _reasons(seats: Seats, by_peers: Suspicion, by_gold: Suspicion | None) -> dict[int, str]:
    """Gold can accuse someone alone, and can clear someone whom the peers accuse."""
    accused = by_peers.proven(ENOUGH_VOTES) & seats.witnessed
    if by_gold is None:
        return {who: by_peers.reason(who) for who in np.flatnonzero(accused).tolist()}
    accused &= ~((by_gold.evidence >= ENOUGH_GOLD) & (by_gold.size < 0.5))
    found = {who: by_gold.reason(who) for who in np.flatnonzero(by_gold.proven(ENOUGH_GOLD)).tolist()}
    return found | {who: by_peers.reason(who) for who in np.flatnonzero(accused).tolist()}
