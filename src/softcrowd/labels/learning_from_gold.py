"""How the defaults learn from gold: a model of it is mixed in, as far as held-out gold bears that out."""

from collections.abc import Callable

import numpy as np

from softcrowd.errors import warn
from softcrowd.evaluation.metrics import SMOOTHING
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gold_model import SPREADS, GoldModel
from softcrowd.labels.gold_sample import unlike_the_rest
from softcrowd.notes import Note

_FEWEST_ITEMS, _FEWEST_A_CLASS = 20, 2
_MOST_ITEMS, _MOST_CLASSES = 3000, 100  # beyond these, the model costs more than it brings
_FOLDS, _ROUNDS = 5, 100
_HEAD_STARTS = 2.0, 0.3  # in gold items: of the method's own labels, and of each of the model's


def taught(crowd: Crowd, method: Callable[[Crowd], np.ndarray]) -> np.ndarray:
    """The ``method`` may hold the gold fixed while it judges the annotators. That cannot show the errors that they
    share. See docs/judges.md.
    """
    own, k = method(crowd), len(crowd.classes)
    if len(crowd.gold_items) < max(_FEWEST_ITEMS, _FEWEST_A_CLASS * k) or k > _MOST_CLASSES or crowd.has_gold.all():
        return own
    blind = method(crowd.without_gold())
    # From easy control items the model would learn to be too sure, and from an even choice of classes to inflate some.
    if how := unlike_the_rest(crowd.has_gold, blind, crowd.item_votes, crowd.classes.tolist()):
        warn(Note("gold_only_anchors", how=how))
        return own
    chosen = np.random.default_rng(0).permutation(len(crowd.gold_items))[:_MOST_ITEMS]
    items, labels = crowd.gold_items[chosen], crowd.gold_labels[chosen]
    model, targets, fold = GoldModel(crowd, blind, items), np.eye(k)[labels], np.arange(len(items)) % _FOLDS
    held_out = np.tile(blind[items], (1 + len(SPREADS), 1, 1))
    for out in fold == np.arange(_FOLDS)[:, None]:
        held_out[1:, out] = list(model.fitted(items[~out], targets[~out], items[out]))
    weights = _mixture((1 - SMOOTHING) * (held_out * targets).sum(axis=2) + SMOOTHING / k)
    learnt = model.fitted(items, targets, slice(None))
    return crowd.anchor(weights[0] * own + sum(weight * soft for weight, soft in zip(weights[1:], learnt, strict=True)))


def _mixture(chances: np.ndarray) -> np.ndarray:
    """The weights of the likeliest mixture, by EM. ``chances`` (members, items) are those of the items' gold."""
    weights, head_starts = np.ones(len(chances)), np.repeat(_HEAD_STARTS, (1, len(chances) - 1))
    for _ in range(_ROUNDS):
        weights = weights * (chances @ (1 / (weights @ chances))) + head_starts
    return np.asarray(weights / weights.sum())
