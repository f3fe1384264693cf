"""Two tests that several schemes share: whether answers follow the items, and whether a count is far from its due."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.curation.advice import ENOUGH_VOTES
from softcrowd.curation.peers import Seats, Suspicion, share

# As shares of the correlation that a typical annotator would reach on the same items:
NEAR_CHANCE, SURELY_UNDER = 1 / 3, 2 / 3
TELLING = 0.3  # where even a typical annotator's correlation is lower, the items cannot show who answers at random
_SAME_ANSWER_SHARE = 0.95
_NORMAL_KURTOSIS = 3
Z_95 = 1.96


@dataclass(frozen=True)
class Reference:
    """For each vote, the ``value`` that it is compared with, or NaN. ``noise`` is that value's variance about the
    truth, and ``usual_noise`` a typical single vote's.
    """

    value: np.ndarray
    noise: np.ndarray
    usual_noise: np.ndarray


def peers_reference(seats: Seats, values: np.ndarray, trusted: np.ndarray) -> Reference:
    """The mean of the other ``trusted`` votes. Where there are two, they show how hard the item is."""
    peers = seats.peers(trusted)
    mean = share(seats.of_peers(values, trusted), peers)
    scatter = share(seats.of_peers(values**2, trusted) - peers * mean**2, peers - 1).clip(0)
    scatter = np.where(np.isnan(scatter), _pooled_noise(seats, values, trusted), scatter)
    return Reference(mean, share(scatter, peers), scatter)


def gold_reference(seats: Seats, values: np.ndarray, gold: np.ndarray) -> Reference:
    """``gold`` has a value or NaN for each vote. Typical noise is that of the median annotator about it."""
    errors = seats.mean((values - gold) ** 2, ~np.isnan(gold))
    usual = np.nanmedian(errors) if np.isfinite(errors).any() else 0.0
    return Reference(gold, np.zeros(len(gold)), np.full(len(gold), usual))


def _pooled_noise(seats: Seats, values: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """For each vote, a vote's variance on the items that its annotator did not see, or else on all."""
    peers = seats.peers(trusted)
    compared = (peers > 0) & trusted[seats.who]
    gaps = values - share(seats.of_peers(values, trusted), peers)
    squares = np.where(compared, gaps**2 * peers / (peers + 1), 0)
    elsewhere, votes = (
        one.sum() - seats.total(np.bincount(seats.unit, one)[seats.unit]) for one in (squares, compared)
    )
    overall = squares.sum() / max(1, compared.sum())
    return np.where(votes >= 2 * ENOUGH_VOTES, share(elsewhere, votes), overall)[seats.who]


@dataclass(frozen=True)
class Tracking:
    """Each annotator's ``correlation`` with the reference on ``votes`` items, and what is ``due`` of a typical one.

    ``error`` is the standard error after Fisher's transform. ``gap`` is their squared distance from the reference,
    as a share of that from the reference of any item at all.
    """

    correlation: np.ndarray
    due: np.ndarray
    error: np.ndarray
    votes: np.ndarray
    gap: np.ndarray

    def chance_of_less(self, than: np.ndarray | float) -> np.ndarray:
        """The chance of so low a correlation, if the true one is ``than``."""
        return special.ndtr((_fisher(self.correlation) - _fisher(than)) / self.error)

    @property
    def useful(self) -> np.ndarray:
        """Their answers follow their items, or at least match them where those are all alike."""
        is_sure = _fisher(self.correlation) > Z_95 * self.error
        return (is_sure & (self.correlation > np.maximum(NEAR_CHANCE * self.due, TELLING / 2))) | (self.gap < 1 / 2)


def _fisher(correlation: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(correlation, -0.999, 0.999))


