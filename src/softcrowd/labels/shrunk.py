"""Confusion matrices that are shrunk toward the crowd's, and that never judge an item by its own votes."""

from dataclasses import dataclass

import numpy as np

from softcrowd.labels.candidates import Candidates, softmax

_STRENGTHS = (2, 8, 32, 128)  # how many votes the crowd's matrix may be worth, for each class
_SKILL_PRIOR = 6  # how many votes the crowd's accuracy is worth, for an annotator's
_ROUNDS, _TUNING_ROUNDS = 8, (0, 3)
# Each round is pulled this far back to the start. Left free, a rare class drifts into "the items that are hard".
_TETHER = 0.3


@dataclass(frozen=True)
class Shrunk:
    """``evidence`` (items, width) is the log-likelihood of each item's votes, and ``log_prior`` broadcasts to it."""

    evidence: np.ndarray
    log_prior: np.ndarray

    @property
    def unanchored(self) -> np.ndarray:
        """The beliefs, with a gold item judged by its votes like any other."""
        return softmax(self.evidence + self.log_prior)


def fit_shrunk(candidates: Candidates, start: np.ndarray) -> Shrunk:
    """Fit from the beliefs ``start``, of shape (items, width)."""
    crowd, soft = candidates.crowd, start
    by_item = crowd.by_item(np.arange(len(crowd.item)), len(crowd.item), np.float32)
    for done in range(_ROUNDS):
        seen, total, expected = other_votes(candidates, soft)
        log_prior = candidates.log_prior(candidates.class_sizes(soft) + 0.5)
        if done in _TUNING_ROUNDS:
            # The best strength is the one that best predicts each vote from the item's other votes.
            surprise = {}
            for strength in _STRENGTHS:
                chance = (seen + strength * expected) / (total + strength)
                belief = softmax(by_item @ np.log(chance) + log_prior).take(crowd.item, axis=0)
                surprise[strength] = np.log(np.einsum("vk->v", belief / chance)).sum(dtype=float)
            strength = min(surprise, key=surprise.__getitem__)
        fit = Shrunk(by_item @ np.log((seen + strength * expected) / (total + strength)), log_prior)
        soft = (1 - _TETHER) * candidates.anchor(fit.unanchored) + _TETHER * start
    return fit


def other_votes(candidates: Candidates, soft: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vote and each candidate of its item, of shape (votes, width):

    how many of the annotator's other votes on that class gave this label, out of how many, and the chance of this
    label by the crowd's matrix at the annotator's level of skill.
    """
    crowd, k, entry = candidates.crowd, candidates.crowd.shape[1], candidates.entry
    counts, own = candidates.count(soft), soft.take(crowd.item, axis=0)
    totals = np.bincount(candidates.row, counts).astype(np.float32)
    met, hits = (np.bincount(candidates.truth, values, k) for values in (counts, counts * candidates.right))
    overall = (hits.sum() + 1) / (met.sum() + 2)
    accuracy = ((hits + overall) / (met + 1)).clip(1e-4, 1 - 1e-4)
    pair = candidates.pairs[1]
    errors = (np.bincount(pair, counts)[pair] + 1 / (k - 1)) / (met - hits + 1)[candidates.truth]

    # Each annotator scales the crowd's odds of being right by one factor, from their other votes.
    hit = np.einsum("vk,vk->v", own, candidates.right.take(entry))
    typical = np.bincount(candidates.row_who, totals * accuracy[candidates.row_truth]) / crowd.annotator_votes
    typical = typical[crowd.annotator]
    skill = np.bincount(crowd.annotator, hit)[crowd.annotator] - hit + _SKILL_PRIOR * typical
    skill = (skill / (crowd.annotator_votes[crowd.annotator] - 1 + _SKILL_PRIOR)).clip(1e-6, 1 - 1e-6)
    odds = (accuracy / (1 - accuracy)).astype(np.float32)[candidates.truth].take(entry)
    odds *= (skill / (1 - skill) * (1 - typical) / typical).astype(np.float32)[:, None]
    expected = np.where(candidates.right.take(entry), odds, errors.astype(np.float32).take(entry)) / (1 + odds)
    return np.maximum(counts.take(entry) - own, 0), np.maximum(totals[candidates.row].take(entry) - own, 0), expected
