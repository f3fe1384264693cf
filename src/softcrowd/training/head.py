"""The linear head of `fit`, of CROWDLAB's probabilities and of a study. It chooses its own penalty on held-out items.

Any number of labellings are learnt at once, as one matrix and without torch.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from softcrowd.evaluation.predictions import LEAST_PROBABILITY
from softcrowd.progress import Progress, silent
from softcrowd.schemes.scheme import Scheme
from softcrowd.training.judges import prior_logits
from softcrowd.training.losses import Losses
from softcrowd.training.streams import Stream

# On the squared weights of standardised features, beside the mean loss. Strongest first, as each fit starts the next.
PENALTIES = np.logspace(0.5, -4, 10)
_BATCH, _LEAST_STEPS = 128, 50  # for each penalty
_PATIENCE = 2  # a head stops after this many penalties that do no better
_UNJUDGED_STEPS = 4  # where no held-out item has a label, the penalty is then 0.1
_LOG_SHARPNESS = (-1.5, 4.5)
_MOST_PASSES = 40  # over sparse features, for each penalty


@dataclass(frozen=True)
class Head:
    """``weights`` has shape (classes, features + 1), with the bias last. Its penalty is the ``step``-th, from 1.

    ``held_out`` has the logits of the items in the folds, each from weights that did not learn from it.
    """

    weights: np.ndarray
    held_out: np.ndarray
    step: int

    @property
    def penalty(self) -> float:
        return float(PENALTIES[self.step - 1])


def fit_heads(
    features: np.ndarray | sparse.csr_array,
    targets: np.ndarray,
    scheme: Scheme,
    train: np.ndarray,
    folds: np.ndarray,
    judge: Losses | None,
    seed: int,
    progress: Progress = silent,
) -> list[Head | None]:
    """A head for each labelling in ``targets`` (items, labellings, classes), or None where it diverged.

    It learns from the rows ``train``. ``folds`` numbers each item's fold, or is -1 for one that is never held out.
    The ``judge`` gives the losses of the others' logits.

    No labelling is favoured: all try the same penalties on the same batches, and each is judged on the same labels
    at its own best temperature. A head does not depend on its neighbours.
    """
    rows = np.flatnonzero(folds >= 0)
    is_sparse, parts = sparse.issparse(features), (features[rows], np.ones((len(rows), 1)))
    held = sparse.hstack(parts, "csr", np.float32) if is_sparse else np.hstack(parts).astype(np.float32)
    # A fold that is learnt from needs a copy of each labelling without it. Copy 0 is the whole, and predicts the rest.
    learnt = np.unique(folds[train][folds[train] >= 0])
    copy = np.where(np.isin(folds[rows], learnt), 1 + learnt.searchsorted(folds[rows]), 0)
    copies = targets[:, :, None]
    if len(learnt):
        blanked = np.c_[np.zeros(len(folds), bool), folds[:, None] == learnt]
        copies = np.where(blanked[:, None, :, None], np.float32(scheme.no_label), copies.astype(np.float32))

    def held_out(heads: np.ndarray) -> np.ndarray:
        logits = np.empty((len(rows), heads.shape[1]), heads.dtype)
        for number in np.unique(copy):
            logits[copy == number] = held[copy == number] @ heads[number].T
        return logits

    searches = [_Search(held_out if len(learnt) else lambda heads: held @ heads[0].T, judge) for _ in targets[0]]
    wanted = copies.reshape(len(copies), -1, targets.shape[2])
    if is_sparse:
        path = _sparse_path(features[train], wanted[train], scheme)
    else:
        path = _path(features, wanted, train, scheme, Stream.HEADS.of(seed))
    for step, heads in enumerate(path, 1):
        for search, own in zip(searches, np.split(heads, len(searches)), strict=True):
            if not search.is_over:
                search.add(own)
        progress("penalties tried", step, None)
        if all(search.is_over for search in searches):
            break
    return [search.result(own, scheme) for search, own in zip(searches, targets[rows].transpose(1, 0, 2), strict=True)]


class _Search:
    """One labelling's heads, penalty by penalty, and their losses on the held-out items."""

    def __init__(self, held_out: Callable[[np.ndarray], np.ndarray], judge: Losses | None) -> None:
        self._held_out, self._judge = held_out, judge
        self._heads, self._losses, self.is_over = list[np.ndarray](), list[np.ndarray](), False

    def add(self, heads: np.ndarray) -> None:
        if not np.isfinite(heads).all():
            self.is_over = True
            return
        self._heads.append(heads.copy())
        if self._judge is None:
            self.is_over = len(self._heads) == _UNJUDGED_STEPS
            return
        self._losses.append(self._judge(self._held_out(heads)))
        self.is_over = len(self._heads) - 1 - self._best() >= _PATIENCE

    def result(self, labels: np.ndarray, scheme: Scheme) -> Head | None:
        """``labels`` are this labelling's, of the held-out items."""
        if not self._heads:
            return None
        weights = self._weights()
        blend = np.average(self._heads[: len(weights)], axis=0, weights=weights)
        heads = (blend * _sharpness(labels, self._held_out(blend), scheme)).astype(np.float32)
        return Head(heads[0], self._held_out(heads), len(weights))

    def _best(self) -> int:
        return int(np.mean(self._losses, axis=1).argmin())

    def _weights(self) -> np.ndarray:
        """The best head is blended with those of stronger penalties, each as far as it could be as good.

        Like the one-standard-error rule, this leans to strong penalties, which do better under a shift. Unlike it,
        it has no jumps, which would be noise in every comparison of two methods.
        """
        if not self._losses:
            return np.eye(len(self._heads))[-1]
        best = self._best()
        excess = np.array(self._losses[: best + 1]) - self._losses[best]
        errors = excess.std(axis=1) / math.sqrt(excess.shape[1]) + LEAST_PROBABILITY
        return np.exp(-np.square(excess.mean(axis=1) / errors) / 2)


