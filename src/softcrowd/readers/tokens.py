"""Items that are tokens: their ids, their order, and tags that make valid spans."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, quoted, warn
from softcrowd.readers.reading import Reading
from softcrowd.schemes.spans import valid_tags

COLUMNS = ["sentence", "position", "token", "start", "end"]


def token_ids(sentences: pd.Series, positions: pd.Series) -> pd.Series:
    return sentences + ":" + positions.astype("str")


def in_reading_order(inputs: pd.DataFrame, readings: Sequence[Reading]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All the files' tokens with their offsets, and each sentence's text.

    Where the files give no text, it is the tokens with a space between them.
    """
    if len(readings) > 1:
        _check_same_tokens(readings)
    tokens = inputs.assign(position=inputs["position"].astype(int))
    tokens = tokens.iloc[np.lexsort((tokens["position"], pd.factorize(tokens["sentence"])[0]))]
    width, sentence = tokens["token"].str.len(), tokens["sentence"].to_numpy()
    offsets = tokens.reindex(columns=["start", "end"]).apply(pd.to_numeric, errors="coerce")
    if offsets.isna().any(axis=None):
        offsets["end"] = (width + 1).groupby(sentence).cumsum() - 1
        offsets["start"] = offsets["end"] - width
    tokens = tokens.assign(start=offsets["start"].astype(int), end=offsets["end"].astype(int))
    gaps = (tokens["start"] - tokens["end"].groupby(sentence).shift(fill_value=0)).clip(lower=0)
    spaced = pd.Series([" " * gap for gap in gaps], tokens.index, dtype="str") + tokens["token"]
    texts = spaced.astype(object).groupby(sentence, sort=False).sum()
    given = [reading.texts for reading in readings if reading.texts is not None]
    texts = pd.concat([*given, texts]).groupby(level=0).first().reindex(texts.index)
    sentences = texts.astype("str").rename_axis("sentence").rename("text").reset_index()
    return tokens[[*COLUMNS, *(column for column in tokens if column not in COLUMNS)]], sentences


def _check_same_tokens(readings: Sequence[Reading]) -> None:
    words = pd.concat([one.inputs[COLUMNS[:3]].assign(file=one.sheet.name) for one in readings])
    words = words[words["token"] != ""].drop_duplicates(COLUMNS[:3])
    if words.index.has_duplicates:
        both = words.loc[[words.index[words.index.duplicated()][0]]]
        raise InputError(
            f"{quoted(both['file'], 2)} have different tokens at position {both['position'].iloc[0]} of sentence "
            f"{both['sentence'].iloc[0]!r}: {quoted(both['token'], 2)}. Give all files the same sentences and tokens."
        )


def with_valid_tags(votes: pd.DataFrame, tokens: pd.DataFrame) -> pd.DataFrame:
    """``votes`` in which every span starts with a B- tag. ``tokens`` is indexed by item, in reading order."""
    again = votes.groupby(["item", "annotator"], sort=False).cumcount(ascending=False).to_numpy()
    reader = pd.factorize(votes["annotator"])[0] * (again.max() + 1) + again
    labels = made_valid(votes["label"], votes["item"], tokens, reader)
    if votes["label"].str.startswith("B-").any() and (changed := (labels != votes["label"]).sum()):
        warn(f"{changed:,} I- tags follow no tag of their type, so each begins a span.")
    gold = votes.dropna(subset="gold").drop_duplicates(["item", "gold"])
    if len(gold) and gold["item"].is_unique:
        valid = made_valid(gold["gold"], gold["item"], tokens, np.zeros(len(gold), int))
        votes = votes.assign(gold=votes["item"].map(valid.set_axis(gold["item"])))
    return votes.assign(label=labels)


def made_valid(tags: pd.Series, items: pd.Series, tokens: pd.DataFrame, reader: np.ndarray) -> pd.Series:
    """Each ``reader``'s tags are a sequence of their own."""
    place = tokens.index.get_indexer(items)
    order = np.lexsort((place, reader))
    place, sentence = place[order], pd.factorize(tokens["sentence"])[0]
    follows = (np.diff(place) == 1) & (np.diff(reader[order]) == 0) & (np.diff(sentence[place]) == 0)
    valid = valid_tags(tags.iloc[order].reset_index(drop=True), np.append(False, follows))
    return valid.iloc[np.argsort(order)].set_axis(tags.index)
