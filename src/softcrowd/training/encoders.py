"""One feature vector an item, from a frozen pretrained model. Torch is imported only once a model has to run."""

import hashlib
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.items import KINDS, Kind
from softcrowd.progress import Progress, silent
from softcrowd.training.compute import Compute
from softcrowd.training.description import Description
from softcrowd.training.feature_cache import cache_folder, kept_features
from softcrowd.training.hub import Pretrained
from softcrowd.training.image_reading import WHOLE, ImageReading
from softcrowd.training.inputs.base import Feed, Inputs, inputs_for
from softcrowd.training.pieces import scoring_pieces

# By modality. Raise one when a change alters the features: studies and the cache then encode again.
ENCODING_REVISIONS = {"text": 1, "image": 2, None: 1}


class Encoder:
    """Numeric features have no ``pretrained`` model, and are their own encoding."""

    def __init__(
        self, kind: Kind, pretrained: Pretrained | None, max_length: int, images: ImageReading = WHOLE
    ) -> None:
        self.kind, self.pretrained, self._max_length, self._images = kind, pretrained, max_length, images

    @cached_property
    def side(self) -> Inputs:
        assert self.pretrained
        side = inputs_for(self.kind, self.pretrained.folder, self._max_length, self._images)
        side.middle_layer = self.pretrained.middle_layer
        return side

    @cached_property
    def loaded(self) -> tuple[Any, Inputs]:
        """The network and its input side."""
        from softcrowd.training.loading import load_encoder

        assert self.pretrained
        return load_encoder(self.pretrained.folder, self.kind.modality), self.side

    @property
    def has_run(self) -> bool:
        return "loaded" in vars(self)

    def truncated(self, inputs: pd.DataFrame) -> int:
        return self.side.truncated(inputs) if self.pretrained else 0

    def encode_cached(self, inputs: pd.DataFrame, compute: Compute, progress: Progress = silent) -> np.ndarray:
        """As ``encode``, but only the items that no earlier command has encoded."""
        root = cache_folder()
        if self.pretrained is None or root is None:
            return self.encode(inputs, compute, progress)

        def encode(part: pd.DataFrame, done: int, total: int) -> np.ndarray:
            return self.encode(part, compute, lambda what, count, _: progress(what, done + count, total))

        return kept_features(root / self._identity(compute), self.kind, inputs, encode)

    def _identity(self, compute: Compute) -> str:
        """A digest of all that the features depend on, besides the item."""
        assert self.pretrained
        files = []
        if not self.pretrained.commit:  # a local folder can change under its name
            for path in sorted(self.pretrained.folder.resolve().iterdir()):
                files.append((str(path), path.stat().st_size, path.stat().st_mtime_ns))
        model = self.pretrained.commit or files
        settings = self.kind.name, ENCODING_REVISIONS[self.kind.modality], self._max_length, compute.precision
        reading = [self._images] if self.kind.modality == "image" else ["middle"] * self.pretrained.middle_layer
        return hashlib.sha256(repr((model, settings, *reading)).encode()).hexdigest()[:16]

    def encode(self, inputs: pd.DataFrame, compute: Compute, progress: Progress = silent) -> np.ndarray:
        """Features of shape (items, width)."""
        if self.pretrained is None:
            return np.stack(inputs["features"].to_numpy()).astype(float)
        import torch

        from softcrowd.training.abreast import abreast
        from softcrowd.training.devices import claim, suits_int8
        from softcrowd.training.inputs.sequences import SequenceInputs
        from softcrowd.training.quantising import in_int8

        network, side = self.loaded
        features, done = np.empty(0), 0
        with claim(compute) as hardware:
            network.to(hardware.device)
            if isinstance(side, SequenceInputs) and suits_int8(compute, hardware):
                network = in_int8(network, side.tokenizer)

            def run(feed: Feed, piece: np.ndarray) -> np.ndarray:
                with torch.inference_mode(), hardware.autocast():
                    return feed.features(network, piece).float().cpu().numpy()

            for feed in side.feeds(side.prepare(inputs)):
                pieces = list(scoring_pieces(feed.lengths, hardware.device.type, hardware.piece_size))
                with abreast(partial(run, feed), pieces, network, hardware) as results:
                    for piece, vectors in zip(pieces, results, strict=True):
                        if not done:
                            features = np.empty((len(inputs), vectors.shape[1]), np.float32)
                        features[np.concatenate([feed.rows[index] for index in piece])] = vectors
                        done += len(vectors)
                        progress("items encoded", done, len(inputs))
        if not np.isfinite(features).all():
            raise InputError(
                f"The model {self.pretrained.name!r} gave features that are not finite. "
                f"Set {option('precision', 'float32')}."
            )
        return features


def encoder_of(model: Description, pretrained: Pretrained | None) -> Encoder:
    pretrained = pretrained and replace(pretrained, middle_layer=model.middle_layer)
    return Encoder(KINDS[model.columns.kind], pretrained, model.max_length, model.images)
