"""The annotators of multi-label votes: who ticks too much or too little, and how each does on each class."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.curation.annotators import BY_CLASS
from softcrowd.curation.peers import Comparison, Seats, Suspicion, judged, share
from softcrowd.curation.points import Points
from softcrowd.curation.tracking import Counts, chance_flags, gold_reference, peers_reference, tracking

_TOO_MUCH = 1.5  # times the typical number of ticks. Too little is as far the other way.
_IMPLIED = {"always one answer": ("near chance",)}


def judge_ticks(
    seats: Seats, ticked: np.ndarray, labels: np.ndarray, gold: np.ndarray, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """``ticked`` has the shape (votes, classes), and ``gold`` (items, classes), with NaN where it does not say."""
    given, classes = ticked.sum(axis=1).astype(float), range(ticked.shape[1])

    def column(number: int) -> np.ndarray:
        return ticked[:, number].astype(float)

    def with_peers(trusted: np.ndarray) -> Comparison:
        found = tracking(seats, ((column(c), peers_reference(seats, column(c), trusted)) for c in classes))
        peers = seats.peers(trusted)
        due, trials = np.nan_to_num(share(seats.of_peers(given, trusted), peers)), np.full(len(given), len(classes))
        counts = Counts(seats, np.where(peers > 0, given, 0), due, trials)
        # Where few are trusted, they are the measure themselves.
        typical = np.nan_to_num(seats.typical(counts.ratio, found.votes, trusted), nan=1)
        counts = Counts(seats, counts.own, due * typical[seats.who], trials)
        flags = chance_flags(seats, found, labels, "the others") | _amounts(
            counts, counts, found.votes, "is typical", seats.total(given)
        )
        columns = {"peer_agreement": found.correlation, "ticks": seats.total(given) / np.bincount(seats.who)}
        return Comparison(flags, columns | {"tick_ratio": counts.ratio}, found.votes, found.useful)

    with_gold = None
    if not np.isnan(gold).all():
        truth = gold[seats.unit]
        known = ~np.isnan(truth)
        found = tracking(seats, ((column(c), gold_reference(seats, column(c), truth[:, c])) for c in classes))
        own, due, trials = (ticked & known).sum(axis=1), np.nansum(truth, axis=1), known.sum(axis=1)
        # Where the whole crowd ticks more or less than the gold, nobody is singled out for that.
        ratios = Counts(seats, own, due, trials).ratio
        usual = np.nanmedian(ratios) if np.isfinite(ratios).any() else 1
        most, least = (Counts(seats, own, due * bound(usual, 1), trials) for bound in (max, min))
        flags = chance_flags(seats, found, labels, "the gold") | _amounts(
            most, least, found.votes, "is due by the gold", seats.total(given)
        )
        hits = seats.total((ticked & (truth == 1)).sum(axis=1))
        columns = {"gold_votes": found.votes.astype(int), "gold_f1": share(2 * hits, seats.total(own + due))}
        with_gold = Comparison(flags, columns, found.votes, found.useful)
    points = Points(seats.unit, seats.who, sparse.csr_array(ticked, dtype=float), len(seats.names))
    return judged(seats, with_peers, with_gold, _IMPLIED, points, seed)


def _amounts(most: Counts, least: Counts, votes: np.ndarray, against: str, ticks: np.ndarray) -> dict[str, Suspicion]:
    def reason(counts: Counts) -> Callable[[int], str]:
        ratio = counts.ratio
        return lambda who: f"gives {ticks[who]:,.0f} ticks, {ratio[who]:.2f} times what {against} on the same items"

    return {
        "ticks too much": most.beyond(_TOO_MUCH, votes, reason(most)),
        "ticks too little": least.beyond(1 / _TOO_MUCH, votes, reason(least)),
    }


def by_class(
    seats: Seats, ticked: np.ndarray, gold: np.ndarray, classes: Sequence[str], trusted: np.ndarray
) -> pd.DataFrame:
    """Recall and precision against the gold, or else the majority of the other ``trusted`` annotators.

    A tie counts half.
    """
    peers, tables = seats.peers(trusted), []
    for number, name in enumerate(classes):
        own = ticked[:, number].astype(float)
        majority = (np.sign(share(seats.of_peers(own, trusted), peers) - 0.5) + 1) / 2
        truth = np.where(np.isnan(gold[seats.unit, number]), majority, gold[seats.unit, number])
        items, hits = seats.total(np.nan_to_num(truth)), seats.total(np.nan_to_num(truth * own))
        votes = seats.total(own * ~np.isnan(truth))
        columns = (seats.names, name, items, votes.astype(int), share(hits, items), share(hits, votes))
        tables.append(pd.DataFrame(dict(zip(BY_CLASS, columns, strict=True)))[(items > 0) | (votes > 0)])
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
