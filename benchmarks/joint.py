"""`joint` beside `calibrated`, its own head alone, and cleanlab given that head.

    python benchmarks/joint.py quality [--sets music,polarity,cifar10s,pos] [--cache DIR] [--study DIR] [--seeds N]
    python benchmarks/joint.py simulated
    python benchmarks/joint.py speed

Each set is encoded once by the default model. pos is read from a finished study's folder, as it is slow to encode.
A seed draws the folds, which vote an item keeps, and how the features are shuffled.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from common import data_folder, quality
from fit import SETS, encoded

import softcrowd
from softcrowd.errors import held
from softcrowd.items import FEATURES
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.registry import run
from softcrowd.tables import read_matrix
from softcrowd.task import Task
from softcrowd.training.content import task_with_content
from softcrowd.training.held_out import with_head
from softcrowd.training.scaling import fit_scaling, scaled

CASES = ["all-votes", "one-vote", "shuffled"]
# The arguments of ``simulated`` that differ from its defaults.
DESIGNS = {
    "three annotators": {"skills": [0.6, 0.8, 0.9]},
    "a 3% class": {"items": 1500, "shares": [0.97, 0.03], "skills": [0.88] * 10},
    "65/35 classes, a poor crowd": {"shares": [0.65, 0.35], "skills": [0.7] * 10},
    "40 items": {"items": 40, "distance": 4},
    "40 classes": {"items": 800, "shares": [1 / 40] * 40, "skills": [0.6] * 10, "distance": 5},
    "weak features": {"distance": 0.7},
    "one vote, a 95% crowd": {"each": 1, "skills": [0.95] * 10},
    "one vote, a 60% crowd": {"each": 1, "skills": [0.6] * 10, "distance": 3},
    "one vote, 3 of 10 at random": {"each": 1, "skills": [0.9] * 7 + [1 / 3] * 3},
}


def simulated(
    seed: int,
    items: int = 600,
    each: int = 3,
    skills: list[float] = [0.8] * 10,
    shares: list[float] = [1 / 3] * 3,
    distance: float = 2.0,
    width: int = 40,
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Votes, features and the truth. The classes are normal clouds whose centres lie ``distance`` apart."""
    rng, classes = np.random.default_rng(seed), len(shares)
    truth = rng.choice(classes, items, p=shares)
    item = np.repeat(np.arange(items), each)
    annotator = rng.random((items, len(skills))).argsort(axis=1)[:, :each].ravel()
    slip = (rng.random(len(item)) > np.array(skills)[annotator]) * rng.integers(1, classes, len(item))
    features = rng.standard_normal((items, width), np.float32)
    features[np.arange(items), truth] += distance / np.sqrt(2)
    return (
        pd.DataFrame({"item": item, "annotator": annotator, "label": (truth[item] + slip) % classes}),
        features,
        truth,
    )


def public_set(name: str, cache: Path, study: Path | None) -> tuple[Task, np.ndarray]:
    """The task, with gold, and its voted items' standardised features."""
    if name not in SETS:
        if study is None:
            raise SystemExit(f"{name} is read from a study that has encoded it. Name its folder with --study.")
        data = study / "results" / "data" / name
        (features,) = (study / "results" / "features" / name).glob("*/voted.parquet")
        return Task.load(data / "items.parquet", data / "votes.parquet", inputs=True), read_matrix(features)
    folder, *files = SETS[name]
    votes_file, items_file, gold_file, _ = (data_folder() / folder / file for file in files)
    read, (features, gold) = softcrowd.read_votes(votes_file), encoded(items_file, cache)
    if gold_file != items_file:
        gold = pd.read_csv(gold_file, dtype=str).set_index("item")["gold"]
    return as_task(read.votes, features.to_numpy(), gold[features.index], read.classes)


def as_task(votes: pd.DataFrame, features: np.ndarray, gold: pd.Series, classes: list) -> tuple[Task, np.ndarray]:
    items = pd.DataFrame({"item": gold.index, "split": "train", "gold": gold.to_numpy(), "features": list(features)})
    items = items.astype({"item": "str", "gold": "str"})
    return Task(FEATURES, list(map(str, classes)), items, votes), scaled(features, **fit_scaling(features))


