"""The audit at one vote an item, where only a model of the content can judge the annotators.

    python benchmarks/witness.py [--cache DIR] [--seeds N]

A skill is 0 for random answers and 1 for right ones. An annotator is bad under 0.1, and good from 0.5.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joint import public_set, simulated

import softcrowd

DESIGNS = {
    "3 of 10 at random": {"items": 1000, "skills": [0.95, 0.9, 0.9, 0.85, 0.8, 0.75, 0.7] + [1 / 3] * 3},
    "all 80% right": {"items": 1000},
    "1 of 3 at random": {"items": 450, "skills": [0.9, 0.8, 1 / 3]},
    "a 5% class": {"items": 1500, "shares": [0.95, 0.05], "skills": [0.95] * 5 + [0.5], "distance": 3},
    "200 items": {"items": 200, "skills": [0.9] * 4 + [1 / 3], "distance": 3},
}


def judged(votes: pd.DataFrame, features: object, truth: pd.Series, seed: int) -> pd.DataFrame:
    """The annotators with 20 votes or more, each with their true accuracy and skill."""
    people = softcrowd.audit(votes, items=features, seed=seed).annotators.set_index("annotator")
    chance = 1 / truth.nunique()
    people["true"] = (votes["label"] == votes["item"].map(truth)).groupby(votes["annotator"]).mean()
    return people.assign(skill=(people["true"] - chance) / (1 - chance))[people["votes"] >= 20]


def report(name: str, tables: list[pd.DataFrame]) -> None:
    people = pd.concat(tables)
    flagged, bad, good = people["flag"] != "", people["skill"] < 0.1, people["skill"] >= 0.5
    known = people.dropna(subset="quality")
    print(
        f"{name:20} flagged {(flagged & bad).sum()} of {bad.sum()} bad, {(flagged & good).sum()} of {good.sum()} good; "
        f"kept {(people['advice'][bad] == 'keep').sum()} bad, {(people['advice'][good] == 'keep').sum()} good; "
        f"{len(known)} estimates, off by {(known['quality'] - known['true']).abs().mean():.3f}, "
        f"{known['true'].between(known['quality_low'], known['quality_high']).mean():.0%} in their interval",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keeps the features between runs")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, design in DESIGNS.items():
        crowds = [simulated(seed, each=1, **design) for seed in range(options.seeds)]
        report(name, [judged(votes, features, pd.Series(truth), 0) for votes, features, truth in crowds])
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("music", "polarity"):
            task, features = public_set(name, options.cache or Path(scratch), None)
            items = pd.DataFrame(features.astype(np.float32), task.items["item"]).add_prefix("f")
            truth, tables = task.items.set_index("item")["gold"], []
            for seed in range(options.seeds):
                one_each = task.votes.sample(frac=1, random_state=seed).groupby("item").head(1)
                tables.append(judged(one_each, items, truth, seed))
            report(name, tables)


if __name__ == "__main__":
    main()
