"""Each annotator either knows the answer or spams; variational EM (Hovy et al. 2013)."""

import numpy as np
from scipy import sparse, special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method

_COMPETENCE_PRIOR = 0.5
_SPAM_PRIOR = 10.0
_START_RANGE = (1.0, 2.5)


def mace(crowd: Crowd, *, seed: int = 0, rounds: int = 50, starts: int = 10) -> np.ndarray:
    """All random starts run side by side, as the columns of every array."""
    answer, who, _ = crowd.answers
    cells, k = crowd.cells, len(crowd.classes)
    cast = cells.incidence(answer, len(who), np.float32)
    by_annotator = sparse.csr_array((np.ones(len(who)), (who, np.arange(len(who)))))
    given = np.bincount(answer)[:, None]
    votes = crowd.annotator_votes[:, None]

    # For each answer (annotator, label): the chance that it is given as spam, and given knowingly.
    rng = np.random.default_rng(seed)
    modes = rng.uniform(*_START_RANGE, (2, len(votes), starts))
    habit = rng.uniform(*_START_RANGE, (len(who), starts))
    never_given = (k - np.bincount(who))[:, None] * np.mean(_START_RANGE)
    spam, know = (modes / modes.sum(axis=0))[:, who]
    spam = spam * habit / (by_annotator @ habit + never_given)[who]

    for done in range(rounds + 1):
        evidence = np.log1p(know / spam)
        soft, log_normaliser = cells.posterior(cast @ evidence.astype(np.float32))
        if done == rounds:
            break
        known = np.minimum(cast.T @ soft, given) * know / (know + spam)
        knew = by_annotator @ known
        know = _weight(knew + _COMPETENCE_PRIOR, votes + 2 * _COMPETENCE_PRIOR)[who]
        spam = _weight(votes - knew + _COMPETENCE_PRIOR, votes + 2 * _COMPETENCE_PRIOR)[who]
        spam *= _weight(given - known + _SPAM_PRIOR, (votes - knew + k * _SPAM_PRIOR)[who])

    likelihood = (given * np.log(spam)).sum(axis=0) + log_normaliser.sum(axis=0, dtype=float)
    return special.softmax(cells.dense(cast @ evidence[:, likelihood.argmax()]), axis=1)


def _weight(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    return np.exp(special.digamma(count) - special.digamma(total))


METHOD = Method(mace, "MACE", in_crowdkit=True)
