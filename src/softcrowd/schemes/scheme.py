"""What a form of answer must know, so that nothing else has to branch on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd


class Scheme(ABC):
    """``labels_method`` is the default of `labels`, and ``fit_method`` that of `fit`. ``metrics`` holds names."""

    name: str
    labels_method: str
    fit_method: str
    metrics: tuple[str, ...]

    @abstractmethod
    def parse(self, picks: Sequence[Any]) -> Any:
        """The answer that an annotator's ``picks`` make, or None for no vote. A ValueError says what else they are."""

    @abstractmethod
    def decode(self, items: Iterable[object], classes: Iterable[object], soft: np.ndarray) -> pd.DataFrame:
        """The table of a result, with a row an item."""

    @abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """What a model's outputs mean, in the same shape."""

    @abstractmethod
    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        """The training loss summed over the items, and its gradient. A row of zeros in ``targets`` is no label."""
