"""Confusion matrices that are shrunk toward the crowd's, and that never judge an item by its own votes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from softcrowd.labels.crowd import Crowd

_STRENGTHS = (2, 4, 8, 16, 32, 64, 128)  # how many votes the crowd's matrix is worth, for each class
_SKILL_PRIOR = 6  # how many votes the crowd's accuracy is worth, for an annotator's
_ROUNDS, _TUNING_ROUNDS = 8, (0, 3)
_CELLS_AT_ONCE = 1_000_000


@dataclass
class _Block:
    """Some items' votes. For each vote and each class that its item could be, of shape (votes, classes):

    ``seen`` of the annotator's ``total`` other votes on that class gave this label; ``expected`` is the
    chance of this label by the crowd's matrix, and ``skill`` the chance of a right one.
    """

    items: slice
    votes: slice
    item: np.ndarray
    by_item: sparse.csr_array
    seen: np.ndarray
    total: np.ndarray
    expected: np.ndarray
    skill: np.ndarray

    def evidence(self, strength: float) -> np.ndarray:
        return np.log((self.seen + strength * self.expected) / (self.total + strength))


class ShrunkModel:
    """Fits on construction, from the soft labels ``start``. Each round is pulled back to them by ``tether``.

    The tether keeps the hidden classes meaning what the annotators meant: left free, a rare class
    drifts into "the items that are hard".
    """

    def __init__(self, crowd: Crowd, start: np.ndarray, tether: float = 0.3) -> None:
        self._crowd, self.strength = crowd, 0.0
        self._answer, self._who, self._said = crowd.answers
        self._cast = crowd.by_item(self._answer, len(self._who))
        self.scores, soft = np.empty(crowd.shape), start
        for done in range(_ROUNDS):
            self._count(soft)
            if done in _TUNING_ROUNDS:
                self.strength = _STRENGTHS[int(np.argmax(sum(map(self._held_out_fit, self._blocks()))))]
            for block in self._blocks():
                self.scores[block.items] = block.by_item @ block.evidence(self.strength) + self._log_prior
            self.posterior = crowd.anchor(special.softmax(self.scores, axis=1))
            soft = (1 - tether) * self.posterior + tether * start

    def vote_chances(self) -> np.ndarray:
        """For each vote, the chance that it is right, judged by the item's other votes alone."""
        chances = np.empty(len(self._answer))
        for block in self._blocks():
            others = special.softmax(self.scores[block.items][block.item] - block.evidence(self.strength), axis=1)
            chances[block.votes] = others[np.arange(len(others)), self._crowd.label[block.votes]]
        return chances

    def correlation(self) -> float:
        """How much one item's votes go right or wrong together, beyond the model. 0 for independent votes."""
        crowd, (_, k) = self._crowd, self._crowd.shape
        right = np.zeros((len(crowd.annotators), k), np.float32)
        right[self._who, self._said] = self._counts[np.arange(len(self._who)), self._said]
        sums = np.zeros(2)
        for block in self._blocks():
            voted = crowd.label[block.votes, None] == np.arange(k)
            hits = (right[crowd.annotator[block.votes]] - voted * self._soft[crowd.item[block.votes]]).clip(0)
            chance = ((hits + self.strength * block.skill) / (block.total + self.strength)).clip(0, 1)
            weight = self.posterior[block.items] / crowd.item_votes[block.items, None]
            for place, term in enumerate((voted - chance, np.sqrt(chance * (1 - chance)))):
                sums[place] += (weight * ((block.by_item @ term) ** 2 - block.by_item @ term**2)).sum()
        return float(sums[0] / sums[1]) if sums[1] > 1e-6 else 0.0

    def _count(self, soft: np.ndarray) -> None:
        crowd, (n, k) = self._crowd, self._crowd.shape
        counts = self._cast.T @ soft
        totals = crowd.sum_answers(counts)
        pooled = np.full((k, k), 1 / k)
        np.add.at(pooled, self._said, counts)
        pooled /= pooled.sum(axis=0)  # label by true class
        accuracy = np.diag(pooled).clip(1e-4, 1 - 1e-4)
        errors = pooled * (1 - np.eye(k))
        self._errors, self._class_odds = (errors / errors.sum(axis=0)).astype(np.float32), accuracy / (1 - accuracy)

        # Each annotator scales the crowd's odds of being right by one factor, from their other votes.
        hit, typical = soft[crowd.item, crowd.label], (totals @ accuracy / crowd.annotator_votes)[crowd.annotator]
        own = np.bincount(crowd.annotator, hit)[crowd.annotator] - hit + _SKILL_PRIOR * typical
        own /= crowd.annotator_votes[crowd.annotator] - 1 + _SKILL_PRIOR
        self._ability = own / (1 - own) * (1 - typical) / typical
        self._soft, self._counts, self._totals = (a.astype(np.float32) for a in (soft, counts, totals))
        self._log_prior = np.log((soft.sum(axis=0) + 1) / (n + k))

    def _blocks(self) -> Iterator[_Block]:
        crowd, starts = self._crowd, self._cast.indptr
        step, first = max(1, _CELLS_AT_ONCE // len(crowd.classes)), 0
        while first < len(crowd.items):
            last = max(first + 1, int(np.searchsorted(starts, starts[first] + step, side="right")) - 1)
            votes, size = slice(starts[first], starts[last]), starts[last] - starts[first]
            own, label = self._soft[crowd.item[votes]], crowd.label[votes]
            odds = np.multiply.outer(self._ability[votes], self._class_odds, dtype=np.float32)
            expected = self._errors[label]
            expected[np.arange(size), label] = odds[np.arange(size), label]
            shape = (np.ones(size, np.float32), np.arange(size), starts[first : last + 1] - starts[first])
            yield _Block(
                slice(first, last),
                votes,
                crowd.item[votes] - first,
                sparse.csr_array(shape),
                np.maximum(self._counts[self._answer[votes]] - own, 0),
                np.maximum(self._totals[crowd.annotator[votes]] - own, 0),
                expected / (1 + odds),
                odds / (1 + odds),
            )
            first = last

    def _held_out_fit(self, block: _Block) -> np.ndarray:
        """For each strength, the log-probability of each vote given the item's other votes, summed."""

        def log_total(scores: np.ndarray) -> np.ndarray:
            top = scores.max(axis=1, keepdims=True)
            return top[:, 0] + np.log(np.exp(scores - top).sum(axis=1))

        def fit(strength: float) -> float:
            evidence = block.evidence(strength)
            scores = block.by_item @ evidence + self._log_prior.astype(np.float32)
            return (log_total(scores)[block.item] - log_total(scores[block.item] - evidence)).sum(dtype=float)

        return np.array([fit(strength) for strength in _STRENGTHS])
