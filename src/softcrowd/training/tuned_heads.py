"""Linear heads that each choose their own penalty on the validation set, trained as one matrix without torch."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import optimize

from softcrowd.evaluation.predictions import LEAST_PROBABILITY, Predictions
from softcrowd.schemes.scheme import Scheme
from softcrowd.training.judges import prior_logits
from softcrowd.training.linear import principal_axes
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split
from softcrowd.training.streams import Stream

# On the squared weights of standardised features, beside the mean loss. Strongest first, as each fit starts the next.
PENALTIES = np.logspace(0.5, -4, 10)
_BATCH, _LEAST_STEPS = 128, 50  # for each penalty
_PATIENCE = 2  # a head stops after this many penalties that do no better
_UNJUDGED_EPOCHS = 4  # where no validation item has a label, the penalty is then 0.1
_LOG_SHARPNESS = (-1.5, 4.5)


def tune_heads(
    features: np.ndarray,
    targets: np.ndarray,
    names: Sequence[str],
    split: Split,
    scheme: Scheme,
    judge: Callable[[np.ndarray], Predictions] | None,
    seed: int,
) -> list[Run]:
    """Train a head for each name on ``targets`` (items, heads, classes). An epoch is one of the ``PENALTIES``.

    No method is favoured: all heads try the same penalties on the same batches, and each is judged on the same
    validation labels at its own best temperature. A head does not depend on its neighbours.
    """
    held = np.c_[features[split.validation], np.ones(len(split.validation))].astype(np.float32)
    searches = [_Search(held, judge) for _ in names]
    for heads in _path(features, targets, split.train, scheme, Stream.HEADS.of(seed)):
        for search, head in zip(searches, heads, strict=True):
            if not search.is_over:
                search.add(head)
        if all(search.is_over for search in searches):
            break
    runs = [Run(name, "diverged", 0, np.empty(0, np.float32), split.validation, split.gold) for name in names]
    for run, search, own in zip(runs, searches, targets[split.validation].transpose(1, 0, 2), strict=True):
        if search.heads:
            weights = search.weights()
            blend = np.average(search.heads[: len(weights)], axis=0, weights=weights)
            run.head = _as_sure_as(own, blend, held, scheme).astype(np.float32)
            run.status, run.epoch, run.validation_logits = "ok", len(weights), held @ run.head.T
    return runs


class _Search:
    """One method's heads, penalty by penalty, and their losses on the validation items ``held``."""

    def __init__(self, held: np.ndarray, judge: Callable[[np.ndarray], Predictions] | None) -> None:
        self._held, self._judge, self._losses = held, judge, list[np.ndarray]()
        self.heads: list[np.ndarray] = []
        self.is_over = False

    def add(self, head: np.ndarray) -> None:
        if not np.isfinite(head).all():
            self.is_over = True
            return
        self.heads.append(head.copy())
        if self._judge is None:
            self.is_over = len(self.heads) == _UNJUDGED_EPOCHS
            return
        probs, gold = self._judge(self._held @ head.T).scaled().choices()
        self._losses.append(-np.log(probs[np.arange(len(gold)), gold].clip(LEAST_PROBABILITY)))
        self.is_over = len(self.heads) - 1 - self._best() >= _PATIENCE

    def _best(self) -> int:
        return int(np.mean(self._losses, axis=1).argmin())

    def weights(self) -> np.ndarray:
        """The best head is blended with those of stronger penalties, each as far as it could be as good.

        Like the one-standard-error rule, this leans to strong penalties, which do better under a shift. Unlike it,
        it has no jumps, which would be noise in every comparison of two methods.
        """
        if not self._losses:
            return np.eye(len(self.heads))[-1]
        best = self._best()
        excess = np.array(self._losses[: best + 1]) - self._losses[best]
        errors = excess.std(axis=1) / math.sqrt(excess.shape[1]) + LEAST_PROBABILITY
        return np.exp(-np.square(excess.mean(axis=1) / errors) / 2)


def _as_sure_as(labels: np.ndarray, head: np.ndarray, held: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The head, scaled to fit its own method's ``labels`` of the ``held`` items. No label or CLL changes.

    A penalty makes a head timid. Unscaled, its ECE and TVD would show the penalty and not the labels.
    """
    labelled = scheme.has_label(labels)
    logits, labels, doubt = (held[labelled] @ head.T).astype(float), labels[labelled], 1 / (labelled.sum() + 1)
    wanted = (1 - doubt) * labels + doubt * scheme.probabilities(np.zeros(labels.shape))

    def loss(log_sharpness: float) -> float:
        return scheme.loss(logits * np.exp(log_sharpness), wanted)[0]

    found = optimize.minimize_scalar(loss, bounds=_LOG_SHARPNESS, method="bounded", options={"xatol": 1e-3})
    return head * np.exp(found.x)


def _path(
    features: np.ndarray, targets: np.ndarray, rows: np.ndarray, scheme: Scheme, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The heads at each penalty, of shape (heads, classes, features + 1), by averaged stochastic gradient descent.

    It works along the features' principal axes, with a step for each that suits its variance.
    """
    features = features.astype(np.float32)
    axes, variances = principal_axes(features)
    inputs = np.c_[features @ axes, np.ones(len(features), np.float32)]
    wanted = np.ascontiguousarray(targets.transpose(0, 2, 1), np.float32)  # the softmax then runs along the heads
    weights = np.zeros((inputs.shape[1], *wanted.shape[1:]), np.float32)
    weights[-1] = prior_logits(wanted[rows], scheme)  # a rare class's bias would be slow to learn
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
