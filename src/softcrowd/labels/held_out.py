"""Each item's probabilities from its content, by a head that was fitted without its votes.

A fold's votes and gold are taken out before anything is fitted for it: the labels that the head learns, the
annotators' records behind those, its penalty and its sharpness. Nor do they decide which fold an item is in.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from softcrowd.labels.content import Content
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.bwa import bwa
from softcrowd.labels.methods.calibrated import calibrated
from softcrowd.labels.methods.ebcc import ebcc
from softcrowd.labels.ridge import Ridge, kernel_basis
from softcrowd.labels.weighing import Link, normalised, weigh
from softcrowd.progress import Progress, silent

FOLDS = 10
FEWEST_GROUPS = 10  # with fewer different items, a head learns nothing that could be checked
_EBCC_ROUNDS = 15  # its later rounds would be a third of all the work, and the head averages over their changes
_ECHO = 0.3  # the weight of the head's own view in the labels that it learns the second time
_CAUTION = 0.8  # of the sharpness. The head also learns the annotators' shared errors, which flatters it.


def with_head(crowd: Crowd, seed: int, progress: Progress = silent) -> Crowd:
    """The crowd with the head's probabilities. Any that it had already stay."""
    content = crowd.content
    assert content is not None
    probs = np.full((len(content.items), len(crowd.classes)), 1 / len(crowd.classes))
    if len(np.unique(content.groups[content.rows])) >= FEWEST_GROUPS and len(crowd.classes) > 1:
        rng = np.random.default_rng(seed)
        basis, fold = kernel_basis(content.features, rng), _folds(content, rng)
        wanted = np.unique(fold if crowd.probs is None else fold[content.unvoted])
        # NumPy's and SciPy's pools of threads would take turns, and wait for each other.
        with threadpool_limits(1, "blas"):
            for done, held in enumerate(wanted, 1):
                probs[fold == held] = _predictions(crowd, content, basis, fold != held, seed)[fold == held]
                progress("heads fitted", done, len(wanted))
    given = probs[content.rows] if crowd.probs is None else crowd.probs
    return replace(crowd, probs=given, content=replace(content, probs=probs))


def _folds(content: Content, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Rows without votes or gold form one more, whose head learns from all the others."""
    voted = np.unique(content.groups[content.rows])
    of_group = rng.integers(FOLDS, size=content.groups.max() + 1)
    of_group[voted] = rng.permutation(len(voted)) % FOLDS
    fold, unvoted = of_group[content.groups], content.unvoted
    fold[unvoted[content.gold[unvoted] < 0]] = FOLDS
    return fold


def _predictions(crowd: Crowd, content: Content, basis: np.ndarray, seen: np.ndarray, seed: int) -> np.ndarray:
    """Probabilities for all rows, from the votes and gold of those in the mask ``seen``."""
    rest, items, _ = crowd.only(seen[content.rows][crowd.item])
    rows, only_gold = content.rows[items], np.flatnonzero(seen & (content.gold >= 0))
    sure = np.eye(len(crowd.classes))[content.gold[only_gold]]
    ridge = Ridge(basis, np.concatenate([rows, only_gold]))

    by_votes = calibrated(rest, ebcc(rest, seed=seed, rounds=_EBCC_ROUNDS), bwa(rest))
    scores = ridge.scores(np.concatenate([by_votes, sure]))
    # The head now shows whom to trust, which matters most where few others checked a vote. So it learns again.
    weighed, own = weigh(rest, by_votes, scores[rows]), 1 / rest.item_votes[:, None]
    prior = weighed.link(scores[rows])
    shares = prior.mean(axis=0)
    reweighed = rest.anchor(normalised(weighed.likelihood * shares * (prior / shares) ** _ECHO))
    scores = ridge.scores(np.concatenate([own * reweighed + (1 - own) * by_votes, sure]))
    link = weigh(rest, by_votes, scores[rows]).link
    return Link(_CAUTION * link.sharpness, link.bias)(scores)
