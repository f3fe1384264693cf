"""`fit` beside scikit-learn's cross-validated logistic regression, on the same features and labels.

    python benchmarks/fit.py [--sets music,polarity,cifar10s] [--cache DIR]

Each set is encoded once by a study's default model. The ECE with gold is over random draws of the gold items.
"""

import argparse
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import softcrowd
from softcrowd.items import KINDS
from softcrowd.readers.batches import whole_sheet
from softcrowd.readers.items import read_items
from softcrowd.training.compute import MAX_LENGTH, Compute
from softcrowd.training.encoders import Encoder
from softcrowd.training.feature_cache import cached_features
from softcrowd.training.hub import DEFAULT_MODELS, fetch_model

# Votes, items, the items' gold, and the test set.
SETS = {
    "music": ("content/music", "votes.csv", "items.parquet", "truth.csv", "test.parquet"),
    "polarity": ("content/polarity", "votes.csv", "items.csv", "truth.csv", "test.csv"),
    "cifar10s": ("cifar10s", "annotations.csv", "train.parquet", "train.parquet", "test.parquet"),
}
GOLD_ITEMS, DRAWS = 150, 20


def encoded(path: Path, cache: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Features and gold, by item."""
    read = read_items(whole_sheet(path, {}), {}, numbered=True)
    kind, table = KINDS[read.kind], read.table.set_index("item")
    pretrained = fetch_model(DEFAULT_MODELS[kind.modality]) if kind.modality else None
    encode = partial(Encoder(kind, pretrained, MAX_LENGTH).encode, compute=Compute(precision="float32"))
    features = cached_features(cache / kind.name, kind, table, encode)[0] if pretrained else encode(table)
    return pd.DataFrame(features, table.index).add_prefix("f"), table["gold"]


def measure(name: str, cache: Path) -> None:
    folder, *files = SETS[name]
    votes_file, items_file, gold_file, test_file = (data_folder() / folder / file for file in files)
    votes, (items, gold), (test, answers) = (
        softcrowd.read_votes(votes_file),
        *map(partial(encoded, cache=cache), (items_file, test_file)),
    )
    if gold_file != items_file:
        gold = pd.read_csv(gold_file, dtype=str).set_index("item")["gold"]

    def report(row: str, probabilities: pd.DataFrame, seconds: float) -> None:
        scores = softcrowd.evaluate(probabilities, answers)
        print(
            f"{name:9} {row:28} {scores['accuracy']:7.2%} NLL {scores['nll']:.3f} ECE {scores['ece']:.3f} "
            f"{seconds:6.1f} CPU s"
        )

    start = time.process_time()
    report("softcrowd", softcrowd.fit(votes, items).predict_proba(test), time.process_time() - start)
    labels = softcrowd.soft_labels(votes, "calibrated").idxmax(axis=1)[items.index]
    for scoring in ("accuracy", "neg_log_loss"):
        start = time.process_time()
        peer = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring=scoring)).fit(items, labels)
        probabilities = pd.DataFrame(peer.predict_proba(test), test.index, peer.classes_)
        report(f"scikit-learn, {scoring}", probabilities, time.process_time() - start)

    one_each = votes.votes.sample(frac=1, random_state=0).groupby("item").head(1)
    for row, given in (("all votes", votes), ("one vote an item", one_each)):
        draws = [None, *(gold.sample(GOLD_ITEMS, random_state=seed) for seed in range(DRAWS))]
        plain, *eces = (
            softcrowd.evaluate(softcrowd.fit(given, items, gold=d).predict_proba(test), answers)["ece"] for d in draws
        )
        print(
            f"{name:9} ECE, {row:23} no gold {plain:.3f}; {GOLD_ITEMS} gold: "
            f"mean {np.mean(eces):.3f}, worst {max(eces):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", default=",".join(SETS))
    parser.add_argument("--cache", type=Path, help="keeps the features between runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets.split(","):
            measure(name, options.cache or Path(scratch))


if __name__ == "__main__":
    main()
