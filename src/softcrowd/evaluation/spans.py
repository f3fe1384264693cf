"""The spans that tags mark: B- begins one, I- is inside one, and O is outside (BIO)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Spans(NamedTuple):
    """For each span: its ``first`` and ``last`` token, and the number of its ``type`` in ``span_types``."""

    first: np.ndarray
    last: np.ndarray
    type: np.ndarray


def span_types(classes: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name[2:] for name in classes if name.startswith(("B-", "I-"))))


def spans_of(tags: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> Spans:
    """``tags`` numbers each token's class in reading order, and -1 is outside. An I- that continues nothing begins."""
    types = span_types(classes)
    type_of = np.array([*(types.index(name[2:]) if name.startswith(("B-", "I-")) else -1 for name in classes), -1])
    is_inside = np.array([*(name.startswith("I-") for name in classes), False])
    kind, sentences = type_of[tags], np.asarray(sentences)
    continues = np.zeros(len(tags) + 1, bool)
    continues[1:-1] = is_inside[tags[1:]] & (kind[1:] == kind[:-1]) & (sentences[1:] == sentences[:-1])
    first = np.flatnonzero((kind >= 0) & ~continues[:-1])
    return Spans(first, np.flatnonzero((kind >= 0) & ~continues[1:]), kind[first])


def matched(ours: Spans, theirs: Spans) -> np.ndarray:
    """Which of ``ours`` are among ``theirs``, with the same type and edges."""
    if not len(theirs.first):
        return np.zeros(len(ours.first), bool)
    nearest = np.searchsorted(theirs.first, ours.first).clip(max=len(theirs.first) - 1)
    return np.all([mine == other[nearest] for mine, other in zip(ours, theirs, strict=True)], axis=0)


def span_f1(ours: Spans, theirs: Spans) -> float:
    """Exact F1 over all types together, as in the CoNLL tasks. 0 if neither has a span."""
    return float(2 * matched(ours, theirs).sum() / max(len(ours.first) + len(theirs.first), 1))
