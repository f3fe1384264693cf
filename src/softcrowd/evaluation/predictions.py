"""A model's outputs beside the gold. Each form of answer says what F1 and CLL count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from softcrowd.evaluation.calibration import cross_scaled, halvings, held_out_losses, mean_held_out
from softcrowd.evaluation.f1 import f1_from_counts
from softcrowd.evaluation.offsets import losses_with_offsets
from softcrowd.evaluation.spans import matched, spans_of
from softcrowd.evaluation.ties import top_class

LEAST_PROBABILITY = 1e-15  # what a probability of 0 counts as, so that a logarithm stays finite


@dataclass
class Predictions:
    """``logits`` of shape (items, classes), each item's ``gold`` class, and the ``halves`` for the CLL."""

    logits: np.ndarray
    gold: np.ndarray
    halves: np.ndarray

    @classmethod
    def from_probabilities(cls, probs: np.ndarray, gold: np.ndarray, units: np.ndarray | None = None) -> "Predictions":
        made = Predictions(np.log(probs.clip(LEAST_PROBABILITY)), gold, _halves(gold, units))
        made.probs, made.labels = probs, top_class(probs)
        return made

    @cached_property
    def probs(self) -> np.ndarray:
        odds = np.exp(self.logits - self.logits.max(axis=1, keepdims=True), dtype=float)
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.logits.argmax(axis=1)

    def choices(self) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities and the gold of each choice of one class that the model made."""
        return self.probs, self.gold

    def matches(self, block: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray]:
        """F1's hits and sizes, of shape (blocks, classes). ``block`` numbers each item's block."""
        k = self.logits.shape[1]

        def by_class(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(block * k + labels, weights, blocks * k).reshape(blocks, k)

        return by_class(self.gold, self.labels == self.gold), by_class(self.gold) + by_class(self.labels)

    def losses(self) -> np.ndarray:
        """The terms of the CLL, of shape (halvings, items)."""
        return held_out_losses(self.logits, self.gold, self.halves)

    def losses_with_offsets(self) -> np.ndarray:
        """The same, with an offset for each class too."""
        choices = self.by_class() or [self]
        return np.mean([losses_with_offsets(one.logits, one.gold, one.halves) for one in choices], axis=0)

    def f1(self) -> float:
        hits, sizes = self.matches(np.zeros(len(self.gold), int), 1)
        return float(f1_from_counts(hits[0], sizes[0]))

    def cll(self) -> float:
        return mean_held_out(self.losses(), self.halves) if self.halves.any() else np.nan

    def by_class(self) -> list["Predictions"]:
        """The classes that are choices of their own."""
        return []

    def scaled(self) -> Self:
        """After temperature scaling. No item's temperature was fitted on itself."""
        return replace(self, logits=cross_scaled(self.logits, self.gold, self.halves[0]))


@dataclass
class TickPredictions(Predictions):
    """Any number of classes an item. ``gold`` has the shape of ``logits``, and holds 0 and 1."""

    @classmethod
    def from_probabilities(cls, probs: np.ndarray, gold: np.ndarray, units: np.ndarray | None = None) -> Predictions:
        return cls(special.logit(probs.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)), gold, _halves(gold, units))

    @cached_property
    def probs(self) -> np.ndarray:
        return special.expit(self.logits.astype(float))

    @cached_property
    def labels(self) -> np.ndarray:
        return self.logits > 0

    def by_class(self) -> list[Predictions]:
        """Each class as a choice between no and yes."""
        pairs = zip(self.logits.T, self.gold.T.astype(int), strict=True)
        return [Predictions(np.c_[np.zeros_like(logits), logits], gold, self.halves) for logits, gold in pairs]

    def choices(self) -> tuple[np.ndarray, np.ndarray]:
        return np.c_[1 - self.probs.ravel(), self.probs.ravel()], self.gold.ravel().astype(int)

    def matches(self, block: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray]:
        hits, sizes = np.zeros((2, blocks, self.logits.shape[1]))
        np.add.at(hits, block, self.labels & (self.gold == 1))
        np.add.at(sizes, block, self.labels.astype(int) + self.gold)
        return hits, sizes

    def losses(self) -> np.ndarray:
        """The mean over the classes, each with a temperature of its own."""
        return np.mean([one.losses() for one in self.by_class()], axis=0)

    def scaled(self) -> Self:
        return replace(self, logits=np.stack([one.scaled().logits[:, 1] for one in self.by_class()], axis=1))


@dataclass
class SpanPredictions(Predictions):
    """Tokens in reading order, with the predicted ``tags``. F1 counts whole spans, and the CLL tokens."""

    tags: np.ndarray
    classes: Sequence[str]
    sentences: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        return self.tags

    def matches(self, block: np.ndarray, blocks: int) -> tuple[np.ndarray, np.ndarray]:
        ours, theirs = (spans_of(tags, self.classes, self.sentences) for tags in (self.tags, self.gold))
        hits = np.bincount(block[ours.first], matched(ours, theirs), blocks)
        sizes = np.bincount(block[np.r_[ours.first, theirs.first]], minlength=blocks)
        return hits[:, None], sizes[:, None]


def _halves(gold: np.ndarray, units: np.ndarray | None) -> np.ndarray:
    return halvings(np.arange(len(gold)) if units is None else units)
