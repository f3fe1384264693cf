"""How often the verdict names a winner on simulated studies, with and without a true difference.

python benchmarks/verdict.py --studies 300

Each study is a user's own task, read from files and scored as the workflow does. Only the models are simulated.
"""

import argparse
import tempfile
import warnings
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.datasets.own import build
from softcrowd.datasets.own_settings import OwnTask
from softcrowd.task import Task
from softcrowd.training.runs import Run
from softcrowd.training.scoring import verdict

TASKS = 5  # for each design. Its studies take turns on them


@dataclass(frozen=True)
class Design:
    """``edge`` makes the last method truly better. Without ``votes`` the test set has gold."""

    methods: int = 9
    seeds: int = 10
    items: int = 300
    edge: float = 0
    votes: int = 0
    groups: int = 0
    uneven: bool = False
    diverging: bool = False


DESIGNS = {
    "ten seeds": Design(),
    "three seeds": Design(seeds=3),
    "two test votes an item, often tied": Design(votes=2, items=1000),
    "3 test groups": Design(groups=3),
    "8 test groups": Design(groups=8),
    "30 test groups of uneven size": Design(groups=30, uneven=True),
    "each method's worst runs diverge": Design(diverging=True, items=1000),
}


@cache
def simulated_task(design: Design, number: int) -> tuple[Task, np.ndarray, np.ndarray]:
    """The task, and its test items' true classes and groups."""
    rng, train = np.random.default_rng([1, number]), 20
    truth = rng.integers(3, size=train + design.items)
    count = design.groups or design.items
    shares = rng.dirichlet(np.full(count, 0.7)) if design.uneven else None
    group = np.r_[np.arange(count), rng.choice(count, design.items - count, p=shares)]
    items = pd.DataFrame({"item": range(len(truth)), "x": rng.random(len(truth)), "gold": truth})
    items["site"] = [f"train-{number}" for number in range(train)] + [f"test-{number}" for number in group]
    voted = np.repeat(items["item"] if design.votes else items["item"][:train], design.votes or 3).to_numpy()
    is_right = rng.random(len(voted)) < 0.6
    label = np.where(is_right, truth[voted], rng.integers(3, size=len(voted)))
    votes = pd.DataFrame({"item": voted, "annotator": np.arange(len(voted)) % (design.votes or 3), "label": label})
    test = {
        "by": "group" if design.groups else "column",
        "column": "site",
        "values": sorted(set(items["site"][train:])),
    }
    own = OwnTask(votes="votes.csv", items="items.csv", test=test, columns={"features": ["x"]})
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        paths = {name: str(Path(folder, name)) for name in own.files}
        votes.to_csv(paths["votes.csv"], index=False)
        items.drop(columns=["gold"] if design.votes else []).to_csv(paths["items.csv"], index=False)
        return build(own, paths).task, truth[train:], group


def simulated_verdict(number: int, design: Design) -> pd.DataFrame:
    """Runs differ by chance: by method and item, by method and group, by seed, by run, and by run and item.

    Over all items and seeds the methods are equal, but for the last one's edge. With tied votes, each leans to a
    class, the last to the first class and the baseline to another, so that no lean is better than another.
    """
    rng = np.random.default_rng(number)
    task, truth, group = simulated_task(design, number % TASKS)
    shape, signal = (design.items, 3), np.eye(3)[truth]
    of_item, of_seed = rng.normal(size=shape), rng.normal(0, 0.3, (design.seeds, *shape))
    by_method, by_run = rng.uniform(0, 0.5), rng.uniform(0, 0.15)
    names, runs, nothing = [f"m{method}" for method in range(design.methods)], [], np.empty(0)
    for method, name in enumerate(names):
        own = of_item + rng.normal(0, by_method, shape)
        if design.groups:
            own += rng.normal(0, 0.5, design.groups)[group, None] * signal
        if design.votes:
            own[:, (design.methods - 1 - method) % 3] += 0.8
        strengths = rng.normal(1.5 + design.edge * (name == names[-1]), by_run, design.seeds)
        lost = np.argsort(strengths)[: rng.integers(design.seeds - 1)] if design.diverging and method else []
        for seed, strength in enumerate(strengths):
            logits = own + of_seed[seed] + rng.normal(0, 0.2, shape) + strength * signal
            status = "diverged" if seed in lost else "ok"
            runs.append((seed, Run(name, status, 1, nothing, nothing, nothing, test_logits=logits)))
    settings = {"methods": names, "baseline": names[0], "alpha": 0.05, "halvings": 5}
    return verdict(task, sorted(runs, key=lambda pair: pair[0]), None, settings)[0]


def winners(design: Design, studies: int) -> int:
    return sum(simulated_verdict(number, design)["recommended"].any() for number in range(studies))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--only", default="", help="run the designs whose title holds this")
    options = parser.parse_args()
    studies = options.studies
    print(f"Studies with a winner: of {studies} where none is better, and of {studies // 5} where one is (edge 0.5)")
    for title, design in DESIGNS.items():
        if options.only in title:
            print(
                f"{title:40}{winners(design, studies):5}{winners(replace(design, edge=0.5), studies // 5):5}",
                flush=True,
            )
