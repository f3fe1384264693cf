"""How pairs of annotators agree on the items that both labelled. No annotator may have two votes on an item."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcrowd.labels.crowd import Crowd

FEWEST_SHARED = 5
_MOST_VOTES = 250  # an item with more is left out, since its pairs grow with the square of its votes


@dataclass(frozen=True)
class Pairs:
    """A value for each pair with ``one`` < ``other`` that ``shared`` an item, on ``agreed`` of which they agree."""

    one: np.ndarray
    other: np.ndarray
    shared: np.ndarray
    agreed: np.ndarray

    @staticmethod
    def added(parts: list["Pairs"], annotators: int) -> "Pairs":
        """From the pairs of separate items."""
        one, other, shared, agreed = map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        keys, pair = np.unique(one.astype(np.int64) * annotators + other, return_inverse=True)
        return Pairs(
            keys // annotators, keys % annotators, *(np.bincount(pair, v).astype(int) for v in (shared, agreed))
        )

    def where(self, kept: np.ndarray) -> "Pairs":
        return Pairs(self.one[kept], self.other[kept], self.shared[kept], self.agreed[kept])

    def by_annotator(self, values: np.ndarray, annotators: int) -> np.ndarray:
        """Add each pair's value to both of its annotators."""
        return np.bincount(self.one, values, annotators) + np.bincount(self.other, values, annotators)

    def matrix(self, values: np.ndarray, annotators: int) -> sparse.csr_array:
        """The symmetric (annotators, annotators) matrix of the pairs' values."""
        upper = sparse.csr_array((values, (self.one, self.other)), (annotators, annotators))
        return upper + upper.T


def count_pairs(crowd: Crowd, votes: np.ndarray | bool = True) -> Pairs:
    """``votes`` is a mask of the votes that count."""
    people = len(crowd.annotators)
    voted, gave = (_incidence(crowd, column, crowd.annotator, votes) for column in (crowd.item, crowd.cells.of_vote))
    shared, agreed = (sparse.triu(matrix.T @ matrix, k=1, format="csr") for matrix in (voted, gave))
    shared.sort_indices()
    shared, agreed = shared.tocoo(), agreed.tocoo()
    keys, agreeing = (matrix.row.astype(np.int64) * people + matrix.col for matrix in (shared, agreed))
    times = np.zeros(len(keys), int)
    times[np.searchsorted(keys, agreeing)] = agreed.data
    return Pairs(shared.row, shared.col, shared.data.astype(int), times)


def cohen_kappa(crowd: Crowd, pairs: Pairs, distances: np.ndarray | None = None) -> np.ndarray:
    """Each pair's kappa, with chance taken from their answers on the shared items. NaN where it is undefined.

    ``distances`` between the classes make it a weighted kappa.
    """
    if not len(pairs.one):
        return np.empty(0)
    (answer, who, said), people, k = crowd.answers, len(crowd.annotators), len(crowd.classes)
    paired = (pairs.by_annotator(pairs.shared, people) > 0)[crowd.annotator]
    # How often an annotator gave each label on the items that another one labelled too.
    met = (
        _incidence(crowd, crowd.item, answer, paired).T @ _incidence(crowd, crowd.item, crowd.annotator, paired)
    ).tocoo()
    wanted = pairs.matrix(np.arange(1, len(pairs.one) + 1), people)
    pair = wanted[who[met.row], met.col] - 1

    def labels_of(side: np.ndarray) -> sparse.csr_array:
        own = (pair >= 0) & (who[met.row] == side[pair])
        return sparse.csr_array((met.data[own].astype(float), (pair[own], said[met.row[own]])), (len(side), k))

    if distances is not None:
        gave = _incidence(crowd, crowd.item.astype(np.int64) * k + crowd.label, crowd.annotator, paired)
        gave.resize((len(crowd.items) * k, people))
        apart = gave.T @ (sparse.kron(sparse.eye_array(len(crowd.items)), distances, "csr") @ gave)
        due = ((labels_of(pairs.one) @ distances) * labels_of(pairs.other)).sum(axis=1) / pairs.shared
        return 1 - apart.tocsr()[pairs.one, pairs.other] / np.where(due > 0, due, np.nan)
    chance = (labels_of(pairs.one) * labels_of(pairs.other)).sum(axis=1) / np.square(pairs.shared)
    return (pairs.agreed / pairs.shared - chance) / np.where(chance < 1, 1 - chance, np.nan)


def _incidence(crowd: Crowd, row: np.ndarray, column: np.ndarray, votes: np.ndarray | bool) -> sparse.csr_array:
    kept = (crowd.item_votes[crowd.item] <= _MOST_VOTES) & votes
    shape = row.max() + 1, column.max() + 1
    return sparse.csr_array((np.ones(kept.sum(), np.int32), (row[kept], column[kept])), shape)