def tracking(seats: Seats, dimensions: Iterable[tuple[np.ndarray, Reference]]) -> Tracking:
    """A rating has one dimension, and ticks have one a class."""
    together, own, theirs, usual, near, far = np.zeros((6, len(seats.names)))
    (energy, noise, wobble), seen = np.zeros((3, len(seats.who))), np.zeros(len(seats.who), bool)
    for values, reference in dimensions:
        known = ~np.isnan(reference.value)
        mine, other = (np.where(known, one - seats.mean(one, known)[seats.who], 0) for one in (values, reference.value))
        together += seats.total(mine * other)
        own += seats.total(mine**2)
        theirs += seats.total(other**2)
        if known.any():
            near += seats.total(np.nan_to_num(values - reference.value) ** 2)
            far += seats.total(known * ((values - np.nanmean(reference.value)) ** 2 + np.nanvar(reference.value)))
        unsure = np.where(known, reference.noise, 0)
        noise, wobble = noise + unsure, wobble + 2 * unsure * (unsure + other**2)
        usual += seats.total(np.where(known, reference.usual_noise, 0))
        energy, seen = energy + other**2, seen | known
    votes, signal = seats.total(seen), seats.total(energy - noise)
    # Items that are all alike can seem to differ by chance, so only the share of the signal that is sure counts.
    doubt = np.sqrt(seats.total(wobble))
    signal = (signal - Z_95 * doubt).clip(0)
    correlation = np.where((votes > 2) & (theirs > 0), np.nan_to_num(share(together, np.sqrt(own * theirs))), np.nan)
    # Where a few rare items hold all the variation, the correlation rests on those few.
    telling = np.minimum(votes, _NORMAL_KURTOSIS * share(theirs**2, seats.total(energy**2)))
    due = share(signal, np.sqrt((signal + usual) * theirs))
    return Tracking(correlation, due, np.sqrt(share(np.ones(len(votes)), telling - 3)), votes, share(near, far))


def chance_flags(seats: Seats, found: Tracking, labels: np.ndarray, against: str) -> dict[str, Suspicion]:
    """``labels`` has each vote's answer in words, and ``against`` names the reference."""
    size = np.where(found.due >= TELLING, (1 - share(found.correlation, found.due)) / (1 - NEAR_CHANCE), np.nan)
    innocent = found.chance_of_less(SURELY_UNDER * found.due)

    def commonest(who: int) -> tuple[str, float]:
        answers, times = np.unique(labels[seats.who == who], return_counts=True)
        return answers[times.argmax()], times.max() / times.sum()

    def one_answer(who: int) -> str:
        answer, part = commonest(who)
        return f"answers {f'{answer!r}' if answer else 'with no tick'} on {part:.0%} of the items, unlike {against}"

    def near_chance(who: int) -> str:
        return (
            f"has a correlation of {found.correlation[who]:z.2f} with {against} on {found.votes[who]:,.0f} items, "
            f"where about {found.due[who]:.2f} is usual"
        )

    is_constant = np.zeros(len(size), bool)
    is_constant[size >= 1] = [commonest(who)[1] >= _SAME_ANSWER_SHARE for who in np.flatnonzero(size >= 1).tolist()]
    return {
        "always one answer": Suspicion(np.where(is_constant, size, 0), innocent, found.votes, one_answer),
        "near chance": Suspicion(size, innocent, found.votes, near_chance),
    }


@dataclass(frozen=True)
class Counts:
    """For each vote, its ``own`` count out of so many ``trials``, and the count that is ``due``."""

    seats: Seats
    own: np.ndarray
    due: np.ndarray
    trials: np.ndarray

    @property
    def ratio(self) -> np.ndarray:
        return share(self.seats.total(self.own), self.seats.total(self.due))

    def beyond(self, bar: float, evidence: np.ndarray, reason: Callable[[int], str]) -> Suspicion:
        """The ratio passes ``bar``, and is surely past halfway to it."""
        halfway = np.sqrt(bar)
        expected = halfway * self.due
        gaps = self.own - expected
        # The squared gaps allow for votes whose counts hang together. A few rare events would make them too small.
        binomial = expected * (1 - share(expected, self.trials)).clip(0)
        variance = np.maximum(self.seats.total(gaps**2), self.seats.total(np.nan_to_num(binomial)))
        score = share(self.seats.total(gaps), np.sqrt(variance)) * np.sign(bar - 1)
        return Suspicion(np.log(self.ratio.clip(1e-9)) / np.log(bar), special.ndtr(-score), evidence, reason)
