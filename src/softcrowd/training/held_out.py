"""Each item's probabilities from its content, by a head that was fitted without its votes.

A fold's votes and gold are taken out before anything is fitted for it: the labels that the head learns, the
annotators' records behind those, its penalty and its sharpness. Nor do they decide which fold an item is in.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.registry import run
from softcrowd.labels.weighing import Link, normalised, weigh
from softcrowd.progress import Progress, silent
from softcrowd.question import OPINIONS, Question
from softcrowd.schemes.single import SINGLE
from softcrowd.task import vote_shares
from softcrowd.training import splits
from softcrowd.training.choosing import ENCODER, choose
from softcrowd.training.head import fit_heads
from softcrowd.training.judges import prior_logits
from softcrowd.training.kernel import kernel_basis
from softcrowd.training.losses import against_labels, against_soft
from softcrowd.training.ngrams import NGRAMS
from softcrowd.training.runs import apply_heads

FOLDS = 10
FEWEST_GROUPS = 10  # with fewer different items, a head learns nothing that could be checked
_ECHO = 0.3  # the weight of the head's own view in the labels that it learns the second time
_CAUTION = 0.8  # of the sharpness. The head also learns the annotators' shared errors, which flatters it.


def with_head(question: Question, seed: int, progress: Progress = silent) -> Question:
    """The question with probabilities for every item of its content. Those that its voted items had already stay."""
    if question.target == OPINIONS:
        return _with_predicted_shares(question, seed, progress)
    crowd, content, classes = crowd_of(question), question.content, question.classes
    assert content is not None
    voted, gold = content.items.get_indexer(crowd.items), question.gold_of(content.items)
    gold[voted] = -1  # the crowd has its own
    probs = np.full((len(content.items), len(classes)), 1 / len(classes))
    if len(np.unique(content.groups[voted])) >= FEWEST_GROUPS and len(classes) > 1:
        rng = np.random.default_rng(seed)
        basis, fold = kernel_basis(content.features, rng), _folds(content.groups, voted, gold, rng)
        wanted = np.unique(fold if crowd.probs is None else np.delete(fold, voted))
        # NumPy's and SciPy's pools of threads would take turns, and wait for each other.
        with threadpool_limits(1, "blas"):
            for done, held in enumerate(wanted, 1):
                probs[fold == held] = _predictions(crowd, voted, gold, basis, np.where(fold == held, -1, fold), seed)[
                    fold == held
                ]
                progress("heads fitted", done, len(wanted))
    if crowd.probs is not None:
        probs[voted] = crowd.probs
    return replace(question, probs=pd.DataFrame(probs, content.items, classes))


def _with_predicted_shares(question: Question, seed: int, progress: Progress) -> Question:
    """From the head that `fit` would choose. Only its penalties are chosen with every item's votes in view."""
    content, scheme = question.content, question.scheme
    assert content is not None
    shares = vote_shares(question.votes, content.items.to_series(), question.classes, scheme)
    voted = np.flatnonzero(scheme.has_label(shares))
    logits = np.tile(prior_logits(shares[voted], scheme), (len(shares), 1))
    groups, group = np.unique(content.groups[voted], return_inverse=True)
    if len(groups) >= FEWEST_GROUPS and logits.shape[1] > scheme.sums_to_one:
        given = {ENCODER: content.features.astype(np.float32), NGRAMS: content.ngrams}
        blocks = {name: features[voted] for name, features in given.items() if features is not None}
        folds = np.random.default_rng(seed).permutation(len(groups))[group] % splits.FOLDS
        judge = against_soft(scheme, shares[voted])
        found = choose(blocks, shares[voted], scheme, folds, judge, seed, progress, soft=True)
        parts = [given[name] @ head.weights[:, :-1].T + head.weights[:, -1] for name, head in found.heads.items()]
        logits = np.sum(parts, axis=0)
        logits[voted] = found.held_out
    probs = pd.DataFrame(scheme.probabilities(logits), content.items, question.classes)
    return replace(
        question, probs=probs if question.probs is None else question.probs.combine_first(probs)[probs.columns]
    )


def _folds(groups: np.ndarray, voted: np.ndarray, gold: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Rows without votes or gold form one more, whose head learns from all the others."""
    with_votes = np.unique(groups[voted])
    of_group = rng.integers(FOLDS, size=groups.max() + 1)
    of_group[with_votes] = rng.permutation(len(with_votes)) % FOLDS
    is_labelled = gold >= 0
    is_labelled[voted] = True
    return np.where(is_labelled, of_group[groups], FOLDS)


def _predictions(
    crowd: Crowd, voted: np.ndarray, gold: np.ndarray, basis: np.ndarray, fold: np.ndarray, seed: int
) -> np.ndarray:
    """Probabilities for all rows, from the votes and gold of those whose ``fold`` is not -1.

    ``voted`` has the rows of the crowd's items, and ``gold`` the class of each other row, or -1.
    """
    seen = fold >= 0
    rest, items, _ = crowd.only(seen[voted][crowd.item])
    rows, only_gold = voted[items], np.flatnonzero(seen & (gold >= 0))
    sure = np.eye(len(crowd.classes))[gold[only_gold]]
    learnt = np.concatenate([rows, only_gold])
    inner = fold[learnt]

    def scores_from(labels: np.ndarray) -> np.ndarray:
        """Those of the rows that are learnt from are held out too, so that they show how sharp the head is."""
        targets = np.concatenate([labels, sure]).astype(np.float32)
        judge = against_labels(
            partial(SINGLE.known_predictions, codes=targets.argmax(axis=1), classes=(), sentences=inner)
        )
        (head,) = fit_heads(basis[learnt], targets[:, None], SINGLE, np.arange(len(learnt)), inner, judge, seed)
        assert head is not None  # the features are bounded
        scores = apply_heads(head.weights[None], basis)[0].astype(float)
        scores[learnt] = head.held_out
        return scores - scores[learnt].mean(axis=0)

    by_votes = run(rest, "calibrated", seed=seed)
    scores = scores_from(by_votes)
    # The head now shows whom to trust, which matters most where few others checked a vote. So it learns again.
    weighed, own = weigh(rest, by_votes, scores[rows]), 1 / rest.item_votes[:, None]
    prior = weighed.link(scores[rows])
    shares = prior.mean(axis=0)
    reweighed = rest.anchor(normalised(weighed.likelihood * shares * (prior / shares) ** _ECHO))
    scores = scores_from(own * reweighed + (1 - own) * by_votes)
    link = weigh(rest, by_votes, scores[rows]).link
    return Link(_CAUTION * link.sharpness, link.bias)(scores)
