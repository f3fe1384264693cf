"""Fine-tune a whole pretrained model, by the paper's protocol."""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from softcrowd.callers import option
from softcrowd.items import KINDS
from softcrowd.progress import Progress, silent
from softcrowd.task import Task
from softcrowd.training.calibrating import HeldOut
from softcrowd.training.description import Description
from softcrowd.training.image_reading import PROTOCOL
from softcrowd.training.inputs.base import Feed, Inputs, inputs_for
from softcrowd.training.model import Model
from softcrowd.training.runs import Run
from softcrowd.training.schedule import Schedule
from softcrowd.training.splits import Split, study_split
from softcrowd.training.trainers.base import Diverged, Setup, Trainer

if TYPE_CHECKING:
    from softcrowd.training.devices import Hardware

_WARMUP_SHARE = 0.1


class FinetunedModel(Model):
    """Its folder is also one that ``from_pretrained`` loads. The temperature is folded into its head for that."""

    def __init__(self, description: Description, network: Any, inputs: Inputs) -> None:
        super().__init__(description)
        self.network, self.inputs = network, inputs

    def logits(self, inputs: pd.DataFrame, progress: Progress = silent) -> np.ndarray:
        from softcrowd.training.devices import claim
        from softcrowd.training.learner import score_all

        with claim(self.compute) as hardware:
            feeds = self.inputs.feeds(self.inputs.prepare(inputs))
            return score_all(self.network.to(hardware.device), hardware, feeds, len(inputs), progress).astype(float)

    def truncated(self, inputs: pd.DataFrame) -> int:
        return self.inputs.truncated(inputs)

    def calibrate(self, held: HeldOut) -> None:
        super().calibrate(held)
        self._fold()

    def write(self, folder: Path) -> None:
        self._fold()
        super().write(folder)

    def _fold(self) -> None:
        from softcrowd.training.loading import scale_head

        about = self.description
        if (about.temperature, about.centre, about.spread) != (1, 0, 1):
            folded = about.folded_temperature * about.temperature
            scale_head(self.network, about.spread / folded, about.centre)
            plain = {"temperature": 1.0, "centre": 0.0, "spread": 1.0}
            self.description = about.model_copy(update={"folded_temperature": folded, **plain})

    @classmethod
    def completed(cls, folder: Path, description: Description) -> Description:
        """It may be stopped and repeated at any point, as the config goes in first."""
        model = cls.load(folder, description.model_copy(update={"images": PROTOCOL}))
        model._fold()
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staged:
            model.save_weights(Path(staged))
            for path in sorted(Path(staged).iterdir(), key=lambda path: path.name != "config.json"):
                path.replace(folder / path.name)
        return model.description

    def save_weights(self, folder: Path) -> None:
        from softcrowd.training.loading import save_network

        save_network(folder, self.network, self.inputs)

    @classmethod
    def load(cls, folder: Path, description: Description) -> Self:
        from softcrowd.training.loading import load_classifier

        inputs = inputs_for(
            KINDS[description.columns.kind], folder.absolute(), description.max_length, description.images
        )
        return cls(description, load_classifier(inputs.classifier, folder), inputs)


class Finetune(Trainer):
    model = FinetunedModel
    settings = Schedule
    needs_pretrained = True
    rules, rule = "finetune", "finetune_model"
    reads = "inputs"
    caption = "fine-tuned {model}"

    def fit(self, task: Task, targets: np.ndarray, split: Split, setup: Setup) -> FinetunedModel:
        from softcrowd.training.devices import claim

        inputs = _inputs(task, setup)
        feed, schedule = inputs.feed(inputs.prepare(task.inputs(task.voted))), setup.settings
        if "warmup_steps" not in schedule.model_fields_set:  # on a small set, the paper's 200 would be most steps
            steps = schedule.epochs * math.ceil(len(feed.rows) / schedule.batch_size)
            schedule = schedule.model_copy(
                update={"warmup_steps": min(schedule.warmup_steps, int(_WARMUP_SHARE * steps))}
            )
        with claim(setup.compute) as hardware:
            model, run = _train(inputs, feed, task, targets, split, replace(setup, settings=schedule), hardware)
        if run.status != "ok":
            raise Diverged(
                f"Training diverged. "
                f"Set a lower {option('settings.learning_rate')}, or {option('precision', 'float32')}."
            )
        model.description = model.description.model_copy(update={"chosen": {"epoch": run.epoch}})
        return model


def finetune_run(
    task: Task,
    targets: np.ndarray,
    setup: Setup,
    hardware: "Hardware",
    *,
    voted: Iterable[pa.Table],
    test: Iterable[pa.Table],
    checkpoint: Path,
    log: Callable[[str], None],
) -> tuple[FinetunedModel, Run]:
    """One run of a study, on the ``voted`` and ``test`` inputs that were prepared once for all its runs."""
    from softcrowd.training.learner import score_all

    setup = replace(setup, description=setup.description.model_copy(update={"images": PROTOCOL}))
    inputs, split = _inputs(task, setup), study_split(task, setup.seed)
    model, run = _train(
        inputs, inputs.feed(voted), task, targets, split, setup, hardware, checkpoint=checkpoint, log=log
    )
    if run.status == "ok":
        logits = score_all(model.network, hardware, inputs.feeds(test), len(task.test), setup.progress)
        if np.isfinite(logits).all():
            run.test_logits = logits
        else:
            run.status = "diverged"
    return model, run


def _inputs(task: Task, setup: Setup) -> Inputs:
    assert setup.pretrained
    return inputs_for(task.kind, setup.pretrained.folder, setup.description.max_length, setup.description.images)


def _train(
    inputs: Inputs,
    feed: Feed,
    task: Task,
    targets: np.ndarray,
    split: Split,
    setup: Setup,
    hardware: "Hardware",
    **options: Any,
) -> tuple[FinetunedModel, Run]:
    from softcrowd.training.learner import Learner
    from softcrowd.training.loading import new_classifier
    from softcrowd.training.losses import against_soft
    from softcrowd.training.protocol import finetune

    about = setup.description
    network = new_classifier(inputs.classifier, inputs.folder, about.classes or ["label"], setup.seed)
    inputs.adapt(network)
    if not task.scheme.has_classes:
        network.config.problem_type = "regression"
    elif not task.scheme.sums_to_one:  # so that a pipeline applies a sigmoid
        network.config.problem_type = "multi_label_classification"
    learner = Learner(network, hardware, weight_decay=setup.settings.weight_decay, scheme=task.scheme)
    options |= {"method": about.method, "seed": setup.seed, "progress": setup.progress}
    if about.is_soft:
        options["losses_of"] = against_soft(task.scheme, targets[split.validation])
    run = finetune(learner, feed, task, targets, split, setup.settings, **options)
    network.zero_grad()
    return FinetunedModel(about, network, inputs), run


TRAINER = Finetune()
