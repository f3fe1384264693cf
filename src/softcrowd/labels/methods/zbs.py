"""Zero-based skill: skills and weighted-vote labels, updated in turn (Ustalov et al. 2024)."""

import numpy as np

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.wawa import weighted_shares

_ROUNDS_A_HALVING = 20


def zbs(crowd: Crowd, *, rounds: int = 100) -> np.ndarray:
    cast = crowd.cells.incidence(crowd.annotator, len(crowd.annotators))
    skill = np.full(len(crowd.annotators), 1 / len(crowd.classes))
    for done in range(1, rounds + 1):
        agreement = cast.T @ crowd.cells.winners(cast @ skill) / crowd.annotator_votes
        if np.abs(agreement - skill).max() < 1e-14:
            break
        skill += 0.5 ** (done // _ROUNDS_A_HALVING) * (agreement - skill)
    return weighted_shares(crowd, skill)


METHOD = Method(zbs, "ZBS", in_crowdkit=True)
