"""Seeded simulated crowds whose truth is known, and the grid of designs that the audit is measured on."""

import zlib
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

GOOD_ACCURACY = (0.7, 0.95)
TROUBLES = ("honest", "spammers", "swappers", "copiers", "biased", "schools")
# Annotators, votes an item, and items. Most designs give an annotator 200 votes or more.
PANELS = ((2, 2, 300), (3, 1, 600), (3, 3, 300), (5, 2, 600), (5, 5, 400), (20, 3, 1400), (20, 10, 400), (500, 5, 2500))
# The number of classes, and the share of the last one. None makes all equal.
CLASS_SHARES = ((2, None), (2, 0.1), (2, 0.01), (5, 0.1), (20, None))
_GOLD_ITEMS = 30
_TROUBLED_SHARE = 0.2
_CONTESTED_SHARE = 0.25
_BIAS = 0.5


@dataclass(frozen=True)
class Design:
    """With ``rare``, the last class has that share of the items. A design with ``gold`` has 30 such items.

    An ``uneven`` annotator is right more often on some classes than on others. On a ``hard`` share of the items,
    everyone errs twice as often.
    """

    annotators: int
    votes: int
    items: int
    classes: int = 2
    rare: float | None = None
    trouble: str = "honest"
    gold: bool = False
    uneven: bool = False
    hard: float = 0.0
    accuracy: tuple[float, float] = GOOD_ACCURACY

    @property
    def shares(self) -> np.ndarray:
        if self.rare is None:
            return np.full(self.classes, 1 / self.classes)
        return np.append(np.full(self.classes - 1, (1 - self.rare) / (self.classes - 1)), self.rare)


@dataclass(frozen=True)
class Simulated:
    """``role`` and ``accuracy`` have a value an annotator. The accuracy is the chance that a vote is right."""

    votes: pd.DataFrame
    truth: np.ndarray
    gold: pd.Series | None
    role: np.ndarray
    accuracy: np.ndarray


def grid() -> list[Design]:
    """Every panel with every class share and trouble. Half of the designs, spread evenly, have gold."""
    designs = []
    for (a, panel), (b, shares), (c, trouble) in product(*map(enumerate, (PANELS, CLASS_SHARES, TROUBLES))):
        designs.append(Design(*panel, *shares, trouble, gold=(a + b + c) % 2 == 1))
    return designs


def other_designs() -> list[Design]:
    """Other sizes and shares, with errors that the audit's model does not assume."""
    panels, shares = ((3, 3, 800), (4, 3, 500), (8, 4, 600), (40, 3, 2700)), ((2, None), (2, 0.05), (3, 0.05))
    errors = ({"uneven": True}, {"hard": 0.25, "accuracy": (0.8, 0.97)})
    return [
        Design(*panel, *share, trouble, **kind)
        for panel, share, trouble, kind in product(panels, shares, ("honest", "spammers"), errors)
    ]


def simulate(design: Design, seed: int = 0) -> Simulated:
    rng = np.random.default_rng([seed, zlib.crc32(repr(design).encode())])
    n, k, people = design.items, design.classes, design.annotators
    truth = rng.choice(k, n, p=design.shares)
    role = _roles(design)
    recall = rng.uniform(*design.accuracy, (people, k if design.uneven else 1)) * np.ones(k)
    difficulty = np.where(rng.random(n) < design.hard, 2.0, 1.0)

    # Everyone answers every item, so that their accuracy can be counted; only some of the answers become votes.
    meant = np.tile(truth[:, None], people)
    contested = rng.random(n) < _CONTESTED_SHARE * np.where(truth == 0, min(1, 2 * (1 - design.shares[0])), 1)
    meant[np.ix_(contested, role == "second school")] = (truth[contested, None] + 1) % k
    swap = np.array([k - 1, *range(1, k - 1), 0])
    meant[:, role == "swapper"] = swap[meant[:, role == "swapper"]]
    errs = rng.random((n, people)) < (1 - recall[np.arange(people), meant]) * difficulty[:, None]
    answers = (meant + errs * rng.integers(1, k, (n, people))) % k
    answers = np.where(role == "spammer", rng.integers(k, size=(n, people)), answers)
    answers = np.where((role == "biased") & (rng.random((n, people)) < _BIAS), k - 1, answers)
    answers[:, role == "copier"] = answers[:, [0]]

    who = rng.random((n, people)).argsort(axis=1)[:, : design.votes].ravel()
    item = np.repeat(np.arange(n), design.votes)
    votes = pd.DataFrame({"item": item, "annotator": who, "label": answers[item, who]})
    gold = pd.Series(truth[:_GOLD_ITEMS]) if design.gold else None
    return Simulated(votes, truth, gold, role, (answers == truth[:, None]).mean(axis=0))


def _roles(design: Design) -> np.ndarray:
    role = np.full(design.annotators, "good", dtype=object)
    troubled = max(1, round(_TROUBLED_SHARE * design.annotators))
    if design.trouble == "schools":
        role[: design.annotators // 2] = "second school"
    elif design.trouble == "copiers":
        role[: 1 + min(troubled, 3)] = "copier"  # the first is the source, which votes cannot tell from a copy
    elif design.trouble != "honest":
        role[:troubled] = {"spammers": "spammer", "swappers": "swapper", "biased": "biased"}[design.trouble]
    return role


def teams(shared: int, seed: int = 0, items: int = 660) -> tuple[pd.DataFrame, np.ndarray]:
    """Three teams of three, 85% right. The first has all the items of class 1, and ``shared`` of the second's."""
    truth = (np.arange(items) < items // 11).astype(int)
    team = np.where(truth == 1, 0, 1 + np.arange(items) % 2)
    item = np.append(np.arange(items), np.flatnonzero(team == 1)[:shared]).repeat(3)
    who = (3 * np.append(team, np.zeros(shared, int))[:, None] + np.arange(3)).ravel()
    errs = np.random.default_rng(seed).random(len(item)) < 0.15
    return pd.DataFrame({"item": item, "annotator": who, "label": truth[item] ^ errs}), truth


def rules(shares: tuple[float, ...], items: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Three rules a class, which vote for it on 60% of its items and 3% of the others, and else abstain."""
    rng = np.random.default_rng(seed)
    truth, label = rng.choice(len(shares), items, p=shares), np.arange(len(shares)).repeat(3)
    item, who = np.nonzero(rng.random((items, len(label))) < np.where(truth[:, None] == label, 0.6, 0.03))
    return pd.DataFrame({"item": item, "annotator": who, "label": label[who]}), truth


def quiz(experts: float, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Fifty people answer thirty questions with five choices. All but the ``experts`` mostly guess, and alike."""
    rng, (n, people, k) = np.random.default_rng(seed), (30, 50, 5)
    knows = np.where(rng.random(people) < experts, rng.uniform(0.6, 1, people), rng.uniform(0, 0.15, people))
    truth, guesses = rng.integers(k, size=n), [rng.choice(k, people, p=lure) for lure in rng.dirichlet([3] * k, n)]
    answers = np.where(rng.random((n, people)) < knows, truth[:, None], guesses)
    item, who = np.divmod(np.arange(answers.size), people)
    return pd.DataFrame({"item": item, "annotator": who, "label": answers.ravel()}), truth
