"""Each annotator as one ability, or as a confusion matrix that is drawn toward that ability. Fitted by EM."""

import numpy as np

from softcrowd.labels.class_shares import local_shares
from softcrowd.labels.shortlist import Shortlist, softmax

# How many votes the crowd's accuracy is worth for an annotator's, and their accuracy for a row of their matrix.
PRIOR_VOTES = 4.0
ABILITY_ROUNDS = 5  # with more, one ability explains a crowd's bias by a class that grows and grows
_MOST_ROUNDS = 100
_TOLERANCE = 1e-3  # the fit ends when under this share of each class's probability still moves


def fit_confusion(shortlist: Shortlist, start: np.ndarray, *, by_class: bool) -> np.ndarray:
    """Beliefs of shape (items, width), from those of ``start``. Unless ``by_class``, all errors are alike."""
    soft, votes, k = start, shortlist.crowd.annotator_votes, shortlist.crowd.shape[1]
    one_sided = (np.bincount(shortlist.crowd.answers[1]) == 1)[shortlist.who]
    for _ in range(_MOST_ROUNDS if by_class else ABILITY_ROUNDS):
        counts = shortlist.count(soft)
        hits = np.bincount(shortlist.who, counts * shortlist.right)
        ability = (hits + PRIOR_VOTES * (hits.sum() + 1) / (votes.sum() + 2)) / (votes + PRIOR_VOTES)
        # Below chance, a vote would count against its class, and a careless bloc could turn the rest upside down.
        ability = np.maximum(ability, 1 / k)[shortlist.who]
        chance = np.where(shortlist.right, ability, (1 - ability) / (k - 1))
        if by_class:
            # A rule that gives one label or abstains speaks by answering at all. So its votes on a class are set
            # against the items of that class that a random batch would hold, and not against those it answered.
            due = votes[shortlist.who] * (shortlist.class_sizes(soft) / len(soft))[shortlist.truth]
            met = np.where(one_sided, due, np.bincount(shortlist.row, counts)[shortlist.row])
            chance = (counts + PRIOR_VOTES * chance) / (met + PRIOR_VOTES)
        scores = shortlist.add_up(np.log(chance)) + np.log(local_shares(shortlist, soft, counts))
        previous, soft = soft, shortlist.anchor(softmax(scores))
        if (shortlist.class_sizes(np.abs(soft - previous)) < _TOLERANCE * (shortlist.class_sizes(soft) + 1)).all():
            break
    return soft
