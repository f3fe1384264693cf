"""Simulated crowds for the schemes other than single choice, with their truth."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd import read_votes
from softcrowd.question import Question

SENTENCE_LENGTH = 20


@dataclass(frozen=True)
class Panel:
    """``rare`` makes the classes very uneven, or the values skewed. ``careless`` is the share who answer at random,
    and ``bias`` scales the annotators' offsets. Each of several ``teams`` has a batch of its own, and the batches truly
    differ. The share ``overlap`` of the items is open to all teams."""

    annotators: int
    votes: int
    items: int
    rare: bool = False
    careless: float = 0.0
    bias: float = 1.0
    teams: int = 1
    overlap: float = 0.0

    def __str__(self) -> str:
        extras = {"rare": self.rare, "careless": self.careless, "biased": self.bias > 1, "unbiased": not self.bias}
        extras |= {f"{self.teams} teams": self.teams > 1, "thin overlap": self.overlap}
        return ", ".join([f"{self.votes} of {self.annotators}", f"{self.items} items", *filter(extras.get, extras)])

    @property
    def batch(self) -> np.ndarray:
        return np.arange(self.items) % self.teams

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each vote's item and annotator, and whether it is careless."""
        is_barred = self.batch[:, None] != np.arange(self.annotators) % self.teams
        is_barred[: round(self.overlap * self.items)] = False
        who = (rng.random(is_barred.shape) + is_barred).argsort(axis=1)[:, : self.votes].ravel()
        return np.repeat(np.arange(self.items), self.votes), who, who < self.careless * self.annotators

    def offsets(self, sd: float, rng: np.random.Generator) -> np.ndarray:
        """Their mean is 0, since no method could find an offset that all share."""
        offsets = rng.normal(0, sd * self.bias, self.annotators)
        return offsets - offsets.mean()


PANELS = (
    Panel(3, 3, 1000),
    Panel(3, 3, 1000, bias=0),
    Panel(3, 3, 1000, rare=True),
    Panel(3, 3, 60),
    Panel(30, 5, 1000, careless=0.3),
    Panel(30, 3, 600, bias=2),
    Panel(300, 4, 500, rare=True),
    Panel(9, 3, 600, teams=3, bias=0),
    Panel(12, 3, 600, teams=3, overlap=0.02),
    Panel(2, 2, 400),
    Panel(8, 8, 100, careless=0.25, bias=2),
    Panel(5, 3, 800, rare=True, careless=0.2),
    Panel(100, 3, 300, bias=0),
    Panel(40, 2, 400, teams=20),
    Panel(10, 5, 300, teams=2, overlap=0.01, bias=0),
)
# These had no part in the design of `ticks`, `robust` and `segments`, or in the choice of their constants.
UNSEEN_PANELS = (
    Panel(4, 2, 500, rare=True),
    Panel(4, 4, 150, bias=2),
    Panel(60, 4, 400, careless=0.15),
    Panel(24, 3, 480, teams=8),
    Panel(6, 2, 300, teams=2, overlap=0.05),
)
Simulated = tuple[pd.DataFrame, pd.Series]


def _table(item: np.ndarray, who: np.ndarray, label: object) -> pd.DataFrame:
    return pd.DataFrame({"item": item, "annotator": who, "label": label})


def ordinal(panel: Panel, rng: np.random.Generator) -> Simulated:
    item, who, careless = panel.draw(rng)
    truth = rng.choice(5, panel.items, p=[0.8, 0.08, 0.06, 0.04, 0.02] if panel.rare else None)
    if panel.teams > 1:
        truth = np.where(truth % 4, 1 + panel.batch % 3, rng.integers(5, size=panel.items))
    looks, noise = truth + rng.normal(0, 0.3, panel.items), rng.uniform(0.4, 1.1, panel.annotators)
    label = np.round(rng.normal(looks[item] + panel.offsets(0.4, rng)[who], noise[who])).clip(0, 4)
    return _table(item, who, np.where(careless, rng.integers(5, size=len(who)), label)), pd.Series(truth)


