"""What the trainers need of a kind of input."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.items import Kind
from softcrowd.training.image_reading import PROTOCOL, ImageReading

if TYPE_CHECKING:
    import torch


class Feed(Protocol):
    """Examples as a model takes them. An example is a text, a pair, an image, or a sentence with several items.

    ``rows`` has the items of each example, and ``lengths`` its cost in tokens.
    """

    lengths: np.ndarray
    rows: Sequence[np.ndarray]

    def logits(self, model: Any, chosen: np.ndarray, augment: Sequence[int] | None = None) -> "torch.Tensor":
        """A row for each item of the ``chosen`` examples. ``augment`` seeds training-time distortions."""

    def features(self, model: Any, chosen: np.ndarray) -> "torch.Tensor":
        """The same, from a model without a head."""


class Inputs(ABC):
    """The input side of the pretrained model in ``folder``. ``classifier`` names its class in transformers."""

    classifier: str
    middle_layer = False

    def __init__(self, folder: Path, max_length: int, images: ImageReading) -> None:
        self.folder, self.max_length, self.images = folder, max_length, images

    @abstractmethod
    def prepare(self, inputs: pd.DataFrame) -> Iterator[pa.Table]:
        """Tokenise or decode, in parts that can be stored."""

    @abstractmethod
    def feed(self, parts: Iterable[pa.Table]) -> Feed:
        """All prepared examples at once, as training needs them."""

    def feeds(self, parts: Iterable[pa.Table]) -> Iterator[Feed]:
        """The same examples, in as many feeds as memory asks for."""
        yield self.feed(parts)

    @abstractmethod
    def save(self, target: Path) -> None:
        """Put the tokeniser or the image settings beside a saved model."""

    def truncated(self, inputs: pd.DataFrame) -> int:
        """How many of the items are too long to be read whole."""
        return 0

    def adapt(self, model: Any) -> None:  # noqa: B027
        """Tell a new classifier what it must know of its inputs."""


def inputs_for(kind: Kind, folder: Path, max_length: int, images: ImageReading = PROTOCOL) -> Inputs:
    return import_module(f"softcrowd.training.inputs.{kind.name}").INPUTS(folder, max_length, images)
