"""A model with its optimiser: one training step, and scoring."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from softcrowd.training.devices import Hardware
from softcrowd.training.feeds import Feed
from softcrowd.training.loading import load, load_tokenizer
from softcrowd.training.pieces import scoring_pieces, training_pieces

_HEADS = {"tokens": "AutoModelForTokenClassification", "image": "AutoModelForImageClassification"}


def load_classifier(folder: Path, kind: str, classes: Sequence[str], seed: int) -> Any:
    """The pretrained model under a new head, which ``seed`` draws."""
    torch.manual_seed(seed)
    model = load(
        _HEADS.get(kind, "AutoModelForSequenceClassification"),
        folder,
        kind,
        id2label=dict(enumerate(classes)),
        label2id={name: number for number, name in enumerate(classes)},
        ignore_mismatched_sizes=True,
        dtype=torch.float32,
    )
    if kind != "image" and getattr(model.config, "pad_token_id", None) is None:
        model.config.pad_token_id = load_tokenizer(folder, kind).pad_token_id
    return model


class Learner:
    def __init__(
        self, model: Any, hardware: Hardware, *, weight_decay: float = 0.0, piece_size: int | None = None
    ) -> None:
        self.model, self._hardware, self._piece_size = model.to(hardware.device), hardware, piece_size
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

        For the one-hot targets of ``majority`` it is the cross-entropy.
        """
        standing = [table.weight.grad for table in self._tables]
        self.optimiser.zero_grad()
        for table, gradient in zip(self._tables, standing, strict=True):
            table.weight.grad = None if gradient is None else gradient.zero_()
        device = self._hardware.device
        items, total = sum(len(feed.rows[index]) for index in batch), torch.zeros((), device=device)
        for piece in training_pieces(feed.lengths[batch], device.type, self._piece_size):
            soft = targets[np.concatenate([feed.rows[index] for index in batch[piece]])]
            with self._hardware.autocast():
                logits = feed.logits(self.model, batch[piece], augment)
            wanted = torch.as_tensor(soft, dtype=torch.float32, device=device)
            loss = torch.nn.functional.kl_div(logits.float().log_softmax(dim=1), wanted, reduction="sum") / items
            self.scaler.scale(loss).backward()
            total += loss.detach()
        return total

    def update(self, learning_rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.scaler.step(self.optimiser)
        self.scaler.update()

    @torch.no_grad()
    def score(
        self, feed: Feed, examples: np.ndarray, out: np.ndarray, done: Callable[[int], None] | None = None
    ) -> None:
        """Write the logits of the ``examples``' items into their rows of ``out``. ``done`` hears each piece's size."""
        self.model.eval()
        with self._hardware.autocast():  # one context, so that the weights are cast once
            for piece in scoring_pieces(feed.lengths[examples], self._hardware.device.type, self._piece_size):
                rows = np.concatenate([feed.rows[index] for index in examples[piece]])
                out[rows] = feed.logits(self.model, examples[piece]).float().cpu().numpy()
                if done:
                    done(len(rows))