def _sharpness(labels: np.ndarray, logits: np.ndarray, scheme: Scheme) -> float:
    """The factor that fits the ``logits`` to their own ``labels``. No label or CLL changes by it.

    A penalty makes a head timid. Unscaled, its ECE and TVD would show the penalty and not the labels.
    """
    labelled = scheme.has_label(labels)
    logits, labels, doubt = logits[labelled].astype(float), labels[labelled], 1 / (labelled.sum() + 1)
    wanted = (1 - doubt) * labels + doubt * scheme.probabilities(np.zeros(labels.shape))

    def loss(log_sharpness: float) -> float:
        return scheme.loss(logits * np.exp(log_sharpness), wanted)[0]

    found = optimize.minimize_scalar(loss, bounds=_LOG_SHARPNESS, method="bounded", options={"xatol": 1e-3})
    return float(np.exp(found.x))


def _path(
    features: np.ndarray, targets: np.ndarray, rows: np.ndarray, scheme: Scheme, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The heads at each penalty, of shape (heads, classes, features + 1), by averaged stochastic gradient descent.

    It works along the features' principal axes, with a step for each that suits its variance.
    """
    features = features.astype(np.float32)
    axes, variances = _principal_axes(features)
    inputs = np.c_[features @ axes, np.ones(len(features), np.float32)]
    wanted = np.ascontiguousarray(targets.transpose(0, 2, 1), np.float32)  # the softmax then runs along the heads
    weights = np.zeros((inputs.shape[1], *wanted.shape[1:]), np.float32)
    weights[-1] = prior_logits(np.nan_to_num(wanted[rows]), scheme)  # a rare class's bias would be slow to learn
    flat = weights.reshape(len(weights), -1)
    # A batch's noise grows with the features, and the steps must shrink to match.
    damping = max(0.5, len(variances) / (3 * _BATCH))
    for penalty in PENALTIES:
        penalties = np.append(np.full(len(variances), penalty), 0)
        rates = 1 / (damping * np.append(variances, 1) + 4 * penalties)
        shrink, rates = (values.astype(np.float32)[:, None] for values in (1 - rates * penalties, rates))
        order = np.concatenate([rng.permutation(rows) for _ in range(math.ceil(_LEAST_STEPS * _BATCH / len(rows)))])
        batches, total = np.array_split(order, len(order) // _BATCH), np.zeros_like(flat)
        for batch in batches:
            given = inputs[batch]
            slope = scheme.slope((given @ flat).reshape(len(batch), *wanted.shape[1:]), wanted[batch])
            flat *= shrink
            flat -= (given.T * (rates / len(batch))) @ slope.reshape(len(batch), -1)
            total += flat
        total /= len(batches)
        yield np.vstack([axes @ total[:-1], total[-1:]]).reshape(-1, *wanted.shape[1:]).transpose(2, 1, 0)


def _sparse_path(features: sparse.csr_array, targets: np.ndarray, scheme: Scheme) -> Iterator[np.ndarray]:
    """The same for n-grams, which are too many to turn, by Nesterov's method. They are centred only in effect."""
    wanted, items = np.ascontiguousarray(targets.transpose(0, 2, 1), np.float32), features.shape[0]
    centre = features.mean(axis=0).astype(np.float32)
    axis = np.random.default_rng(0).standard_normal(len(centre), np.float32)
    for _ in range(_MOST_PASSES // 2):  # to the axis of most variance, which limits the step
        along = features @ (axis := axis / (linalg.norm(axis) + LEAST_PROBABILITY))
        axis = features.T @ (along - along.mean()) / items
    bend = float(linalg.norm(axis)) / 2  # no scheme's loss has a curvature over 1/2
    bias = prior_logits(np.nan_to_num(wanted), scheme).astype(np.float32).ravel()
    weights = np.zeros((len(centre), len(bias)), np.float32)
    for penalty in PENALTIES.tolist():
        pace, ahead, bias_ahead = math.sqrt(1 + bend / penalty), weights, bias
        for _ in range(min(math.ceil(3 * pace), _MOST_PASSES)):
            logits = features @ ahead
            logits += bias_ahead - logits.mean(axis=0)
            slope = scheme.slope(logits.reshape(wanted.shape), wanted).reshape(items, -1).astype(np.float32)
            mean, momentum = slope.mean(axis=0), (pace - 1) / (pace + 1)
            new = (bend * ahead - features.T @ ((slope - mean) / items)) / (bend + penalty)
            new_bias = bias_ahead - 2 * mean
            ahead, bias_ahead = new + momentum * (new - weights), new_bias + momentum * (new_bias - bias)
            weights, bias = new, new_bias
        yield np.vstack([weights, bias - centre @ weights]).reshape(-1, *wanted.shape[1:]).transpose(2, 1, 0)


def _principal_axes(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal columns that span the features, and the variance along each. The penalty is the same along them."""
    items, width = features.shape
    gram = features.T @ features if width <= items else features @ features.T
    squares, vectors = linalg.eigh(gram.astype(float))
    used = squares > 1e-7 * squares[-1]
    squares, vectors = squares[used], vectors[:, used].astype(np.float32)
    axes = vectors if width <= items else features.T @ (vectors / np.sqrt(squares, dtype=np.float32))
    return axes, squares / items
