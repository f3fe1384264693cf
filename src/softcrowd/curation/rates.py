"""Each class's share of a question's items, or their mean, from its votes and a random sample of gold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.errors import InputError, held, warn
from softcrowd.evaluation.rates import Rates, predictions
from softcrowd.labels.estimate import estimate
from softcrowd.labels.gold_sample import DOUBTFUL, PLAIN, unlike_the_rest
from softcrowd.notes import Note
from softcrowd.question import Question

MEAN = "mean"
_MOST_FEATURES = 500  # of the busiest annotators' own
_FEW_GOLD = 10  # items


@dataclass(frozen=True)
class Survey:
    """What the votes alone say of the voted items. A *quantity* is a class, or the mean of a number or a scale."""

    question: Question
    seed: int = 0

    def __post_init__(self) -> None:
        if self.question.scheme.of_tokens:
            raise InputError(
                "Rates are shares of the items, so they take classes, scales, numbers or ticks, not spans."
            )

    @property
    def names(self) -> list[str]:
        question = self.question
        return [*question.classes, *[MEAN] * question.scheme.is_scale]

    @cached_property
    def soft(self) -> np.ndarray:
        with held():  # the gold judges these labels
            return estimate(self.question.without_gold(), seed=self.seed).soft

    def of_codes(self, codes: np.ndarray) -> np.ndarray:
        """Answers as a column a class, or as their number. One that is not known is NaN."""
        scheme, k = self.question.scheme, len(self.question.classes)
        if not scheme.has_classes:
            return codes[:, None]
        return np.where(codes.reshape(len(codes), -1) < 0, np.nan, scheme.targets(codes, k))

    def quantities(self, answers: np.ndarray) -> np.ndarray:
        scheme, classes = self.question.scheme, self.question.classes
        if not (scheme.is_scale and scheme.has_classes):
            return answers
        return np.c_[answers, answers @ scheme.places(pd.Index(classes), classes)]

    @cached_property
    def shares(self) -> np.ndarray:
        """Each item's mean vote."""
        coded = self.question.coded
        starts = np.cumsum(coded.item_votes) - coded.item_votes
        return np.add.reduceat(self.of_codes(self.question.codes), starts) / coded.item_votes[:, None]

    @cached_property
    def _features(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The mean vote and the default's label. Then how far each annotator's vote lies from that mean."""
        question, coded, width = self.question, self.question.coded, self.shares.shape[1]
        busiest = np.argsort(-coded.annotator_votes, kind="stable")[
            : _MOST_FEATURES // width * (not question.anonymous)
        ]
        place = pd.Index(busiest).get_indexer(pd.Index(coded.annotator))
        item, apart = coded.item[place >= 0], self.of_codes(question.codes[place >= 0])
        parts = [self.shares, self.soft[:, :width], apart - self.shares[item]]
        if question.scheme.is_scale:  # a step says much the same as its neighbours
            parts = [part.cumsum(axis=1) for part in parts]
        if not question.scheme.has_classes:  # like the spread of a share
            parts = [part / (2 * self.soft[:, 0].std() or 1) for part in parts]
        columns = place[place >= 0, None] * width + np.arange(width)
        cells = (parts[2].ravel(), (np.repeat(item, width), columns.ravel()))
        return np.hstack(parts[:2]), sparse.csr_array(cells, (len(self.shares), len(busiest) * width))

    def predicted(self, gold: np.ndarray) -> np.ndarray:
        """The quantities of all items, from answers that are mostly NaN. No item's own ``gold`` is used for it."""
        found = np.zeros(gold.shape)
        for known, columns in _samples(gold):
            if known.any():
                found[:, columns] = predictions(*self._features, np.flatnonzero(known), gold[known][:, columns])
        if self.question.scheme.picks_one:
            found /= found.sum(axis=1, keepdims=True).clip(1e-300)
        return self.quantities(found)

    def ends(self, gold: np.ndarray) -> np.ndarray:
        """The least and the most that each quantity can be. For numbers, that is as far as any was seen."""
        if not self.question.scheme.has_classes:
            seen = np.c_[self.soft[:, 0], gold]
            return np.array([[np.nanmin(seen)], [np.nanmax(seen)]])
        whole = self.quantities(np.r_[np.eye(gold.shape[1]), np.eye(1, gold.shape[1])])
        return np.array([np.where(np.arange(whole.shape[1]) < gold.shape[1], 0, whole.min(axis=0)), whole.max(axis=0)])

    def bias(self, gold: np.ndarray, rows: np.ndarray | slice = slice(None), chance: float = PLAIN) -> Note | None:
        """How the votes show that the ``gold`` is no random sample of the ``rows``."""
        soft, votes = self.soft[rows], self.question.coded.item_votes[rows]
        given = np.nansum(gold[rows], axis=0)
        if self.question.scheme.picks_one and given.max() == given.sum() >= _FEW_GOLD:
            voted = (soft.argmax(axis=1) == given.argmax()).mean()
            if voted < 0.5 and given.sum() < len(soft):  # as when only the finds were written down
                return Note("gold_of_one_class", name=self.question.classes[given.argmax()], voted=voted)
        found = (
            unlike_the_rest(known, soft, votes, self.question.classes, chance) for known, _ in _samples(gold[rows])
        )
        return next(filter(None, found), None)

    def table(self, gold: np.ndarray, slices: Mapping[str, np.ndarray] | None = None) -> pd.DataFrame:
        """A row a quantity. With ``slices``, as masks, for each of them and each pair's difference."""
        truth, predicted, ends = self.quantities(gold), self.predicted(gold), self.ends(gold)
        found = {}
        for name, rows in (slices or {"": np.ones(len(gold), bool)}).items():
            if how := self.bias(gold, rows, DOUBTFUL):
                how = Note("in_slice", name=name, how=how) if name else how
                if self.bias(gold, rows):
                    raise InputError(Note("gold_is_no_sample", how=how))
                warn(Note("gold_may_be_no_sample", how=how))
            found[name] = _Slice.of(truth[rows], predicted[rows], ends, self.quantities(self.shares[rows]))
        if thin := [name for name, one in found.items() if one.gold.min() < min(_FEW_GOLD, one.items)]:
            warn(Note("little_gold" if slices is None else "little_gold_in_slices", names=thin, least=_FEW_GOLD))
        tables = [one.table(self.names).assign(slice=name, difference=False) for name, one in found.items()]
        for one, other in combinations(found, 2):
            gap = _columns(self.names, found[one].ours - found[other].ours, found[one].alone - found[other].alone)
            tables.append(gap.assign(slice=f"{one} - {other}", difference=True))
        table = pd.concat(tables, ignore_index=True).astype({"gold_items": "Int64", "items": "Int64"})
        if slices is None:
            return table.drop(columns=["slice", "difference"])
        return table[["slice", *table.columns.drop("slice")]]


def _samples(gold: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the items with gold, and of its columns. The gold of ticks may speak of other items for each class."""
    is_known = ~np.isnan(gold)
    sample = pd.factorize(np.array([np.packbits(column).tobytes() for column in is_known.T], object))[0]
    for number in range(sample.max(initial=-1) + 1):
        yield is_known[:, np.argmax(sample == number)], sample == number


@dataclass(frozen=True)
class _Slice:
    """The rates with the votes' help, and by the gold ``alone``, which would need ``worth`` items to do as well."""

    ours: Rates
    alone: Rates
    worth: np.ndarray
    gold: np.ndarray
    items: int
    voted: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, ends: np.ndarray, shares: np.ndarray) -> "_Slice":
        both, gold = np.empty((2, 3, truth.shape[1])), (~np.isnan(truth)).sum(axis=0)
        for known, columns in _samples(truth):
            for found, guess in zip(both, (predicted, 0 * predicted), strict=True):
                rates = Rates.of(truth[known][:, columns], guess[:, columns], np.flatnonzero(known), ends[:, columns])
                found[:, columns] = rates.rate, rates.low, rates.high
        width, width_alone = both[:, 2] - both[:, 1]
        ratio = np.square(np.divide(width, width_alone, out=np.ones(len(gold)), where=width_alone > 0))
        worth = gold / (ratio * (1 - gold / len(truth)) + gold / len(truth))
        return cls(Rates(*both[0]), Rates(*both[1]), worth, gold, len(truth), shares.mean(axis=0))

    def table(self, names: list[str]) -> pd.DataFrame:
        found = _columns(names, self.ours, self.alone)
        return found.assign(effective_gold=self.worth, gold_items=self.gold, items=self.items, voted=self.voted)


def _columns(names: list[str], ours: Rates, alone: Rates) -> pd.DataFrame:
    return pd.DataFrame({"class": pd.array(names, "str"), **vars(ours), "gold_low": alone.low, "gold_high": alone.high})
