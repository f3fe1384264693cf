"""What more votes are worth to an item: pure functions on arrays.

An item's label is at stake between the leading class and a rival. More votes move the log odds between the two by a
normal amount, whose spread is the votes' *separation*. Annotators differ, so that suits a crowd better than whole
steps would.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from softcrowd.curation.buying.needs import MOST_VOTES

# An item's own chances of each vote are drawn around its class's, which are worth this many votes. So a split that
# lasts marks the item as ambiguous. A few votes an item cannot show this number, and the choice hardly depends on it.
LIKENESS = 6.0
_RIVALS = 4  # the last of them stands for all further classes
_TINY = 1e-9
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


def crowd_confusion(soft: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The chance of each label (column) on each class (row). A class that is hardly seen gets the usual accuracy."""
    k = soft.shape[1]
    met = soft.T @ counts
    accuracy = (np.trace(met) + 1) / (met.sum() + 2)
    usual = np.where(np.eye(k, dtype=bool), accuracy, (1 - accuracy) / max(k - 1, 1))
    met += LIKENESS * usual
    return met / met.sum(axis=1, keepdims=True)


def separation(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far apart, in standard deviations, two normals are that overlap as these rows of chances do."""
    overlap = np.sqrt(one * other).sum(axis=-1)
    return np.sqrt(np.maximum(-8 * np.log(overlap), _TINY))


def of_several(single: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The separation of 1, 2, ... more votes, for items that have ``votes``. They share the item's difficulty."""
    more = np.arange(1, MOST_VOTES + 1)
    correlation = 1 / (LIKENESS + votes[:, None] + 1)
    return single[:, None] * np.sqrt(more / (1 + (more - 1) * correlation))


def sharpening(leader: np.ndarray, rival: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The expected rise in the true class's probability, which is the fall in the Brier score.

    Unlike a count of corrected labels, it values a vote that only shows that an item needs another.
    """
    log_odds = np.log((leader + _TINY) / (rival + _TINY))
    after = np.zeros(apart.shape)
    for node, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        after += weight * special.expit(log_odds - apart**2 / 2 + apart * node)
    return np.maximum(2 * rival * (special.expit(log_odds) - after), 0)


def corrections(leader: np.ndarray, rival: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The chance that the label turns to a rival that is true, less the chance that it turns from a true leader."""
    lead = np.log((leader + _TINY) / (rival + _TINY)) / apart
    return np.maximum(rival * special.ndtr(apart / 2 - lead) - leader * special.ndtr(-apart / 2 - lead), 0)


def total_sharpening(soft: np.ndarray, counts: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    return np.minimum(_over_rivals(sharpening, soft, counts, confusion), 1 - np.square(soft).sum(axis=1, keepdims=True))


def total_corrections(soft: np.ndarray, counts: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    return np.minimum(_over_rivals(corrections, soft, counts, confusion), 1 - soft.max(axis=1, keepdims=True))


def _over_rivals(
    gain: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    soft: np.ndarray,
    counts: np.ndarray,
    confusion: np.ndarray,
) -> np.ndarray:
    """The ``gain`` that 1, 2, ... more votes bring, summed over the rivals.

    ``soft`` and ``counts`` have shape (items, classes), and the result (items, MOST_VOTES). Each pair of rivals is left
    out of the sum, and each pair with the leader is counted as if it were the only one, so the sum needs a ceiling.
    """
    total = np.zeros((len(soft), MOST_VOTES))
    ranked = np.argsort(-soft, axis=1, kind="stable")[:, : _RIVALS + 1]
    chances, votes = np.take_along_axis(soft, ranked, axis=1), counts.sum(axis=1)

    def next_vote(place: int) -> np.ndarray:
        return (LIKENESS * confusion[ranked[:, place]] + counts) / (LIKENESS + votes[:, None])

    leader, if_leader = chances[:, :1], next_vote(0)
    for place in range(1, ranked.shape[1]):
        rival, apart = chances[:, [place]], of_several(separation(if_leader, next_vote(place)), votes)
        stands_for = 1.0
        if place == _RIVALS:
            stands_for += np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) / (rival + _TINY)
        total += stands_for * gain(leader, rival, apart)
    return total
