"""`fit` on real texts: which features to use, how well it predicts opinions, and what a threshold delivers.

    python benchmarks/fit_texts.py encoders|opinions|precision [--sets a,b]

Features are kept in softcrowd's cache, so only the first run encodes.
"""

import argparse
import copy
import warnings
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from common import data_folder, load_task

import softcrowd
from softcrowd.api.models import Model
from softcrowd.labels.estimate import Labels
from softcrowd.training import language
from softcrowd.training.compute import Compute
from softcrowd.training.hub import DEFAULT_MODELS
from softcrowd.training.labelled import Labelled, labelled_task

OPINIONS = ["armis", "dices350", "md_agreement", "popquorn_offensiveness"]
TASKS = ["hs_brexit", "convabuse", "rte"]
ENCODERS = [
    language.ENGLISH_TEXTS,
    DEFAULT_MODELS["text"],
    "sentence-transformers/all-MiniLM-L6-v2",
    language.MULTILINGUAL,
]
MOST_TEXTS = 1500  # of a set, for the choice of encoders
SPLITS, PRECISION = 20, 0.9


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items, with their split, and the votes. A gold test item of polarity has its gold as its one vote."""
    if name in TASKS:
        task = load_task(name)
        return task.items.iloc[task.voted][["item", *task.kind.columns]].assign(split="train"), task.votes.astype(str)
    folder = data_folder() / ("opinions" if name in OPINIONS else "content") / name
    if name == "labelme":  # scenes as features, with noisy votes
        items = pd.read_parquet(folder / "items.parquet").astype({"item": str})
        return items.assign(split="train"), pd.read_csv(folder / "votes.csv", dtype=str)
    items, votes = (pd.read_csv(folder / f"{one}.csv", dtype=str, keep_default_na=False) for one in ("items", "votes"))
    if name in OPINIONS:
        return items.loc[items["split"] != "dev", ["item", "text", "split"]], votes
    test = pd.read_csv(folder / "test.csv", dtype=str).assign(item=lambda table: "t" + table["item"], split="test")
    gold = test[["item"]].assign(annotator="gold", label=test["gold"])
    return pd.concat([items.assign(split="train"), test.drop(columns="gold")], ignore_index=True), pd.concat(
        [votes, gold]
    )


def fitted(items: pd.DataFrame, votes: pd.DataFrame | None, **options: object) -> Model:
    """A model that also predicts from the cache."""
    model = softcrowd.fit(
        None if votes is None else votes[votes["item"].isin(items["item"])], items.drop(columns="split"), **options
    )
    if (dense := model.trained.dense) and dense.encoder.pretrained:
        twin = copy.copy(dense.encoder)
        dense.encoder.encode = lambda inputs, *_: twin.encode_cached(inputs, Compute())
    return model


def encoders(name: str) -> None:
    """The held-out cross-entropy of the votes, for each encoder alone and with n-grams."""
    items, votes = read(name)
    items, cells = items.sample(MOST_TEXTS, random_state=0) if len(items) > MOST_TEXTS else items, []
    for encoder in ENCODERS:
        with mock.patch("softcrowd.training.content.default_model", return_value=encoder):
            about = fitted(items, votes, target="opinions").description
        cells.append(f"{about.compared[encoder]:.3f}, {about.compared['both']:.3f}")
    constant = about.scores[0].class_shares["cross_entropy"]
    print(name, len(items), f"{constant:.3f}", f"{about.compared['n-grams']:.3f}", *cells, sep=" | ", flush=True)


def on_shrunk_labels(labels: Labels, seed: int) -> Labelled:
    """The model learns the labels of `labels --target opinions`, and is still calibrated against the votes."""
    data = labelled_task(labels, seed)
    return replace(data, targets=labels.of_items(data.task.items["item"]))


def opinions(name: str) -> None:
    """The cross-entropy of the test split's votes."""
    items, votes = read(name)
    train, test = (items[items["split"] == split] for split in ("train", "test"))
    shares = pd.crosstab(votes["item"], votes["label"], normalize="index")
    made = {"constant": np.tile(shares.loc[train["item"]].mean(), (len(test), 1))}
    with mock.patch("softcrowd.api.models.labelled_task", on_shrunk_labels):
        shrunk = fitted(train, votes, target="opinions")
    for row, model in {
        "n-grams": fitted(train, votes, target="opinions", model="ngrams"),
        "distilroberta": fitted(train, votes, target="opinions", model=DEFAULT_MODELS["text"]),
        "default": fitted(train, votes, target="opinions"),
        "target truth": fitted(train, votes),
        "shrunk labels": shrunk,
    }.items():
        made[row] = model.predict_proba(test)[shares.columns].to_numpy()
    losses = {row: -(shares.loc[test["item"]] * np.log(probs)).sum(axis=1).mean() for row, probs in made.items()}
    print(name, *(f"{row} {loss:.3f}" for row, loss in losses.items()), sep=" | ", flush=True)


def precision(name: str) -> None:
    """Each split learns from half the items, and decides on the other half. Without gold, the majority is the truth."""
    items, votes = read(name)
    truth = pd.crosstab(votes["item"], votes["label"]).idxmax(axis=1)
    if name not in OPINIONS:
        gold = pd.read_csv(data_folder() / "content" / name / "truth.csv", dtype=str).set_index("item")["gold"]
        items, truth = items[items["split"] == "train"], gold
    for source in ("the truth", "the votes"):
        delivered, kept = [], []
        for seed in range(SPLITS):
            train = items.sample(frac=0.5, random_state=seed)
            given = (None, truth[train["item"]]) if source == "the truth" else (votes, None)
            model = fitted(train, given[0], labels=given[1], model=language.ENGLISH_TEXTS if "text" in items else None)
            made = model.predict(items.drop(train.index).drop(columns="split"), precision_at=PRECISION)
            made = made.sort_values("confidence", ascending=False)
            right = made["label"] == truth[made.index]
            delivered.append(right[made["decided"]].mean())
            kept.append(made["decided"].sum() / (np.flatnonzero(right.expanding().mean() >= PRECISION).max() + 1))
        print(
            f"{name}, from {source}: delivered in {sum(one >= PRECISION for one in delivered)} of {SPLITS} (mean "
            f"{np.nanmean(delivered):.3f}, lowest {np.nanmin(delivered):.3f}), and decided nothing in {kept.count(0)}; "
            f"decided {np.mean(kept):.0%} as many as the best threshold in hindsight (lowest {min(kept):.0%})",
            flush=True,
        )


PARTS = {
    "encoders": (encoders, [*OPINIONS, "polarity", *TASKS]),
    "opinions": (opinions, OPINIONS),
    "precision": (precision, ["polarity", "md_agreement", "labelme"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--sets")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    measure, sets = PARTS[arguments.part]
    for one in arguments.sets.split(",") if arguments.sets else sets:
        measure(one)
