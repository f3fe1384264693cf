"""Comments rated by specialised pools (Goyal et al. 2022), tested against the Civil Comments raters."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import Source
from softcrowd.datasets.majority import majority_of
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.items import TEXT
from softcrowd.task import Task

CLASSES = ["not_toxic", "toxic"]
POOLS = ["African American", "Control", "LGBTQ"]
TEST_SHARE = 0.2
_POOLED, _ORIGINAL = "specialized_rater_pools_data.csv", "toxicity_individual_annotations.csv"
SOURCES = (
    Source(
        _POOLED,
        None,
        by_hand="https://www.kaggle.com/datasets/google/jigsaw-specialized-rater-pools-dataset (needs a login)",
    ),
    Source(
        _ORIGINAL,
        None,
        by_hand="https://www.kaggle.com/c/jigsaw-unintended-bias-in-toxicity-classification/data (needs a login)",
    ),
)


def load(files: Mapping[str, str], *, pools: Sequence[str] = POOLS) -> Task:
    for pool in pools:
        if pool not in POOLS:
            raise InputError(f"task_settings.toxicity.pools: {unknown('pool', pool, POOLS)}")
    rated = _read(files[_POOLED], ["id", "unique_contributor_id", "toxic_score", "comment_text", "rater_group"])
    rated = rated[rated["rater_group"].isin(pools) & (rated["toxic_score"] != "")]
    # A spreadsheet rounded two comments' ids to one, so a comment is its id together with its text.
    twin = rated.groupby("id")["comment_text"].rank(method="dense").astype(int)
    rated["item"] = rated["id"].where(twin == 1, rated["id"] + "#" + twin.astype(str))
    toxic = _numbers(rated, "toxic_score", files[_POOLED]) < 0
    votes = _votes(rated["item"], rated["unique_contributor_id"], toxic)
    items = rated.drop_duplicates("item").sort_values("item").rename(columns={"comment_text": "text"})

    original = _read(files[_ORIGINAL], ["id", "worker", "toxic", "severe_toxic"])
    original = original[original["id"].isin(set(rated["id"]) - set(rated["id"][twin > 1]))]
    toxic = sum(_numbers(original, name, files[_ORIGINAL]) for name in ("toxic", "severe_toxic")) > 0
    others = _votes(original["id"], original["worker"], toxic)
    items["gold"] = majority_of(others, items["item"], CLASSES)  # a tie is not toxic
    if items["gold"].isna().all():
        raise InputError(f"No comment of {files[_POOLED]} is in {files[_ORIGINAL]}. Fetch both files again.")
    if unmatched := items["gold"].isna().sum():
        warn(f"{unmatched:,} comments have no original ratings, so they are only trained on.")

    drawn = np.random.default_rng(0).permutation(len(items)) < TEST_SHARE * len(items)
    items["split"] = np.where(drawn & items["gold"].notna(), "test", "train")
    test = items["item"][items["split"] == "test"]
    held_out, note = others[others["item"].isin(test)], "target: the original raters' majority"
    return Task(TEXT, CLASSES, items, votes[~votes["item"].isin(test)], held_out, "annotators", note)


def _read(path: str, columns: list[str]) -> pd.DataFrame:
    try:
        return pd.read_csv(path, usecols=columns, dtype="str", keep_default_na=False)
    except ValueError as error:
        raise InputError(
            f"{path} is not a CSV file with the columns {quoted(columns)}: {error}. "
            "Fetch it from Kaggle again, and unzip it."
        ) from None


def _numbers(table: pd.DataFrame, column: str, path: str) -> pd.Series:
    values = pd.to_numeric(table[column], errors="coerce")
    if values.isna().any():
        row = values.isna().idxmax()
        raise InputError(f"{path}, row {row + 2}: {column} is {table[column][row]!r}, not a number. Fetch it again.")
    return values


def _votes(item: pd.Series, annotator: pd.Series, toxic: pd.Series) -> pd.DataFrame:
    label = toxic.map({False: CLASSES[0], True: CLASSES[1]})
    return pd.DataFrame({"item": item, "annotator": annotator, "label": label})


DATASET = Dataset(TEXT, load, SOURCES, has_test_votes=True, options={"pools": POOLS})