def by_cleanlab(crowd: Crowd) -> np.ndarray:
    """Its consensus labels, as one-hot rows: it gives no probabilities for the other classes."""
    wide = np.full((len(crowd.items), len(crowd.annotators)), np.nan)
    wide[crowd.item, crowd.annotator] = crowd.label
    quiet = {"return_detailed_quality": False, "return_annotator_stats": False, "verbose": False}
    labels = get_label_quality_multiannotator(wide, crowd.probs, **quiet)["label_quality"]["consensus_label"]
    return np.eye(len(crowd.classes))[labels.to_numpy(int)]


def scores(task: Task, features: np.ndarray, seed: int, *, peer: bool) -> dict[str, float]:
    crowd = crowd_of(with_head(task_with_content(task, features), seed))
    with held() as notes:
        soft = {name: run(crowd, name, seed=seed) for name in ("joint", "calibrated")}
    soft["head"], gold, row = crowd.probs, task.items.set_index("item")["gold"].dropna(), {}
    for name, probs in soft.items():
        row[f"{name} %"], row[f"{name} NLL"] = quality(pd.DataFrame(probs, crowd.items, crowd.classes), gold)
    if peer:
        row["cleanlab %"] = quality(pd.DataFrame(by_cleanlab(crowd), crowd.items, crowd.classes), gold)[0]
    return row | {"fell back": bool(notes)}


def report(name: str, rows: list[dict[str, float]]) -> None:
    table = pd.DataFrame(rows)
    cells = [f"{column} {mean:.{3 if 'NLL' in column else 2}f}" for column, mean in table.mean().items()]
    print(
        f"{name:30}",
        *cells,
        f"joint from {table['joint %'].min():.2f} to {table['joint %'].max():.2f}",
        sep="  ",
        flush=True,
    )


def measure_quality(name: str, task: Task, features: np.ndarray, cases: list[str], seeds: int) -> None:
    for case in cases:
        rows = []
        for seed in range(seeds):
            one_each = task.votes.sample(frac=1, random_state=seed).groupby("item").head(1)
            given = replace(task, votes=one_each) if case == "one-vote" else task
            seen = np.random.default_rng(seed).permutation(features) if case == "shuffled" else features
            rows.append(scores(given, seen, seed, peer=case == "all-votes"))
        report(f"{name}, {case}", rows)


def measure_simulated(seeds: int) -> None:
    for name, design in DESIGNS.items():
        rows = []
        for seed in range(seeds):
            votes, features, truth = simulated(seed, **design)
            classes = list(range(len(design.get("shares", [0] * 3))))
            rows.append(scores(*as_task(votes, features, pd.Series(truth), classes), seed, peer=False))
        report(name, rows)


def measure_speed() -> None:
    """Through the public function, on simulated votes and as many features as a text model gives."""
    seconds = {}
    for items in (5_000, 50_000):
        votes, features, _ = simulated(0, items, 5, [0.75] * 50, [0.2] * 5, 3.0, 768)
        for method, given in (("calibrated", None), ("joint", features)):
            start = time.process_time()
            softcrowd.soft_labels(votes, method, items=given)
            seconds[method, items] = time.process_time() - start
            print(f"{method:10} {items:7,} items {seconds[method, items]:6.1f} CPU s", flush=True)
    print(f"Ten times the items take {seconds['joint', 50_000] / seconds['joint', 5_000]:.1f} times as long.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "simulated", "speed"])
    parser.add_argument("--sets", default=",".join(SETS))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--cache", type=Path, help="keeps the features between runs")
    parser.add_argument("--study", type=Path, help="the folder of a study that has encoded pos")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.part == "speed":
        measure_speed()
    elif options.part == "simulated":
        measure_simulated(options.seeds)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for name in options.sets.split(","):
                task, features = public_set(name, options.cache or Path(scratch), options.study)
                measure_quality(name, task, features, options.cases, options.seeds)


if __name__ == "__main__":
    main()
