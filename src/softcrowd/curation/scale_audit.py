"""The annotators of ratings and numbers: who is strict or lenient, and whose answers do not follow the items."""

import numpy as np
import pandas as pd
from scipy import sparse, special

from softcrowd.curation.peers import Comparison, Seats, Suspicion, judged, share
from softcrowd.curation.points import Points
from softcrowd.curation.tracking import Reference, Tracking, chance_flags, gold_reference, peers_reference, tracking

_LEANING = 1 / 3  # of the votes' standard deviation: about half a step on a scale of five
_REVERSED = -0.3  # a correlation
_ROUNDS = 60
_PRIOR_VOTES = 3  # an offset from few votes is shrunk by this many, before it corrects a peer's vote
_OFFSETS = ("strict", "lenient")
_IMPLIED = {
    "reverses the scale": ("always one answer", "near chance", *_OFFSETS),
    "always one answer": ("near chance", *_OFFSETS),
    "near chance": _OFFSETS,
}


def judge_ratings(
    seats: Seats, values: np.ndarray, labels: np.ndarray, gold: np.ndarray, voices: np.ndarray, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """``values``, ``labels`` and ``gold`` (or NaN) have one for each vote. The mask ``voices`` has one of each bloc."""
    centre = np.median(values)
    values, gold = values - centre, gold - centre
    bar, fitted = _LEANING * values.std(), _fitted_offsets(seats, values)
    adjusted = values - fitted[seats.who]

    def with_peers(trusted: np.ndarray) -> Comparison:
        reference = peers_reference(seats, adjusted, trusted)
        offset, error, noise, votes = _gaps(seats, values - reference.value)
        offset = offset - seats.typical(offset, votes, trusted)
        flags, found = _flags(seats, values, labels, reference, "the others")
        # Errors add up along a chain of shared items, so the offset must also show against the very peers.
        direct = _gaps(seats, values - peers_reference(seats, values, trusted).value)[0]
        flags |= _leanings(offset, _lesser(offset, direct), error, votes, bar, "is typical")
        reach = special.stdtrit(np.maximum(votes - 1, 1), 0.975) * error
        columns = {"peer_agreement": found.correlation, "offset": offset}
        columns |= {"offset_low": offset - reach, "offset_high": offset + reach, "noise": noise}
        return Comparison(flags, columns, votes, found.useful)

    with_gold = None
    if not np.isnan(gold).all():
        offset, error, _, votes = _gaps(seats, values - gold)
        flags, found = _flags(seats, values, labels, gold_reference(seats, adjusted, gold), "the gold")
        # Where the whole crowd is off the gold, nobody is singled out for that.
        flags |= _leanings(offset, _lesser(offset, offset - np.nanmedian(offset)), error, votes, bar, "the gold")
        mistakes = seats.mean(np.abs(values - gold), ~np.isnan(gold))
        columns = {"gold_votes": votes.astype(int), "gold_offset": offset, "gold_error": mistakes}
        with_gold = Comparison(flags, columns, votes, found.useful)
    points = Points(seats.unit, seats.who, sparse.csr_array(values[:, None]), len(voices)).only(voices[seats.who])
    return judged(seats, with_peers, with_gold, _IMPLIED, points, seed)


def _lesser(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The one that is nearer to 0, or 0 if their signs differ."""
    return np.median([one, other, np.zeros(len(one))], axis=0)


def _fitted_offsets(seats: Seats, values: np.ndarray) -> np.ndarray:
    """So that nobody looks strict for having met lenient peers. Half steps keep a pair from overshooting in turn."""
    peers, offsets = seats.peers(seats.everyone), np.zeros(len(seats.names))
    for _ in range(_ROUNDS):
        gaps = values - share(seats.of_peers(values - offsets[seats.who], seats.everyone), peers)
        offsets = (offsets + seats.total(np.nan_to_num(gaps)) / (seats.total(peers > 0) + _PRIOR_VOTES)) / 2
    return offsets


def _gaps(seats: Seats, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each annotator's mean gap, its standard error, the gaps' standard deviation, and their number."""
    known = ~np.isnan(gaps)
    mean, votes = seats.mean(gaps, known), seats.total(known)
    squares = seats.total(np.nan_to_num(gaps - mean[seats.who]) ** 2)
    # A few votes on a coarse scale can all be off by the same, so the crowd's variance weighs in.
    usual = squares.sum() / max(1, (votes - 1).clip(0).sum())
    variance = (squares + _PRIOR_VOTES * usual) / (votes - 1 + _PRIOR_VOTES)
    return mean, np.sqrt(share(variance, votes)), np.sqrt(share(squares, votes - 1)), votes


def _flags(
    seats: Seats, values: np.ndarray, labels: np.ndarray, reference: Reference, against: str
) -> tuple[dict[str, Suspicion], Tracking]:
    found = tracking(seats, [(values, reference)])
    flags = chance_flags(seats, found, labels, against)

    def reason(who: int) -> str:
        return f"has a correlation of {found.correlation[who]:z.2f} with {against} on {found.votes[who]:,.0f} items"

    reverses = Suspicion(found.correlation / _REVERSED, found.chance_of_less(0), found.votes, reason)
    return {"reverses the scale": reverses, **flags}, found


def _leanings(
    offset: np.ndarray, unusual: np.ndarray, error: np.ndarray, votes: np.ndarray, bar: float, against: str
) -> dict[str, Suspicion]:
    """The ``unusual`` part of the offset passes the ``bar``, and is surely past halfway to it."""

    def reason(who: int) -> str:
        side = "higher" if offset[who] > 0 else "lower"
        return f"answers {abs(offset[who]):.3g} {side} than {against} on the same {votes[who]:,.0f} items"

    found = {}
    for flag, sign in zip(_OFFSETS, (-1, 1), strict=True):
        score = (sign * unusual - bar / 2) / np.maximum(error, 1e-12 * bar or 1)
        innocent = special.stdtr(np.maximum(votes - 1, 1), -score)
        found[flag] = Suspicion(sign * unusual / (bar or np.nan), innocent, votes, reason)
    return found
