"""An image an item. Its features are a transformer's class token, or the mean of a convolutional feature map."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from softcrowd.training.inputs.base import Inputs
from softcrowd.training.inputs.pixels import SETTINGS_FILE, ImageFormat, random_crop

_SCHEMA = pa.schema({"height": pa.int32(), "width": pa.int32(), "pixels": pa.large_binary()})
_IMAGES_AT_ONCE = 256
_TOKENS = 197  # what an image counts as when batches are cut into pieces: a ViT's patches


class ImageFeed:
    def __init__(self, decoded: Sequence[np.ndarray], form: ImageFormat, start: int = 0) -> None:
        self._images, self._form = decoded, form
        self.lengths = np.full(len(decoded), _TOKENS)
        self.rows: Sequence[np.ndarray] = list(start + np.arange(len(decoded))[:, None])

    def _run(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> Any:
        crops = None
        if augment is not None:
            # Seeded by image, so that a crop does not depend on how the batch was cut into pieces.
            crops = [random_crop(self._images[i], np.random.default_rng([*augment, i])) for i in chosen]
        return model(pixel_values=self._form.pixels([self._images[index] for index in chosen], model.device, crops))

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> torch.Tensor:
        return self._run(model, chosen, augment).logits

    def features(self, model: Any, chosen: np.ndarray) -> torch.Tensor:
        states = self._run(model, chosen).last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))


class ImageInputs(Inputs):
    classifier = "AutoModelForImageClassification"

    @cached_property
    def form(self) -> ImageFormat:
        return ImageFormat.of(self.folder)

    def prepare(self, inputs: pd.DataFrame) -> Iterator[pa.Table]:
        for start in range(0, len(inputs), _IMAGES_AT_ONCE):
            images = [self.form.decode(data) for data in inputs["image"].iloc[start : start + _IMAGES_AT_ONCE]]
            columns = [[i.shape[0] for i in images], [i.shape[1] for i in images], [i.tobytes() for i in images]]
            yield pa.table(columns, schema=_SCHEMA)

    def feed(self, parts: Iterable[pa.Table]) -> ImageFeed:
        return ImageFeed([image for part in parts for image in _arrays(part)], self.form)

    def feeds(self, parts: Iterable[pa.Table]) -> Iterator[ImageFeed]:
        start = 0
        for part in parts:
            yield ImageFeed(_arrays(part), self.form, start)
            start += len(part)

    def save(self, target: Path) -> None:
        shutil.copyfile(self.folder / SETTINGS_FILE, target / SETTINGS_FILE)


def _arrays(part: pa.Table) -> list[np.ndarray]:
    images = zip(*(part[name].to_pylist() for name in _SCHEMA.names), strict=True)
    return [np.frombuffer(data, np.uint8).reshape(height, width, 3) for height, width, data in images]


INPUTS = ImageInputs
