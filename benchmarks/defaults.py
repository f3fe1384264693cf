"""Every default against its plain baseline: on the public sets, on thinned copies, and on simulated designs.

python benchmarks/defaults.py                  single choices, then the other schemes
python benchmarks/defaults.py --crowdkit       with crowd-kit's best method on each public set
python benchmarks/defaults.py --method agg     another method for single choices, in the default's place
python benchmarks/defaults.py --constants      the choice of `calibrated`'s constants, with each study left out
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from unittest.mock import patch

import designs
import numpy as np
import pandas as pd
import schemes
from common import data_folder
from designs import Design

from softcrowd import read_votes
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.evaluation.ties import leaders
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.registry import run
from softcrowd.schemes.single import SINGLE

# Sets that share items, or come from one paper. Any other is a study of its own.
STUDIES = (
    ("zencrowd_all", "zencrowd_in", "zencrowd_us"),
    ("weather_cf", "weather_amt", "sentiment_amt", "sentiment_polarity", "music"),
    ("trec", "relevance"),
    ("rte", "temporal"),
    ("dermatologists", "trivia"),
)
CONSTANTS = {
    "methods.calibrated:DISCOUNT": (0.3, 0.4, 0.5),
    "methods.calibrated:DISCOUNT_SLOPE": (2.5, 5.0, 10.0),
    "confusion:PRIOR_VOTES": (2.0, 4.0, 8.0),
    "confusion:ABILITY_ROUNDS": (3, 5, 10),
    "class_shares:CROWD_ITEMS": (0.5, 2.0, 8.0),
    "shrunk:TETHER": (0.0, 0.3, 0.6),
}
FAST_IN_CROWDKIT, SLOW_IN_CROWDKIT = ("wawa", "ds"), ("zbs", "glad", "mace")
MOST_FOR_SLOW = 1500  # votes. On larger sets, those three take up to minutes each.
DRAWS = 5


def _drawn(design: Design, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    crowd = designs.simulate(design, seed)
    return crowd.votes, crowd.truth


SIMULATED: dict[str, Callable[..., tuple[pd.DataFrame, np.ndarray]]] = {
    "teams": partial(designs.teams, 0),
    "teams, 5 items shared": partial(designs.teams, 5),
    "teams, 30 items shared": partial(designs.teams, 30),
    "one-sided rules": partial(designs.rules, (0.5, 0.5), 600),
    "one-sided rules, 4 uneven classes": partial(designs.rules, (0.6, 0.25, 0.1, 0.05), 5000),
    "a class of 10%, three annotators": partial(_drawn, Design(3, 3, 2000, 2, 0.1)),
    "a class of 5%, hard items": partial(_drawn, Design(20, 3, 2000, 2, 0.05, hard=0.25)),
    "a class of 1%": partial(_drawn, Design(20, 5, 3000, 2, 0.01)),
    "three annotators": partial(_drawn, Design(3, 3, 300, 3)),
    "three votes an annotator": partial(_drawn, Design(1000, 3, 1000, 3)),
    "spammers": partial(_drawn, Design(20, 5, 500, 3, trouble="spammers")),
    "thirty items, twenty classes": partial(_drawn, Design(20, 5, 30, 20)),
    "a quiz with few experts": partial(designs.quiz, 0.12),
    "a thousand classes": partial(_drawn, Design(50, 3, 2000, 1000)),
}


@dataclass(frozen=True)
class Case:
    """``truth`` has each item's class, or -1."""

    group: str
    name: str
    crowd: Crowd
    truth: np.ndarray

    def part(self, group: str, kept: np.ndarray) -> "Case":
        crowd, items, _ = self.crowd.only(kept)
        return Case(group, self.name, crowd, self.truth[items])

    def scores(self, method: str, engine: str = "native") -> tuple[float, float]:
        """Accuracy in percent, with a tie shared, and the smoothed NLL."""
        soft, truth = run(self.crowd, method, engine=engine)[self.truth >= 0], self.truth[self.truth >= 0]
        top = leaders(soft)
        return 100 * (top[np.arange(len(truth)), truth] / top.sum(axis=1)).mean(), smoothed_nll(soft, truth)


