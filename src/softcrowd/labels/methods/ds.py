"""A confusion matrix for each annotator, fitted by EM (Dawid and Skene 1979)."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
from scipy import sparse, special

from softcrowd.evaluation.rows import row_softmax
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.standard import standard

_FLOOR = 1e-10
_NEGLIGIBLE = 1e-15  # a probability this small moves even a count at the floor by only 1 part in 100,000
_MANY_CLASSES = 32
_CELLS_AT_ONCE = 250_000  # so that a block stays in the processor's cache


def ds(crowd: Crowd, *, rounds: int = 100, tolerance: float | None = 1e-5) -> np.ndarray:
    """Stop by the paper's rule, or run all ``rounds`` when ``tolerance`` is None.

    The monitored quantity counts the class prior once a vote, so it is not the EM bound and can fall.
    That stops early, and the paper's figures depend on it.
    """
    steps = _dense_rounds(crowd) if len(crowd.classes) <= _MANY_CLASSES else _sparse_rounds(crowd)
    soft: Any = None if rounds else crowd.anchor(standard(crowd))
    previous = -np.inf
    for soft, monitor in islice(steps, rounds):  # noqa: B007 (the last round's labels are the result)
        if tolerance is not None and monitor - previous < tolerance:
            break
        previous = monitor
    return soft.toarray() if sparse.issparse(soft) else soft


def _dense_rounds(crowd: Crowd) -> Iterator[tuple[np.ndarray, float]]:
    """The soft labels and the monitored quantity, after each round of an E-step and an M-step."""
    answer, who, _ = crowd.answers
    cast = crowd.by_item(answer, len(who))

    def maximise(soft: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts = cast.T @ soft
        floored = np.maximum(counts, _FLOOR)
        log_confusion = np.log(floored / crowd.sum_answers(floored)[who])
        return counts, log_confusion, np.log(np.maximum(soft.mean(axis=0), _FLOOR))

    _, log_confusion, log_prior = maximise(crowd.anchor(standard(crowd)))
    while True:
        scores = cast @ log_confusion
        scores += log_prior
        soft = crowd.anchor(row_softmax(scores))
        counts, log_confusion, log_prior = maximise(soft)
        yield soft, ((counts * (log_confusion + log_prior)).sum() + special.entr(soft).sum()) / len(answer)


def _sparse_rounds(crowd: Crowd) -> Iterator[tuple[sparse.csr_array, float]]:
    """The same rounds, for many classes. Nearly all counts then lie at the floor, so a log-confusion is stored as
    the floor's, for each annotator and class, plus a ``gain`` in the few cells that are above it."""
    (answer, who, _), (n, k), people = crowd.answers, crowd.shape, len(crowd.annotators)
    cast, voted = crowd.by_item(answer, len(who)), crowd.by_item(crowd.annotator, people)
    # The M-step goes by blocks of annotators, since the first rounds' counts are not yet sparse.
    by_answer, size = cast.T.tocsr(), max(1, 4 * _CELLS_AT_ONCE * people // (k * len(who)))
    edges = np.searchsorted(who, [*range(0, people, size), people])
    groups = [(by_answer[first:last], who[first:last] - who[first]) for first, last in pairwise(edges)]

    def maximise(soft: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array, float]:
        log_prior = np.log(np.maximum(soft.sum(axis=0) / n, _FLOOR))
        at_floor, gains, fit = [], [], 0.0
        for answers, whose in groups:
            gain = answers @ soft
            gain.data[gain.data <= _FLOOR] = 0
            gain.eliminate_zeros()
            counts, cell = gain.data, np.repeat(whose * k, np.diff(gain.indptr)) + gain.indices
            totals = np.bincount(cell, counts - _FLOOR, (whose[-1] + 1) * k).reshape(-1, k)
            at_floor.append(np.log(_FLOOR / (totals + _FLOOR * np.bincount(whose)[:, None])))
            gain.data = np.log(counts / _FLOOR)
            gains.append(gain)
            fit += counts @ (gain.data + (at_floor[-1] + log_prior).ravel()[cell])
        # One more row, which every item takes once, carries the prior.
        return np.vstack([*at_floor, log_prior]), sparse.vstack(gains, format="csr"), fit

    with_prior = sparse.hstack([voted, np.ones((n, 1))], format="csr")
    at_floor, gain, _ = maximise(sparse.csr_array(crowd.anchor(standard(crowd))))
    while True:
        blocks = []
        for start in range(0, n, step := max(1, _CELLS_AT_ONCE // k)):
            scores = with_prior[start : start + step] @ at_floor
            scores += (cast[start : start + step] @ gain).toarray()
            gold = (crowd.gold_items >= start) & (crowd.gold_items < start + step)
            scores[crowd.gold_items[gold] - start] = -np.inf
            scores[crowd.gold_items[gold] - start, crowd.gold_labels[gold]] = 0
            blocks.append(_sparse_softmax(scores))
        soft = sparse.vstack(blocks, format="csr")
        del blocks, gain
        at_floor, gain, fit = maximise(soft)
        yield soft, (fit + special.entr(soft.data).sum()) / len(answer)


def _sparse_softmax(scores: np.ndarray) -> sparse.csr_array:
    top = scores.max(axis=1)
    kept = np.flatnonzero(scores > (top + np.log(_NEGLIGIBLE))[:, None])
    item, label = np.divmod(kept, scores.shape[1])
    values = np.exp(scores.ravel()[kept] - top[item])
    starts = np.searchsorted(item, np.arange(len(scores) + 1)).astype(np.int32)
    return sparse.csr_array((values / np.bincount(item, values)[item], label.astype(np.int32), starts), scores.shape)


METHOD = Method(ds, "DS", in_crowdkit=True)
