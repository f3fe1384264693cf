"""Linear heads by the recipe that a study's `frozen` settings give, trained as one matrix."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from softcrowd.evaluation.f1 import macro_f1
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split
from softcrowd.training.streams import Stream

_MIN_STEPS_AN_EPOCH = 10
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False, "fused": True}


def _times_transposed(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """``left @ right.T``. On x86 it goes through oneDNN, which can be twice as fast as torch's default."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()):
        return left @ right.T
    return torch.nn.functional.linear(left.contiguous().to_mkldnn(), right.contiguous().to_mkldnn()).to_dense()


def train_heads(
    features: np.ndarray,
    targets: np.ndarray,
    names: Sequence[str],
    split: Split,
    *,
    seed: int,
    epochs: int = 10,
    batch_size: int = 128,
    learning_rate: float = 0.05,
    weight_decay: float = 0.03,
) -> list[Run]:
    """Train a head for each name on ``targets`` (items, heads, classes), and keep its best epoch.

    The heads share their start and their batches, but no gradient: Adam works element by element, so a
    head's result does not depend on its neighbours. The loss is the KL divergence, which for the one-hot
    rows of ``majority`` is the cross-entropy.
    """
    _, heads, k = targets.shape
    # Rows of about unit length let one learning rate serve any encoder. The last input is the bias.
    scale = torch.full((features.shape[1] + 1,), features.shape[1] ** -0.5)
    scale[-1] = 2  # so that a rare class's prior is learnt within the first steps
    inputs = torch.nn.functional.pad(torch.tensor(features, dtype=torch.float32), (0, 1), value=1).mul_(scale)
    # Class-major, so that the softmax runs along contiguous heads rather than over a few classes.
    wanted = torch.as_tensor(targets, dtype=torch.float32).transpose(1, 2).contiguous()
    rng = Stream.HEADS.of(seed)
    start = torch.tensor(rng.normal(0, 0.1, (k, 1, len(scale))), dtype=torch.float32)
    weights = start.repeat(1, heads, 1).view(k * heads, -1)
    mean, square = torch.zeros(2, *weights.shape)
    # The function rather than the class, whose first use imports the compiler: a third of a small job's time.
    state = [mean], [square], list[torch.Tensor](), [torch.zeros(())]

    steps = min(len(split.train), max(_MIN_STEPS_AN_EPOCH, math.ceil(len(split.train) / batch_size)))
    times_drawn = torch.tensor(np.bincount(split.train, minlength=len(inputs)), dtype=torch.float32)
    entropy = sum(times_drawn @ torch.special.entr(wanted[:, c]) for c in range(k))
    held_inputs = inputs[split.validation]
    runs = [Run(name, "ok", 0, np.empty(epochs, np.float32), split.validation, split.gold) for name in names]
    best, judged = np.full(heads, -1.0), split.gold >= 0
    for epoch in range(epochs):
        loss = torch.zeros(heads) - entropy
        for step, rows in enumerate(torch.from_numpy(rng.permutation(split.train)).tensor_split(steps)):
            batch, soft = inputs.index_select(0, rows), wanted.index_select(0, rows)
            log_probs = _times_transposed(batch, weights).view(-1, k, heads).log_softmax(dim=1)
            loss -= (soft * log_probs).sum(dim=(0, 1))
            error = log_probs.exp_().sub_(soft).view(len(rows), -1)
            gradient = _times_transposed(error.T, batch.T / len(rows))
            rate = learning_rate * (1 - (epoch * steps + step) / (epochs * steps))
            adamw([weights], [gradient], *state, lr=rate, weight_decay=weight_decay, **_ADAM)
        logits = _times_transposed(held_inputs, weights).view(-1, k, heads).permute(2, 0, 1).contiguous().numpy()
        for head, run in enumerate(runs):
            run.losses[epoch] = loss[head] / len(split.train)
            if not (np.isfinite(run.losses[epoch]) and np.isfinite(logits[head]).all()):
                run.status = "diverged"
            elif (score := macro_f1(logits[head, judged].argmax(axis=1), split.gold[judged])) >= best[head]:
                best[head], run.epoch, run.validation_logits = score, epoch + 1, logits[head].copy()
                run.head = (weights.view(k, heads, -1)[:, head] * scale).numpy()
    return runs
