"""How often `audit --since` calls an annotator better or worse, on simulated rounds whose truth is known.

python benchmarks/rounds.py [--rounds 40]
"""

import argparse
import zlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softcrowd.curation.since.drift import drift
from softcrowd.schemes.single import SINGLE

ACCURACY = (0.75, 0.95)
_HARD = 0.5  # on a hard item, everyone keeps this share of their skill
_QUEUED = 0.3  # of the items, the most disputed first


@dataclass(frozen=True)
class Design:
    """Two rounds of ``items`` each. The second has ``new`` items, ``harder`` ones, or more votes on the ``queue``.

    In a round that is ``cleaned``, a third of the annotators, who answered at random, are gone. With ``change``,
    annotator w0 is that much more often right in the second round, or less.
    """

    annotators: int = 5
    votes: int = 3
    items: int = 300
    classes: int = 2
    rare: float | None = None
    second: str = "new"
    later_votes: int | None = None
    change: float = 0.0


def simulate(design: Design, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The votes of the first round, and those of the second alone."""
    rng = np.random.default_rng([seed, zlib.crc32(repr(design).encode())])
    k, n, everyone = design.classes, design.items, np.arange(design.annotators)
    shares = (
        np.full(k, 1 / k)
        if design.rare is None
        else np.append(np.full(k - 1, (1 - design.rare) / (k - 1)), design.rare)
    )
    truth = rng.choice(k, 2 * n, p=shares)
    is_hard = rng.random(2 * n) < np.repeat([0.2, 0.8 if design.second == "harder" else 0.2], n)
    accuracy = rng.uniform(*ACCURACY, design.annotators)
    if design.change:
        accuracy[0] = 0.9 if design.change < 0 else 0.9 - design.change
    stayers = everyone[: 2 * len(everyone) // 3] if design.second == "cleaned" else everyone
    accuracy[len(stayers) :] = 1 / k
    seats = rng.random((2 * n, design.annotators)).argsort(axis=1)

    def cast(items: np.ndarray, who: np.ndarray) -> pd.DataFrame:
        item, who = np.repeat(items, who.shape[1]), who.ravel()
        right = 1 / k + (accuracy[who] - 1 / k) * np.where(is_hard[item], _HARD, 1)
        label = np.where(rng.random(len(item)) < right, truth[item], (truth[item] + rng.integers(1, k, len(item))) % k)
        table = pd.DataFrame({"item": item, "annotator": who, "label": label}).astype("str")
        return table.assign(annotator="w" + table["annotator"])

    first = cast(np.arange(n), seats[:n, : design.votes])
    accuracy[0] += design.change
    if design.second == "queue":
        agreed = pd.crosstab(first["item"].astype(int), first["label"]).max(axis=1)
        queue = agreed.sort_values(kind="stable").index[: int(_QUEUED * n)].to_numpy()
        return first, cast(queue, seats[queue, design.votes : design.votes + 2])
    seats = rng.random((n, len(stayers))).argsort(axis=1)
    return first, cast(np.arange(n, 2 * n), seats[:, : design.later_votes or design.votes])


DESIGNS = {
    "3 annotators": Design(3),
    "3 annotators, 60 items a round": Design(3, items=60),
    "5 annotators": Design(),
    "5 annotators, 2 votes an item": Design(votes=2, items=600),
    "2 votes an item, then 4": Design(votes=2, later_votes=4, items=600),
    "a class of 5%": Design(rare=0.05, items=600),
    "20 annotators, 5 classes": Design(20, 5, 600, 5),
    "100 annotators": Design(100, 5, 2000),
    "harder items": Design(items=2000, second="harder"),
    "3 annotators, harder items": Design(3, items=2000, second="harder"),
    "more votes on disputed items": Design(8, items=2000, second="queue"),
    "spammers gone": Design(9, items=2000, second="cleaned"),
}


def calls(design: Design, seed: int) -> dict[str, str]:
    """Those who are called better or worse, without gold."""
    first, second = simulate(design, seed)
    after = pd.concat([first.assign(is_new=False), second.assign(is_new=True)])
    change = drift(first, after, pd.Series(dtype="str"), SINGLE, sorted(after["label"].unique()))["change"]
    return change[change.isin(["better", "worse"])].to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=40, help="pairs of rounds for each cell")
    seeds, rows = range(100, 100 + parser.parse_args().rounds), {}
    for name, design in DESIGNS.items():
        row = {"nobody changed: any call": sum(bool(calls(design, seed)) for seed in seeds), "another is called": 0}
        for change, word in ((-0.2, "worse"), (-0.4, "worse"), (0.4, "better")):
            found = [calls(replace(design, change=change), seed) for seed in seeds]
            row[f"{change:+} found"] = sum(one.get("w0") == word for one in found)
            row["another is called"] += sum(bool(one.keys() - {"w0"}) for one in found)
        rows[name] = row
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.sum().to_frame("all").T]).to_string())


if __name__ == "__main__":
    main()
