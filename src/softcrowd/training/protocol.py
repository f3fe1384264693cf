"""The paper's protocol for one run, resumable at every epoch."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from softcrowd.files import atomic
from softcrowd.progress import Progress, silent
from softcrowd.task import Task
from softcrowd.training.inputs.base import Feed
from softcrowd.training.learner import Learner, scored
from softcrowd.training.losses import Losses
from softcrowd.training.runs import Run
from softcrowd.training.schedule import Schedule
from softcrowd.training.splits import Split, validation_f1
from softcrowd.training.streams import Stream

_STEPS_A_CHECK = 20  # reading the loss makes a GPU wait, so not at every step


class _Losses:
    """An epoch's losses. In float16 the scaler skips a step that overflows, so only a run of them is divergence."""

    def __init__(self, skips_overflows: bool) -> None:
        self._skips_overflows, self._values = skips_overflows, list[torch.Tensor]()

    def add(self, loss: torch.Tensor) -> None:
        self._values.append(loss)

    def diverged(self) -> bool:
        finite = torch.stack(self._values[-_STEPS_A_CHECK:]).isfinite()
        if self._skips_overflows:
            return len(finite) == _STEPS_A_CHECK and not finite.any()
        return not finite.all()

    def mean(self) -> float:
        values = torch.stack(self._values)
        return (values[values.isfinite()] if self._skips_overflows else values).mean().item()


def finetune(
    learner: Learner,
    feed: Feed,
    task: Task,
    targets: np.ndarray,
    split: Split,
    schedule: Schedule,
    *,
    method: str,
    seed: int,
    losses_of: Losses | None = None,
    checkpoint: Path | None = None,
    progress: Progress = silent,
    log: Callable[[str], None] = lambda line: None,
) -> Run:
    """Train on ``targets`` (voted items, classes), and leave the best epoch's weights in the model.

    The best has the highest validation F1, or else the least ``losses_of`` the validation logits.

    Each epoch draws its randomness from the seed and its own number, so a run that resumes from
    ``checkpoint`` ends as an unbroken one does.
    """
    held = np.isin([rows[0] for rows in feed.rows], split.validation)
    train, validation = np.flatnonzero(~held), np.flatnonzero(held)
    steps = math.ceil(len(train) / schedule.batch_size)
    parts = {"model": learner.model, "optimiser": learner.optimiser, "scaler": learner.scaler}
    state: dict[str, Any] = {"losses": [], "f1": -math.inf}
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            # Only a run in float16 has a state for the scaler, and the next device may choose another precision.
            if stored := saved.pop(name):
                part.load_state_dict(stored)
        state = saved
        log(f"Resuming after epoch {len(state['losses'])}.")

    def result(status: str, epoch: int = 0) -> Run:
        return Run(method, status, epoch, np.array(state["losses"], np.float32), split.validation, split.gold)

    for epoch in range(len(state["losses"]), schedule.epochs):
        rng = Stream.EPOCH.of(seed, epoch)
        torch.manual_seed(int(rng.integers(2**62)))
        order, losses = rng.permutation(train), _Losses(learner.scaler.is_enabled())
        learner.model.train()
        for step in range(steps):
            batch = order[step * schedule.batch_size : (step + 1) * schedule.batch_size]
            losses.add(learner.backward(feed, batch, targets, augment=(seed, epoch)))
            learner.update(schedule.rate(epoch * steps + step, schedule.epochs * steps))
            progress("training steps", epoch * steps + step + 1, schedule.epochs * steps)
            if step % _STEPS_A_CHECK == 0 and losses.diverged():
                break
        logits = np.zeros(targets.shape, np.float32)
        for rows, values in scored(learner.model, learner.hardware, feed, validation):
            logits[rows] = values
        state["losses"].append(losses.mean())
        if losses.diverged() or not math.isfinite(state["losses"][-1]) or not np.isfinite(logits).all():
            return result("diverged")
        held_out = logits[split.validation]
        f1 = -float(losses_of(held_out).mean()) if losses_of else validation_f1(task, split, held_out)
        if f1 >= state["f1"]:
            best = {name: value.to("cpu", copy=True) for name, value in learner.model.state_dict().items()}
            state |= {
                "f1": f1,
                "epoch": epoch + 1,
                "best": best,
                "logits": torch.tensor(held_out),
            }
        if checkpoint:
            # Through a Python file, so that a full disk is an OSError.
            with atomic(checkpoint) as partial, partial.open("wb") as handle:
                torch.save(state | {name: part.state_dict() for name, part in parts.items()}, handle)
        log(f"Epoch {epoch + 1}: loss {state['losses'][-1]:.4f}, validation F1 {f1:.4f}.")

    learner.model.load_state_dict(state["best"])
    run = result("ok", state["epoch"])
    run.validation_logits = state["logits"].numpy()
    return run
