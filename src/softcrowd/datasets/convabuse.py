"""Abuse of chatbots (Cercas Curry, Abercrombie and Rieser 2021): trained on one bot's users, tested on another's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from softcrowd.datasets.dataset import Dataset
from softcrowd.datasets.download import GITHUB, Source
from softcrowd.datasets.majority import majority_of
from softcrowd.items import TEXT
from softcrowd.task import Task, tied_of

CLASSES = ["not_abusive", "abusive"]
SOURCE = Source(
    "ConvAbuseEMNLPfull.csv",
    "c054ed30375651cd234930eada705fee6fcad79f86bdca45c1e557284b6b1af4",
    (f"{GITHUB}/amandacurry/convabuse/c0a9469f48956e868276c605d499010ea3c7c0d0/1_full/ConvAbuseEMNLPfull.csv",),
)
_ITEM = ["conv_id", "prev_agent", "prev_user", "agent", "user", "bot"]  # example_no only numbers the rows
_ABUSIVE = ["is_abuse.-1", "is_abuse.-2", "is_abuse.-3"]
_TEST_BOT = "CarbonBot"


def load(files: Mapping[str, str]) -> Task:
    rows = pd.read_csv(files[SOURCE.name], dtype="str", keep_default_na=False)
    rows["item"] = rows.groupby(_ITEM, sort=False).ngroup().astype("str")
    rows["split"] = np.where(rows["bot"] == _TEST_BOT, "test", "train")
    rows["label"] = np.array(CLASSES)[(rows[_ABUSIVE] == "1").any(axis=1).astype(int)]
    rows = rows.rename(columns={"annotator_id": "annotator", "user": "text"})

    items = rows.drop_duplicates("item")[["item", "split", "text"]].reset_index(drop=True)
    latest = rows.drop_duplicates(["item", "annotator"], keep="last")
    votes, test_votes = (
        latest.loc[latest["split"] == side, ["item", "annotator", "label"]] for side in ("train", "test")
    )
    items["gold"] = majority_of(test_votes, items["item"], CLASSES)
    items["tied"] = tied_of(test_votes, items["item"], CLASSES)
    note = "no gold: the target is the majority of the held-out votes"
    return Task(TEXT, CLASSES, items, votes, test_votes, note=note, scores_ties=False)


DATASET = Dataset(TEXT, load, (SOURCE,), has_test_votes=True)
