"""Blocs: annotators whose answers are nearly the same.

That alone proves nothing, since two good annotators agree too. They must also be wrong together, which takes gold,
or at least two others who agree with each other against them. And they must be far closer than the others are to
their own nearest peers, or they are just one school of opinion among two.
"""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy import special
from scipy.sparse import csgraph

from softcrowd.curation.overlap import compare
from softcrowd.curation.pairs import Pairs
from softcrowd.curation.points import Points
from softcrowd.errors import quoted
from softcrowd.labels.crowd import Crowd

_FALSE_ALARMS = 0.01  # for the whole crowd
_CLOSE, _TWINS = 0.75, 0.9  # kappas: a pair is examined above the first, and too close to ignore above the second
_TWINS_DIFFER = 0.05  # on more of their items, a member was linked to the twins by luck
_CLOSER = 4  # copies disagree at most a quarter as often as independent work would make them
_SURE = 3.0  # standard errors
_FEWEST_SHARED = 20  # items, for a pair's disagreement to be a yardstick
_FEWEST_GOLD, _RIGHT = 30, 0.98  # a bloc that is this right on this much gold is not accused
_MOST_BLOCS = 100  # each costs a pass over the votes, so only those with most shared items are examined


class Verdict(Enum):
    COPYING = "wrong together, and too close for separate work"
    DEPENDENT = "wrong together, but perhaps only of one mind"
    UNDECIDED = "nothing shows whether they are right or wrong together"


@dataclass(frozen=True)
class Bloc:
    """Its ``members`` ``agreed`` on that share of their items. ``evidence`` is a phrase on their errors.

    A bloc that is ``merged`` has its votes counted once. That costs nothing even if its members are simply right.
    """

    members: np.ndarray
    verdict: Verdict
    agreed: float
    merged: bool = True
    evidence: str = ""

    def reason(self, crowd: Crowd, member: int) -> str:
        others = quoted(crowd.annotators[self.members[self.members != member]], 3)
        return f"agrees with {others} on {self.agreed:.0%} of their shared items, {self.evidence}"


def find_blocs(crowd: Crowd, everyone: Pairs, pairs: Pairs, kappa: np.ndarray) -> list[Bloc]:
    """``pairs`` are those among ``everyone`` that share enough items for their ``kappa`` to mean something."""
    people, differed = len(crowd.annotators), pairs.shared - pairs.agreed
    usual = ((everyone.shared - everyone.agreed).sum() - differed) / np.maximum(everyone.shared.sum() - pairs.shared, 1)
    # A pair need only be odd. The bar for the whole crowd applies later, to each member against the rest of a bloc.
    odd = special.bdtr(differed, pairs.shared, usual) < _FALSE_ALARMS
    blocs: list[Bloc] = []
    # Twins come first, so that a good annotator who is merely close to them is not drawn into their bloc.
    for bar in (_TWINS, _CLOSE):
        taken = np.isin(np.arange(people), [member for bloc in blocs for member in bloc.members])
        echoes = np.isin(np.arange(people), [member for bloc in blocs for member in bloc.members[1:]])
        search = _Search(crowd, everyone, _FALSE_ALARMS / max(1, len(kappa)), echoes)
        links = pairs.where(odd & (kappa >= bar) & ~taken[pairs.one] & ~taken[pairs.other])
        group = csgraph.connected_components(links.matrix(links.shared, people), directed=False)[1]
        sizes = np.bincount(group[links.one], links.shared)
        for number in np.argsort(-sizes, kind="stable")[: min(_MOST_BLOCS, np.count_nonzero(sizes))]:
            bloc = search.examine(group == number, _TWINS_DIFFER if bar == _TWINS else 1.0)
            if bloc and (bar == _TWINS or bloc.verdict is Verdict.COPYING):
                blocs.append(bloc)
            elif bloc and bloc.verdict is Verdict.DEPENDENT:
                blocs.append(replace(bloc, merged=False))
    return blocs


