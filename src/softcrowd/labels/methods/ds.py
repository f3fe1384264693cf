"""A confusion matrix for each annotator, fitted by EM (Dawid and Skene 1979)."""

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.standard import standard

_FLOOR = 1e-10


def ds(crowd: Crowd, *, rounds: int = 100, tolerance: float | None = 1e-5) -> np.ndarray:
    """Stop by the paper's rule, or run all ``rounds`` when ``tolerance`` is None.

    The monitored quantity counts the class prior once a vote, so it is not the EM bound and can fall.
    That stops early, and the paper's figures depend on it.
    """
    answer, who, _ = crowd.answers
    cast = crowd.by_item(answer, len(who))

    def maximise(soft: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts = cast.T @ soft
        floored = np.maximum(counts, _FLOOR)
        log_confusion = np.log(floored / crowd.sum_answers(floored)[who])
        return counts, log_confusion, np.log(np.maximum(soft.mean(axis=0), _FLOOR))

    soft = crowd.anchor(standard(crowd))
    _, log_confusion, log_prior = maximise(soft)
    previous = -np.inf
    for _ in range(rounds):
        soft = crowd.anchor(special.softmax(cast @ log_confusion + log_prior, axis=1))
        counts, log_confusion, log_prior = maximise(soft)
        monitor = ((counts * (log_confusion + log_prior)).sum() + special.entr(soft).sum()) / len(answer)
        if tolerance is not None and monitor - previous < tolerance:
            break
        previous = monitor
    return soft


METHOD = Method(ds, "DS", in_crowdkit=True)
