"""What a form of answer must know, so that nothing else has to branch on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.ids import natural_order


class Scheme(ABC):
    """``labels_method`` is the default of `labels`, and ``fit_method`` that of `fit`. ``metrics`` holds names.

    A vote's label is text. It is made of ``names``: a class, several ticks, or the type of a span.
    """

    name: str
    labels_method: str
    fit_method: str
    metrics: tuple[str, ...]
    has_classes = True
    picks_one = False  # an answer is exactly one of the classes
    is_scale = False  # answers have an order
    empty_is_vote = False  # someone who marks nothing has answered
    of_tokens = False  # an item is a token of a sentence

    def __repr__(self) -> str:
        return self.name

    @abstractmethod
    def parse(self, picks: Sequence[Any]) -> Any:
        """The answer that an annotator's ``picks`` make, or None for no vote. A ValueError says what else they are."""

    def names(self, label: str) -> list[str]:
        """The names that a parsed ``label`` is made of."""
        return [label]

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        """The ``label`` with each of its names as ``spelling`` has it."""
        return spelling[label]

    def in_order(self, names: Sequence[str]) -> list[str]:
        """The order of ``names`` where the user gives none. A ValueError says why they have none."""
        return [names[place] for place in natural_order(list(names))]

    def classes(self, names: Sequence[str]) -> list[str]:
        """The classes that ``names`` give, which are in order."""
        return list(names)

    @abstractmethod
    def decode(self, items: Iterable[object], classes: Iterable[object], soft: np.ndarray) -> pd.DataFrame:
        """The table of a result, with a row an item."""

    @abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """What a model's outputs mean, in the same shape."""

    @abstractmethod
    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        """The training loss summed over the items, and its gradient. A row of zeros in ``targets`` is no label."""
