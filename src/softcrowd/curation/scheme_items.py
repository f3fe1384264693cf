"""The audit's table of items for ratings, numbers, ticks and spans: the default method's labels, least sure first."""

import warnings
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from softcrowd.errors import SoftcrowdWarning
from softcrowd.ids import encode
from softcrowd.labels.estimating import estimate_soft
from softcrowd.readers.votes import Votes
from softcrowd.schemes.multilabel import JOINER
from softcrowd.schemes.spans import span_edges

# From the decoded labels to item, label and a measure of how sure each is, and the scores to rank by, lowest first.
Summary = Callable[[pd.DataFrame, Votes], tuple[pd.DataFrame, np.ndarray]]


def method_of(votes: Votes) -> str:
    return votes.scheme.anonymous_method if votes.anonymous else votes.scheme.labels_method


def item_table(
    votes: Votes, known: pd.DataFrame, summary: Summary, flagged: Collection[str], seed: int
) -> pd.DataFrame:
    """``known`` is the gold. For spans an item is a sentence."""
    table, scores = summary(_labels(votes, votes.votes, known, seed), votes)
    table["votes"] = table["item"].map(_votes_by_item(votes, votes.votes)).fillna(0).astype(int)
    whole = known[known["judged"] == JOINER.join(votes.classes)] if "judged" in known else known
    table["control"] = table["item"].isin(_units(votes, whole["item"]))
    is_voted = (table["votes"] > 0).to_numpy()
    table, scores = table[is_voted].reset_index(drop=True), scores[is_voted]
    order = np.lexsort((table["votes"], scores.round(12), table["control"]))
    table.insert(3, "relabel_rank", order.argsort() + 1)

    kept = votes.votes[~votes.votes["annotator"].isin(flagged)]
    without = table.set_index("item")["label"]
    if 0 < len(kept) < len(votes.votes):
        with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
            without = summary(_labels(votes, kept, known, seed), votes)[0].set_index("item")["label"]
    is_left = table["item"].isin(_units(votes, kept["item"]))
    return table.assign(label_without_flagged=table["item"].map(without).where(is_left))


def _units(votes: Votes, items: pd.Series) -> pd.Series:
    return items.map(votes.items.set_index("item")["sentence"]) if votes.scheme.of_tokens else items


def _votes_by_item(votes: Votes, table: pd.DataFrame) -> pd.Series:
    counts = table["item"].value_counts()
    return counts.groupby(_units(votes, counts.index.to_series())).max()


def _labels(votes: Votes, table: pd.DataFrame, known: pd.DataFrame, seed: int) -> pd.DataFrame:
    items = votes.items if votes.scheme.of_tokens else pd.DataFrame({"item": encode(table["item"])[1]})
    options = {"gold": known, "anonymous": votes.anonymous, "keep_repeats": votes.keep_repeats, "seed": seed}
    soft = estimate_soft(table, votes.classes, votes.scheme, items, method_of(votes), **options)
    return votes.scheme.decode(items, votes.classes, soft)


def of_steps(labels: pd.DataFrame, votes: Votes) -> tuple[pd.DataFrame, np.ndarray]:
    """The most urgent item is the one whose label is expected to be the most steps off."""
    soft = labels[[f"p_{name}" for name in votes.classes]].to_numpy()
    steps = np.abs(np.arange(soft.shape[1]) - pd.Index(votes.classes).get_indexer(labels["label"])[:, None])
    return labels[["item", "label", "confidence", "mean", "tie"]], -(soft * steps).sum(axis=1)


def of_numbers(labels: pd.DataFrame, votes: Votes) -> tuple[pd.DataFrame, np.ndarray]:
    return labels[["item", "label", "sd"]], -labels["sd"].to_numpy()


def of_ticks(labels: pd.DataFrame, votes: Votes) -> tuple[pd.DataFrame, np.ndarray]:
    """The confidence is the chance that every class is right."""
    soft = labels[[f"p_{name}" for name in votes.classes]].to_numpy()
    sure = np.maximum(soft, 1 - soft)
    table = labels[["item"]].assign(label=labels["label"].map(JOINER.join).astype("str"), confidence=sure.prod(axis=1))
    table["least_sure_class"] = np.array(votes.classes, object)[sure.argmin(axis=1)]
    return table, table["confidence"].to_numpy()


def of_sentences(labels: pd.DataFrame, votes: Votes) -> tuple[pd.DataFrame, np.ndarray]:
    """A sentence's label lists its spans, and its confidence is that of its least sure token."""
    assert votes.sentences is not None
    first, last = span_edges(labels["label"])
    texts, tokens = votes.sentences.set_index("sentence")["text"].to_dict(), votes.items
    sentences, starts, ends = tokens["sentence"].to_numpy(), tokens["start"].to_numpy(), tokens["end"].to_numpy()
    words = [texts[sentences[one]][starts[one] : ends[other]] for one, other in zip(first, last, strict=True)]
    spans = labels["label"].iloc[first].str[2:] + ": " + pd.Series(words, first, dtype="str")
    least = labels.sort_values("confidence", kind="stable").drop_duplicates("sentence").set_index("sentence")
    table = pd.DataFrame({"item": labels["sentence"].unique()})
    table["label"] = table["item"].map(spans.groupby(sentences[first]).agg(" | ".join)).astype("str").fillna("")
    table["confidence"], table["least_sure_token"] = (
        table["item"].map(least[name]) for name in ("confidence", "token")
    )
    return table, table["confidence"].to_numpy()
