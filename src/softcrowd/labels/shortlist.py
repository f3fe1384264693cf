"""The classes that each item could be, so that confusion matrices cost the same on 1,000 classes as on 20."""

from functools import cached_property

import numpy as np
from scipy import sparse

from softcrowd.evaluation.rows import row_max
from softcrowd.labels.crowd import Crowd

WIDTH = 20  # up to this many classes, all are candidates for every item and nothing is approximated


class Shortlist:
    """A fixed number of classes for each item, and the cells of confusion matrices that they bring into play.

    ``classes`` has shape (items, width). With too many classes it holds the item's gold, its most voted classes
    and the crowd's commonest. A sample of the others fills the row, and each stands for ``weight`` classes.

    An *entry* is a cell of a matrix: the annotator ``who`` gives the label ``said`` to an item of class ``truth``.
    It lies in the ``row`` of ``row_who`` and ``row_truth``, and belongs to one ``answer`` of the crowd's.
    Only entries that some vote could count in exist.
    """

    def __init__(self, crowd: Crowd) -> None:
        self.crowd = crowd
        n, k = crowd.shape
        answer, who, said = crowd.answers
        self._complete = k <= WIDTH
        if self._complete:
            self.classes, self.weight = np.broadcast_to(np.arange(k), (n, k)), np.ones((1, 1), np.float32)
            keys = np.arange(len(who) * k)
            self._incidence = crowd.by_item(answer, len(who), np.float32)
        else:
            self.classes, self._sampled, self.weight = _shortlist(crowd)
            keys, entry = np.unique(
                answer[:, None].astype(np.int64) * k + self.classes[crowd.item], return_inverse=True
            )
            self._entry = entry.reshape(-1, WIDTH)
            place = crowd.item[:, None].astype(np.int64) * WIDTH + np.arange(WIDTH)
            ones = np.ones(entry.size, np.float32)
            self._incidence = sparse.csr_array((ones, (place.ravel(), entry.ravel())), (n * WIDTH, len(keys)))
        self._transposed = self._incidence.T
        self.answer, self.truth = np.divmod(keys, k)
        self.who, self.said = who[self.answer], said[self.answer]
        self.right = self.truth == self.said
        rows, self.row = np.unique(self.who * k + self.truth, return_inverse=True)
        self.row_who, self.row_truth = np.divmod(rows, k)
        self._gold = self.classes[crowd.gold_items] == crowd.gold_labels[:, None]

    def by_vote(self, values: np.ndarray) -> np.ndarray:
        """From a value for each entry to shape (votes, width): that of a vote's, if its item is that candidate."""
        if self._complete:
            return values.reshape(-1, self.crowd.shape[1]).take(self.crowd.answers[0], axis=0)
        return values.take(self._entry)

    def entries(self, place: np.ndarray) -> np.ndarray:
        """The entry that each vote counts in, if each item is the candidate in its ``place``."""
        place = place.take(self.crowd.item)
        if self._complete:
            return np.add(place, self.crowd.answers[0] * self.crowd.shape[1], out=place)
        return self._entry[np.arange(len(place)), place]

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells of the whole crowd's matrix, as truth x classes + said, and each entry's place among them."""
        return np.unique(self.truth * self.crowd.shape[1] + self.said, return_inverse=True)

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """From values of shape (entries, ...) to their sums over each item's votes, of shape (items, width, ...)."""
        sums = self._incidence @ values.astype(np.float32, copy=False).reshape(self._incidence.shape[1], -1)
        return sums.reshape(*self.classes.shape, *values.shape[1:])

    def count(self, soft: np.ndarray) -> np.ndarray:
        """From beliefs of shape (items, width, ...) to the expected votes in each entry, of shape (entries, ...)."""
        counts = self._transposed @ soft.reshape(self._incidence.shape[0], -1)
        return counts.reshape(len(self.who), *soft.shape[2:])

    def class_sizes(self, soft: np.ndarray) -> np.ndarray:
        """The expected number of items in each class."""
        if self._complete:
            return np.einsum("ik->k", soft, dtype=float)
        return np.bincount(self.classes.ravel(), soft.ravel(), self.crowd.shape[1])

    def log_prior(self, shares: np.ndarray) -> np.ndarray:
        """From a share a class to a score for each candidate. It broadcasts to (items, width)."""
        chosen = shares[None, :] if self._complete else shares[self.classes] * self.weight
        return np.log(np.maximum(chosen, 1e-30), dtype=np.float32)

    def anchor(self, soft: np.ndarray) -> np.ndarray:
        """Overwrite the rows of gold items, in place."""
        soft[self.crowd.gold_items] = self._gold
        return soft

    def narrow(self, soft: np.ndarray) -> np.ndarray:
        """From shape (items, classes) to (items, width)."""
        chosen = np.take_along_axis(soft, self.classes, axis=1) * self.weight
        return (chosen / chosen.sum(axis=1, keepdims=True)).astype(np.float32)

    def widen(self, soft: np.ndarray) -> np.ndarray:
        """From shape (items, width) to (items, classes). The sample's mass is spread over all that it stands for."""
        soft = soft / soft.sum(axis=1, keepdims=True, dtype=float)
        if self._complete:
            return soft
        others = self.crowd.shape[1] - (~self._sampled).sum(axis=1, keepdims=True)
        each = (soft * self._sampled).sum(axis=1, keepdims=True) / others
        wide = np.repeat(each, self.crowd.shape[1], axis=1)
        np.put_along_axis(wide, self.classes, np.where(self._sampled, each, soft), axis=1)
        return wide


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along the rows. On short rows this is several times faster than SciPy's."""
    top = row_max(scores)
    # The floor keeps float32 clear of subnormal numbers, which are slow.
    soft = np.exp(np.maximum(scores - top[:, None], -60))
    soft /= np.einsum("ik->i", soft)[:, None]
    return soft


def _shortlist(crowd: Crowd) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's candidates, which of them are only a sample, and their weights."""
    k = crowd.shape[1]
    claim = crowd.counts.astype(np.float32)
    claim[:, np.bincount(crowd.label).argmax()] += 1
    claim[crowd.gold_items, crowd.gold_labels] = np.inf
    claim += np.random.default_rng(0).random(crowd.shape, np.float32) / 2
    classes = np.sort(np.argpartition(claim, -WIDTH, axis=1)[:, -WIDTH:], axis=1)
    sampled = np.take_along_axis(claim, classes, axis=1) < 1
    size = sampled.sum(axis=1, keepdims=True)
    return classes, sampled, np.where(sampled, (k - WIDTH + size) / np.maximum(size, 1), 1).astype(np.float32)
