"""Film sentences with the votes of 203 crowd workers (Rodrigues, Pereira and Ribeiro 2013).

They are tested on the restaurant reviews of CEBaB (Abraham et al. 2022).
"""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import GITHUB, Source
from softcrowd.items import TEXT
from softcrowd.task import Task

CLASSES = ["negative", "positive"]
_FILMS = f"{GITHUB}/fmenat/PyLearningCrowds/0edf617d0357a43b48dc53f10f4181ec0163d4db/data/Sentiment"
_CHECKSUMS = {
    "answers.txt": "fb39e4103f326a2798e5a6b7eeb1840beceb2e826a619cc19089c6a24041f82a",
    "Sentiment_text_train.txt": "bec8026c384e895f48c18e728519aa4dd3f4a362da656623e15d40470def716d",
    "Sentiment_Z_train.txt": "623ca5a651273e491bbdc39e8a49909323c15df20468780db1b26dd520ed399c",
}
_CEBAB = Source(
    "CEBaB-v1.1.zip",
    "afe8ebcb5d18f33297512cd5c7e05f1590b82fb0683367042454c3eda7d5c6ae",
    (f"{GITHUB}/CEBaBing/CEBaB/40e68518fe66a3b5e53b52741c5b180c8a096295/CEBaB-v1.1.zip",),
)
SOURCES = (*(Source(name, checksum, (f"{_FILMS}/{name}",)) for name, checksum in _CHECKSUMS.items()), _CEBAB)
_CEBAB_PARTS = ("train_observational", "dev", "test")  # between them, every unedited review once
_CLASS_OF_STARS = {1: "negative", 2: "negative", 4: "positive", 5: "positive"}


def load(files: Mapping[str, str]) -> Task:
    names = np.array(CLASSES)
    answers = np.loadtxt(files["answers.txt"], dtype=int)
    item, annotator = np.nonzero(answers >= 0)
    votes = pd.DataFrame({"item": item, "annotator": annotator, "label": names[answers[item, annotator]]}).astype("str")
    texts = [line.strip() for line in Path(files["Sentiment_text_train.txt"]).read_text("utf-8").splitlines()]
    gold = names[np.loadtxt(files["Sentiment_Z_train.txt"], dtype=int)]
    train = pd.DataFrame({"item": np.arange(len(texts)).astype(str), "split": "train", "gold": gold, "text": texts})
    return Task(TEXT, CLASSES, pd.concat([train, _reviews(files[_CEBAB.name])], ignore_index=True), votes)


def _reviews(path: str) -> pd.DataFrame:
    """Gold is the diner's own stars. Three stars are neither class."""
    with zipfile.ZipFile(path) as archive:
        reviews = [review for part in _CEBAB_PARTS for review in json.loads(archive.read(f"CEBaB-v1.1/{part}.json"))]
    rows = []
    for review in reviews:
        gold = _CLASS_OF_STARS.get(review["opentable_metadata"]["rating_overall"])
        if review["is_original"] and gold:
            rows.append((f"cebab-{review['original_id']}", "test", gold, review["description"]))
    return pd.DataFrame(rows, columns=["item", "split", "gold", "text"])


DATASET = Dataset(TEXT, load, SOURCES)
