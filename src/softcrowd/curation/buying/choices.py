"""The needs of single-choice and ordinal votes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from softcrowd.curation.buying import worth
from softcrowd.errors import counted
from softcrowd.ids import texts
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.registry import run
from softcrowd.labels.weighing import scores_of, usefulness, weigh

_SKILL_PRIOR = 5  # how many votes the crowd's skill is worth, for an annotator's
_HEAVIEST = 1.3  # the most that one vote says of an item's difficulty, beside a typical one
_FLOOR = 1e-6  # of a model's probabilities, as in ``scores_of``
_SHOWN_CLASSES = 3
_FIRST_VOTES = 3
_FEW_FIRST = 0.2  # a belief that rests on few votes is itself less sure, so worth falls with their number to this power


def method_for(crowd: Crowd) -> str:
    """The method whose probabilities are the best guide to these votes."""
    if crowd.probs is not None:
        return "joint"
    return "calibrated" if crowd.anonymous else crowd.scheme.default_method


def beliefs(crowd: Crowd, seed: int) -> np.ndarray:
    return run(_as_named(crowd), method_for(crowd), seed=seed)


def _as_named(crowd: Crowd) -> Crowd:
    """Anonymous votes become one annotator's. Their bare shares would make two votes that agree a certainty."""
    if not crowd.anonymous:
        return crowd
    return replace(crowd, annotator=np.zeros_like(crowd.annotator), annotators=pd.Index([""]), anonymous=False)


@dataclass(frozen=True)
class Choices:
    """The ``crowd``'s items, and after them the ``new`` ones, which have neither votes nor gold.

    ``new_probs`` (new, classes) holds a model's view of those, if there is a model.
    """

    crowd: Crowd
    new: pd.Index
    new_probs: np.ndarray | None
    seed: int

    @property
    def items(self) -> pd.Index:
        return self.crowd.items.append(self.new) if len(self.new) else self.crowd.items

    @cached_property
    def soft(self) -> np.ndarray:
        """For the crowd's items."""
        return beliefs(self.crowd, self.seed)

    @cached_property
    def skill(self) -> np.ndarray:
        """How far each annotator's votes are right beyond chance, as a multiple of the crowd's."""
        crowd = _as_named(self.crowd)
        beyond = self.soft[crowd.item, crowd.label] - self.soft.mean(axis=0)[crowd.label]
        if (usual := beyond.mean()) <= _FLOOR:
            return np.ones(len(crowd.annotators))
        earned = np.bincount(crowd.annotator, beyond / usual)
        return (earned + _SKILL_PRIOR) / (crowd.annotator_votes + _SKILL_PRIOR)

    @cached_property
    def modelled(self) -> np.ndarray | None:
        """The beliefs about the new items, as sure as the votes show that the model may be. None if it is no use."""
        crowd = _as_named(self.crowd)
        if self.new_probs is None or crowd.probs is None or not len(self.new) or len(crowd.classes) < 2:
            return None
        by_votes, scores = run(crowd, "calibrated", seed=self.seed), scores_of(crowd.probs)
        if not usefulness(crowd, by_votes, scores):
            return None
        logs = np.log(self.new_probs + _FLOOR) - np.log(crowd.probs + _FLOOR).mean(axis=0)
        return weigh(crowd, by_votes, scores).link(logs - logs.mean(axis=1, keepdims=True))

    def worth(self) -> np.ndarray:
        """Of 1, 2, ... more votes, for all items. An item without any label gains the whole of its first."""
        voted = worth.total_sharpening(self.soft, self._counts, self._confusion)
        voted /= (1 + self._counts.sum(axis=1, keepdims=True)) ** _FEW_FIRST
        new = worth.total_sharpening(self._prior, np.zeros(self._prior.shape), self._confusion)
        return np.concatenate([voted, new + (self.modelled is None)])

    def corrections(self) -> np.ndarray:
        """The same as the number of labels put right. An item without any label is not right by luck.

        The beliefs are cautious about an item's first votes. To count a split among those too would halve the gain.
        """
        later = (1 - _FIRST_VOTES / self.crowd.item_votes[:, None]).clip(0)
        voted = worth.total_corrections(self.soft, later * self._counts, self._confusion)
        new = worth.total_corrections(self._prior, np.zeros(self._prior.shape), self._confusion)
        luck = self.soft.mean(axis=0).max() if self.modelled is None else 0
        return np.concatenate([voted, new + luck])

    @cached_property
    def _confusion(self) -> np.ndarray:
        return worth.crowd_confusion(self.soft, self.crowd.counts)

    @cached_property
    def _counts(self) -> np.ndarray:
        """The votes by item and class, weighted: a split that careless annotators made says little of the item."""
        crowd = _as_named(self.crowd)
        cells = crowd.item.astype(np.int64) * len(crowd.classes) + crowd.label
        weights = self.skill.clip(0, _HEAVIEST)[crowd.annotator]
        return np.bincount(cells, weights, self.soft.size).reshape(self.soft.shape)

    @cached_property
    def _prior(self) -> np.ndarray:
        """The beliefs about the new items."""
        return np.tile(self.soft.mean(axis=0), (len(self.new), 1)) if self.modelled is None else self.modelled

    def reasons(self, places: np.ndarray) -> list[str]:
        voted = len(self.crowd.items)
        return [self._voted(place) if place < voted else self._new(place - voted) for place in places.tolist()]

    def _voted(self, item: int) -> str:
        counts, soft, classes = self.crowd.counts[item], self.soft[item], self._names
        given = sorted(np.flatnonzero(counts).tolist(), key=lambda label: -counts[label])
        if len(given) == 1:
            votes = f"only {counted(counts.sum(), 'vote')}, for {classes[given[0]]}"
        else:
            votes = "split " + " to ".join(f"{counts[label]} for {classes[label]}" for label in given[:_SHOWN_CLASSES])
            if rest := counts[given[_SHOWN_CLASSES:]].sum():
                votes += f" and {rest} for others"
        if self.crowd.probs is not None and (guess := self.crowd.probs[item].argmax()) != given[0]:
            votes += f"; the model says {classes[guess]}"
        return f"{votes}; {classes[soft.argmax()]} is {_likely(soft.max())}"

    def _new(self, item: int) -> str:
        if self.modelled is None:
            return "no votes yet"
        soft = self.modelled[item]
        return f"no votes yet; by the model, {self._names[soft.argmax()]} is {_likely(soft.max())}"

    @cached_property
    def _names(self) -> list[str]:
        return [f"'{name}'" for name in texts(self.crowd.classes)]


def _likely(chance: float) -> str:
    return "over 99% likely" if chance > 0.99 else f"{chance:.0%} likely"
