"""Texts as the character n-grams that they hold, weighted by rarity (TF-IDF). It needs no model and knows no language.

An n-gram is known by an integer hash, so that an exported graph can find the same ones without strings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.items import Kind

NGRAMS = "ngrams"  # the name that asks for them in place of a pretrained model
BUCKETS = 2**20
LONGEST = 5
_BASE, _PRIME = 1_000_003_019, 2**31 - 1
_MOST_KEPT = 2**17
_TEXTS_AT_ONCE = 2048
VARIANCE = 300.0  # in all, as of an encoder's standardised features, which the head's penalties are made for
_COMPONENTS = 512


def hashes(characters: Any, field: int) -> Iterator[Any]:
    """For each length, the bucket of the n-gram at each place, from 1. It is 0 where that would cross a word's edge.

    ``characters`` has code points along its last axis, and 0 for none. It is an array of NumPy's or of torch's.
    """
    code, whole = (characters + (field + 1) * _BASE) % _PRIME, characters > 0
    for length in range(1, LONGEST + 1):
        yield (code % (BUCKETS - 1) + 1) * whole
        last = characters[..., length:]
        code, whole = (code[..., :-1] * _BASE + last) % _PRIME, whole[..., :-1] & (last > 0)
        if length > 1:
            whole = whole & (characters[..., length - 1 : -1] != ord(" "))


def _fields(kind: Kind, inputs: pd.DataFrame) -> list[list[str]]:
    """The texts of each item, whose n-grams are kept apart. A word has its neighbours, and keeps its case."""
    if kind.unit:
        words = inputs["word"].groupby(kind.units(inputs))
        return [[f" {word} " for word in words.shift(by).fillna("")] for by in (0, 1, -1)]
    return [[f" {' '.join(text.lower().split())} " for text in inputs[name]] for name in kind.columns]


def _present(kind: Kind, inputs: pd.DataFrame) -> sparse.csr_array:
    """Which buckets each item has, of shape (items, buckets)."""
    fields, parts = _fields(kind, inputs), []
    for start in range(0, len(inputs), _TEXTS_AT_ONCE):
        rows, buckets = [], []
        for field, texts in enumerate(column[start : start + _TEXTS_AT_ONCE] for column in fields):
            characters = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le", "replace"), np.int32)
            row = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 1 for text in texts])
            for found in hashes(characters.astype(np.int64), field):
                rows.append(row[: len(found)][found > 0])
                buckets.append(found[found > 0].astype(np.int32))
        places = np.concatenate(rows), np.concatenate(buckets)
        parts.append(sparse.csr_array((np.ones(len(places[0]), bool), places), (len(texts), BUCKETS)))
    return sparse.vstack(parts, format="csr")


@dataclass(frozen=True)
class Vocabulary:
    """The commonest ``buckets`` of some texts, and the ``rarity`` of each. That has one more, for all the others."""

    buckets: np.ndarray
    rarity: np.ndarray

    @classmethod
    def of(cls, kind: Kind, inputs: pd.DataFrame) -> Self:
        counts = np.bincount(_present(kind, inputs).indices, minlength=BUCKETS)
        seen = np.flatnonzero(counts)
        kept = np.sort(seen[np.argsort(-counts[seen], kind="stable")[:_MOST_KEPT]])
        rarity = 1 + np.log((1 + len(inputs)) / (1 + np.append(counts[kept], 1)))
        return cls(kept.astype(np.int32), rarity.astype(np.float32))

    @property
    def columns(self) -> np.ndarray:
        """For each bucket, its place in ``rarity``."""
        columns = np.full(BUCKETS, len(self.buckets), np.int32)
        columns[self.buckets] = np.arange(len(self.buckets))
        return columns

    def features(self, kind: Kind, inputs: pd.DataFrame) -> sparse.csr_array:
        """Of shape (items, kept buckets). The others count toward a row's length too, or a new text's row would be
        longer than a held-out one's, and its prediction too sure."""
        present = _present(kind, inputs)
        columns = self.columns[present.indices]
        rows = sparse.csr_array((self.rarity[columns], columns, present.indptr), (len(inputs), len(self.rarity)))
        lengths = np.sqrt(np.add.reduceat(np.square(rows.data), rows.indptr[:-1]) / VARIANCE)
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows[:, :-1]


@dataclass(frozen=True)
class Summary:
    """The n-grams along their main ``axes`` (latent semantic analysis), for the heads that take dense features."""

    vocabulary: Vocabulary
    axes: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, kind: Kind, inputs: pd.DataFrame) -> Self:
        """The same texts always give the same summary, so a study stores none."""
        from sklearn.utils.extmath import randomized_svd

        vocabulary = Vocabulary.of(kind, inputs)
        rows = vocabulary.features(kind, inputs).astype(float)
        _, sizes, axes = randomized_svd(rows, _COMPONENTS, n_iter=1, transpose=True, random_state=0)
        axes = axes[sizes > 1e-6 * sizes[0]].T
        return cls(vocabulary, axes, rows.mean(axis=0) @ axes)

    def features(self, kind: Kind, inputs: pd.DataFrame) -> np.ndarray:
        return (self.vocabulary.features(kind, inputs) @ self.axes - self.centre).astype(np.float16)

    def on_ngrams(self, head: np.ndarray) -> np.ndarray:
        """The head on the n-grams themselves that equals a ``head`` on these features."""
        weights, bias = head[:, :-1], head[:, -1]
        return np.c_[weights @ self.axes.T, bias - weights @ self.centre].astype(np.float32)
