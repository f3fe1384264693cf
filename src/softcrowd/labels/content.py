"""The items' content, as the methods that read it get it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Content:
    """A row for each of ``items``, which may include some without votes. ``rows`` finds a crowd's items among them.

    ``features`` (rows, width) are standardised. Rows of one of the ``groups`` are held out together. ``gold`` has the
    class of each row without votes, or -1. ``probs`` (rows, classes) holds the head's predictions, once it is fitted.
    """

    items: pd.Index
    features: np.ndarray
    groups: np.ndarray
    gold: np.ndarray
    rows: np.ndarray
    probs: np.ndarray | None = None

    @property
    def unvoted(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.items)), self.rows)
