"""Our training step and test scoring beside transformers.Trainer with its defaults: same model, data and batch.

    python benchmarks/finetune.py --device cpu --task rte

The task's files come from SOFTCROWD_MIRROR or their URLs. Both sides get the same batches in the same order.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from common import load_task

from softcrowd.datasets.task import Items
from softcrowd.training.devices import claim
from softcrowd.training.feeds import TextFeed
from softcrowd.training.hub import fetch_model
from softcrowd.training.learner import Learner, load_classifier
from softcrowd.training.loading import load_tokenizer
from softcrowd.training.texts import Sequences, tokenise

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
    load_task(options.task).write(*(Path(scratch.name, f"{name}.parquet") for name in "ivt"), {})
    items, (folder, _) = Items(Path(scratch.name, "i.parquet")), fetch_model(options.model)
    tokenizer, tagging, rng = load_tokenizer(folder, items.kind), items.kind == "tokens", np.random.default_rng(0)
    train, test = (tokenise(items, rows, tokenizer, 512) for rows in (items.voted, items.test))
    order = rng.integers(len(train.ids), size=(WARM_UP + options.steps) * BATCH)
    scored, gold = rng.permutation(len(test.ids))[: options.scored], items.gold[items.voted]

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
            load_classifier(folder, items.kind, items.classes, 0),
            transformers.TrainingArguments(scratch.name, use_cpu=options.device == "cpu", **quiet),
            collator(tokenizer),
            list(records(train, order, gold, tagging)),
            callbacks=[Stopwatch()],
        )
        trainer.train()
        examples = list(records(test, scored, items.gold[items.test], tagging))
        return ends[-1] - ends[WARM_UP - 1], timed(lambda: trainer.predict(examples))

    def ours(precision: str) -> tuple[str, float, float]:
        with claim(options.device, precision) as hardware:
            learner = Learner(load_classifier(folder, items.kind, items.classes, 0).train(), hardware)
            feed, targets, ends = TextFeed(train), np.eye(len(items.classes))[gold], []
            for batch in order.reshape(-1, BATCH):
                learner.backward(feed, batch, targets)
                learner.update(2e-5)
                ends.append(clock())
            logits = np.empty((len(items.test), len(items.classes)), np.float32)
            scoring = timed(lambda: learner.score(TextFeed(test), scored, logits))
            return f"softcrowd, {hardware.dtype} on {hardware.device}", ends[-1] - ends[WARM_UP - 1], scoring

    rows = [("transformers.Trainer", *theirs()), ours("float32"), ours("auto")]
    for name, training, scoring in rows:
        print(
            f"{name:36} {training / options.steps:6.3f} s a step ({rows[0][1] / training:.2f}x)   "
            f"{len(scored) / scoring:7.1f} test examples a second ({rows[0][2] / scoring:.2f}x)"
        )


if __name__ == "__main__":
    main()
