"""A number an answer. It has no classes."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.ids import texts
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_ROUNDING = 1e-8  # a CSV file keeps ten digits
_CURVATURE = 0.25  # of the squared error: that of a choice between two classes, which a head's steps are made for


class Numeric(Scheme):
    name = "numeric"
    default_method = "robust"
    anonymous_method = plain_method = "mean"
    no_label = np.nan
    meaning = "An answer is a number."
    terms = "RMSE is the root mean squared error, and MAE the mean absolute error: lower is better."
    sureness = "sd"
    has_classes = False
    is_scale = True

    def parse(self, picks: Sequence[Any]) -> str | None:
        pick = SINGLE.parse(picks)
        if pick is None:
            return None
        if not _NUMBER.fullmatch(str(pick)) or not math.isfinite(number := float(pick)):
            raise ValueError(f"{pick!r}, which is not a number")
        return repr(number + 0.0).removesuffix(".0")  # the sum turns -0 into 0

    def names(self, label: str) -> list[str]:
        return []

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        return label

    def decode(self, items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray) -> pd.DataFrame:
        """``soft`` has two columns, the estimate and its standard deviation."""
        return pd.DataFrame({"item": texts(items["item"]), "label": soft[:, 0], "sd": soft[:, 1]})

    def confidence(self, table: pd.DataFrame) -> None:
        return None

    def review(self, table: pd.DataFrame, rows: pd.DataFrame, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        return table[["item", "label", "sd"]], -table["sd"]

    def differs(self, items: pd.DataFrame, labels: pd.Series) -> pd.Series:
        """By more than the label's sd."""
        return (labels - items["label"]).abs() > items["sd"].fillna(0) + _ROUNDING * items["label"].abs()

    def codes(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        """The numbers themselves, with NaN for not known."""
        return labels.to_numpy(float, na_value=np.nan)

    def is_known(self, codes: np.ndarray) -> np.ndarray:
        return ~np.isnan(codes)

    def targets(self, codes: np.ndarray, classes: int) -> np.ndarray:
        return np.c_[codes, 0 * codes]

    def has_label(self, targets: np.ndarray) -> np.ndarray:
        return ~np.isnan(targets[:, 0])

    def clear_codes(self, soft: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> np.ndarray:
        return soft[:, 0]

    def model_labels(self, items: pd.DataFrame, classes: list[Any], probs: np.ndarray) -> Any:
        return probs[:, 0]

    def logits(self, probs: np.ndarray) -> np.ndarray:
        """A model's one output is the number itself, in standard units."""
        return probs

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(logits, float)

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        errors = np.nan_to_num(logits - targets)
        return _CURVATURE / 2 * float(np.square(errors).sum(dtype=float)), _CURVATURE * errors


NUMERIC = Numeric()