def case_of(group: str, name: str, votes: pd.DataFrame, truth: pd.Series) -> Case:
    crowd = crowd_of(read_votes(votes, scheme="single"))
    known = truth.astype("str").rename(str).reindex(crowd.items)
    return Case(group, name, crowd, crowd.classes.get_indexer(pd.Index(known)))


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for folder in sorted(one.parent for one in data_folder().glob("*crowd*/*/label.csv")):
        truth = pd.read_csv(folder / "truth.csv", index_col=0)["truth"]
        yield (whole := case_of("public", folder.name, pd.read_csv(folder / "label.csv"), truth))
        item = whole.crowd.item
        for _ in range(DRAWS if len(item) < 20_000 else 1):
            yield whole.part("two votes an item", pd.Series(rng.random(len(item))).groupby(item).rank().to_numpy() <= 2)
        for _ in range(2 * DRAWS):
            chosen = rng.choice(np.flatnonzero(whole.truth >= 0), 30, replace=False)
            yield whole.part("thirty items", np.isin(item, chosen))
    for name, simulate in SIMULATED.items():
        for seed in range(DRAWS):
            votes, truth = simulate(seed=seed)
            yield case_of("simulated", name, votes, pd.Series(truth))


def by_set(found: list[Case], method: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples([(case.group, case.name) for case in found], names=["group", "set"])
    table = pd.DataFrame([case.scores(method) for case in found], index, ["%", "NLL"])
    return table.groupby(["group", "set"], sort=False).mean()


def crowdkits_best(case: Case) -> tuple[float, str]:
    """Picked by the gold, which no user can do."""
    names = FAST_IN_CROWDKIT + SLOW_IN_CROWDKIT * (len(case.crowd.item) <= MOST_FOR_SLOW)
    return max((case.scores(name, "crowdkit")[0], name) for name in names)


def report_choices(method: str, crowdkit: bool) -> None:
    found = list(cases())
    table = by_set(found, "standard").add_prefix("majority ").join(by_set(found, method).add_prefix(f"{method} "))
    table["gain"] = table[f"{method} %"] - table["majority %"]
    summary = table.groupby("group", sort=False).mean()
    summary["worst"] = [
        f"{gain.min():.1f} ({gain.idxmin()[1]})" for _, gain in table.groupby("group", sort=False)["gain"]
    ]
    public = table.loc["public"]
    if crowdkit:
        best = [crowdkits_best(case) for case in found if case.group == "public"]
        public = public.join(pd.DataFrame(best, public.index, ["crowd-kit %", "by"]))
    for shown in (public, table.loc["simulated"], summary):
        print(shown.round(3).to_string(), end="\n\n")
    if crowdkit:
        print(
            f"crowd-kit's best on each set: {public['crowd-kit %'].mean():.2f}% on average. It tried "
            f"{FAST_IN_CROWDKIT}, and on sets of up to {MOST_FOR_SLOW:,} votes also {SLOW_IN_CROWDKIT}.\n"
        )


def report_constants() -> None:
    """One constant at a time, by the mean NLL. The simulated designs always count, as one of the four groups."""
    found, study = list(cases()), {name: names[0] for names in STUDIES for name in names}
    in_use = by_set(found, "calibrated")
    group, names = (in_use.index.get_level_values(level) for level in ("group", "set"))
    studies = np.where(group == "simulated", "", [study.get(name, name) for name in names])
    for place, values in CONSTANTS.items():
        module, name = f"softcrowd.labels.{place}".split(":")
        used, tables = getattr(resolve_name(module), name), {}
        for value in values:
            with patch(f"{module}.{name}", value):
                tables[value] = in_use if value == used else by_set(found, "calibrated")
        losses = pd.DataFrame({value: table["NLL"] for value, table in tables.items()})
        chosen = {one: losses[studies != one].groupby("group").mean().mean().idxmin() for one in set(studies) - {""}}
        left_out = pd.concat(tables[value][studies == one] for one, value in chosen.items()).loc["public"]
        print(f"{name} is {used}. Chosen without each study: {pd.Series(chosen).value_counts().to_dict()}.")
        print(f"  Public sets, each left out: {left_out.mean().round(3).to_dict()}.")
        print(f"  Mean NLL: {losses.groupby('group').mean().mean().round(4).to_dict()}.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--method", help="for single choices only")
    parser.add_argument("--crowdkit", action="store_true")
    parser.add_argument("--constants", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.constants:
        report_constants()
    else:
        report_choices(arguments.method or SINGLE.default_method, arguments.crowdkit)
        if not arguments.method:
            print(pd.DataFrame(schemes.rows()).round(3).to_string(index=False))
