"""CIFAR-10H's 2,571 crowd workers (Peterson et al. 2019), tested on CINIC-10 (Darlow et al. 2018)."""

import re
import tarfile
from collections.abc import Iterator, Mapping
from zipfile import ZipFile

import numpy as np
import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import GITHUB, Source
from softcrowd.errors import InputError
from softcrowd.items import IMAGE
from softcrowd.task import Task

CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
_VOTES, _IMAGES, _CINIC = "cifar10h-raw.zip", "test-00000-of-00001.parquet", "CINIC-10.tar.gz"
SOURCES = (
    Source(
        _VOTES,
        "4b0283f9b2ae72a616eeb4a2a38474cc2a238eb041bfb8df5ead3a8a47f35aa3",
        (f"{GITHUB}/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8/data/{_VOTES}",),
    ),
    Source(
        _IMAGES,
        "841389e6f2d64f28bf17310e430aebac20ec3ba611a3c5e231dc93c645ce84de",
        (
            "https://huggingface.co/datasets/uoft-cs/cifar10/resolve/"
            f"0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/{_IMAGES}",
        ),
    ),
    Source(
        _CINIC,
        "31b095acf6d75e25a9e028bae82a07a0f94ff6b00671be2802d34ac4efa81a9e",
        tuple(
            f"https://{host}/bitstream/handle/10283/3192/{_CINIC}"
            for host in ("datashare.ed.ac.uk", "datashare.is.ed.ac.uk")
        ),
    ),
)
# Only ImageNet's images are named like this. The other 60,000 are CIFAR-10, the training set among them.
_FROM_IMAGENET = re.compile(r"(?:^|/)((?:train|valid|test)/([^/]+)/n\d+_[^/]*)\.png$")


def load(files: Mapping[str, str]) -> Task:
    with ZipFile(files[_VOTES]) as archive, archive.open("cifar10h-raw.csv") as member:
        raw = pd.read_csv(member, usecols=["annotator_id", "true_label", "chosen_label", "cifar10_test_test_idx"])
    raw = raw[raw["cifar10_test_test_idx"] >= 0]  # attention checks have -99999
    index, names = raw["cifar10_test_test_idx"], np.array(CLASSES)
    images = pd.read_parquet(files[_IMAGES])
    if (wrong := images["label"].reindex(index).to_numpy() != raw["true_label"]).any():
        raise InputError(
            f"{files[_IMAGES]} and {files[_VOTES]} disagree on the class of image {index[wrong].iloc[0]}, "
            "so votes would land on the wrong images. Delete both files and run again."
        )
    votes = pd.DataFrame(
        {"item": index.astype(str), "annotator": raw["annotator_id"], "label": names[raw["chosen_label"]]}
    )
    rows = [(str(i), "train", CLASSES[images["label"][i]], images["img"][i]["bytes"]) for i in np.unique(index)]
    rows += sorted(_cinic(files[_CINIC]))
    return Task(IMAGE, CLASSES, pd.DataFrame(rows, columns=["item", "split", "gold", "image"]), votes)


def _cinic(path: str) -> Iterator[tuple[str, str, str, bytes]]:
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            if (found := _FROM_IMAGENET.search(member.name)) and (file := archive.extractfile(member)):
                yield found[1], "test", found[2], file.read()


DATASET = Dataset(IMAGE, load, SOURCES)
