"""Enhanced Bayesian classifier combination: confusion matrices for subtypes of each class (Li, Rubinstein, Cohn 2019).

Annotators who go wrong together are explained by a subtype, rather than counted as independent witnesses.
"""

import numpy as np
from scipy import sparse, special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.labels.methods.standard import standard
from softcrowd.labels.shortlist import Shortlist

# The authors' priors: Dirichlet weights of a right and of each wrong label, and of all a class's subtypes.
_RIGHT, _WRONG, _SUBTYPE_PRIOR = 4.0, 1.0, 0.1
_SUBTYPES = 10


def ebcc(crowd: Crowd, *, seed: int = 0, rounds: int = 100, tolerance: float | None = 1e-3) -> np.ndarray:
    """Mean-field variational inference, from the vote shares split at random among the subtypes."""
    shortlist, (n, k) = Shortlist(crowd), crowd.shape
    soft = shortlist.anchor(shortlist.narrow(standard(crowd)))
    class_prior = shortlist.class_sizes(soft) + 1e-6
    split = np.random.default_rng(seed).standard_exponential((*soft.shape, _SUBTYPES), np.float32)
    joint = split * (soft / split.sum(axis=2))[:, :, None]

    by_row, by_class = _adder(shortlist.row), _adder(shortlist.classes.ravel(), k)
    # The authors' data had few classes. With many, their prior would expect nearly every vote to be wrong.
    wrong = _WRONG * min(1, _RIGHT / (k - 1))
    prior = np.where(shortlist.right, _RIGHT, wrong).astype(np.float32)[:, None]
    allowed = shortlist.anchor(np.ones(soft.shape, np.float32))[crowd.gold_items, :, None] > 0
    for _ in range(rounds):
        counts, sizes = shortlist.count(joint), by_class @ joint.reshape(-1, _SUBTYPES)
        log_confusion = _digamma(counts + prior) - _digamma(by_row @ counts + (_RIGHT + wrong * (k - 1)))[shortlist.row]
        totals = sizes.sum(axis=1, keepdims=True)
        log_share = special.digamma(sizes + _SUBTYPE_PRIOR / _SUBTYPES) - special.digamma(totals + _SUBTYPE_PRIOR)
        log_share += special.digamma(totals + class_prior[:, None])

        joint = shortlist.add_up(log_confusion)
        joint += log_share.astype(np.float32).take(shortlist.classes, axis=0)
        joint += np.log(shortlist.weight)[:, :, None]
        joint[crowd.gold_items] = np.where(allowed, joint[crowd.gold_items], -np.inf)
        flat = joint.reshape(n, -1)
        flat -= flat.max(axis=1, keepdims=True)
        np.exp(np.maximum(flat, -60, out=flat), out=flat)
        flat /= np.einsum("ik->i", flat)[:, None]
        previous, soft = soft, np.einsum("ikm->ik", joint)
        if tolerance is not None and np.abs(soft - previous).max() < tolerance:
            break
    return shortlist.widen(soft)


def _adder(group: np.ndarray, groups: int | None = None) -> sparse.csr_array:
    """The matrix that adds up rows by their ``group``."""
    shape = (groups or group.max() + 1, len(group))
    return sparse.csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group)))), shape)


def _digamma(x: np.ndarray) -> np.ndarray:
    """Within 0.002 of SciPy's, at a fraction of its cost: two steps of the recurrence, then the series at x + 3/2."""
    shifted = x + 1.5
    return np.log(shifted) + 1 / (24 * np.square(shifted)) - 1 / x - 1 / (x + 1)


METHOD = Method(ebcc, "EBCC")
