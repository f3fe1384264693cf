"""The best linear head on an encoder's features, on n-grams, or on both, by held-out loss."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import optimize, sparse

from softcrowd.errors import InputError
from softcrowd.progress import Progress, silent
from softcrowd.schemes.scheme import Scheme
from softcrowd.training.head import Head, fit_heads
from softcrowd.training.losses import Losses

ENCODER, BOTH = "encoder", "both"
_STAY = 1.0  # the pull on a mixture's weights and bias, beside the summed loss. It matters only for few items.


@dataclass(frozen=True)
class Chosen:
    """The logits are the sum of the ``heads``', each on the block of features of its name.

    ``held_out`` has each item's, from weights that did not learn from it. ``compared`` has each candidate's loss.
    """

    heads: dict[str, Head]
    held_out: np.ndarray
    compared: dict[str, float] = field(default_factory=dict)


def only_head(heads: list[Head | None]) -> Head:
    if heads[0] is None:
        raise InputError("The linear head found no finite weights. Check the features for extreme values.")
    return heads[0]


def choose(
    blocks: Mapping[str, np.ndarray | sparse.csr_array],
    targets: np.ndarray,
    scheme: Scheme,
    folds: np.ndarray,
    judge: Losses | None,
    seed: int,
    progress: Progress = silent,
    *,
    soft: bool = False,
) -> Chosen:
    """Each block has its own head and penalty. To match ``soft`` labels, even a lone head has its bias fitted anew."""
    rows = np.arange(len(targets))
    heads = {
        name: only_head(fit_heads(features, targets[:, None], scheme, rows, folds, judge, seed, progress))
        for name, features in blocks.items()
    }
    if len(heads) == 1 and not soft:
        return Chosen(heads, next(iter(heads.values())).held_out)
    tried = {name: {name: head} for name, head in heads.items()} | ({BOTH: heads} if len(heads) > 1 else {})
    found = {name: _mixed(parts, targets, scheme, folds) for name, parts in tried.items()}
    if judge is None or len(found) == 1:
        return found.popitem()[1]
    losses = {name: float(judge(one.held_out).mean()) for name, one in found.items()}
    return replace(found[min(losses, key=losses.__getitem__)], compared=losses)


def _mixed(heads: Mapping[str, Head], targets: np.ndarray, scheme: Scheme, folds: np.ndarray) -> Chosen:
    """A weight for each head and a bias, fitted on their held-out logits (stacking), and held out in their turn."""
    logits = np.stack([head.held_out for head in heads.values()], axis=2).astype(float)
    count, start = len(heads), np.r_[np.full(len(heads), 1 / len(heads)), np.zeros(targets.shape[1])]

    def fitted(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        given, wanted = logits[rows], targets[rows]

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = scheme.loss(given @ point[:count] + point[count:], wanted)
            pull = _STAY * (point - start)
            return value + pull @ (point - start) / 2, np.r_[np.tensordot(slope, given), slope.sum(axis=0)] + pull

        bounds = [(0, None)] * count + [(None, None)] * targets.shape[1]
        point = optimize.minimize(loss, start, jac=True, bounds=bounds).x
        return point[:count], point[count:]

    held_out = np.empty(targets.shape, np.float32)
    for fold in np.unique(folds):
        weights, bias = fitted(folds != fold)
        held_out[folds == fold] = logits[folds == fold] @ weights + bias
    (weights, bias), mixed = fitted(folds >= 0), {}
    for (name, head), weight in zip(heads.items(), weights, strict=True):
        mixed[name] = replace(head, weights=head.weights * np.float32(weight))
        mixed[name].weights[:, -1] += bias / count
    return Chosen(mixed, held_out)
