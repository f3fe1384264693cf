"""A text an item. Its features are the mean of its tokens."""

import numpy as np
import pandas as pd
import torch

from softcrowd.training.inputs.sequences import SequenceInputs, Sequences, masked_mean, segment_marks


class TextInputs(SequenceInputs):
    columns: tuple[str, ...] = ("text",)

    def tokenise(self, inputs: pd.DataFrame) -> Sequences:
        encoded = self._encode(*(inputs[name].tolist() for name in self.columns))
        marks = [segment_marks(encoded, index) for index in range(len(inputs))]
        return self._sequences(encoded, marks, list(np.arange(len(inputs))[:, None]))

    def truncated(self, inputs: pd.DataFrame) -> int:
        texts = (inputs[name].tolist() for name in self.columns)
        return sum(len(ids) > self.limit for ids in self.tokenizer(*texts, verbose=False)["input_ids"])

    def pool(self, states: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        return masked_mean(states, marks == 1)


INPUTS = TextInputs
