"""The default for the target opinions: the chance that a new annotator gives each answer. See docs/opinions.md.

An item's own votes are joined by made-up ones from several sources. Each source is worth as many votes as best
predicts every vote from the item's others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.item_kinds import Kinds, fit_kinds
from softcrowd.labels.method import Method
from softcrowd.labels.shortlist import WIDTH

_WORTH_SD = 2.0  # the prior on the logarithm of a source's worth, which is centred on one vote
_PLAIN = 0.25  # of the result does without the kinds of item. They were fitted on the votes that they predict


@dataclass(frozen=True)
class _Source:
    """``counts`` are by item and class. A vote aside, its item has ``alike`` ones for its answer, of ``all``."""

    counts: np.ndarray
    alike: np.ndarray
    all: np.ndarray | float = 1.0


@dataclass(frozen=True)
class Opinions:
    crowd: Crowd

    def of_pool(self) -> np.ndarray:
        """For an annotator who is drawn as those of the votes were."""
        return self.of_group(np.ones(len(self.crowd.annotators), bool))

    def of_group(self, members: np.ndarray) -> np.ndarray:
        """For one of the annotators in the mask ``members``. The others' votes are one more source."""
        crowd, theirs = self.crowd, members[self.crowd.annotator]
        sources = [self._votes(theirs), self._shares(theirs)]
        if not theirs.all():
            sources.append(self._votes(~theirs))
        if crowd.probs is not None:
            sources.append(_Source(crowd.probs, crowd.probs[crowd.item, crowd.label]))
        plain = _joined(sources, theirs)
        if not self._kinds:
            return plain
        return _PLAIN * plain + (1 - _PLAIN) * _joined([*sources, _Source(*self._kinds.foretold(theirs))], theirs)

    def likeness(self) -> float:
        """How many votes the crowd's shares alone are worth. The more, the less the items differ."""
        everyone = np.ones(len(self.crowd.item), bool)
        return float(_worth([self._votes(everyone), self._shares(everyone)], everyone)[1])

    @cached_property
    def _kinds(self) -> Kinds | None:
        crowd = self.crowd
        if len(crowd.classes) > WIDTH or crowd.item_votes.max() == 1:
            return None
        if crowd.anonymous:
            crowd = replace(crowd, annotator=np.zeros_like(crowd.annotator), annotators=pd.Index([""]))
        return fit_kinds(crowd)

    def _votes(self, counted: np.ndarray) -> _Source:
        crowd, (n, k) = self.crowd, self.crowd.shape
        counts = np.bincount(crowd.item.astype(np.int64) * k + crowd.label, counted, n * k).reshape(n, k)
        return _Source(counts, counts[crowd.item, crowd.label] - counted, counts.sum(axis=1)[crowd.item] - counted)

    def _shares(self, counted: np.ndarray) -> _Source:
        """Each item counts once, or a few with many votes would set them."""
        crowd = self.crowd
        shares = np.bincount(crowd.label, counted / crowd.item_votes[crowd.item], len(crowd.classes)) + 0.5
        shares /= shares.sum()
        return _Source(shares[None], shares[crowd.label])


def _joined(sources: Sequence[_Source], scored: np.ndarray) -> np.ndarray:
    counts = sum(worth * one.counts for worth, one in zip(_worth(sources, scored), sources, strict=True))
    return np.asarray(counts / np.sum(counts, axis=1, keepdims=True))


def _worth(sources: Sequence[_Source], scored: np.ndarray) -> np.ndarray:
    """Of one count of each source, for the ``scored`` votes. The first source's is 1."""
    from scipy import optimize  # slow to import

    alike = np.array([one.alike[scored] for one in sources])
    totals = np.array([np.broadcast_to(one.all, scored.shape)[scored] for one in sources])

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        worth = np.exp(np.r_[0, logs])
        hit, total = worth @ alike, worth @ totals
        slope = (worth * (totals @ (1 / total) - alike @ (1 / hit)))[1:]
        return np.log(total / hit).sum() + logs @ logs / 2 / _WORTH_SD**2, slope + logs / _WORTH_SD**2

    start = np.zeros(len(sources) - 1)
    return np.exp(np.r_[0, optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-15, 15)]).x])


def opinions(crowd: Crowd) -> np.ndarray:
    return Opinions(crowd).of_pool()


METHOD = Method(opinions, "Opinions", needs_annotators=False)
