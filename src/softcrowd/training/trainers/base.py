"""What a trainer declares about itself. A study's jobs and reruns follow from the declaration."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from softcrowd.errors import InputError
from softcrowd.progress import Progress, silent
from softcrowd.sections import Section
from softcrowd.task import Task
from softcrowd.training.compute import Compute
from softcrowd.training.description import Description
from softcrowd.training.hub import Pretrained
from softcrowd.training.model import Model
from softcrowd.training.runs import Run
from softcrowd.training.splits import Split, study_split


@dataclass(frozen=True)
class Setup:
    """All that one training needs besides its data. ``settings`` is an instance of the trainer's class."""

    description: Description
    pretrained: Pretrained | None
    settings: Any
    compute: Compute
    seed: int
    progress: Progress = silent


class Trainer(ABC):
    """A new trainer needs ``model`` and ``fit``. A study then runs it by workflow/rules/generic.smk, a job a run.

    settings
        Its section of a study's config, under its name in the registry.
    rules, rule
        Its file in workflow/rules, and the rule there that trains.
    paired
        Whether one job trains all of a seed's runs on the same draw of the data. Their differences are then paired.
    reads
        What its jobs read: the ``task`` itself, tokenised or decoded ``inputs``, or frozen ``features``.
    revision
        Raise it when a change alters results. A paired trainer's jobs are cheap, and go by their source text.
    """

    model: ClassVar[type[Model]]
    settings: ClassVar[type[Section]] = Section
    needs_pretrained = False
    rules, rule = "generic", "train_model"
    paired = False
    reads: Literal["task", "inputs", "features"] = "task"
    revision = 1
    caption = "{trainer} trainer on {model}"

    @abstractmethod
    def fit(self, task: Task, targets: np.ndarray, split: Split, setup: Setup) -> Model:
        """Learn ``targets``, the voted items' soft labels. The model must not learn from ``split.validation``,
        unless it cross-validates. It raises ``Diverged`` if it finds no finite weights.
        """

    def run(self, task: Task, targets: np.ndarray, setup: Setup) -> tuple[Model | None, Run]:
        """One run of a study, with the logits that evaluation reads."""
        split = study_split(task, setup.seed)
        run = Run(setup.description.method, "diverged", 0, np.empty(0, np.float32), split.validation, split.gold)
        try:
            model = self.fit(task, targets, split, setup)
        except Diverged:
            return None, run
        model.compute = setup.compute
        validation = held_out_logits(model, task, split, setup.progress)
        test = model.logits(task.inputs(task.test), setup.progress)
        if np.isfinite(validation).all() and np.isfinite(test).all():
            run.status, run.validation_logits, run.test_logits = "ok", validation.astype("f4"), test.astype("f4")
        return model, run


class Diverged(InputError):
    """Training found no finite weights."""


def held_out_logits(model: Model, task: Task, split: Split, progress: Progress) -> np.ndarray:
    """The logits of the validation items, from weights that did not learn from them."""
    if model.cross_validated is not None:
        return model.cross_validated[split.validation]
    return model.logits(task.inputs(task.voted[split.validation]), progress)
