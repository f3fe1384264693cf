"""A linear head on the features of a frozen encoder. `fit` cross-validates it, and a study trains hundreds at once."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from softcrowd.errors import InputError
from softcrowd.progress import Progress, silent
from softcrowd.task import Task
from softcrowd.training.description import Description
from softcrowd.training.encoders import Encoder
from softcrowd.training.hub import Pretrained, fetch_model
from softcrowd.training.model import Model
from softcrowd.training.runs import apply_heads
from softcrowd.training.scaling import fit_scaling, scaled
from softcrowd.training.splits import Split
from softcrowd.training.trainers.base import Setup, Trainer

_HEAD, _ENCODER = "head.safetensors", "encoder"


class FrozenModel(Model):
    """``head`` has shape (classes, features + 1), with the bias last. ``scaling`` standardises the features."""

    def __init__(
        self, description: Description, pretrained: Pretrained | None, scaling: dict[str, list[float]], head: np.ndarray
    ) -> None:
        super().__init__(description)
        self.encoder = Encoder(self.kind, pretrained, description.max_length)
        self._scaling, self._head = scaling, head

    def logits(self, inputs: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
        features = self.encoder.encode(inputs, self.compute, progress)
        return apply_heads(self._head[None], scaled(features, **self._scaling))[0].astype(float)

    def save_weights(self, folder: Path) -> None:
        arrays = {name: np.array(values) for name, values in self._scaling.items()}
        (folder / _HEAD).write_bytes(save({"head": np.ascontiguousarray(self._head), **arrays}))
        pretrained = self.encoder.pretrained
        if pretrained and not pretrained.commit:  # no hub has a local model, so it travels with the head
            from softcrowd.training.loading import load_whole, save_network

            save_network(folder / _ENCODER, load_whole(pretrained.folder), self.encoder.side)

    @classmethod
    def load(cls, folder: Path, description: Description) -> Self:
        try:
            arrays = load_file(folder / _HEAD)
            head, scaling = arrays["head"], {name: arrays[name].tolist() for name in ("mean", "factor")}
        except (SafetensorError, KeyError):
            raise InputError(f"{folder / _HEAD} is damaged. Copy the model's folder again.") from None
        pretrained = None
        if description.commit:
            pretrained = fetch_model(f"{description.pretrained}@{description.commit}")
        elif description.pretrained:
            pretrained = Pretrained(description.pretrained, folder.absolute() / _ENCODER)
        return cls(description, pretrained, scaling, head)


class Frozen(Trainer):
    model = FrozenModel
    rules, rule = "frozen", "train_heads"
    paired = True
    reads = "features"

    def fit(self, task: Task, targets: np.ndarray, split: Split, setup: Setup) -> FrozenModel:
        from softcrowd.training.resampling import cross_validated

        encoder = Encoder(task.kind, setup.pretrained, setup.description.max_length)
        features = encoder.encode_cached(task.inputs(task.voted), setup.compute, setup.progress)
        scaling = fit_scaling(features)
        if not any(scaling["factor"]):
            raise InputError("Every item has the same features, so there is nothing to learn. Check the input columns.")
        found = cross_validated(task, scaled(features, **scaling), targets, task.twins, setup.seed, setup.progress)
        description = setup.description.model_copy(update={"chosen": {"penalty": found.penalty}})
        model = FrozenModel(description, setup.pretrained, scaling, found.weights)
        model.encoder, model.cross_validated = encoder, found.held_out
        return model


TRAINER = Frozen()
