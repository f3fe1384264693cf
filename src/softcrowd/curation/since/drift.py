"""Whether each annotator's new votes are better or worse than their earlier ones, beyond noise.

A new round brings other items and other colleagues, which move everyone's agreement. So a change counts only if it
shows on all items, on those that the others find clear, and beside the typical annotator's change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from softcrowd.curation.ballots import Ballots, ballots_of
from softcrowd.curation.since.shifts import (
    BETTER,
    CANNOT_TELL,
    STEADY,
    WITH_THE_REST,
    WORSE,
    Shift,
    checked,
    surely,
    verdicts,
    with_the_rest,
)
from softcrowd.schemes.scheme import Scheme

COLUMNS = ["change", "measure", "before", "after"]
FEWEST_VOTES = 10  # that can be checked, in each round
SMALLEST = 0.1  # of the gap between random answers; on two even classes, five points of agreement
_WILD = 0.95  # on a scale, a gap counts as no more than this quantile of those between random answers
_LEADERS = 2 / 3  # changes this near the surest one are settled with it, and the rest are judged again without them
_USUAL_PARTNER = 0.75  # of an annotator's shared votes
_ROUNDING = 1e-9


def drift(
    before: pd.DataFrame, after: pd.DataFrame, gold: pd.Series, scheme: Scheme, classes: Sequence[str]
) -> pd.DataFrame:
    """The ``COLUMNS`` by annotator, from the votes of the earlier audit and of this one, and the ``gold`` by item.

    Of the votes ``after``, those marked ``is_new`` are judged. The rest only help to judge them.
    """
    rounds = before.assign(is_after=False, is_judged=True), after.assign(is_after=True, is_judged=after["is_new"])
    table = pd.concat(rounds, ignore_index=True)
    table["gold"] = table["item"].map(gold)
    # A vote meets the votes of its own audit. The earlier ones may have decided which items got more.
    table["item"] = 2 * pd.factorize(table["item"])[0] + table["is_after"]
    ballots = ballots_of(table, scheme, classes)
    chance = ballots.chance_gaps()
    ceiling = (np.quantile(chance, _WILD) or np.inf) if scheme.is_scale else 1.0
    judge = _Judge(table, ceiling, SMALLEST * np.minimum(chance, ceiling).mean())
    by_peers, by_gold = judge.by_peers(ballots), judge.by_gold(ballots)
    is_only_word = (by_peers["change"] == CANNOT_TELL) & (by_gold["change"] == STEADY)
    return by_peers.mask(by_gold["change"].isin([BETTER, WORSE]) | is_only_word, by_gold, axis=0)


@dataclass(frozen=True)
class _Judge:
    """``table`` is the source of the ballots. No gap counts as more than the ``ceiling``."""

    table: pd.DataFrame
    ceiling: float
    smallest: float

    def by_peers(self, ballots: Ballots) -> pd.DataFrame:
        """Someone who turns bad lowers their colleagues' agreement, so those are judged again without them."""
        overall, clear = self._shifts(ballots)
        z, together = _evidence(overall, clear), with_the_rest(clear, [overall])
        change = np.where(np.isfinite(clear.z), STEADY, CANNOT_TELL).astype(object)
        suspects, settled = surely(z), np.zeros(len(z), bool)
        while suspects.any():
            leaders = suspects & (np.abs(z) >= _LEADERS * np.abs(z[suspects]).max())
            change[leaders], settled = verdicts(z, leaders)[leaders], settled | leaders
            rest, rest_clear = self._shifts(ballots.only(~settled[ballots.annotator]))
            z, together = _evidence(rest, rest_clear), together & with_the_rest(rest_clear, [rest])
            change[suspects & ~settled & np.isnan(z)] = CANNOT_TELL
            suspects &= ~settled & surely(z)
        change[together & (change == STEADY)] = WITH_THE_REST
        return self._table(ballots, change, overall, "the others")

    def by_gold(self, ballots: Ballots) -> pd.DataFrame:
        known = self.table.dropna(subset="gold")
        answers = pd.concat([known, known.assign(label=known["gold"])], ignore_index=True)
        both = ballots_of(answers, ballots.scheme, ballots.classes)
        gaps = np.full(len(self.table), np.nan)
        if len(known):
            gaps[known.index] = np.minimum(both.gaps(*np.split(both.answer[both.row.argsort()], 2)), self.ceiling)
        shift = self._shift(ballots, gaps[ballots.row])
        return self._table(ballots, verdicts(shift.z, surely(shift.z)), shift, "gold")

    def _table(self, ballots: Ballots, change: np.ndarray, shift: Shift, judges: str) -> pd.DataFrame:
        if ballots.scheme.is_scale:
            columns = change, f"gap to {judges}", shift.before, shift.after
        else:
            columns = change, f"agreement with {judges}", 1 - shift.before, 1 - shift.after
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), ballots.annotators)

    def _shifts(self, ballots: Ballots) -> tuple[Shift, Shift]:
        """In the gap to the peers: on all items, and on those where the peers agree as well as they usually did."""
        peers = ballots.peers()
        count = (peers >= 0).sum(axis=1).astype(float)
        is_after = self.table["is_after"].to_numpy()[ballots.row]
        count[(count == 0) | _is_paired(ballots, peers, is_after)] = np.nan
        own = np.arange(len(peers))
        gap = sum(self._gaps(ballots, own, peer) for peer in peers.T) / count
        spread = 2 * sum(self._gaps(ballots, one, other) for one, other in combinations(peers.T, 2)) / count**2
        is_clear = spread <= pd.Series(spread[~is_after]).median() + _ROUNDING
        return self._shift(ballots, gap), self._shift(ballots, np.where(is_clear, gap - spread, np.nan))

    def _gaps(self, ballots: Ballots, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Between ballots by their number, and 0 where that is -1."""
        met, gaps = (one >= 0) & (other >= 0), np.zeros(len(one))
        gaps[met] = ballots.gaps(ballots.answer[one[met]], ballots.answer[other[met]])
        return np.minimum(gaps, self.ceiling)

    def _shift(self, ballots: Ballots, losses: np.ndarray) -> Shift:
        """A loss of NaN is left out."""
        is_after, is_judged = (self.table[name].to_numpy(bool)[ballots.row] for name in ("is_after", "is_judged"))
        losses, everyone = np.where(is_judged, losses, np.nan), range(len(ballots.annotators))

        def summary(kept: np.ndarray) -> pd.DataFrame:
            found = pd.Series(losses[kept]).groupby(ballots.annotator[kept]).agg(["mean", "var", "count"])
            return found[found["count"] >= FEWEST_VOTES].reindex(everyone)

        old, new, both = summary(~is_after), summary(is_after), summary(is_judged)
        # Each variance is too small where the other is not: the rounds' own after a flawless run, and the pooled one
        # when a short round varies more.
        apart = old["var"] / old["count"] + new["var"] / new["count"]
        pooled = both["var"] * (1 / old["count"] + 1 / new["count"])
        error = np.sqrt(np.maximum(apart, pooled))
        return Shift(old["mean"].to_numpy(), new["mean"].to_numpy(), error.to_numpy(), self.smallest)


def _evidence(overall: Shift, clear: Shift) -> np.ndarray:
    """A z for each annotator. Someone whose new votes are all on disputed items is set against the others' there."""
    z = checked(clear, [overall, clear.beyond_the_rest()])
    return np.where(np.isnan(z), overall.in_standing().z, z)


def _is_paired(ballots: Ballots, peers: np.ndarray, is_after: np.ndarray) -> np.ndarray:
    """A mask of the ballots that meet only their annotator's usual partner: either of the two may have changed."""
    is_lone = ballots.item_votes[ballots.item] == 2
    partner = np.where(is_lone, ballots.annotator[peers[:, 0]], -1)
    table = pd.DataFrame({"who": ballots.annotator, "is_after": is_after, "partner": partner})[peers[:, 0] >= 0]
    share = table.groupby(list(table)).transform("size") / table.groupby(["who", "is_after"]).transform("size")
    return is_lone & (share.reindex(range(len(partner))) > _USUAL_PARTNER).to_numpy()
