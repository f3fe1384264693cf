"""Annotators whose votes follow a suspect pattern. Each rule returns its reasons by annotator number."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd

ENOUGH_VOTES = 20
_KAPPA_LIMIT = 1 / 3
_SAME_ANSWER_SHARE = 0.95
_CHANCE_LIMIT = 1e-3
_Z = 1.96


@dataclass(frozen=True)
class Tally:
    """Of shape (annotators, classes): votes ``given`` for a class, ``due`` to it by the consensus, and both."""

    given: np.ndarray
    due: np.ndarray
    agreed: np.ndarray


def _table(crowd: Crowd, column: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shape = len(crowd.annotators), len(crowd.classes)
    return np.bincount(crowd.annotator.astype(np.int64) * shape[1] + column, weights, np.prod(shape)).reshape(shape)


def tally(crowd: Crowd, consensus: np.ndarray, counted: np.ndarray) -> Tally:
    due = consensus[crowd.item]
    agreed = _table(crowd, due, counted & (due == crowd.label))
    return Tally(_table(crowd, crowd.label, counted), _table(crowd, due, counted), agreed)


def near_chance(counts: Tally) -> dict[int, str]:
    """The upper 95% bound of Cohen's kappa against the consensus is under 1/3."""
    votes = counts.given.sum(axis=1).clip(1)
    observed, chance = counts.agreed.sum(axis=1) / votes, (counts.given * counts.due).sum(axis=1) / votes**2
    # One more hit and miss keep the error above 0. Without room above chance, kappa says nothing.
    smoothed = (observed * votes + 1) / (votes + 2)
    # The second term is for skewed classes, where kappa is low even for an annotator who tells them apart.
    room = 1 - np.maximum(chance, np.square(counts.due).sum(axis=1) / votes**2)
    upper = observed + _Z * np.sqrt(smoothed * (1 - smoothed) / votes)
    return {
        int(j): f"agrees with the consensus on {observed[j]:.0%} of {votes[j]:,.0f} votes, "
        f"where chance gives {chance[j]:.0%}"
        for j in np.flatnonzero((votes >= ENOUGH_VOTES) & (upper - chance < _KAPPA_LIMIT * room))
    }


def one_answer(crowd: Crowd, counts: Tally, counted: np.ndarray) -> dict[int, str]:
    """Nearly every vote is one class, which neither the consensus nor the other annotators' votes explain."""
    votes, favourite = counts.given.sum(axis=1), counts.given.argmax(axis=1)
    own = favourite[crowd.annotator]
    others = (crowd.counts[crowd.item, own] - (crowd.label == own)) / (crowd.item_votes[crowd.item] - 1).clip(1)
    due = counts.due[np.arange(len(votes)), favourite]
    usual = np.maximum(np.bincount(crowd.annotator, others * counted), due) / votes.clip(1)
    times = counts.given.max(axis=1)
    unlikely = special.bdtrc(times - 1, votes.astype(int), usual.clip(0, 1)) < _CHANCE_LIMIT
    return {
        int(j): f"answers '{crowd.classes[favourite[j]]}' on {times[j]:,.0f} of {votes[j]:,.0f} items, "
        f"where the rest suggest {usual[j]:.0%}"
        for j in np.flatnonzero(
            (times >= _SAME_ANSWER_SHARE * votes) & (times >= _SAME_ANSWER_SHARE * ENOUGH_VOTES) & unlikely
        )
    }


def swapping(crowd: Crowd, counts: Tally, consensus: np.ndarray, counted: np.ndarray) -> dict[int, str]:
    """Says b for most items of class a, yet not for most items of class b: a mere leaning to b does not count."""
    k, due = len(crowd.classes), consensus[crowd.item]
    wrong = counted & (due != crowd.label)
    keys, times = np.unique(
        (crowd.annotator[wrong].astype(np.int64) * k + due[wrong]) * k + crowd.label[wrong], return_counts=True
    )
    who, meant, said = keys // k**2, keys // k % k, keys % k
    met, met_said = counts.due[who, meant].astype(int), counts.due[who, said].astype(int)
    missed = met_said - counts.agreed[who, said].astype(int)
    chances = special.bdtrc(times - 1, met, 0.5), special.bdtrc(missed - 1, met_said, 0.5)
    found = np.flatnonzero((np.maximum(*chances) < 0.1) & (chances[0] * chances[1] < _CHANCE_LIMIT))
    reasons = {}
    for i in found[np.argsort(times[found], kind="stable")]:  # an annotator's commonest swap comes last, and stays
        given, true = crowd.classes[said[i]], crowd.classes[meant[i]]
        reasons[int(who[i])] = (
            f"answers '{given}' on {times[i]:,} of {met[i]:,} items of class '{true}', "
            f"but on {met_said[i] - missed[i]:,} of {met_said[i]:,} that are '{given}'"
        )
    return reasons
