"""Our training step and test scoring beside transformers.Trainer with its defaults: same model, data and batch.

    python benchmarks/finetune.py --device cpu --task rte

The task's files come from SOFTCROWD_MIRROR or their URLs. Both sides get the same batches in the same order.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import transformers
from common import load_task

from softcrowd.training.compute import Compute
from softcrowd.training.devices import claim
from softcrowd.training.hub import fetch_model
from softcrowd.training.inputs.base import inputs_for
from softcrowd.training.inputs.sequences import SequenceFeed, Sequences
from softcrowd.training.learner import Learner
from softcrowd.training.learner import scored as score
from softcrowd.training.loading import new_classifier

WARM_UP, BATCH = 2, 8


def clock() -> float:
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter()


def timed(action: Callable[[], Any]) -> float:
    start = clock()
    action()
    return clock() - start


def records(sequences: Sequences, chosen: np.ndarray, gold: np.ndarray, tagging: bool) -> Iterator[dict[str, Any]]:
    for index in chosen:
        labels = gold[sequences.rows[index]]
        by_token = np.full(len(sequences.ids[index]), -100)
        if tagging:
            by_token[sequences.marks[index] == 1] = labels
        yield {"input_ids": sequences.ids[index].tolist(), "labels": by_token.tolist() if tagging else int(labels[0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--task", default="rte", choices=["rte", "pos", "hs_brexit"])
    parser.add_argument("--model", default="FacebookAI/roberta-base")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--scored", type=int, default=400, help="test examples to score")
    options = parser.parse_args()

    scratch = tempfile.TemporaryDirectory()
    task, folder = load_task(options.task), fetch_model(options.model).folder
    inputs, tagging, rng = inputs_for(task.kind, folder, 512), bool(task.kind.unit), np.random.default_rng(0)
    train, test = (inputs.tokenise(task.inputs(rows)) for rows in (task.voted, task.test))
    order = rng.integers(len(train.ids), size=(WARM_UP + options.steps) * BATCH)
    scored, gold = rng.permutation(len(test.ids))[: options.scored], task.gold[task.voted]

    def theirs() -> tuple[float, float]:
        ends = []

        class Stopwatch(transformers.TrainerCallback):
            def on_step_end(self, *_: Any, **__: Any) -> None:
                ends.append(clock())

        # Its defaults, but for one pass in the given order, and no checkpoint or progress bar.
        quiet = {
            "num_train_epochs": 1,
            "train_sampling_strategy": "sequential",
            "save_strategy": "no",
            "disable_tqdm": True,
        }
        collator = transformers.DataCollatorForTokenClassification if tagging else transformers.DataCollatorWithPadding
        trainer = transformers.Trainer(
            new_classifier(inputs.classifier, folder, task.classes, 0),
            transformers.TrainingArguments(scratch.name, use_cpu=options.device == "cpu", **quiet),
            collator(inputs.tokenizer),
            list(records(train, order, gold, tagging)),
            callbacks=[Stopwatch()],
        )
        trainer.train()
        examples = list(records(test, scored, task.gold[task.test], tagging))
        return ends[-1] - ends[WARM_UP - 1], timed(lambda: trainer.predict(examples))

    def ours(precision: str) -> tuple[str, float, float]:
        with claim(Compute(device=options.device, precision=precision)) as hardware:
            learner = Learner(new_classifier(inputs.classifier, folder, task.classes, 0).train(), hardware)
            feed, targets, ends = SequenceFeed(train, inputs.pool), np.eye(len(task.classes))[gold], []
            for batch in order.reshape(-1, BATCH):
                learner.backward(feed, batch, targets)
                learner.update(2e-5)
                ends.append(clock())
            scoring = timed(lambda: list(score(learner.model, hardware, SequenceFeed(test, inputs.pool), scored)))
            return f"softcrowd, {hardware.dtype} on {hardware.device}", ends[-1] - ends[WARM_UP - 1], scoring

    rows = [("transformers.Trainer", *theirs()), ours("float32"), ours("auto")]
    for name, training, scoring in rows:
        print(
            f"{name:36} {training / options.steps:6.3f} s a step ({rows[0][1] / training:.2f}x)   "
            f"{len(scored) / scoring:7.1f} test examples a second ({rows[0][2] / scoring:.2f}x)"
        )


if __name__ == "__main__":
    main()
