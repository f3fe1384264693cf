"""Arithmetic on just the (item, class) cells that got a vote, so that cost follows votes, not classes."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from softcrowd.evaluation.ties import TIE_TOLERANCE

_LOWEST_EXPONENT = -60.0  # keeps float32 clear of subnormal numbers, which are slow


class Cells:
    """The voted cells, in jagged-diagonal order.

    Items are ranked by how many classes they got. Layer 0 holds each item's first voted class, layer 1
    the second class of those that have one, and so on. Every layer covers a prefix of the ranking, so a
    maximum or sum within items is a few operations on contiguous slices.
    """

    def __init__(
        self,
        counts: np.ndarray,
        item: np.ndarray,
        label: np.ndarray,
        gold_items: np.ndarray,
        gold_labels: np.ndarray,
    ) -> None:
        n, k = self.shape = counts.shape
        flat = np.flatnonzero(counts)
        owner = flat // k
        widths = np.bincount(owner, minlength=n)
        rank = np.empty(n, np.intp)
        rank[np.argsort(-widths, kind="stable")] = np.arange(n)
        depth = np.arange(len(flat)) - (np.cumsum(widths) - widths)[owner]
        edges = np.concatenate([[0], np.cumsum(np.bincount(depth))])
        self._layers = [(slice(a, b), slice(b - a)) for a, b in pairwise(edges)]

        place = edges[depth] + rank[owner]
        lookup = np.zeros(n * k, np.int32)
        lookup[flat] = place
        self.of_vote = lookup.reshape(n, k)[item, label]
        self.item, self.label = np.divmod(flat[np.argsort(place)], k)
        self.votes = counts[self.item, self.label]
        self._unvoted = (k - widths)[self.item[:n]]

        gold = np.full(n, -1)
        gold[gold_items] = gold_labels
        self._gold_cells = np.flatnonzero(gold[self.item] >= 0)
        self._gold_values = (gold[self.item] == self.label)[self._gold_cells]

    def incidence(self, column: np.ndarray, width: int, dtype: type = np.float64) -> sparse.csr_array:
        """A (cells, width) matrix that counts each cell's votes by their ``column``."""
        ones: np.ndarray = np.ones(len(column), dtype)
        return sparse.csr_array((ones, (self.of_vote, column)), (len(self.item), width))

    def winners(self, weights: np.ndarray) -> np.ndarray:
        """1 for each item's heaviest cell (the first, in a tie; the gold, if known), else 0."""
        bar = self._largest(weights) - TIE_TOLERANCE
        won = np.empty(len(weights))
        for layer, items in self._layers:
            won[layer] = hit = weights[layer] >= bar[items]
            bar[items][hit] = np.inf
        won[self._gold_cells] = self._gold_values
        return won

    def posterior(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Softmax within items, in place, where every unvoted class scores 0.

        ``scores`` has shape (cells, models). Returns the cells' probabilities and each item's log
        normaliser, of shape (items, models) in ranked order.
        """
        top = self._largest(scores)
        unvoted = self._unvoted.astype(scores.dtype)[:, None]
        if top.min() < 0:
            top = np.where(unvoted > 0, np.maximum(top, 0), top)
        for layer, items in self._layers:
            scores[layer] -= top[items]
        np.exp(scores.clip(_LOWEST_EXPONENT, 0, out=scores), out=scores)
        total = np.exp(-top.clip(0, -_LOWEST_EXPONENT))
        total *= unvoted
        for layer, items in self._layers:
            total[items] += scores[layer]
        for layer, items in self._layers:
            scores[layer] /= total[items]
        scores[self._gold_cells] = self._gold_values[:, None]
        top += np.log(total, out=total)
        return scores, top

    def dense(self, values: np.ndarray) -> np.ndarray:
        """Cell values as an (items, classes) array, with 0 for unvoted classes."""
        table = np.zeros(self.shape)
        table[self.item, self.label] = values
        return table

    def _largest(self, values: np.ndarray) -> np.ndarray:
        top = values[: self.shape[0]].copy()
        for layer, items in self._layers[1:]:
            np.maximum(top[items], values[layer], out=top[items])
        return top
