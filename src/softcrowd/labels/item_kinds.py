"""Items as a few kinds, each with its own spread of opinion, and annotators who lean their own way on all of them.

The log-odds of an answer are the crowd's, plus the annotator's leaning, plus the kind's times how closely the annotator
attends to it. No answer is the true one. See docs/opinions.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.labels.crowd import Crowd

_LEVELS = (1.5, 4.0)  # in log-odds: each class starts with a kind that tends to it, and one that is nearly sure of it
# The priors, as standard deviations.
_SHARE_SD, _KIND_SD, _ATTENTION_SD = 1.5, 0.7, 0.3
_MOST_LEANING = 2.0
_ROUNDS = 60


@dataclass(frozen=True)
class Kinds:
    """``belief`` (items, kinds) follows from all votes. ``chances`` has shape (annotators, answers, kinds)."""

    crowd: Crowd
    belief: np.ndarray
    chances: np.ndarray

    def foretold(self, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What an annotator of the votes in the mask ``theirs`` would say of each item.

        And for each vote, the chance that they would give that answer, from the item's other votes alone.
        """
        crowd = self.crowd
        pooled = np.average(self.chances, axis=0, weights=np.bincount(crowd.annotator, theirs))
        without = self.belief[crowd.item] / self.chances[crowd.annotator, crowd.label]
        return self.belief @ pooled.T, np.einsum("vc,vc->v", without, pooled[crowd.label]) / without.sum(axis=1)


def fit_kinds(crowd: Crowd) -> Kinds:
    """By the marginal likelihood of the votes."""
    from scipy import optimize  # slow to import

    k, people = len(crowd.classes), len(crowd.annotators)
    apart, directions = _geometry(k, crowd.scheme.is_scale)
    directions *= _leaning_sd(crowd, directions)
    usual = np.log(np.bincount(crowd.label, minlength=k) + 0.5)[:, None]
    start = np.hstack([np.zeros((k, 1)), *(-level * apart for level in _LEVELS)])
    cast, kinds = crowd.by_item(crowd.annotator * k + crowd.label, people * k), start.shape[1]
    ends, transposed = np.cumsum([kinds, k * kinds, people * k]), cast.T.tocsr()
    # Each parameter is in units of about its own uncertainty, or L-BFGS would crawl.
    worth = np.sqrt(1 + crowd.annotator_votes / 10)
    unit = 1 / np.r_[np.full(ends[1], np.sqrt(1 + len(crowd.items) / 30)), np.repeat(worth, k), worth]

    def model(free: np.ndarray) -> tuple[np.ndarray, ...]:
        shares, tilt, leaning, attention = np.split(free, ends)
        tilt = start + _KIND_SD * tilt.reshape(k, kinds)
        tilt, attention = tilt - tilt.mean(axis=0), 1 + _ATTENTION_SD * attention[:, None, None]
        scores = usual + attention * tilt + (leaning.reshape(people, k) @ directions)[..., None]
        log_chances, log_shares = special.log_softmax(scores, axis=1), special.log_softmax(_SHARE_SD * shares)
        joint = cast @ log_chances.reshape(-1, kinds) + log_shares
        top = joint.max(axis=1, keepdims=True)
        belief = np.exp(joint - top)
        total = belief.sum(axis=1, keepdims=True)
        return belief / total, np.exp(log_chances), np.exp(log_shares), tilt, attention, (top + np.log(total)).sum()

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        free = unit * scaled
        belief, chances, shares, tilt, attention, likelihood = model(free)
        counts = (transposed @ belief).reshape(chances.shape)
        errors = counts - chances * counts.sum(axis=1, keepdims=True)
        slopes = (
            _SHARE_SD * (belief.sum(axis=0) - len(belief) * shares),
            _KIND_SD * (attention * errors).sum(axis=0).ravel(),
            (errors.sum(axis=2) @ directions.T).ravel(),
            _ATTENTION_SD * (errors * tilt).sum(axis=(1, 2)),
        )
        return free @ free / 2 - likelihood, unit * (free - np.concatenate(slopes))

    found = optimize.minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B", options={"maxiter": _ROUNDS})
    return Kinds(crowd, *model(unit * found.x)[:2])


def _leaning_sd(crowd: Crowd, directions: np.ndarray) -> float:
    """From how alike an annotator's departures from their items' other votes are, on different items."""
    shared = crowd.item_votes[crowd.item] > 1
    item, who, own = crowd.item[shared], crowd.annotator[shared], np.eye(len(directions))[crowd.label[shared]]
    apart = own - (crowd.counts[item] - own) / (crowd.item_votes[item, None] - 1)
    votes, sums = np.bincount(who), np.array([np.bincount(who, column) for column in apart.T])
    alike = (np.square(sums).sum(axis=0) - np.bincount(who, np.square(apart).sum(axis=1))) / np.maximum(votes, 1)
    # A change in the log-odds moves the chances by the covariance of the votes within an item.
    effect = np.square(directions @ (own.T @ apart) / len(own)).sum() * (votes - 1).clip(0).sum()
    return float(np.sqrt(np.clip(alike.sum() / effect, 0, _MOST_LEANING**2))) if effect else 0.0


def _geometry(classes: int, is_scale: bool) -> tuple[np.ndarray, np.ndarray]:
    """How far apart the answers are, and the ways in which one can lean. On a scale, that is mostly to one end."""
    if not is_scale:
        return 1 - np.eye(classes), np.eye(classes)
    place = np.arange(classes) * 2 / classes
    apart = np.abs(place[:, None] - place)
    return apart, np.linalg.cholesky(2 * np.exp(-np.square(apart) / 2) + 0.2 * np.eye(classes)).T
