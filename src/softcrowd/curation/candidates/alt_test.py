"""The alternative annotator test of Calderon, Reichart and Dror (ACL 2025): can a candidate stand in for a person?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.curation.ballots import Ballots

FEWEST_ITEMS = 30  # for a person to be tested; the authors' bar for a t test
PASSING_RATE = 0.5
_FALSE_DISCOVERIES = 0.05
_TIE = 1e-9  # sums of the same losses may differ by rounding
DUELS = ["annotator", "items", "wins", "person_wins", "score", "person_score", "p_value", "replaceable"]


@dataclass(frozen=True)
class Outcome:
    """``duels`` has a row for each person who could be tested. ``constant`` counts those whose lead never varies."""

    duels: pd.DataFrame
    constant: int

    @property
    def winning_rate(self) -> float:
        return float(self.duels["replaceable"].astype(float).mean())

    @property
    def advantage(self) -> float:
        return float(self.duels["wins"].mean())

    @property
    def passes(self) -> bool:
        return self.winning_rate >= PASSING_RATE


class Jury:
    """The people's ballots, against which any answers can be tried."""

    def __init__(self, people: Ballots, epsilon: float) -> None:
        self.people, self.epsilon = people, epsilon
        self._cells = pd.DataFrame({"item": people.item, "given": people.answer}).value_counts().reset_index()
        self._own = self._total_loss(people.item, people.answer)

    def try_answers(self, answers: np.ndarray) -> Outcome:
        """``answers`` has a candidate's answer to each item, or -1."""
        people = self.people
        answered = np.flatnonzero(answers >= 0)
        total = np.zeros(len(answers))
        total[answered] = self._total_loss(answered, answers[answered])
        rows = np.flatnonzero((answers[people.item] >= 0) & (people.item_votes[people.item] > 1))
        item = people.item[rows]
        between = self._loss(answers[item], people.answer[rows])
        return self._outcome(rows, total[item], self._own[rows] + between, between, people.item_votes[item] - 1)

    def try_person(self, person: int) -> Outcome:
        """One of the people as the candidate, and so not among the judges."""
        people = self.people
        is_theirs = people.annotator == person
        theirs = np.full(len(people.items), -1)
        theirs[people.item[is_theirs]] = np.flatnonzero(is_theirs)
        rows = np.flatnonzero((theirs[people.item] >= 0) & ~is_theirs & (people.item_votes[people.item] > 2))
        rival = theirs[people.item[rows]]
        between = self._loss(people.answer[rival], people.answer[rows])
        return self._outcome(rows, self._own[rival], self._own[rows], between, people.item_votes[people.item[rows]] - 2)

    def agreement(self) -> float:
        """Among the people, from 0 for chance to 1. For single choices and scales, it is near Krippendorff's alpha."""
        others = self.people.item_votes[self.people.item] - 1
        chance = self._from_gaps(self.people.chance_gaps()).mean()
        if not (chance and others.any()):
            return np.nan
        return float(1 - (self._own[others > 0] / others[others > 0]).mean() / chance)

    def _from_gaps(self, gaps: np.ndarray) -> np.ndarray:
        return np.square(gaps) if self.people.scheme.is_scale else gaps

    def _loss(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self._from_gaps(self.people.gaps(one, other))

    def _total_loss(self, item: np.ndarray, answer: np.ndarray) -> np.ndarray:
        """For each answer, the sum of its losses against all the people on its item."""
        asked = pd.DataFrame({"item": item, "answer": answer})
        same = asked.groupby(["item", "answer"], sort=False).ngroup().to_numpy()
        met = asked.assign(same=same).drop_duplicates("same").merge(self._cells, on="item")
        losses = self._loss(met["answer"].to_numpy(), met["given"].to_numpy()) * met["count"].to_numpy()
        return np.bincount(met["same"], losses, len(asked))[same]

    def _outcome(
        self, rows: np.ndarray, rival: np.ndarray, own: np.ndarray, between: np.ndarray, judges: np.ndarray
    ) -> Outcome:
        """The total losses of the ``rival`` and of the ballots ``rows`` both include the loss ``between`` the two."""
        tie = np.isclose(rival, own, rtol=_TIE, atol=0)
        wins, person_wins = tie | (rival < own), tie | (own < rival)
        by_item = {
            "wins": wins,
            "person_wins": person_wins,
            "score": self._score((rival - between) / judges),
            "person_score": self._score((own - between) / judges),
            "lead": person_wins.astype(float) - wins,
        }
        by_person = pd.DataFrame(by_item).groupby(self.people.annotator[rows])
        duels = by_person.mean().assign(items=by_person.size(), sd=by_person["lead"].std())
        duels = duels[duels["items"] >= FEWEST_ITEMS]
        p_values = _p_under(self.epsilon, *(duels[name].to_numpy(float) for name in ("lead", "sd", "items")))
        names = self.people.annotators[duels.index.to_numpy(int)]
        duels = duels.assign(annotator=names, p_value=p_values, replaceable=_discoveries(p_values))
        return Outcome(duels[DUELS].reset_index(drop=True), int((duels["sd"] == 0).sum()))

    def _score(self, mean_loss: np.ndarray) -> np.ndarray:
        """The RMSE against the judges on a scale, else the agreement with them."""
        return np.sqrt(mean_loss.clip(0)) if self.people.scheme.is_scale else 1 - mean_loss


def _p_under(bar: float, mean: np.ndarray, sd: np.ndarray, count: np.ndarray) -> np.ndarray:
    """A one-sided t test that the mean is under the ``bar``. Without variance, the test's limit: 0 or 1."""
    t = np.divide((mean - bar) * np.sqrt(count), sd, out=np.where(mean < bar, -np.inf, np.inf), where=sd > 0)
    return special.stdtr(count - 1, t)


def _discoveries(p_values: np.ndarray) -> np.ndarray:
    """By Benjamini and Yekutieli's procedure, which holds for tests that share their items."""
    from scipy.stats import false_discovery_control

    if not len(p_values):
        return np.zeros(0, bool)
    return np.atleast_1d(false_discovery_control(p_values, method="by")) <= _FALSE_DISCOVERIES
