"""A model with its optimiser: one training step, and scoring."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from softcrowd.progress import Progress, silent
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.training.devices import Hardware
from softcrowd.training.inputs.base import Feed
from softcrowd.training.pieces import scoring_pieces, training_pieces


def _divergence(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.kl_div(logits.log_softmax(dim=1), targets, reduction="sum")


def _binary_cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    known = (~targets.isnan()).float()
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known, reduction="sum")


def _squared_error(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return ((logits - targets.nan_to_num()).square() * ~targets.isnan()).sum() / 2


class Learner:
    def __init__(self, model: Any, hardware: Hardware, *, weight_decay: float = 0.0, scheme: Scheme = SINGLE) -> None:
        self._loss = _divergence if scheme.sums_to_one else _binary_cross_entropy
        if not scheme.has_classes:
            self._loss = _squared_error
        self.model, self.hardware = model.to(hardware.device), hardware
        self.optimiser = torch.optim.AdamW(model.parameters(), weight_decay=weight_decay, fused=True)
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)
        # A piece touches a few rows of the vocabulary. Adding just those to a standing gradient saves
        # filling and adding the whole table for each piece, which on a CPU rivals the model's own work.
        tables = [module for module in model.modules() if type(module) is torch.nn.Embedding]
        self._tables = [t for t in tables if t.weight.requires_grad] if hardware.device.type == "cpu" else []
        for table in self._tables:
            table.sparse, table.weight.grad = True, torch.zeros_like(table.weight)

    def backward(
        self, feed: Feed, batch: np.ndarray, targets: np.ndarray, augment: Sequence[int] | None = None
    ) -> torch.Tensor:
        """Set the gradient of the batch's mean KL loss, and return that loss.

        For the one-hot targets of ``majority`` it is the cross-entropy. For ticks, it is each class's binary one.
        """
        standing = [table.weight.grad for table in self._tables]
        self.optimiser.zero_grad()
        for table, gradient in zip(self._tables, standing, strict=True):
            table.weight.grad = None if gradient is None else gradient.zero_()
        device = self.hardware.device
        items, total = sum(len(feed.rows[index]) for index in batch), torch.zeros((), device=device)
        for piece in training_pieces(feed.lengths[batch], device.type, self.hardware.piece_size):
            soft = targets[np.concatenate([feed.rows[index] for index in batch[piece]])]
            with self.hardware.autocast():
                logits = feed.logits(self.model, batch[piece], augment)
            wanted = torch.as_tensor(soft, dtype=torch.float32, device=device)
            loss = self._loss(logits.float(), wanted) / items
            self.scaler.scale(loss).backward()
            total += loss.detach()
        return total

    def update(self, learning_rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.scaler.step(self.optimiser)
        self.scaler.update()


@torch.no_grad()
def scored(model: Any, hardware: Hardware, feed: Feed, examples: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and the logits of the ``examples``' items, a piece at a time."""
    model.eval()
    with hardware.autocast():  # one context, so that the weights are cast once
        for piece in scoring_pieces(feed.lengths[examples], hardware.device.type, hardware.piece_size):
            rows = np.concatenate([feed.rows[index] for index in examples[piece]])
            yield rows, feed.logits(model, examples[piece]).float().cpu().numpy()


def score_all(
    model: Any, hardware: Hardware, feeds: Iterable[Feed], items: int, progress: Progress = silent
) -> np.ndarray:
    """Logits of shape (items, classes)."""
    logits, done = np.empty((items, model.config.num_labels), np.float32), 0
    for feed in feeds:
        for rows, values in scored(model, hardware, feed, np.arange(len(feed.rows))):
            logits[rows] = values
            done += len(rows)
            progress("items scored", done, items)
    return logits
