"""An image an item. Its features are its class token, or else the mean of its patches or of a feature map."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from softcrowd.training.inputs.base import Inputs
from softcrowd.training.inputs.pixels import SETTINGS_FILE, ImageFormat, random_crop, settings_of

_SCHEMA = pa.schema({"height": pa.int32(), "width": pa.int32(), "pixels": pa.large_binary()})
_IMAGES_AT_ONCE = 256
_TOKENS = 197  # what an image counts as when batches are cut into pieces: a ViT's patches
_CLASS_TOKEN = re.compile(r"(cls|class)_(token|emb)")


def pooled(states: torch.Tensor, model: Any, form: ImageFormat) -> torch.Tensor:
    if states.ndim == 4:
        return states.mean(dim=(2, 3))
    has_token = any(_CLASS_TOKEN.search(name) for name, _ in model.named_parameters())
    return states[:, 0] if has_token or form.reading.first_token else states.mean(dim=1)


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
        return pooled(self._run(model, chosen).last_hidden_state, model, self._form)


class ImageInputs(Inputs):
    classifier = "AutoModelForImageClassification"

    @cached_property
    def form(self) -> ImageFormat:
        return ImageFormat.of(self.folder, self.images)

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
        (target / SETTINGS_FILE).write_text(json.dumps(settings_of(self.folder), indent=2))


def _arrays(part: pa.Table) -> list[np.ndarray]:
    images = zip(*(part[name].to_pylist() for name in _SCHEMA.names), strict=True)
    return [np.frombuffer(data, np.uint8).reshape(height, width, 3) for height, width, data in images]


INPUTS = ImageInputs
