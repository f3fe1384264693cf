"""What texts, pairs and sentences share: token sequences."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from softcrowd.training.inputs.base import Inputs
from softcrowd.training.loading import load_tokenizer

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


class SequenceFeed:
    def __init__(self, sequences: Sequences, side: "SequenceInputs") -> None:
        self._sequences, self._side = sequences, side
        self.lengths, self.rows = sequences.lengths, sequences.rows

    def _tensors(self, model: Any, chosen: np.ndarray) -> tuple[dict[str, torch.Tensor], np.ndarray]:
        arguments, marks = self._sequences.padded(chosen)
        return {name: torch.from_numpy(value).to(model.device) for name, value in arguments.items()}, marks

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> torch.Tensor:
        arguments, marks = self._tensors(model, chosen)
        logits = model(**arguments).logits
        if logits.ndim == 2:
            return logits
        return logits.flatten(0, 1)[torch.from_numpy(np.flatnonzero(marks)).to(model.device)]

    def features(self, model: Any, chosen: np.ndarray) -> torch.Tensor:
        arguments, marks = self._tensors(model, chosen)
        return self._side.features(model, arguments, torch.from_numpy(marks).to(model.device))


class SequenceInputs(Inputs):
    classifier = "AutoModelForSequenceClassification"
    split_words = False

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.folder, split_words=self.split_words)

    @property
    def limit(self) -> int:
        return min(self.max_length, self.tokenizer.model_max_length)

    @abstractmethod
    def tokenise(self, inputs: pd.DataFrame) -> Sequences:
        """The items are numbered from 0, in their order."""

    @abstractmethod
    def pool(self, states: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        """A feature vector an item, from its tokens' states."""

    def features(self, model: Any, arguments: dict[str, torch.Tensor], marks: torch.Tensor) -> torch.Tensor:
        if not self.middle_layer:
            return self.pool(model(**arguments).last_hidden_state.float(), marks)
        layers = model(**arguments, output_hidden_states=True).hidden_states
        return self.pool(torch.cat([layers[-1].float(), layers[len(layers) // 2].float()], dim=2), marks)

    def prepare(self, inputs: pd.DataFrame) -> Iterator[pa.Table]:
        yield self.tokenise(inputs).to_arrow()

    def feed(self, parts: Iterable[pa.Table]) -> SequenceFeed:
        return SequenceFeed(Sequences.from_arrow(pa.concat_tables(parts)), self)

    def save(self, target: Path) -> None:
        self.tokenizer.save_pretrained(target)

    def adapt(self, model: Any) -> None:
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = self.tokenizer.pad_token_id

    def _encode(self, *texts: list[Any], **options: Any) -> Any:
        """Long texts are cut."""
        return self.tokenizer(
            *texts, truncation=True, max_length=self.limit, return_special_tokens_mask=True, **options
        )

    def _sequences(self, encoded: Any, marks: list[np.ndarray], rows: Sequence[np.ndarray]) -> Sequences:
        types = [np.array(values, np.int8) for values in encoded.get("token_type_ids", [[]] * len(rows))]
        ids = [np.array(values, np.int32) for values in encoded["input_ids"]]
        for index in np.flatnonzero([not len(one) for one in ids]):  # an empty text, to a tokeniser that adds nothing
            ids[index], marks[index] = np.array([self.tokenizer.pad_token_id], np.int32), np.zeros(1, np.int8)
            types[index] = np.zeros(int("token_type_ids" in encoded), np.int8)
        return Sequences(ids, types, marks, rows, self.tokenizer.pad_token_id)


def segment_marks(encoded: Any, index: int) -> np.ndarray:
    """1 on the first text's tokens, 2 on the second's, and 0 on those that the tokeniser added."""
    if encoded.is_fast:
        return np.array([0 if segment is None else segment + 1 for segment in encoded.sequence_ids(index)], np.int8)
    own = 1 - np.array(encoded["special_tokens_mask"][index], np.int8)
    return (np.cumsum(np.diff(own, prepend=0) == 1).clip(max=2) * own).astype(np.int8)


def masked_mean(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)
