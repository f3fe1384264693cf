"""Two texts an item. With u and v the means of their tokens, its features are |u - v| beside u * v."""

import torch

from softcrowd.training.inputs.sequences import masked_mean
from softcrowd.training.inputs.text import TextInputs


class PairInputs(TextInputs):
    columns = ("text", "text_pair")

    def pool(self, states: torch.Tensor, marks: torch.Tensor) -> torch.Tensor:
        first, second = masked_mean(states, marks == 1), masked_mean(states, marks == 2)
        return torch.cat([(first - second).abs(), first * second], dim=1)


INPUTS = PairInputs
