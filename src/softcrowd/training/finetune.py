"""The paper's protocol for one run, resumable at every epoch."""

import math
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from softcrowd.evaluation.f1 import macro_f1
from softcrowd.files import atomic
from softcrowd.training.feeds import Feed
from softcrowd.training.learner import Learner
from softcrowd.training.loading import load_tokenizer
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split

_STEPS_A_CHECK = 20  # reading the loss makes a GPU wait, so not at every step


@dataclass(frozen=True)
class Schedule:
    epochs: int = 5
    batch_size: int = 8
    learning_rate: float = 2e-5
    warmup_steps: int = 200

    def rate(self, step: int, total: int) -> float:
        """Linear from 0 up to the peak after the warm-up, then down to 0."""
        if step < self.warmup_steps:
            return self.learning_rate * step / self.warmup_steps
        return self.learning_rate * (total - step) / (total - self.warmup_steps)


def finetune(
    learner: Learner,
    feed: Feed,
    targets: np.ndarray,
    split: Split,
    schedule: Schedule,
    *,
    method: str,
    seed: int,
    checkpoint: Path,
    progress: Callable[[str], None] = print,
) -> Run:
    """Train on ``targets`` (voted items, classes), and leave the best epoch's weights in the model.

    Each epoch draws its randomness from the seed and its own number, so a run that resumes from
    ``checkpoint`` ends as an unbroken one does.
    """
    held = np.isin([rows[0] for rows in feed.rows], split.validation)
    train, validation = np.flatnonzero(~held), np.flatnonzero(held)
    steps = math.ceil(len(train) / schedule.batch_size)
    parts = {"model": learner.model, "optimiser": learner.optimiser, "scaler": learner.scaler}
    state: dict[str, Any] = {"losses": [], "f1": -1.0}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved.pop(name))
        state = saved
        print(f"Resuming after epoch {len(state['losses'])}.")

    def result(status: str, epoch: int = 0) -> Run:
        return Run(method, status, epoch, np.array(state["losses"], np.float32), split.validation, split.gold)

    for epoch in range(len(state["losses"]), schedule.epochs):
        rng = np.random.default_rng([seed, 3, epoch])
        torch.manual_seed(int(rng.integers(2**62)))
        order, loss = rng.permutation(train), torch.zeros((), device=learner.model.device)
        learner.model.train()
        for step in range(steps):
            batch = order[step * schedule.batch_size : (step + 1) * schedule.batch_size]
            loss += learner.backward(feed, batch, targets, augment=(seed, epoch))
            learner.update(schedule.rate(epoch * steps + step, schedule.epochs * steps))
            progress(f"epoch {epoch + 1} of {schedule.epochs}, step {step + 1} of {steps}")
            if step % _STEPS_A_CHECK == 0 and not loss.isfinite():
                break
        logits = np.zeros(targets.shape, np.float32)
        learner.score(feed, validation, logits)
        state["losses"].append(loss.item() / steps)
        if not (loss.isfinite() and np.isfinite(logits).all()):
            return result("diverged")
        f1 = macro_f1(logits[split.validation].argmax(axis=1), split.gold)
        if f1 >= state["f1"]:
            best = {name: value.to("cpu", copy=True) for name, value in learner.model.state_dict().items()}
            state |= {
                "f1": f1,
                "epoch": epoch + 1,
                "best": best,
                "logits": torch.tensor(logits[split.validation]),
            }
        # Through a Python file, so that a full disk is an OSError.
        with atomic(checkpoint) as partial, partial.open("wb") as handle:
            torch.save(state | {name: part.state_dict() for name, part in parts.items()}, handle)
        print(f"Epoch {epoch + 1}: loss {state['losses'][-1]:.4f}, validation F1 {f1:.4f}.", flush=True)

    learner.model.load_state_dict(state["best"])
    run = result("ok", state["epoch"])
    run.validation_logits = state["logits"].numpy()
    return run


def score_test(
    learner: Learner, run: Run, feeds: Iterable[Feed], shape: tuple[int, int], progress: Callable[[str], None] = print
) -> None:
    """Give a run its test logits, or mark it diverged if they are not finite."""
    logits, scored = np.empty(shape, np.float32), 0

    def done(items: int) -> None:
        nonlocal scored
        scored += items
        progress(f"{scored:,} of {shape[0]:,} test items scored")

    for feed in feeds:
        learner.score(feed, np.arange(len(feed.rows)), logits, done)
    if np.isfinite(logits).all():
        run.test_logits = logits
    else:
        run.status = "diverged"


def keep_model(model: Any, source: Path, kind: str, target: Path) -> None:
    """Save what ``from_pretrained`` needs. The folder appears whole or not at all."""
    partial = target.with_name(f".{target.name}.saving")
    shutil.rmtree(partial, ignore_errors=True)
    model.save_pretrained(partial)
    if kind == "image":
        shutil.copyfile(source / "preprocessor_config.json", partial / "preprocessor_config.json")
    else:
        load_tokenizer(source, kind).save_pretrained(partial)
    shutil.rmtree(target, ignore_errors=True)
    partial.rename(target)
