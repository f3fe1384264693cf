"""Data for the benchmarks."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.datasets.download import fetch
from softcrowd.datasets.registry import DATASETS
from softcrowd.evaluation.metrics import smoothed_nll
from softcrowd.evaluation.ties import top_class
from softcrowd.task import Task


def load_task(name: str) -> Task:
    """A built-in task, from SOFTCROWD_MIRROR or its URLs."""
    with tempfile.TemporaryDirectory() as folder:
        files = {source.name: str(Path(folder, source.name)) for source in DATASETS[name].sources}
        for source in DATASETS[name].sources:
            fetch(source, files[source.name])
        return DATASETS[name].load(files)


def simulated_votes(votes: int, annotators: int = 1000, classes: int = 5, each: int = 5) -> pd.DataFrame:
    """Annotators 50% to 95% right, in shuffled rows."""
    rng = np.random.default_rng(0)
    item = rng.permutation(votes) // each
    truth, skill = rng.integers(classes, size=item.max() + 1), rng.uniform(0.5, 0.95, annotators)
    turn = item.argsort(kind="stable").argsort() % each
    annotator = (
        rng.integers(annotators, size=len(truth))[item] + turn * rng.integers(1, annotators // each, len(truth))[item]
    ) % annotators
    wrong = (rng.random(votes) > skill[annotator]) * rng.integers(1, classes, votes)
    return pd.DataFrame({"item": item, "annotator": annotator, "label": (truth[item] + wrong) % classes})


def data_folder() -> Path:
    """The public benchmark sets, which are not part of the repository."""
    folder = Path(os.environ.get("SOFTCROWD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        raise SystemExit(f"The benchmark sets are not in {folder}. Set SOFTCROWD_DATA to their folder.")
    return folder


def crowd_sets() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """The name, votes and gold of the eight sets that Li, Rubinstein and Cohn (2019) collected."""
    for folder in sorted((data_folder() / "crowd").iterdir()):
        votes = pd.read_csv(folder / "label.csv").rename(columns={"worker": "annotator"})
        yield folder.name, votes, pd.read_csv(folder / "truth.csv", index_col=0)["truth"]


def quality(soft: pd.DataFrame, gold: pd.Series) -> tuple[float, float]:
    """Accuracy in percent and the smoothed NLL, on the items that have gold."""
    gold = gold[gold.index.isin(soft.index)]
    probs, classes = soft.loc[gold.index].to_numpy(), soft.columns.get_indexer(gold)
    return 100 * (top_class(probs) == classes).mean(), smoothed_nll(probs, classes)
