"""Arithmetic on just the (item, class) cells that got a vote, so that cost follows votes, not classes."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from softcrowd.evaluation.ties import TIE_TOLERANCE

_LOWEST_EXPONENT = -60.0  # keeps float32 clear of subnormal numbers, which are slow
_VALUES_AT_ONCE = 32_000  # of a layer, so that a block of items stays in the processor's cache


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
        bar = _largest([weights[layer] for layer, _ in self._layers]) - TIE_TOLERANCE
        won = np.empty(len(weights))
        for layer, items in self._layers:
            won[layer] = hit = weights[layer] >= bar[items]
            bar[items][hit] = np.inf
        won[self._gold_cells] = self._gold_values
        return won

    def posterior(self, scores: np.ndarray, log_normalisers: np.ndarray | None = None) -> np.ndarray:
        """Softmax within items, in place, where every unvoted class scores 0.

        ``scores`` has shape (cells, models). ``log_normalisers``, of shape (items, models), is filled in ranked order.
        """
        step = _VALUES_AT_ONCE // scores.shape[1] + 1
        for start in range(0, self.shape[0], step):
            block = slice(start, start + step)
            layers = [scores[layer][block] for layer, items in self._layers if items.stop > start]
            top, total = _softmax(layers, self._unvoted[block].astype(scores.dtype))
            if log_normalisers is not None:
                log_normalisers[block] = top + np.log(total)
        scores[self._gold_cells] = self._gold_values[:, None]
        return scores

    def dense(self, values: np.ndarray) -> np.ndarray:
        """Cell values as an (items, classes) array, with 0 for unvoted classes."""
        table = np.zeros(self.shape)
        table[self.item, self.label] = values
        return table


def _largest(layers: list[np.ndarray]) -> np.ndarray:
    top = layers[0].copy()
    for layer in layers[1:]:
        np.maximum(top[: len(layer)], layer, out=top[: len(layer)])
    return top


def _softmax(layers: list[np.ndarray], unvoted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place. Returns each item's top score, and the sum that its exponentials were divided by."""
    top = _largest(layers)
    is_unanimous = len(layers) == 1 and top.min() >= 0  # then each score is its item's top, and needs no exponential
    if not is_unanimous and top.min() < 0:
        top = np.where(unvoted[:, None] > 0, np.maximum(top, 0), top)
    if unvoted[-1]:  # they rise with the rank
        total = top.clip(0, -_LOWEST_EXPONENT)
        np.exp(np.negative(total, out=total), out=total)
        total *= unvoted[0] if unvoted[0] == unvoted[-1] else unvoted[:, None]
    else:
        total = np.zeros_like(top)
    for layer in layers:
        if is_unanimous:
            layer.fill(1)
        else:
            layer -= top[: len(layer)]
            np.exp(layer.clip(_LOWEST_EXPONENT, 0, out=layer), out=layer)
        total[: len(layer)] += layer
    for layer in layers:
        layer /= total[: len(layer)]
    return top, total
