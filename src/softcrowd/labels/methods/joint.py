"""Our own method for items with content: the annotators and a held-out model, weighed together. See docs/labels.md."""

import numpy as np
from scipy import special

from softcrowd.errors import warn
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.shortlist import softmax
from softcrowd.labels.weighing import DISCOUNT, normalised, scores_of, usefulness, weigh
from softcrowd.notes import Note

# The model errs where the annotators do, so their evidence together is worth less than its sum.
_OVERLAP = 0.7
_STRONG = 0.35  # that holds in full for a model that explains this share of the classes' entropy
# On items with many votes, this much of the label is `calibrated` with half the model's evidence. That has four
# models of the annotators, but knows nothing of the skill behind a lone vote.
_COMMITTEE, _COMMITTEE_CONTENT = 0.7, 0.5


def joint(crowd: Crowd, calibrated: np.ndarray) -> np.ndarray:
    """The crowd's ``probs`` are the head's, or a user's own model's."""
    assert crowd.probs is not None
    scores = scores_of(crowd.probs)
    weight = usefulness(crowd, calibrated, scores)
    if weight == 0:
        warn(Note("useless_content" if crowd.has_content else "useless_probs"))
        return calibrated
    return weight * _combined(crowd, calibrated, scores) + (1 - weight) * calibrated


def _combined(crowd: Crowd, calibrated: np.ndarray, scores: np.ndarray) -> np.ndarray:
    weighed, votes = weigh(crowd, calibrated, scores), crowd.item_votes[:, None]
    prior = weighed.link(scores)
    shares = prior.mean(axis=0)
    by_content, by_votes = np.log(prior / shares), np.log(normalised(weighed.likelihood))
    error_rate = 1 - normalised(weighed.likelihood * prior)[crowd.item, crowd.label].mean()
    evening = _evening(shares, error_rate)

    together = softmax((by_votes + by_content) * _worth(prior, votes) + np.log(shares) + evening)
    committee = normalised(calibrated * np.exp(_COMMITTEE_CONTENT * by_content + evening))
    part = _COMMITTEE * (1 - 1 / votes)
    return (1 - part) * together + part * committee


def _worth(prior: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """What each item's evidence counts for. The more the model knows, the more of it the votes have said already."""
    explained = 1 - special.entr(prior).sum(axis=1).mean() / special.entr(prior.mean(axis=0)).sum()
    overlap = min(1.0, explained / _STRONG)
    return 1 - overlap * (1 - _OVERLAP * votes**-DISCOUNT)


def _evening(shares: np.ndarray, error_rate: float) -> np.ndarray:
    """What to add to the log class shares, to take out as much unevenness as the annotators' errors may have made.

    A crowd that calls much metal "rock" makes rock look common, and the head learns that too. Errors at this rate can
    move a log share by about as much. A clear skew is far beyond that, and stays.
    """
    skew = np.log(shares * len(shares))
    return -skew * min(1.0, error_rate**2 / max(np.square(skew).mean(), 1e-12))


METHOD = Method(joint, "Joint", revision=3, needs=("calibrated",), needs_features=True)
