"""Two schools of opinion: groups that each agree within themselves, on truths that differ."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcrowd.curation.groups import compare, habits
from softcrowd.curation.pairs import Pairs, count_pairs
from softcrowd.labels.crowd import Crowd

_SURE = 3.0  # standard errors
_OVERLAP = 0.88  # truths that correlate more than this count as one; on two even classes they differ on 6% of the items
_GAP = 0.03  # schools must also show in plain agreement, which is what a reader can check
_ROUNDS = 60
_FOLDS = 3


@dataclass(frozen=True)
class Schools:
    """``side`` is 1 or -1 for each annotator, or 0 for those who were left out."""

    side: np.ndarray
    agreement_within: float
    agreement_across: float


def find_schools(crowd: Crowd, examined: np.ndarray, seed: int) -> Schools | None:
    """Among the annotators in the mask ``examined``. A split is always tested on items that did not suggest it."""
    if examined.sum() < 4:
        return None
    rng, votes = np.random.default_rng(seed), examined[crowd.annotator]
    fold = rng.permutation(len(crowd.items))[crowd.item] % _FOLDS
    by_fold = [count_pairs(crowd, votes & (fold == number)) for number in range(_FOLDS)]
    side, skill = _split(crowd, votes, by_fold, rng)
    # Each vote goes by the split that the other folds suggest, turned to match the one from all items.
    held_out = np.zeros(len(votes))
    for number in range(_FOLDS):
        guess = _split(crowd, votes & (fold != number), by_fold[:number] + by_fold[number + 1 :], rng)[0]
        guess *= 1 if (guess * side) @ crowd.annotator_votes >= 0 else -1
        held_out[fold == number] = guess[crowd.annotator[fold == number]]
    found = compare(crowd, held_out > 0, held_out < 0, skill)
    if found.z < _SURE:
        return None
    # A split understates the difference on other items, as it misplaces some annotators, and overstates it on its own.
    own = compare(crowd, side[crowd.annotator] > 0, side[crowd.annotator] < 0, skill)
    if (found.overlap + own.overlap) / 2 > _OVERLAP:
        return None
    schools = described(crowd, side)
    return schools if schools.agreement_within - schools.agreement_across >= _GAP else None


def described(crowd: Crowd, side: np.ndarray) -> Schools:
    pairs = count_pairs(crowd, side[crowd.annotator] != 0)
    together = side[pairs.one] == side[pairs.other]
    within, across = (pairs.agreed[mask].sum() / max(1, pairs.shared[mask].sum()) for mask in (together, ~together))
    return Schools(side, within, across)


def _split(
    crowd: Crowd, votes: np.ndarray, parts: list[Pairs], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The signs of the strongest pattern in the agreement that one skill an annotator leaves open, and those skills.

    The pairs of the ``votes`` are counted in ``parts``.
    """
    people, pairs = len(crowd.annotators), Pairs.added(parts, len(crowd.annotators))
    shared = pairs.matrix(pairs.shared.astype(float), people)
    met = shared.sum(axis=1)
    if not met.any():
        return np.zeros(people), np.zeros(people)
    usual = sparse.csr_array(habits(crowd, votes))
    chance = (usual[pairs.one] * usual[pairs.other]).sum(axis=1)
    above_chance = pairs.matrix(pairs.agreed - pairs.shared * chance, people)

    skill = np.full(people, 0.5)
    for _ in range(_ROUNDS // 3):
        skill = (skill + above_chance @ skill / (shared @ np.square(skill) + 1)) / 2
    unexplained = above_chance - pairs.matrix(pairs.shared * skill[pairs.one] * skill[pairs.other], people)
    scale = sparse.diags_array(1 / np.sqrt(met + met.mean()))
    return np.sign(_leading_vector(scale @ unexplained @ scale, rng)) * (met > 0), skill


def _leading_vector(matrix: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """The eigenvector of the highest eigenvalue, by the power method. A first pass finds the shift that it needs."""
    shift = 0.0
    for rounds in (_ROUNDS // 3, _ROUNDS):
        vector = rng.normal(size=matrix.shape[0])
        for _ in range(rounds):
            vector = matrix @ vector + shift * vector
            size = float(np.linalg.norm(vector))
            vector /= max(size, 1e-30)
        shift = size
    return vector
