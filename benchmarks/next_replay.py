"""Replay a crowd's votes as if they were bought in rounds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd import next_votes, soft_labels

# From the votes so far, a budget and a seed, to the rows of item and annotator that are wanted, the best first.
Policy = Callable[[pd.DataFrame, int, int], pd.DataFrame]


@dataclass(frozen=True)
class Rules:
    """With ``named``, a row gets its annotator's vote where the set has one. Otherwise it gets a random unused vote.

    A row for an item that has no vote left is ``lost``, or else passed over for one further down the list.
    """

    rounds: int = 6
    named: bool = True
    lost: bool = False


class Market:
    """All of a set's votes, in a random order, of which each item's ``first`` are bought already."""

    def __init__(self, votes: pd.DataFrame, first: int, draw: int) -> None:
        self._votes = votes.sample(frac=1, random_state=draw).reset_index(drop=True)
        self._bought = (self._votes.groupby("item").cumcount() < first).to_numpy().copy()
        self._left: dict[object, dict[object, int]] = {item: {} for item in self._votes["item"].unique()}
        for row, item, annotator in self._votes.loc[~self._bought, ["item", "annotator"]].itertuples():
            self._left[item][annotator] = row

    @property
    def bought(self) -> pd.DataFrame:
        return self._votes[self._bought]

    def buy(self, wanted: pd.DataFrame, budget: int, named: bool) -> None:
        for item, annotator in zip(wanted["item"].tolist(), wanted["annotator"].tolist(), strict=True):
            if budget and (left := self._left[item]):
                self._bought[left.pop(annotator if named and annotator in left else next(iter(left)))] = True
                budget -= 1


def by_next(votes: pd.DataFrame, budget: int, seed: int) -> pd.DataFrame:
    return next_votes(votes, budget, seed=seed)


def least_sure(votes: pd.DataFrame, budget: int, seed: int) -> pd.DataFrame:
    """The baseline: one vote for each item, from the one where `calibrated` is least sure, and then round again."""
    confidence = soft_labels(votes, "calibrated").max(axis=1).sample(frac=1, random_state=seed)
    return pd.DataFrame({"item": np.resize(confidence.sort_values(kind="stable").index, budget), "annotator": ""})


def replay(market: Market, policy: Policy, rules: Rules, more: float, seed: int) -> pd.DataFrame:
    """The votes after buying ``more`` votes an item."""
    items = market.bought["item"].nunique()
    for budget in np.diff(np.linspace(0, more * items, rules.rounds + 1).round().astype(int)).tolist():
        asked = budget if rules.lost else budget + 2 * items
        market.buy(policy(market.bought, asked, seed), budget, rules.named)
    return market.bought
