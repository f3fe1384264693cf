"""Any number of classes an answer. A label is the ticked classes joined by a bar, and "" is a vote for none."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions, TickPredictions
from softcrowd.evaluation.ties import TIE_TOLERANCE
from softcrowd.ids import as_text, texts
from softcrowd.schemes.scheme import Scheme, Unit

JOINER = "|"
_IN_A_NAME = "\u00a6"  # a broken bar stands for a bar inside the name of a class
_EVEN = 0.5


class Multilabel(Scheme):
    name = "multilabel"
    default_method = "ticks"
    metrics = ("f1", "nll", "cll", "ece")
    terms = (
        "F1 is a percentage, and the mean over the classes. Each class counts as a choice of yes or no. Its CLL is "
        "its NLL at a temperature of its own."
    )
    meaning = "An answer ticks any number of classes."
    no_label = np.nan  # a row of zeros is a label: none of the classes
    sums_to_one = False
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

    def units(self, codes: np.ndarray, classes: Sequence[str]) -> Iterator[Unit]:
        for column, name in zip(codes.T, classes, strict=True):
            yield Unit(column, [f"not {name}", name])

    def together(self, softs: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([soft[:, 1] for soft in softs], axis=1)

    def apart(self, soft: np.ndarray) -> list[np.ndarray]:
        return [np.c_[1 - column, column] for column in soft.T]

    def decode(self, items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray) -> pd.DataFrame:
        names = np.array(texts(classes), object)
        labels = pd.Series([names[row].tolist() for row in soft > _EVEN + TIE_TOLERANCE], dtype=object)
        head = pd.DataFrame({"item": texts(items["item"]), "label": labels})
        return pd.concat([head, pd.DataFrame(soft, columns=[f"p_{name}" for name in names])], axis=1)

    def as_answers(self, table: pd.DataFrame) -> list[str]:
        return [JOINER.join(label) for label in table["label"]]

    def confidence(self, table: pd.DataFrame) -> pd.Series:
        """That in the class which is least sure, whether ticked or not."""
        return (table.filter(regex="^p_") - _EVEN).abs().min(axis=1) + _EVEN

    def review(self, table: pd.DataFrame, rows: pd.DataFrame, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """The confidence is the chance that every class is right."""
        soft = table[[f"p_{name}" for name in classes]].to_numpy()
        sure = np.maximum(soft, 1 - soft)
        items = table[["item"]].assign(
            label=table["label"].map(JOINER.join).astype("str"), confidence=sure.prod(axis=1)
        )
        return items.assign(least_sure_class=np.array(classes, object)[sure.argmin(axis=1)]), items["confidence"]

    def codes(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        ticked = self.ticks(labels.astype("str").fillna(""), classes)
        return np.where(labels.isna().to_numpy()[:, None], -1, ticked.astype(np.int8))

    def gold_codes(self, gold: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
        """Gold may speak of some classes only. Its column ``judged`` then joins those."""
        codes = self.codes(gold["gold"], classes)
        return np.where(self.codes(gold["judged"], classes) == 0, -1, codes) if "judged" in gold else codes

    def anchored(self, soft: np.ndarray, gold: np.ndarray) -> np.ndarray:
        soft[gold >= 0] = gold[gold >= 0]
        return soft

    def targets(self, codes: np.ndarray, classes: int) -> np.ndarray:
        return np.where(codes < 0, np.nan, codes)

    def has_label(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(~np.isnan(targets).all(axis=1))

    def is_known(self, codes: np.ndarray) -> np.ndarray:
        return np.asarray((codes >= 0).all(axis=1))

    def clear_codes(self, soft: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> np.ndarray:
        """A tie on one class is no tick. Among many classes, most items would otherwise go unscored."""
        return np.where(np.isnan(soft), -1, soft > _EVEN + TIE_TOLERANCE)

    def strata(self, codes: np.ndarray) -> np.ndarray:
        """Each item's rarest tick, or -1 for none."""
        ticked = codes == 1
        return np.where(ticked.any(axis=1), np.where(ticked, ticked.sum(axis=0), np.inf).argmin(axis=1), -1)

    def shares(self, codes: np.ndarray, classes: int) -> np.ndarray:
        return ((codes == 1).sum(axis=0) + 0.5) / ((codes >= 0).sum(axis=0) + 1)

    def choices(self, logits: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.c_[np.zeros(logits.size), logits.ravel()], codes.ravel()

    def predictions(
        self, logits: np.ndarray, gold: np.ndarray, halves: np.ndarray, classes: Sequence[str], sentences: np.ndarray
    ) -> Predictions:
        return TickPredictions(logits, gold, halves)

    def class_scores(self, made: Predictions, classes: Sequence[str]) -> dict[str, dict[str, float]]:
        """A class that neither the gold nor the model ticks has no F1, and too few items give no CLL."""
        assert isinstance(made, TickPredictions)
        (hits,), (sizes,) = made.matches(np.zeros(len(made.gold), int), 1)
        scores = {}
        for name, hit, size, one in zip(classes, hits, sizes, made.by_class(), strict=True):
            both = {"f1": 2 * hit / size if size else np.nan, "cll": one.cll()}
            scores[name] = {metric: float(value) for metric, value in both.items() if np.isfinite(value)}
        return scores

    def model_labels(self, items: pd.DataFrame, classes: list[Any], probs: np.ndarray) -> Any:
        return self.decode(items, classes, probs)["label"].array

    def logits(self, probs: np.ndarray) -> np.ndarray:
        return special.logit(probs.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return special.expit(np.asarray(logits, float))

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        known = ~np.isnan(targets)
        losses = np.logaddexp(0, logits) - targets * logits
        return float(losses.sum(dtype=float, where=known)), np.where(known, special.expit(logits) - targets, 0)


MULTILABEL = Multilabel()
