"""Offensive tweets (Leonardelli et al. 2021): trained on two topics, and tested against the votes on the third."""

from collections.abc import Mapping

import pandas as pd

from softcrowd.datasets import lewidi
from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.majority import majority_of
from softcrowd.items import TEXT
from softcrowd.question import OPINIONS
from softcrowd.task import Task

CLASSES = ["not_offensive", "offensive"]
_CHECKSUMS = {
    "MD-Agreement_train.json": "0b100595f7d10fd9b4624c647af2888597472b2dea90643dc788278714f57a6d",
    "MD-Agreement_dev.json": "b42b6b54015589504de259241e14c17ff605baab4eb146effcb17a95fbfd69f5",
    "MD-Agreement_test.json": "a30f185ece8bc99a45ce50e0311593ee1a6882a816c93f6915cabd368f3fad53",
}
SOURCES = lewidi.sources("MD-Agreement_dataset", _CHECKSUMS)


def load(files: Mapping[str, str], test_domain: str) -> Task:
    """The files' own split mixes the topics, so it only names the items."""
    rows, cast = [], []
    for _, item, tweet in lewidi.records([files[name] for name in _CHECKSUMS], ("train", "dev", "test")):
        split = "test" if tweet["other_info"]["domain"] == test_domain else "train"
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
