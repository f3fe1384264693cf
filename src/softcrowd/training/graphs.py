"""A model as one torch module, from arrays to calibrated probabilities, for the exporter to trace."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.training.inputs.base import Inputs
from softcrowd.training.inputs.image import ImageInputs, pooled
from softcrowd.training.inputs.text import TextInputs
from softcrowd.training.model import Model
from softcrowd.training.ngrams import LONGEST, VARIANCE, hashes
from softcrowd.training.scaling import LIMIT
from softcrowd.training.trainers.finetune import FinetunedModel
from softcrowd.training.trainers.frozen import FrozenModel, OnFeatures, OnNgrams

Tensors = dict[str, torch.Tensor]
CHARACTERS = ("characters", "characters_pair")


class Graph(torch.nn.Module):
    """``examples`` has a sample of each input, by its name. ``side`` is that of its ``network``, if it has one."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.about, self.sums_to_one = model.description, model.scheme.sums_to_one
        self.has_classes, self.examples = model.scheme.has_classes, Tensors()
        self.parts: list[Callable[[Tensors], torch.Tensor]] = []
        self.side: Inputs | None = None
        if isinstance(model, FinetunedModel):
            self._take(model.network, model.inputs)
            self.parts.append(lambda given: self._run(given).logits)
        elif isinstance(model, FrozenModel):
            if model.dense:
                self.parts.append(self._on_features(model.dense))
            if model.ngrams:
                self.parts.append(self._on_ngrams(model.ngrams, CHARACTERS[: len(model.kind.columns)]))
        else:
            raise InputError(f"A model of the {self.about.trainer} trainer cannot be exported.")

    def forward(self, *arrays: torch.Tensor) -> torch.Tensor:
        given = dict(zip(self.examples, arrays, strict=True))
        logits = torch.stack([part(given) for part in self.parts]).sum(dim=0) / self.about.temperature
        if not self.has_classes:
            return torch.cat([self.about.centre + self.about.spread * logits, 0 * logits + self.about.sd], dim=1)
        return logits.softmax(dim=1) if self.sums_to_one else logits.sigmoid()

    def _take(self, network: Any, side: Inputs) -> None:
        self.network, self.side = network.cpu(), side
        if isinstance(side, ImageInputs):
            self.examples["pixels"] = torch.zeros(2, side.form.size, side.form.size, 3, dtype=torch.uint8)
            return
        assert isinstance(side, TextInputs)
        sample = side.tokenise(pd.DataFrame(dict.fromkeys(side.columns, ("a", "a a a")))).padded(np.arange(2))
        self.examples |= {name: torch.from_numpy(values) for name, values in sample[0].items()}
        self._tokens = list(sample[0])
        self._template = {name: values[0] for name, values in sample[0].items()}, sample[1][0]

    def _run(self, given: Tensors) -> Any:
        if isinstance(self.side, ImageInputs):
            return self.network(pixel_values=self.side.form.normalised(given["pixels"].permute(0, 3, 1, 2).float()))
        return self.network(**{name: given[name] for name in self._tokens})

    def _marks(self) -> Callable[[Tensors], torch.Tensor]:
        """What finds the ``marks`` of token sequences, from where the tokeniser put its own tokens in a sample."""
        sample, marks = self._template
        own, first, second = (np.flatnonzero(found) for found in (marks, marks == 1, marks == 2))
        before, after = int(own[0]), int(sample["attention_mask"].sum() - 1 - own[-1])
        between = int(second[0] - first[-1] - 1) if len(second) else 0
        types = sample.get("token_type_ids", 0 * marks)
        if len(second) and not between:
            raise InputError(f"This tokeniser puts nothing between two texts. Fit it with another {option('model')}.")
        separator = int(sample["input_ids"][first[-1] + 1]) if between else 0
        typed = int((types[first[-1] + 1 : second[0]] == 0).sum()) if between and types[second[0]] == 1 else None

        def found(given: Tensors) -> torch.Tensor:
            real = given["attention_mask"]
            place = torch.ones_like(real).cumsum(dim=1) - 1
            inside = ((place >= before) & (place < real.sum(dim=1, keepdim=True) - after)).long()
            if not between:
                return inside
            if typed is None:
                end = ((given["input_ids"] == separator).long().cumsum(dim=1) == 0).sum(dim=1, keepdim=True)
            else:
                end = (real * (1 - given["token_type_ids"])).sum(dim=1, keepdim=True) - typed
            return inside * ((place < end).long() + 2 * (place >= end + between).long())

        return found

    def _on_features(self, dense: OnFeatures) -> Callable[[Tensors], torch.Tensor]:
        mean, factor = (torch.tensor(dense.scaling[name], dtype=torch.float32) for name in ("mean", "factor"))
        head, columns = torch.tensor(dense.head), self.about.columns
        if dense.encoder.pretrained:
            self._take(*dense.encoder.loaded)
        else:
            self.examples["features"] = torch.zeros(2, len(mean))
        marks = self._marks() if isinstance(self.side, TextInputs) else None
        # A model keeps its numeric columns in the order of their names, and the graph takes the training file's.
        order = sorted(range(len(mean)), key=columns.names.__getitem__ if columns.form == "numbers" else None)

        def logits(given: Tensors) -> torch.Tensor:
            if isinstance(self.side, ImageInputs):
                features = pooled(self._run(given).last_hidden_state, self.network, self.side.form)
            elif isinstance(self.side, TextInputs) and marks:
                features = self.side.features(self.network, {name: given[name] for name in self._tokens}, marks(given))
            else:
                features = given["features"][:, order]
            scores = ((features - mean) * factor).clamp(-LIMIT, LIMIT)
            if marks:
                scores = scores * features.abs().sum(dim=1, keepdim=True).sign()
            if self.about.half_precision:
                scores = scores.half().float()
            return scores @ head[:, :-1].T + head[:, -1]

        return logits

    def _on_ngrams(self, ngrams: OnNgrams, names: tuple[str, ...]) -> Callable[[Tensors], torch.Tensor]:
        self.examples |= {name: torch.ones(2, 9, dtype=torch.int32) for name in names}
        columns, rarity = torch.tensor(ngrams.vocabulary.columns), torch.tensor(ngrams.vocabulary.rarity)
        weights, bias = torch.tensor(ngrams.head.T.copy()), torch.tensor(ngrams.head[:, -1].copy())
        weights[-1] = 0  # in the bias's place, the n-grams that were not kept

        def logits(given: Tensors) -> torch.Tensor:
            padded = (torch.nn.functional.pad(given[name].long(), (0, LONGEST)) for name in names)
            found = [part for field, characters in enumerate(padded) for part in hashes(characters, field)]
            buckets = torch.cat(found, dim=1).sort(dim=1).values
            is_new = buckets[:, 1:] != buckets[:, :-1]  # the padding leaves a 0 in the first place
            column = columns[buckets[:, 1:]].long()
            values = rarity[column] * is_new
            lengths = (values.square().sum(dim=1, keepdim=True) / VARIANCE).sqrt()
            return (values[..., None] * weights[column]).sum(dim=1) / lengths + bias

        return logits
