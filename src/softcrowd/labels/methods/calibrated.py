"""The default for single choices: the mean of four readings of the votes. See docs/labels.md."""

import numpy as np

from softcrowd.labels.confusion import fit_confusion
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gold_start import find_start
from softcrowd.labels.learning_from_gold import taught
from softcrowd.labels.method import Method
from softcrowd.labels.methods.wawa import wawa
from softcrowd.labels.shared_errors import error_correlation
from softcrowd.labels.shortlist import Shortlist

# Errors are shared, so a model's log-probabilities for n votes are divided by a power of n. This is the power where
# the votes look independent, and how fast it rises with the correlation of their errors.
DISCOUNT, DISCOUNT_SLOPE = 0.4, 5.0
_EXCESS = 1.05  # a class may get this many times the size that the models give it


def calibrated(crowd: Crowd) -> np.ndarray:
    return taught(crowd, by_members)


def by_members(crowd: Crowd) -> np.ndarray:
    shortlist = Shortlist(crowd)
    start = find_start(shortlist)
    confusion = fit_confusion(shortlist, start.soft, by_class=True)
    # Only the free models are not held near the vote shares, so only they can tell a class's size.
    free, shares = [shortlist.widen(confusion)], np.zeros(crowd.shape)
    if not start.by_gold:  # these two believe the majority. Weighted shares never grow too sure, so need no discount.
        free.append(shortlist.widen(fit_confusion(shortlist, start.soft, by_class=False)))
        shares = wawa(crowd)
    models = [*free, shortlist.widen(start.shrunk)]

    discount = min(DISCOUNT + DISCOUNT_SLOPE * max(error_correlation(shortlist, confusion), 0.0), 1.0)
    power = crowd.item_votes[:, None] ** -discount
    soft = _normalised(shares + sum(_normalised(model**power) for model in models))
    # The discount sets how sure we are, and leaves the order of the classes alone.
    np.put_along_axis(soft, np.argsort(shares + sum(models), axis=1, kind="stable"), np.sort(soft, axis=1), axis=1)
    return _without_inflation(crowd.anchor(soft), free)


def _without_inflation(soft: np.ndarray, free: list[np.ndarray]) -> np.ndarray:
    """Move each class toward the ``free`` models, until it is hardly larger than either makes it.

    Most votes for a rare class can be slips on the common ones, and doubt that is spread evenly adds to it too.
    """
    mass, limit = soft.sum(axis=0), _EXCESS * np.max([model.sum(axis=0) for model in free], axis=0) + 1
    if not (inflated := mass > limit).any():
        return soft
    target = np.mean([model[:, inflated] for model in free], axis=0)
    kept = (limit[inflated] - target.sum(axis=0)) / (mass[inflated] - target.sum(axis=0))
    moved = kept * soft[:, inflated] + (1 - kept) * target
    soft[:, ~inflated] = _normalised(soft[:, ~inflated] + 1e-12) * (1 - moved.sum(axis=1, keepdims=True)).clip(0)
    soft[:, inflated] = moved
    return _normalised(soft)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


METHOD = Method(calibrated, "Calibrated", revision=3)