def counted_once(crowd: Crowd, blocs: list[Bloc]) -> tuple[Crowd, np.ndarray]:
    """The crowd in which each merged bloc is one annotator with one vote an item, and each annotator's place in it."""
    leader, merged = np.arange(len(crowd.annotators)), [bloc.members for bloc in blocs if bloc.merged]
    if not merged:
        return crowd, leader
    for members in merged:
        leader[members] = members[0]
    keys = crowd.item.astype(np.int64) * len(leader) + leader[crowd.annotator]
    first = np.unique(keys, return_index=True)[1]
    once = replace(crowd, item=crowd.item[first], annotator=leader[crowd.annotator[first]], label=crowd.label[first])
    once, _, kept = once.only(np.ones(len(first), bool))
    return once, np.searchsorted(kept, leader)


@dataclass(frozen=True)
class _Search:
    """A test passes when its p-value is under ``limit``. ``inside`` is always a mask of a bloc's members.

    The ``echoes`` repeat another's votes, so their agreement with that one is no evidence.
    """

    crowd: Crowd
    everyone: Pairs
    limit: float
    echoes: np.ndarray

    def examine(self, inside: np.ndarray, most: float) -> Bloc | None:
        """None if they are no closer than the rest, or if the others' votes show that they agree by being right.

        Members who disagree with the rest of the bloc on more than the share ``most`` are left out.
        """
        within = inside[self.everyone.one] & inside[self.everyone.other]
        others = self.everyone.where(~within)
        usual = 1 - others.agreed.sum() / others.shared.sum() if (~within).any() else 0.0
        inside = self._closer_than(inside, usual, most)
        if not inside.any():
            return None
        agreed = self._agreed(inside)
        undecided = Bloc(np.flatnonzero(inside), Verdict.UNDECIDED, agreed)

        tested, wrong, alike, by_luck = self._on_gold(inside)
        if tested >= _FEWEST_GOLD and wrong <= (1 - _RIGHT) * tested:
            return undecided
        if by_luck < self.limit:
            expected = at_least = 2 * wrong / tested * (1 - wrong / tested)
            evidence = f"and the same wrong answer on {alike:,} of {tested:,} gold items"
        elif apart := self._independent_disagreement(inside, agreed):
            expected, at_least = apart
            evidence = f"where their agreement with the others explains {1 - expected:.0%}"
            if expected < 2 * (1 - agreed):
                return None
        else:
            return undecided

        proven = self._closer_than(inside, at_least)
        if not proven.any():
            return undecided
        shared, differed, _ = self._record(proven)
        at_most = special.bdtri(np.rint(differed).astype(int), shared, 0.05).max()
        agreed = self._agreed(proven)
        too_close = _CLOSER * (1 - agreed) <= expected and _CLOSER * at_most <= self._nearest_peer(inside)
        verdict = Verdict.COPYING if too_close else Verdict.DEPENDENT
        return Bloc(np.flatnonzero(proven), verdict, agreed, evidence=evidence)

    def _record(self, inside: np.ndarray, votes: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each member, the items shared with another member, and their disagreements on those. Then those votes.

        Given ``votes`` that include them, it need not look at all.
        """
        crowd = self.crowd
        votes = np.flatnonzero(inside[crowd.annotator]) if votes is None else votes[inside[crowd.annotator[votes]]]
        item, cell, who = crowd.item[votes], crowd.cells.of_vote[votes], crowd.annotator[votes]
        peers, alike = np.bincount(item)[item] - 1, np.bincount(cell)[cell] - 1
        differed = np.bincount(who, (peers - alike) / np.maximum(peers, 1), len(inside))
        return np.bincount(who[peers > 0], minlength=len(inside))[inside], differed[inside], votes[peers > 0]

    def _agreed(self, inside: np.ndarray) -> float:
        shared, differed, _ = self._record(inside)
        return float(1 - differed.sum() / shared.sum())

    def _closer_than(self, inside: np.ndarray, rate: float, most: float = 1.0) -> np.ndarray:
        """Drop the least close members, until each one surely disagrees with the rest less often than ``rate``."""
        inside, votes = inside.copy(), None
        while inside.sum() > 1:
            shared, differed, votes = self._record(inside, votes)
            failed = special.bdtr(np.rint(differed).astype(int), shared, rate) >= self.limit
            failed |= differed > most * shared
            if not failed.any():
                return inside
            rates = (differed + 0.5) / (shared + 0.5)
            worst = np.argsort(-rates * failed, kind="stable")[: 1 + failed.sum() // 8]
            inside[np.flatnonzero(inside)[worst]] = False
        return np.zeros(len(inside), bool)

    def _independent_disagreement(self, inside: np.ndarray, agreed: float) -> tuple[float, float] | None:
        """How often they would disagree if their errors were their own, and a lower bound. None if nobody can tell."""
        crowd, everyone = self.crowd, self.everyone
        met = everyone.by_annotator(inside[everyone.one] | inside[everyone.other], len(inside)) > 0
        groups = compare(
            Points.of_choices(crowd), inside[crowd.annotator], (met & ~inside & ~self.echoes)[crowd.annotator]
        )
        if groups.second.z < _SURE:
            return None
        ratio = groups.across.value / groups.second.value
        error = np.linalg.norm(2 * ratio * groups.across.influence - ratio**2 * groups.second.influence)
        expected = 1 - agreed + groups.first.value - ratio * groups.across.value
        return float(np.clip(expected, 0, 1)), float(np.clip(expected - 2 * error, 0, 1))

    def _on_gold(self, inside: np.ndarray) -> tuple[int, int, int, float]:
        """For the two members with most gold: the gold items that they share, those that the first got wrong, those
        on which the second gave the same wrong answer, and the chance of so many by luck."""
        crowd, known = self.crowd, self.crowd.gold_of_votes >= 0
        tested = np.bincount(crowd.annotator[known], minlength=len(inside))
        most = np.argsort(np.where(inside, -tested, 1), kind="stable")[:2]
        one, other = (np.flatnonzero(known & (crowd.annotator == who)) for who in most)
        _, first, second = np.intersect1d(crowd.item[one], crowd.item[other], return_indices=True)
        gold, said, echoed = crowd.gold_of_votes[one[first]], crowd.label[one[first]], crowd.label[other[second]]
        wrong, alike = int((said != gold).sum()), int(((said != gold) & (said == echoed)).sum())
        if not alike:
            return len(gold), wrong, 0, 1.0
        # Two annotators who both find one class hard do not copy, so luck goes by the second's errors on each class.
        error_rate = (np.bincount(gold, echoed != gold) / np.maximum(np.bincount(gold), 1))[gold[said != gold]].mean()
        return len(gold), wrong, alike, float(special.bdtrc(alike - 1, wrong, error_rate))

    def _nearest_peer(self, inside: np.ndarray) -> float:
        """How often a typical annotator outside the bloc disagrees with the closest other one outside it."""
        everyone = self.everyone
        outside = everyone.where(~inside[everyone.one] & ~inside[everyone.other])
        if not len(outside.one):
            outside = everyone.where(inside[everyone.one] != inside[everyone.other])
        overall = 1 - outside.agreed.sum() / max(1, outside.shared.sum())
        solid = outside.where(outside.shared >= _FEWEST_SHARED)
        if not len(solid.one):
            return float(overall)
        # The least of many noisy rates is too low, so each is first drawn toward the overall one.
        rates = (solid.shared - solid.agreed + _FEWEST_SHARED * overall) / (solid.shared + _FEWEST_SHARED)
        nearest = np.full(len(inside), np.inf)
        for side in (solid.one, solid.other):
            np.minimum.at(nearest, side, rates)
        return float(np.median(nearest[np.isfinite(nearest)]))
