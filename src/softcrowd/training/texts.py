"""Texts, pairs and sentences as token sequences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.datasets.task import INPUT_COLUMNS, Items
from softcrowd.errors import InputError

_COLUMNS = {"ids": pa.int32(), "types": pa.int8(), "marks": pa.int8(), "rows": pa.int32()}


@dataclass
class Sequences:
    """An array a sequence in each field.

    ``rows`` are the items that it holds: one, or for tagging its words. ``marks`` is 1 on the first text's
    tokens and 2 on the second's; for tagging, 1 on each word's first sub-token. ``types`` is empty for a
    model that takes no token types.
    """

    ids: Sequence[np.ndarray]
    types: Sequence[np.ndarray]
    marks: Sequence[np.ndarray]
    rows: Sequence[np.ndarray]
    pad: int

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(ids) for ids in self.ids])

    def padded(self, chosen: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The model's arguments for the ``chosen`` sequences, and their marks."""
        real = np.arange(self.lengths[chosen].max()) < self.lengths[chosen, None]

        def fill(values: Sequence[np.ndarray], padding: int) -> np.ndarray:
            block = np.full(real.shape, padding, np.int64)
            block[real] = np.concatenate([values[index] for index in chosen])
            return block

        arguments = {"input_ids": fill(self.ids, self.pad), "attention_mask": real.astype(np.int64)}
        if len(self.types[chosen[0]]):
            arguments["token_type_ids"] = fill(self.types, 0)
        return arguments, fill(self.marks, 0)

    def to_arrow(self) -> pa.Table:
        lists = {name: pa.array(list(getattr(self, name)), pa.list_(kind)) for name, kind in _COLUMNS.items()}
        return pa.table({**lists, "pad": np.full(len(self.ids), self.pad)})

    @classmethod
    def from_arrow(cls, table: pa.Table) -> "Sequences":
        return cls(**{name: table[name].to_numpy() for name in _COLUMNS}, pad=table["pad"][0].as_py())


def tokenise(items: Items, rows: np.ndarray, tokenizer: Any, max_length: int) -> Sequences:
    """The items ``rows``, numbered from 0 in that order. Long texts are cut; long sentences are split."""
    max_length = min(max_length, tokenizer.model_max_length)
    options = {"truncation": True, "max_length": max_length}
    first, *second = (items.inputs(name).take(rows).to_pylist() for name in INPUT_COLUMNS[items.kind])
    if items.kind == "tokens":
        words, groups = _windows(first, items.units[rows], tokenizer, max_length)
        encoded = tokenizer([[words[row] for row in g] for g in groups], is_split_into_words=True, **options)
        marks = [_first_sub_tokens(encoded.word_ids(index)) for index in range(len(groups))]
        if any(mark.sum() != len(group) for mark, group in zip(marks, groups, strict=True)):
            raise InputError("This model's tokeniser drops some words. Set the task's `model` to another.")
    else:
        groups = list(np.arange(len(rows))[:, None])
        encoded = tokenizer(first, *second, **options)
        segments = (encoded.sequence_ids(index) for index in range(len(rows)))
        marks = [np.array([0 if s is None else s + 1 for s in segment], np.int8) for segment in segments]
    types = [np.array(values, np.int8) for values in encoded.get("token_type_ids", [[]] * len(groups))]
    ids = [np.array(values, np.int32) for values in encoded["input_ids"]]
    return Sequences(ids, types, marks, groups, tokenizer.pad_token_id)


def _first_sub_tokens(word_ids: list[int | None]) -> np.ndarray:
    before = [None, *word_ids]
    return np.array([word is not None and word != before[at] for at, word in enumerate(word_ids)], np.int8)


def _windows(
    words: list[str], sentences: np.ndarray, tokenizer: Any, max_length: int
) -> tuple[list[str], list[np.ndarray]]:
    """The words, with the unknown token for any that give no sub-token, and runs of them that fit the model."""
    distinct = list(set(words))
    pieces = tokenizer([[word] for word in distinct], is_split_into_words=True, add_special_tokens=False)
    size = {word: len(ids) for word, ids in zip(distinct, pieces["input_ids"], strict=True)}
    room = max_length - tokenizer.num_special_tokens_to_add()

    def cut(sentence: np.ndarray) -> Iterator[np.ndarray]:
        start = used = 0
        for place, row in enumerate(sentence):
            needed = size[words[row]] or 2  # the unknown token, perhaps after a space
            if used and used + needed > room:
                yield sentence[start:place]
                start, used = place, 0
            used += needed
        yield sentence[start:]

    by_sentence = pd.Series(sentences).groupby(sentences).indices.values()
    windows = [window for sentence in by_sentence for window in cut(sentence)]
    return [word if size[word] else tokenizer.unk_token for word in words], windows
