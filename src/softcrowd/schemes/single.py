"""One class an answer. Its table is item, label, confidence, tie, then a ``p_<class>`` column for each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.errors import quoted
from softcrowd.evaluation.rows import row_max
from softcrowd.evaluation.ties import leaders
from softcrowd.ids import texts
from softcrowd.schemes.scheme import Scheme


class Single(Scheme):
    name = "single"
    default_method = "calibrated"
    metrics: tuple[str, ...] = ("accuracy", "f1", "nll", "cll", "ece")
    picks_one = True

    def parse(self, picks: Sequence[Any]) -> Any:
        if any(isinstance(pick, dict | list) for pick in picks):
            raise ValueError("spans or regions")
        if len(picks) > 1:
            raise ValueError(f"several labels ({quoted(picks, 3)})")
        return picks[0] if picks else None

    def decode(self, items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray) -> pd.DataFrame:
        names, top = texts(classes), leaders(soft)
        head = {
            "item": items["item"].astype("str").array,
            "label": pd.Index(names)[top.argmax(axis=1)],
            "confidence": row_max(soft),
            "tie": top.sum(axis=1) > 1,
        }
        table = pd.concat([pd.DataFrame(head), pd.DataFrame(soft, columns=[f"p_{name}" for name in names])], axis=1)
        return table.assign(**self.summaries(classes, soft))

    def gaps(self, labels: pd.Index, classes: Sequence[str], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        if self.picks_one and not self.is_scale:  # the same, far sooner
            return (one != other).astype(float)
        return super().gaps(labels, classes, one, other)

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return special.softmax(np.asarray(logits, float), axis=1)

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = special.log_softmax(logits, axis=1)
        slope = np.exp(log_probs) * targets.sum(axis=1, keepdims=True) - targets
        return -float((targets * log_probs).sum(dtype=float)), slope

    def slope(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits, out=logits)
        odds *= targets.sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True)
        odds -= targets
        return odds


SINGLE = Single()
