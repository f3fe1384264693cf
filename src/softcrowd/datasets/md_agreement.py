"""Offensive tweets (Leonardelli et al. 2021): trained on two topics, and tested against the votes on the third."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import GITHUB, Source
from softcrowd.datasets.majority import majority_of
from softcrowd.items import TEXT
from softcrowd.question import OPINIONS
from softcrowd.task import Task

CLASSES = ["not_offensive", "offensive"]
_FOLDER = (
    f"{GITHUB}/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023/MD-Agreement_dataset"
)
_CHECKSUMS = {
    "MD-Agreement_train.json": "0b100595f7d10fd9b4624c647af2888597472b2dea90643dc788278714f57a6d",
    "MD-Agreement_dev.json": "b42b6b54015589504de259241e14c17ff605baab4eb146effcb17a95fbfd69f5",
    "MD-Agreement_test.json": "a30f185ece8bc99a45ce50e0311593ee1a6882a816c93f6915cabd368f3fad53",
}
SOURCES = tuple(Source(name, checksum, (f"{_FOLDER}/{name}",)) for name, checksum in _CHECKSUMS.items())


def load(files: Mapping[str, str], test_domain: str) -> Task:
    """The files' own split mixes the topics, so it only names the items."""
    rows, cast = [], []
    for part, name in zip(("train", "dev", "test"), _CHECKSUMS, strict=True):
        for number, tweet in json.loads(Path(files[name]).read_bytes()).items():
            item, split = f"{part}-{number}", "test" if tweet["other_info"]["domain"] == test_domain else "train"
            rows.append((item, split, tweet["text"]))
            for who, label in zip(tweet["annotators"].split(","), tweet["annotations"].split(","), strict=True):
                cast.append((item, who, CLASSES[int(label)], split == "test"))
    items = pd.DataFrame(rows, columns=["item", "split", "text"])
    votes = pd.DataFrame(cast, columns=["item", "annotator", "label", "test"])
    votes = votes.drop_duplicates(["item", "annotator"], keep="last")
    test = votes.pop("test")
    items["gold"] = majority_of(votes[test], items["item"], CLASSES)
    note = f"target: each of the votes on {test_domain}"
    return Task(TEXT, CLASSES, items, votes[~test], votes[test], note=note, scores_ties=False, target=OPINIONS)


DATASET = Dataset(TEXT, load, SOURCES, has_test_votes=True, options={"test_domain": "Elections2020"}, target=OPINIONS)
