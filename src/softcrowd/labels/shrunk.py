"""Confusion matrices that are shrunk toward the crowd's, and that never judge an item by its own votes."""

import numpy as np

from softcrowd.labels.class_shares import local_shares
from softcrowd.labels.shortlist import Shortlist, softmax

_STRENGTHS = (2, 8, 32, 128)  # how many votes the crowd's matrix may be worth, for each class
_SKILL_PRIOR = 6  # how many votes the crowd's accuracy is worth, for an annotator's
ROUNDS = 4
TETHER = 0.3  # each round is pulled this far back to the start, or a rare class drifts into "the items that are hard"


def fit_shrunk(shortlist: Shortlist, start: np.ndarray) -> np.ndarray:
    """Beliefs of shape (items, width), from those of ``start``. A gold item is judged by its votes like any other."""
    crowd, soft, strength = shortlist.crowd, start, 0
    by_item = crowd.by_item(np.arange(len(crowd.item)), len(crowd.item), np.float32)
    for _ in range(ROUNDS):
        seen, total, expected = other_votes(shortlist, soft)
        log_prior = np.log(local_shares(shortlist, soft, shortlist.count(soft)))
        if not strength:
            # The best strength is the one that best predicts each vote from the item's other votes.
            surprise = {}
            for tried in _STRENGTHS:
                chance = (seen + tried * expected) / (total + tried)
                belief = softmax(by_item @ np.log(chance) + log_prior).take(crowd.item, axis=0)
                surprise[tried] = np.log(np.einsum("vk->v", belief / chance)).sum(dtype=float)
            strength = min(surprise, key=surprise.__getitem__)
        fit = softmax(by_item @ np.log((seen + strength * expected) / (total + strength)) + log_prior)
        soft = shortlist.anchor((1 - TETHER) * fit + TETHER * start)
    return fit


def other_votes(shortlist: Shortlist, soft: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vote and each candidate of its item, of shape (votes, width):

    how many of the annotator's other votes on that class gave this label, out of how many, and the chance of this
    label by the crowd's matrix at the annotator's level of skill.
    """
    crowd, k = shortlist.crowd, shortlist.crowd.shape[1]
    counts, own = shortlist.count(soft), soft.take(crowd.item, axis=0)
    totals = np.bincount(shortlist.row, counts).astype(np.float32)
    met, hits = (np.bincount(shortlist.truth, values, k) for values in (counts, counts * shortlist.right))
    overall = (hits.sum() + 1) / (met.sum() + 2)
    accuracy = ((hits + overall) / (met + 1)).clip(1e-4, 1 - 1e-4)
    pair = shortlist.pairs[1]
    errors = (np.bincount(pair, counts)[pair] + 1 / (k - 1)) / (met - hits + 1)[shortlist.truth]

    # Each annotator scales the crowd's odds of being right by one factor, from their other votes.
    right = shortlist.by_vote(shortlist.right)
    hit = np.einsum("vk,vk->v", own, right)
    typical = np.bincount(shortlist.row_who, totals * accuracy[shortlist.row_truth]) / crowd.annotator_votes
    earned = (np.bincount(crowd.annotator, hit) + _SKILL_PRIOR * typical).astype(np.float32).take(crowd.annotator) - hit
    skill = earned / (crowd.annotator_votes - 1 + _SKILL_PRIOR).astype(np.float32).take(crowd.annotator)
    skill = skill.clip(1e-6, 1 - 1e-6)
    odds = (accuracy / (1 - accuracy))[shortlist.truth] * ((1 - typical) / typical)[shortlist.who]
    odds = shortlist.by_vote(odds.astype(np.float32))
    odds *= (skill / (1 - skill))[:, None]
    expected = shortlist.by_vote(errors.astype(np.float32))
    np.copyto(expected, odds, where=right)
    odds += 1
    expected /= odds

    def without_own(values: np.ndarray) -> np.ndarray:
        values = shortlist.by_vote(values)
        values -= own
        return np.maximum(values, 0, out=values)

    return without_own(counts), without_own(totals[shortlist.row]), expected
