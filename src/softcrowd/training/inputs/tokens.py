"""A word an item, read with its sentence. Its first sub-token stands for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.training.inputs.sequences import SequenceInputs, Sequences

_UNKNOWN_SIZE = 2  # the unknown token, perhaps after a space


class TokenInputs(SequenceInputs):
    classifier = "AutoModelForTokenClassification"
    split_words = True

    def tokenise(self, inputs: pd.DataFrame) -> Sequences:
        """A long sentence is split, and a word that gives no sub-token becomes the unknown token."""
        words, unknown = inputs["word"].tolist(), self.tokenizer.unk_token
        distinct = list({*words, unknown or ""})
        pieces = self.tokenizer([[word] for word in distinct], is_split_into_words=True, add_special_tokens=False)
        size = {word: len(ids) for word, ids in zip(distinct, pieces["input_ids"], strict=True)}
        room, sentences = self.limit - self.tokenizer.num_special_tokens_to_add(), pd.factorize(inputs["sentence"])[0]
        needed = [size[word] or _UNKNOWN_SIZE for word in words]
        by_sentence = pd.Series(sentences).groupby(sentences).indices.values()
        windows = [window for rows in by_sentence for window in _windows(rows, needed, room)]
        runs = [[words[row] if size[words[row]] else unknown or "" for row in window] for window in windows]
        encoded = self._encode(runs, is_split_into_words=True)
        marks = [_first_sub_tokens(encoded, index, run, size) for index, run in enumerate(runs)]
        if any(mark.sum() != len(window) for mark, window in zip(marks, windows, strict=True)):
            raise InputError(f"This model's tokeniser drops some words. Set {option('model')} to another.")
        return self._sequences(encoded, marks, windows)

    def pool(self, states: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        return states[marks == 1]


def _windows(sentence: np.ndarray, needed: Sequence[int], room: int) -> Iterator[np.ndarray]:
    """Runs of a sentence's rows that fit the model."""
    start = used = 0
    for place, row in enumerate(sentence):
        if used and used + needed[row] > room:
            yield sentence[start:place]
            start, used = place, 0
        used += needed[row]
    yield sentence[start:]


def _first_sub_tokens(encoded: Any, index: int, words: Sequence[str], size: Mapping[str, int]) -> np.ndarray:
    if encoded.is_fast:
        owners = encoded.word_ids(index)
    else:  # a tokeniser written in Python splits word by word, and does not say which is which
        in_order = (place for place, word in enumerate(words) for _ in range(size[word]))
        owners = [None if added else next(in_order, None) for added in encoded["special_tokens_mask"][index]]
    before = [None, *owners]
    return np.array([word is not None and word != before[at] for at, word in enumerate(owners)], np.int8)


INPUTS = TokenInputs
