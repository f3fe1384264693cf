"""A task's inputs as the fine-tuning loop sees them, whatever their kind.

An example is one pass through the model: a text, a pair, an image, or a sentence with several items.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from softcrowd.datasets.task import Items
from softcrowd.tables import read_arrow, write_parts, write_table
from softcrowd.training import images
from softcrowd.training.loading import load_tokenizer
from softcrowd.training.texts import Sequences, tokenise


class Feed(Protocol):
    lengths: np.ndarray
    rows: Sequence[np.ndarray]

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> torch.Tensor:
        """A row for each item of the ``chosen`` examples. ``augment`` seeds training-time distortions."""


class TextFeed:
    def __init__(self, sequences: Sequences) -> None:
        self._sequences, self.lengths, self.rows = sequences, sequences.lengths, sequences.rows

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> torch.Tensor:
        arguments, marks = self._sequences.padded(chosen)
        logits = model(**{name: torch.from_numpy(v).to(model.device) for name, v in arguments.items()}).logits
        if logits.ndim == 2:
            return logits
        return logits.flatten(0, 1)[torch.from_numpy(np.flatnonzero(marks)).to(model.device)]


class ImageFeed:
    def __init__(self, decoded: Sequence[np.ndarray], form: images.ImageFormat, start: int = 0) -> None:
        self._images, self._form = decoded, form
        self.lengths = np.full(len(decoded), images.TOKENS)
        self.rows: Sequence[np.ndarray] = list(start + np.arange(len(decoded))[:, None])

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> torch.Tensor:
        crops = None
        if augment is not None:
            # Seeded by image, so that a crop does not depend on how the batch was cut into pieces.
            crops = [images.random_crop(self._images[i], np.random.default_rng([*augment, i])) for i in chosen]
        pixels = self._form.pixels([self._images[index] for index in chosen], model.device, crops)
        return model(pixel_values=pixels).logits


def write_inputs(
    path: str, items: Items, rows: np.ndarray, folder: Path, max_length: int, about: Mapping[str, Any]
) -> None:
    """Tokenise or decode the items ``rows``, once for all runs of the task."""
    if items.kind == "image":
        blocks = images.decode(items, rows, images.ImageFormat.of(folder).size)
        write_parts(path, map(images.to_arrow, blocks), images.SCHEMA, about)
    else:
        write_table(path, tokenise(items, rows, load_tokenizer(folder, items.kind), max_length).to_arrow(), about)


def read_feed(path: str, kind: str, folder: Path) -> Feed:
    if kind == "image":
        return ImageFeed([image for block in images.stream(path) for image in block], images.ImageFormat.of(folder))
    return TextFeed(Sequences.from_arrow(read_arrow(path)))


def stream_feeds(path: str, kind: str, folder: Path) -> Iterator[Feed]:
    """The same examples in parts, so that a large test set of images is never all in memory."""
    if kind != "image":
        yield read_feed(path, kind, folder)
        return
    form, start = images.ImageFormat.of(folder), 0
    for block in images.stream(path):
        yield ImageFeed(block, form, start)
        start += len(block)