def numeric(panel: Panel, rng: np.random.Generator) -> Simulated:
    """One vote in a hundred is a slip of the decimal point."""
    item, who, careless = panel.draw(rng)
    truth = rng.lognormal(size=panel.items) if panel.rare else rng.normal(size=panel.items)
    truth += 3 * (panel.batch % 3 - (min(panel.teams, 3) - 1) / 2)
    scale, noise = 1 + panel.offsets(0.2, rng), 0.5 * rng.lognormal(0, 0.5, panel.annotators)
    value = rng.normal(panel.offsets(0.4, rng)[who] + scale[who] * truth[item], noise[who])
    value = np.where(careless, rng.uniform(-3, 3, len(who)), value * np.where(rng.random(len(who)) < 0.01, 10, 1))
    return _table(item, who, value), pd.Series(truth)


def multilabel(panel: Panel, rng: np.random.Generator) -> Simulated:
    item, who, careless = panel.draw(rng)
    names = np.array(list("abcde"))
    shares = [0.3, 0.1, 0.05, 0.02, 0.01] if panel.rare else 0.25
    if panel.teams > 1:
        shares = np.where(panel.batch[:, None] % 5 == np.arange(5), 0.9, 0.05)
    truth = rng.random((panel.items, 5)) < shares
    looks = (3 + panel.offsets(0.4, rng))[who, None] * (truth[item] - 0.5) + rng.normal(0, 0.5, truth.shape)[item]
    ticked = rng.normal(looks) > 0.5 + panel.offsets(0.4, rng)[who, None]
    ticked = np.where(careless[:, None], rng.random(ticked.shape) < 0.2, ticked)
    labels, gold = (["|".join(names[row]) for row in rows] for rows in (ticked, truth))
    return _table(item, who, labels), pd.Series(gold)


def spans(panel: Panel, rng: np.random.Generator) -> Simulated:
    """An item is a sentence here. Its words are random, so a model of them can only mislead."""

    def draw_spans(rate: float) -> list[tuple[int, int, str]]:
        starts = np.flatnonzero(rng.random(SENTENCE_LENGTH) < rate)
        return [(start, start + 1 + rng.poisson(1), rng.choice(["A", "B"], p=[0.85, 0.15])) for start in starts]

    def tags(marks: list[tuple[int, int, str]]) -> list[str]:
        found = ["O"] * SENTENCE_LENGTH
        for start, stop, kind in marks:
            places = range(max(start, 0), min(stop, SENTENCE_LENGTH))
            if places and all(found[place] == "O" for place in places):
                found[places.start : places.stop] = [f"B-{kind}", *[f"I-{kind}"] * (len(places) - 1)]
        return found

    truth = [draw_spans(0.01 if panel.rare or batch % 2 else 0.08) for batch in panel.batch]
    words, misses = rng.zipf(1.3, (panel.items, SENTENCE_LENGTH)) % 3000, rng.uniform(0.1, 0.5, panel.annotators)
    rows = []
    for sentence, who, careless in zip(*panel.draw(rng), strict=True):
        seen = [span for span in truth[sentence] if not careless and rng.random() > misses[who]]
        moves = rng.choice([-1, 0, 1], (len(seen), 2), p=[0.05, 0.9, 0.05])
        marks = [(start + move[0], stop + move[1], kind) for (start, stop, kind), move in zip(seen, moves, strict=True)]
        given = tags(marks + draw_spans(0.05 if careless else 0.005))
        rows += [(sentence, place, f"w{words[sentence, place]}", who, tag) for place, tag in enumerate(given)]
    gold = {f"{sentence}:{place}": tag for sentence, one in enumerate(truth) for place, tag in enumerate(tags(one))}
    return pd.DataFrame(rows, columns=["sentence", "position", "token", "annotator", "tag"]), pd.Series(gold)


SIMULATORS = {"ordinal": ordinal, "numeric": numeric, "multilabel": multilabel, "spans": spans}


def simulated_crowds(scheme: str, panels: Iterable[Panel], seed: int = 0) -> Iterator[tuple[str, Question, pd.Series]]:
    for panel in panels:
        table, truth = SIMULATORS[scheme](panel, np.random.default_rng(seed))
        yield str(panel), read_votes(table, scheme=scheme), truth
