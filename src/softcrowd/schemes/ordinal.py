"""One step of a scale an answer. The classes are the steps, from the lowest."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.errors import quoted
from softcrowd.schemes.single import Single

# A step may be a number, start with one ("4 stars", "1 - poor"), or end with one ("Agree (4)", "grade 2").
_NUMBER = r"([-+]?(?:\d+(?:[.,]\d+)?|\.\d+))"
_FORMS = (re.compile(rf"{_NUMBER}\D*"), re.compile(rf"\D*?(?<![^\W\d])(?<![^\W\d]-){_NUMBER}\)?"))


class Ordinal(Single):
    name = "ordinal"
    default_method = "graded"
    plain_method = "median"
    metrics = (*Single.metrics, "mae", "rps")
    terms = (
        f"{Single.terms} MAE is the mean absolute error of the median step, in steps, and RPS the ranked probability "
        "score: lower is better."
    )
    meaning = "An answer is a step on an ordinal scale."
    is_scale = True

    def in_order(self, names: Sequence[str]) -> list[str]:
        numbers = _numbers(names)
        if numbers is None:
            raise ValueError(f"{quoted(sorted(names), 12)} do not show their order")
        return [names[place] for place in np.argsort(numbers)]

    def values(self, classes: Sequence[str]) -> np.ndarray:
        """Where each step lies: at its number, or at 1, 2, 3 and so on if the steps are words."""
        numbers = _numbers(classes)
        if numbers is None or len(set(np.sign(np.diff(numbers)))) > 1:
            return np.arange(1.0, len(classes) + 1)
        return numbers

    def places(self, labels: pd.Index, classes: Sequence[str]) -> np.ndarray:
        return self.values(classes)[pd.Index(classes).get_indexer(labels)]

    def review(self, table: pd.DataFrame, rows: pd.DataFrame, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """The most urgent item is the one whose label is expected to be the most steps off."""
        steps = np.abs(np.arange(len(classes)) - self.codes(table["label"], classes)[:, None])
        off = (table[[f"p_{name}" for name in classes]] * steps).sum(axis=1)
        return table[["item", "label", "confidence", "mean", "tie"]], -off

    def summaries(self, classes: Sequence[str], soft: np.ndarray) -> dict[str, np.ndarray]:
        return {"mean": soft @ self.values(classes)}


def _numbers(names: Sequence[str]) -> np.ndarray | None:
    """The number in each name, if all have one of their own, and in the same place."""
    for form in _FORMS:
        found = [match[1] for name in names if (match := form.fullmatch(name))]
        numbers = [float(text.replace(",", ".")) for text in found]
        if len(set(numbers)) == len(names):
            return np.array(numbers)
    return None


ORDINAL = Ordinal()
