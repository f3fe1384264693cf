"""A number an answer. It has no classes."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.ids import texts
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Numeric(Scheme):
    name = "numeric"
    labels_method = fit_method = "robust"
    anonymous_method = plain_method = "mean"
    no_label = np.nan
    metrics = ()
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

    def check_trainable(self) -> None:
        raise _no_model()

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        raise _no_model()

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        raise _no_model()


def _no_model() -> InputError:
    return InputError(
        f"A model cannot be trained on numeric votes. For steps of a scale pass {option('scheme', 'ordinal')}, "
        f"and for classes {option('scheme', 'single')}."
    )


NUMERIC = Numeric()
