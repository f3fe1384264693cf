"""PASCAL RTE-1 with the votes of 164 crowd workers (Snow et al. 2008), tested on SNLI (Bowman et al. 2015)."""

import csv
import html
from collections.abc import Mapping

import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import AUTHORS_DATA, GITHUB, Source
from softcrowd.items import PAIR
from softcrowd.task import Task

CLASSES = ["not_entailment", "entailment"]
SOURCES = (
    Source(
        "rte.standardized.tsv",
        "3187c5de59b9b9c596d490d25b5f5f108090a35cbdd10e81f21e6d1939d6ba79",
        (f"{AUTHORS_DATA}/RTE/rte.standardized.tsv",),
    ),
    Source(
        "rte1.tsv",
        "f59dfe1ceac428c63b463b4b6df41341e22e07faac8602aa83c5e7298908a80f",
        (f"{AUTHORS_DATA}/RTE/rte1.tsv",),
    ),
    Source(
        "dev.jsonl",
        "4610d85664b3fa453c33fbbbc006ac870aaa1435ad1583b944af027673f5c3d4",
        (f"{GITHUB}/anthonywchen/generative-nli/aad500326efe82814047e6ea3b90b5fd8969e36b/data/snli/dev.jsonl",),
    ),
)


def load(files: Mapping[str, str]) -> Task:
    names = dict(enumerate(CLASSES))
    raw = pd.read_csv(files["rte.standardized.tsv"], sep="\t")
    votes = pd.DataFrame(
        {
            "item": raw["orig_id"].astype(str),
            "annotator": raw["!amt_worker_ids"],
            "label": raw["response"].map(names),
        }
    )
    pairs = pd.read_csv(files["rte1.tsv"], sep="\t", quoting=csv.QUOTE_NONE)
    train = pd.DataFrame(
        {
            "item": pairs["id"].astype(str),
            "split": "train",
            "gold": pairs["id"].map(raw.groupby("orig_id")["gold"].first()).map(names),
            "text": pairs["text"].map(html.unescape),
            "text_pair": pairs["hypothesis"].map(html.unescape),
        }
    )
    snli = pd.read_json(files["dev.jsonl"], lines=True, dtype=False)
    test = pd.DataFrame(
        {
            "item": "snli-" + snli.index.astype(str),
            "split": "test",
            "gold": (snli["label"] == "entailment").astype(int).map(names),
            "text": snli["premise"],
            "text_pair": snli["hypothesis"],
        }
    )
    return Task(PAIR, CLASSES, pd.concat([train, test], ignore_index=True), votes)


DATASET = Dataset(PAIR, load, SOURCES)
