"""The votes and the gold that an audit keeps as its evidence, by the items of its table."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.ids import texts
from softcrowd.labels.crowd import COLUMNS, Crowd
from softcrowd.readers.votes import Votes
from softcrowd.schemes.spans import span_edges

_PAIR = ["item", "annotator"]


def of_crowd(crowd: Crowd, table: pd.DataFrame, checked: Crowd) -> dict[str, Any]:
    """The fields of an ``Audit``. ``table`` may hold repeats that the crowd dropped. ``checked`` has the gold."""
    counted = crowd.to_frame()
    gold = pd.DataFrame({"item": crowd.items[checked.gold_items], "gold": crowd.classes[checked.gold_labels]})
    return {"votes": counted, "replaced": _replaced(counted, table), "gold": gold, "classes": tuple(crowd.classes)}


def _replaced(counted: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    if "item" not in table:
        table = table.rename(columns={"task": "item"})
    if len(table) == len(counted) or not set(COLUMNS) <= set(table) or counted.duplicated(_PAIR).any():
        return counted.iloc[:0]
    cast = table[list(COLUMNS)].dropna()
    earlier = cast[cast.duplicated(_PAIR, keep="last")]
    is_audited = np.isin(texts(earlier["annotator"]), texts(counted["annotator"].unique()))
    return earlier[is_audited].reset_index(drop=True)


def of_votes(votes: Votes, known: pd.DataFrame) -> dict[str, Any]:
    """The same in any scheme. ``known`` is the gold."""
    counted = votes.votes[list(COLUMNS)].reset_index(drop=True)
    if not votes.scheme.of_tokens:
        replaced = _replaced(counted, votes.with_repeats)
        gold = known[known["item"].isin(counted["item"])].reset_index(drop=True)
        return {"votes": counted, "replaced": replaced, "gold": gold, "classes": tuple(votes.classes)}
    by_sentence = _by_sentence(counted, votes)
    gold = _by_sentence(known.rename(columns={"gold": "label"}).assign(annotator=""), votes)
    gold = gold[gold["item"].isin(by_sentence["item"])].drop(columns="annotator").rename(columns={"label": "gold"})
    return {"votes": by_sentence, "gold": gold, "classes": votes.scheme.all_names(votes.classes)}


def _by_sentence(tags: pd.DataFrame, votes: Votes) -> pd.DataFrame:
    """From a row a tagged token to a row for each reading of a sentence.

    Its ``label`` lists the spans as the audit's items do, and ``spans`` has each one's start, end, type and words.
    """
    assert votes.sentences is not None
    tags = tags.assign(
        token=pd.Index(votes.items["item"]).get_indexer(pd.Index(tags["item"])),
        again=tags.groupby(_PAIR, sort=False).cumcount(ascending=False),
    )
    tags = tags.sort_values(["annotator", "again", "token"], ignore_index=True)
    tokens = votes.items.iloc[tags["token"]]
    tags["item"] = tokens["sentence"].array
    reading = tags.groupby([*_PAIR, "again"], sort=False).ngroup().to_numpy()
    text = votes.sentences.set_index("sentence")["text"].to_dict()
    starts, ends = tokens["start"].tolist(), tokens["end"].tolist()
    sentences, labels = tags["item"].tolist(), tags["label"].tolist()
    marked = defaultdict(list)
    for first, last in zip(*span_edges(tags["label"].astype("str")), strict=True):
        start, end = starts[first], ends[last]
        marked[reading[first]].append((start, end, labels[first][2:], text[sentences[first]][start:end]))
    table = tags.drop_duplicates([*_PAIR, "again"])[_PAIR].reset_index(drop=True)
    spans = [tuple(marked[number]) for number in range(len(table))]
    listed = [" | ".join(f"{kind}: {words}" for _, _, kind, words in found) for found in spans]
    return table.assign(label=pd.array(listed, "str"), spans=pd.Series(spans, dtype=object))
