"""Each annotator as one ability, or as a confusion matrix that is drawn toward that ability. Fitted by EM."""

import numpy as np

from softcrowd.labels.candidates import Candidates, softmax
from softcrowd.labels.class_shares import local_shares

# How many votes the crowd's accuracy is worth for an annotator's, and their accuracy for a row of their matrix.
PRIOR_VOTES = 4.0
ABILITY_ROUNDS = 10  # with more, one ability explains a crowd's bias by a class that grows and grows
_MOST_ROUNDS = 100
_TOLERANCE = 1e-3  # the fit ends when under this share of each class's probability still moves


def fit_confusion(candidates: Candidates, start: np.ndarray, *, by_class: bool) -> np.ndarray:
    """Beliefs of shape (items, width), from those of ``start``. Unless ``by_class``, all errors are alike."""
    soft, votes, k = start, candidates.crowd.annotator_votes, candidates.crowd.shape[1]
    one_sided = (np.bincount(candidates.crowd.answers[1]) == 1)[candidates.who]
    for _ in range(_MOST_ROUNDS if by_class else ABILITY_ROUNDS):
        counts = candidates.count(soft)
        hits = np.bincount(candidates.who, counts * candidates.right)
        ability = (hits + PRIOR_VOTES * (hits.sum() + 1) / (votes.sum() + 2)) / (votes + PRIOR_VOTES)
        # Below chance, a vote would count against its class, and a careless bloc could turn the rest upside down.
        ability = np.maximum(ability, 1 / k)[candidates.who]
        chance = np.where(candidates.right, ability, (1 - ability) / (k - 1))
        if by_class:
            # A rule that gives one label or abstains speaks by answering at all. So its votes on a class are set
            # against the items of that class that a random batch would hold, and not against those it answered.
            due = votes[candidates.who] * (candidates.class_sizes(soft) / len(soft))[candidates.truth]
            met = np.where(one_sided, due, np.bincount(candidates.row, counts)[candidates.row])
            chance = (counts + PRIOR_VOTES * chance) / (met + PRIOR_VOTES)
        scores = candidates.add_up(np.log(chance)) + np.log(local_shares(candidates, soft, counts))
        previous, soft = soft, candidates.anchor(softmax(scores))
        if (candidates.class_sizes(np.abs(soft - previous)) < _TOLERANCE * (candidates.class_sizes(soft) + 1)).all():
            break
    return soft
