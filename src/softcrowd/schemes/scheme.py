"""What a form of answer must know, so that nothing else has to branch on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.evaluation.calibration import halvings
from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions
from softcrowd.evaluation.ties import leaders, top_class
from softcrowd.ids import natural_order

Mark = tuple[str, str]


class Unit(NamedTuple):
    """A choice of one of its ``classes``, which some codes make: ``chosen`` has it for each, or -1 if not known."""

    chosen: np.ndarray
    classes: list[str]


class Scheme(ABC):
    """Every command labels by the ``default_method``, or by the ``anonymous_method`` if the votes do not say who
    cast them. ``plain_method`` is the baseline. ``metrics`` holds names.

    A vote's label is text. It is made of ``names``: a class, several ticks, or the type of a span. *Codes* are labels
    as an array: a class number an item, or for ticks a 0 or 1 for each item and class. In both, -1 is not known.
    ``sentences`` numbers each item's sentence, and matters only for tokens.

    A new scheme says how to ``parse`` an answer, reduce its ``codes`` to ``units`` and put their labels ``together``,
    and ``decode`` the result. Every method for single choices then labels it, and the audit goes by its ``gaps``.
    """

    name: str
    default_method: str
    anonymous_method = "standard"
    plain_method = "majority"
    metrics: tuple[str, ...] = ()
    # For a page: what an annotator answers for, what an answer is, and the column that says how sure a label is.
    subject = "item"
    meaning = ""
    sureness = "confidence"
    # For a model's summary: what its scores count, and what its metrics mean.
    counted = "items"
    terms = "Accuracy and macro F1 are percentages."
    no_label = 0.0  # what fills the soft label of an item without votes
    has_classes = True
    sums_to_one = True  # a soft label is one distribution over the classes, and not a probability for each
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

    def all_names(self, classes: Sequence[str]) -> tuple[str, ...]:
        """The names that give these ``classes``, as a user would list them."""
        return tuple(dict.fromkeys(name for one in classes for name in self.names(one)))

    def respelt(self, label: str, spelling: Mapping[str, str], classes: Sequence[str]) -> str:
        """The ``label`` with each of its names as ``spelling`` has it."""
        return spelling[label]

    def in_order(self, names: Sequence[str]) -> list[str]:
        """The order of ``names`` where the user gives none. A ValueError says why they have none."""
        return [names[place] for place in natural_order(list(names))]

    def classes(self, names: Sequence[str]) -> list[str]:
        """The classes that ``names`` give, which are in order."""
        return list(names)

    def rows(self, voted: pd.Index, items: pd.DataFrame, sentences: pd.DataFrame | None) -> pd.DataFrame:
        """The items that get a label, as ``decode`` takes them. The other arguments are a ``Question``'s."""
        return pd.DataFrame({"item": voted})

    def subjects(self, rows: pd.DataFrame) -> pd.Series:
        """For each of the ``rows``, the id of what an annotator answers for."""
        return rows["item"]

    def units(self, codes: np.ndarray, classes: Sequence[str]) -> Iterator[Unit]:
        """The single choices that answers are made of."""
        yield Unit(codes, list(classes))

    def together(self, softs: Sequence[np.ndarray]) -> np.ndarray:
        """The soft labels of whole answers, from those of each of their ``units``."""
        return softs[0]

    def apart(self, soft: np.ndarray) -> list[np.ndarray]:
        """The reverse of ``together``."""
        return [soft]

    @abstractmethod
    def decode(self, items: pd.DataFrame, classes: Sequence[str], soft: np.ndarray) -> pd.DataFrame:
        """The table of a result, with a row for each of ``items``: an item, or a sentence, position and token."""

    def as_answers(self, table: pd.DataFrame) -> list[str]:
        """The labels of that table, written as votes are."""
        return [str(label) for label in table["label"]]

    def summaries(self, classes: Sequence[str], soft: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of that table after the probabilities."""
        return {}

    def confidence(self, table: pd.DataFrame) -> pd.Series | None:
        """What decides whether a row of that table is held back, or None if nothing can."""
        return table["confidence"]

    def review(self, table: pd.DataFrame, rows: pd.DataFrame, classes: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
        """From that table to the audit's: item, label and how sure it is. Then scores to queue by, lowest first."""
        return table[["item", "label", "confidence"]], table["confidence"]

    def differs(self, items: pd.DataFrame, labels: pd.Series) -> pd.Series:
        """Whether other ``labels`` differ from those of the audit's ``items``."""
        return items["label"] != labels

    def whole_answers(self, votes: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        """Item, annotator and label, with a row for each answer to one of the ``subjects``."""
        return votes

    def marks(self, answer: str) -> frozenset[Mark]:
        """What a whole answer is made of: names, each with its place if that matters."""
        return frozenset((name, "") for name in self.names(answer))

    def places(self, labels: pd.Index, classes: Sequence[str]) -> np.ndarray:
        """Where the labels lie, if the scheme is a scale."""
        return labels.to_numpy(float)

    def gaps(self, labels: pd.Index, classes: Sequence[str], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """How far apart whole answers are, which index the ``labels``: their distance on a scale, else 1 - F1."""
        if self.is_scale:
            places = self.places(labels, classes)
            return np.abs(places[one] - places[other])
        pair, distinct = pd.factorize(one.astype(np.int64) * len(labels) + other)
        marks = [self.marks(label) for label in labels]
        sets = ((marks[a], marks[b]) for a, b in zip(*np.divmod(distinct, len(labels)), strict=True))
        return np.array([len(a ^ b) / max(1, len(a) + len(b)) for a, b in sets], float)[pair]

    def check_has_opinions(self) -> None:
        if not self.has_classes or self.of_tokens:
            raise InputError(
                f"{option('target', 'opinions')} takes single choices, scales and ticks, and these votes have the "
                f"scheme {self.name!r}. Leave it out, or for steps of a scale pass {option('scheme', 'ordinal')}."
            )

    def check_trainable(self) -> None:
        """A model needs the scheme's ``metrics``, ``probabilities`` and ``loss``."""
        if not self.metrics:
            raise InputError(
                f"A model cannot be trained on {self.name} votes here. For steps of a scale pass "
                f"{option('scheme', 'ordinal')}, and for classes {option('scheme', 'single')}."
            )

    def codes(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        return pd.Index(classes).get_indexer(labels)

    def gold_codes(self, gold: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
        """Of a ``Question``'s gold, in which a row of NaN is none."""
        return self.codes(gold["gold"], classes)

    def anchored(self, soft: np.ndarray, gold: np.ndarray) -> np.ndarray:
        """Overwrite the soft labels with what the codes ``gold`` say, in place."""
        known = self.is_known(gold)
        soft[known] = self.targets(gold[known], soft.shape[1])
        return soft

    def targets(self, codes: np.ndarray, classes: int) -> np.ndarray:
        """The soft labels that are sure of the ``codes``."""
        return (codes[:, None] == np.arange(classes)).astype(float)

    def has_label(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(targets.any(axis=1))

    def is_known(self, codes: np.ndarray) -> np.ndarray:
        """For each item, whether its whole label is known."""
        return codes >= 0

    def clear_codes(self, soft: np.ndarray, classes: Sequence[str], sentences: np.ndarray) -> np.ndarray:
        """The likeliest labels, or -1 for a tie or no label."""
        top = leaders(soft)
        return np.where(top.sum(axis=1) == 1, top.argmax(axis=1), -1)

    def strata(self, codes: np.ndarray) -> np.ndarray:
        """A number an item, by which a sample keeps the classes in proportion."""
        return codes

    def shares(self, codes: np.ndarray, classes: int) -> np.ndarray:
        """How common each class is. With half an item more for each, so that none is impossible."""
        counts = np.bincount(codes[codes >= 0], minlength=classes) + 0.5
        return counts / counts.sum()

    def choices(self, logits: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logits and the true class of each choice of one class that is made, as a temperature needs them."""
        return logits, codes

    def predictions(
        self, logits: np.ndarray, gold: np.ndarray, halves: np.ndarray, classes: Sequence[str], sentences: np.ndarray
    ) -> Predictions:
        """What the metrics take. ``gold`` holds codes, all known."""
        return Predictions(logits, gold, halves)

    def known_predictions(
        self, logits: np.ndarray, codes: np.ndarray, classes: Sequence[str], sentences: np.ndarray
    ) -> Predictions:
        """The same for the items whose label is known. A sentence's tokens stay together in the CLL's halves."""
        known = self.is_known(codes)
        halves = halvings(sentences[known])
        return self.predictions(logits[known], codes[known], halves, classes, stretches(sentences, known))

    def class_scores(self, made: Predictions, classes: Sequence[str]) -> dict[str, dict[str, float]]:
        """Metrics by class and name, where each class is a question of its own."""
        return {}

    def model_labels(self, items: pd.DataFrame, classes: list[Any], probs: np.ndarray) -> Any:
        """What ``predict`` answers, in the type of the ``classes``. The arguments are those of ``decode``."""
        return pd.Index(classes)[top_class(probs)]

    def logits(self, probs: np.ndarray) -> np.ndarray:
        """Outputs that mean these probabilities."""
        return np.log(probs.clip(LEAST_PROBABILITY))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """What a model's outputs mean, in the same shape."""
        raise NotImplementedError

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        """The training loss summed over the items, and its gradient. ``no_label`` in ``targets`` adds nothing."""
        raise NotImplementedError

    def slope(self, logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The gradient alone. It may overwrite the ``logits``."""
        return self.loss(logits, targets)[1]


def stretches(sentences: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Numbers the ``kept`` tokens' unbroken runs, so that no span crosses a token that is left out."""
    return np.cumsum(np.append(False, (np.diff(sentences) != 0) | ~kept[:-1]))[kept]
