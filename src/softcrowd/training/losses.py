"""What a head is judged by: the losses of its held-out logits, at their own best temperature."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from softcrowd.evaluation.against_votes import cross_entropies, temperature_for_shares
from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions
from softcrowd.schemes.scheme import Scheme

Losses: TypeAlias = Callable[[np.ndarray], np.ndarray]


def against_labels(judge: Callable[[np.ndarray], Predictions]) -> Losses:
    """The NLL of the labels that the ``judge`` pairs the logits with."""

    def losses(logits: np.ndarray) -> np.ndarray:
        probs, gold = judge(logits).scaled().choices()
        return -np.log(probs[np.arange(len(gold)), gold].clip(LEAST_PROBABILITY))

    return losses


def against_soft(scheme: Scheme, soft: np.ndarray) -> Losses:
    """The cross-entropy of the ``soft`` labels, or for numbers the squared error."""

    def losses(logits: np.ndarray) -> np.ndarray:
        if not scheme.has_classes:
            return np.square(logits - soft)[scheme.has_label(soft), 0]
        scores, shares = soft_choices(scheme, logits, soft)
        return cross_entropies(scores / temperature_for_shares(scores, shares), shares)

    return losses


def soft_choices(scheme: Scheme, logits: np.ndarray, soft: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As the scheme's ``choices``, with each class's share in place of the true class, for the items with a label."""
    labelled = scheme.has_label(soft)
    scores, shares = scheme.choices(logits[labelled], soft[labelled])
    return scores, shares if scheme.sums_to_one else np.c_[1 - shares, shares]
