"""A linear head on the features of a frozen encoder, on n-grams, or on both.

`fit` cross-validates it, and a study trains hundreds at once.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from softcrowd.errors import InputError
from softcrowd.progress import Progress, silent
from softcrowd.task import Task
from softcrowd.training.description import Description
from softcrowd.training.encoders import Encoder, encoder_of
from softcrowd.training.hub import Pretrained, fetch_model
from softcrowd.training.model import Model
from softcrowd.training.ngrams import NGRAMS, Vocabulary
from softcrowd.training.runs import apply_heads
from softcrowd.training.scaling import fit_scaling, scaled
from softcrowd.training.splits import Split
from softcrowd.training.trainers.base import Setup, Trainer

_HEAD, _ENCODER = "head.safetensors", "encoder"


@dataclass(frozen=True)
class OnFeatures:
    """``head`` has shape (classes, features + 1), with the bias last. ``scaling`` standardises the features."""

    encoder: Encoder
    scaling: dict[str, list[float]]
    head: np.ndarray


@dataclass(frozen=True)
class OnNgrams:
    vocabulary: Vocabulary
    head: np.ndarray


class FrozenModel(Model):
    """Its logits are the sum of its parts', of which it has one or both."""

    def __init__(self, description: Description, dense: OnFeatures | None, ngrams: OnNgrams | None) -> None:
        unread = {} if dense else {"pretrained": None, "commit": None}
        super().__init__(description.model_copy(update={"ngrams": ngrams is not None, **unread}))
        self.dense, self.ngrams = dense, ngrams

    def logits(self, inputs: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
        parts = []
        if dense := self.dense:
            features = dense.encoder.encode(inputs, self.compute, progress)
            dtype = np.float16 if self.description.half_precision else np.float32
            scores = scaled(features, **dense.scaling, dtype=dtype)
            if self.kind.readable:  # an empty text has no tokens to average, and counts as a usual one
                scores[~features.any(axis=1)] = 0
            parts.append(apply_heads(dense.head[None], scores)[0])
        if ngrams := self.ngrams:
            parts.append(ngrams.vocabulary.features(self.kind, inputs) @ ngrams.head[:, :-1].T + ngrams.head[:, -1])
        return np.sum(parts, axis=0, dtype=float)

    def truncated(self, inputs: pd.DataFrame) -> int:
        return self.dense.encoder.truncated(inputs) if self.dense else 0

    def save_weights(self, folder: Path) -> None:
        arrays: dict[str, Any] = {}
        if dense := self.dense:
            arrays |= {"head": dense.head, **dense.scaling}
            pretrained = dense.encoder.pretrained
            if pretrained and not pretrained.commit:  # no hub has a local model, so it travels with the head
                from softcrowd.training.loading import load_whole, save_network

                save_network(folder / _ENCODER, load_whole(pretrained.folder), dense.encoder.side)
        if self.ngrams:
            arrays |= {"ngram_head": self.ngrams.head, **vars(self.ngrams.vocabulary)}
        (folder / _HEAD).write_bytes(save({name: np.ascontiguousarray(values) for name, values in arrays.items()}))

    @classmethod
    def load(cls, folder: Path, description: Description) -> Self:
        pretrained = dense = ngrams = None
        if description.commit:
            pretrained = fetch_model(f"{description.pretrained}@{description.commit}")
        elif description.pretrained:
            pretrained = Pretrained(description.pretrained, folder.absolute() / _ENCODER)
        try:
            arrays = load_file(folder / _HEAD)
            if description.ngrams:
                ngrams = OnNgrams(Vocabulary(arrays["buckets"], arrays["rarity"]), arrays["ngram_head"])
            if pretrained or not description.ngrams:
                scaling = {name: arrays[name].tolist() for name in ("mean", "factor")}
                dense = OnFeatures(encoder_of(description, pretrained), scaling, arrays["head"])
        except (SafetensorError, KeyError):
            raise InputError(f"{folder / _HEAD} is damaged. Copy the model's folder again.") from None
        return cls(description, dense, ngrams)


class Frozen(Trainer):
    model = FrozenModel
    rules, rule = "frozen", "train_heads"
    paired = True
    reads = "features"

    def fit(self, task: Task, targets: np.ndarray, split: Split, setup: Setup) -> FrozenModel:
        from softcrowd.training.choosing import ENCODER, choose
        from softcrowd.training.resampling import folds_and_judge

        about, inputs, blocks = setup.description, task.inputs(task.voted), dict[str, Any]()
        if about.ngrams:
            vocabulary = Vocabulary.of(task.kind, inputs)
            blocks[NGRAMS] = vocabulary.features(task.kind, inputs)
        if setup.pretrained or not about.ngrams:
            encoder = encoder_of(about, setup.pretrained)
            features = encoder.encode_cached(inputs, setup.compute, setup.progress)
            scaling = fit_scaling(features)
            if any(scaling["factor"]):
                blocks[ENCODER] = scaled(features, **scaling)
        if not blocks:
            raise InputError("Every item has the same features, so there is nothing to learn. Check the input columns.")
        folds, judge = folds_and_judge(task, targets, task.twins, setup.seed, is_soft=about.is_soft)
        found = choose(blocks, targets, task.scheme, folds, judge, setup.seed, setup.progress, soft=about.is_soft)
        dense, ngrams = found.heads.get(ENCODER), found.heads.get(NGRAMS)
        chosen = {name: head.penalty for name, head in (("penalty", dense), ("n-gram penalty", ngrams)) if head}
        names = {NGRAMS: "n-grams", ENCODER: about.pretrained}
        compared = {names.get(name, name): loss for name, loss in found.compared.items()}
        model = FrozenModel(
            about.model_copy(update={"chosen": chosen, "compared": compared}),
            OnFeatures(encoder, scaling, dense.weights) if dense else None,
            OnNgrams(vocabulary, ngrams.weights) if ngrams else None,
        )
        model.cross_validated = found.held_out
        return model


TRAINER = Frozen()
