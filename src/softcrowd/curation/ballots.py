"""Whole answers in any scheme, and how far apart two of them are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.question import COLUMNS, PAIR, Coded
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.spans import placed

_CHANCE_PAIRS = 20_000  # of answers drawn at random; enough for two digits
_PEERS = 6  # more would say little more about an item, and their pairs grow with the square


def comparable(answers: pd.DataFrame) -> pd.DataFrame:
    """Item, annotator and label of whole answers, where spans go by their place and type."""
    if "spans" not in answers:
        return answers[COLUMNS]
    return answers[PAIR].assign(label=pd.array([placed(spans) for spans in answers["spans"]], "str"))


def last_of_each(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.drop_duplicates(PAIR, keep="last")


@dataclass(frozen=True)
class Ballots(Coded):
    scheme: Scheme
    classes: Sequence[str]

    def gaps(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Between answers, by their numbers."""
        return self.scheme.gaps(self.answers, self.classes, one, other)

    def chance_gaps(self) -> np.ndarray:
        """The gaps between answers that are paired at random, whatever their items."""
        one, other = np.random.default_rng(0).choice(self.answer, (2, _CHANCE_PAIRS))
        return self.gaps(one, other)

    def peers(self) -> np.ndarray:
        """For each ballot, a row of some others on its item, drawn at random and filled up with -1."""
        shuffled = np.lexsort((np.random.default_rng(0).random(len(self.item)), self.item))
        size, start = self.item_votes[self.item, None], (np.cumsum(self.item_votes) - self.item_votes)[self.item, None]
        steps = np.arange(1, _PEERS + 1)
        places = start + (shuffled.argsort()[:, None] - start + steps) % size
        return np.where(steps < size, shuffled[places], -1)


def ballots_of(answers: pd.DataFrame, scheme: Scheme, classes: Sequence[str]) -> Ballots:
    """Of ``comparable`` answers."""
    return Ballots(**vars(Coded.of(answers, classes)), scheme=scheme, classes=classes)
