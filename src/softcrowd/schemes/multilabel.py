"""Any number of classes an answer. A label is the ticked classes joined by a bar, and "" is a vote for none."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.ids import as_text, texts
from softcrowd.schemes.scheme import Scheme

JOINER = "|"
_IN_A_NAME = "\u00a6"  # a broken bar stands for a bar inside the name of a class


class Multilabel(Scheme):
    name = "multilabel"
    labels_method = fit_method = "standard"
    metrics = ("f1", "cll")
    empty_is_vote = True

    def parse(self, picks: Sequence[Any]) -> str:
        if any(isinstance(pick, dict | list) for pick in picks):
            raise ValueError("spans or regions")
        ticks = {as_text(pick).strip().replace(JOINER, _IN_A_NAME) for pick in picks if pick is not None}
        return JOINER.join(sorted(ticks - {""}))

    def names(self, label: str) -> list[str]:
        return label.split(JOINER) if label else []

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        return JOINER.join(sorted({spelling[name] for name in self.names(label)}, key=classes.index))

    def ticks(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        """Whether each label has each class, in the shape (labels, classes)."""
        codes, distinct = pd.factorize(labels)
        place = {name: column for column, name in enumerate(classes)}
        table = np.zeros((len(distinct), len(classes)), bool)
        for row, label in enumerate(distinct):
            table[row, [place[name] for name in self.names(label)]] = True
        return table[codes]

    def decode(self, items: Iterable[object], classes: Iterable[object], soft: np.ndarray) -> pd.DataFrame:
        names = np.array(texts(classes), object)
        head = pd.DataFrame({"item": texts(items), "label": [names[row].tolist() for row in soft > 0.5]})
        return pd.concat([head, pd.DataFrame(soft, columns=[f"p_{name}" for name in names])], axis=1)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return special.expit(np.asarray(logits, float))

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        """Here a row of zeros is a label: none of the classes."""
        return float((np.logaddexp(0, logits) - targets * logits).sum(dtype=float)), special.expit(logits) - targets


MULTILABEL = Multilabel()
