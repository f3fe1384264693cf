"""Each annotator either knows the answer or spams; variational EM (Hovy et al. 2013)."""

from itertools import pairwise

import numpy as np
from scipy import sparse, special

from softcrowd.evaluation.rows import row_softmax
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method

_COMPETENCE_PRIOR = 0.5
_SPAM_PRIOR = 10.0
_START_RANGE = (1.0, 2.5)
_ANSWERS_AT_ONCE = 2_000  # so that a group's arrays stay in the processor's cache


def mace(crowd: Crowd, *, seed: int = 0, rounds: int = 50, starts: int = 10) -> np.ndarray:
    """All random starts run side by side, as the columns of every array."""
    answer, who, _ = crowd.answers
    cells, k = crowd.cells, len(crowd.classes)
    cast = cells.incidence(answer, len(who), np.float32)
    given = np.bincount(answer)[:, None]
    know, spam = _random_starts(who, k, starts, np.random.default_rng(seed))
    edges = np.unique(np.append(np.searchsorted(who, who[::_ANSWERS_AT_ONCE]), len(who)))
    groups = [(rows, _Annotators(who[rows], given[rows], k)) for rows in (slice(*pair) for pair in pairwise(edges))]

    evidence = np.log1p(know / spam).astype(np.float32)
    right, moved = np.empty_like(evidence), np.ones(starts, bool)
    for _ in range(rounds):
        if moved.all():
            right = cast.T @ cells.posterior(cast @ evidence)
        elif moved.any():  # a start whose evidence has settled to the last bit would get the same counts again
            right[:, moved] = cast.T @ cells.posterior(cast @ evidence[:, moved])
        before = evidence.copy()
        for rows, annotators in groups:
            know[rows], spam[rows] = annotators.maximise(right[rows], know[rows], spam[rows])
            evidence[rows] = np.log1p(know[rows] / spam[rows])
        moved = _changed_columns(before, evidence)

    log_normaliser = np.empty((len(crowd.items), starts), np.float32)
    cells.posterior(cast @ evidence, log_normaliser)
    best = ((given * np.log(spam)).sum(axis=0) + log_normaliser.sum(axis=0, dtype=float)).argmax()
    return row_softmax(cells.dense(cast @ np.log1p(know / spam)[:, best]))


def _random_starts(who: np.ndarray, k: int, starts: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each answer (annotator, label): the chance that it is given knowingly, and given as spam."""
    modes = rng.uniform(*_START_RANGE, (2, who[-1] + 1, starts))
    habit = rng.uniform(*_START_RANGE, (len(who), starts))
    never_given = (k - np.bincount(who))[:, None] * np.mean(_START_RANGE)
    spam, know = (modes / modes.sum(axis=0))[:, who]
    return np.ascontiguousarray(know), spam * habit / (_by_annotator(who) @ habit + never_given)[who]


def _by_annotator(who: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(who)), (who, np.arange(len(who)))))


def _changed_columns(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """While the starts are far from settled, their first rows show it."""
    changed = (before[:_ANSWERS_AT_ONCE] != after[:_ANSWERS_AT_ONCE]).any(axis=0)
    return changed if changed.all() else (before != after).any(axis=0)


class _Annotators:
    """Some annotators' answers: ``who`` gave each, and how often it was ``given``."""

    def __init__(self, who: np.ndarray, given: np.ndarray, classes: int) -> None:
        self._who, self._given, self._classes = who - who[0], given.astype(float), classes
        self._sum = _by_annotator(self._who)
        self._votes = self._sum @ self._given
        self._whole = special.digamma(self._votes + 2 * _COMPETENCE_PRIOR)

    def maximise(self, right: np.ndarray, know: np.ndarray, spam: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The next ``know`` and ``spam``, from how often each answer is expected to be ``right``."""
        known = np.minimum(right, self._given) * know / (know + spam)
        knew = self._sum @ known
        spammed = self._votes - knew
        knows = np.exp(special.digamma(knew + _COMPETENCE_PRIOR) - self._whole)
        spams = np.exp(special.digamma(spammed + _COMPETENCE_PRIOR) - self._whole)
        habit = special.digamma(self._given - known + _SPAM_PRIOR)
        habit -= special.digamma(spammed + self._classes * _SPAM_PRIOR).take(self._who, axis=0)
        return knows.take(self._who, axis=0), spams.take(self._who, axis=0) * np.exp(habit)


METHOD = Method(mace, "MACE", in_crowdkit=True)
