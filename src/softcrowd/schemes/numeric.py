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


class Numeric(Scheme):
    name = "numeric"
    default_method = "robust"
    anonymous_method = plain_method = "mean"
    no_label = np.nan
    meaning = "An answer is a number."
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


NUMERIC = Numeric()
