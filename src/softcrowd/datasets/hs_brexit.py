"""Hate speech in tweets (Akhtar et al. 2021): trained on the target group's votes, tested on the control's."""

from collections.abc import Mapping

import pandas as pd

from softcrowd.datasets import lewidi
from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.majority import majority_of
from softcrowd.items import TEXT
from softcrowd.task import Task

CLASSES = ["not_hate", "hate"]
_CHECKSUMS = {
    "HS-Brexit_train.json": "d204d83c7b1a73f037b3aff36aac61357c08a96f96292a37ac7655eb562d81fb",
    "HS-Brexit_dev.json": "77c17f95985cbb6db47ffcda637e717a9074f2660e15b5c0c1f9006f50da60a7",
    "HS-Brexit_test.json": "24e5e1615818ff6e3b96e50245cfe10636ef8ec0ea51f2c2a60acb68858fd195",
}
SOURCES = lewidi.sources("HS-Brexit_dataset", _CHECKSUMS)


def load(files: Mapping[str, str]) -> Task:
    rows, cast = [], []
    for split, item, tweet in lewidi.records([files[name] for name in _CHECKSUMS], ("train", "validation", "test")):
        info = tweet["other_info"]
        rows.append((item, split, tweet["text"]))
        fields = (tweet["annotators"], tweet["annotations"], info["annotators group"])
        for who, label, group in zip(*(field.split(",") for field in fields), strict=True):
            cast.append((item, who, CLASSES[int(label)], info[group] == "control group", split == "test"))
    items = pd.DataFrame(rows, columns=["item", "split", "text"])
    votes = pd.DataFrame(cast, columns=["item", "annotator", "label", "control", "test"])
    control, test = votes.pop("control"), votes.pop("test")
    items["gold"] = majority_of(votes[control], items["item"], CLASSES)
    note = "target: the control group's majority"
    return Task(TEXT, CLASSES, items, votes[~control & ~test], votes[control & test], "annotators", note)


DATASET = Dataset(TEXT, load, SOURCES, has_test_votes=True)
