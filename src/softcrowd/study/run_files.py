"""The files of a job that trains one run: its checkpoints, its result and its kept model."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from softcrowd.files import link, write_text
from softcrowd.items import InputColumns
from softcrowd.study.job import Job
from softcrowd.task import Task
from softcrowd.training.compute import Compute
from softcrowd.training.description import Description, describe
from softcrowd.training.hub import Pretrained, recorded_model
from softcrowd.training.model import Model
from softcrowd.training.runs import Run, write_runs
from softcrowd.training.trainers.base import Setup
from softcrowd.training.trainers.registry import TRAINERS


def described(job: Job, task: Task, facts: Mapping[str, Any]) -> tuple[Description, Pretrained | None]:
    """The description of the job's model, from the plan's ``model_facts``, and its pretrained model."""
    pretrained = next(map(recorded_model, job.input["model"]), None)
    columns = InputColumns(facts["columns"]["form"], tuple(facts["columns"]["names"]))
    description = describe(task, facts["trainer"], job.settings["method"], columns, pretrained, facts["max_length"])
    return description.model_copy(update={"target": task.target}), pretrained


def setup_of(job: Job, task: Task) -> Setup:
    description, pretrained = described(job, task, job.untracked)
    settings = TRAINERS[description.trainer].settings(**job.settings["recipe"])
    return Setup(description, pretrained, settings, Compute(**job.compute), job.settings["seed"], job.progress)


class RunFiles:
    """Neither the checkpoints nor the model is a declared output: Snakemake would delete those on a restart.

    It also deletes a finished run's file when a later job of its batch fails, or when it was killed before it
    heard back. A spare link beside the checkpoints then saves training the run again.
    """

    def __init__(self, job: Job) -> None:
        self._job, self._output = job, Path(job.output[0])
        run = self._output.relative_to("results/runs").with_suffix("")
        self._checkpoints, self._kept = "results/checkpoints" / run, "results/models" / run
        self.checkpoint, self._spare = (self._checkpoints / f"{job.key}{ending}" for ending in (".pt", ".parquet"))

    def restore(self) -> bool:
        if not (self._spare.is_file() and (self._kept.is_dir() or not self._job.settings["keep_model"])):
            return False
        print("This run had finished already.")
        link(self._spare, self._output)
        return True

    def store(self, model: Model | None, run: Run, classes: list[str]) -> None:
        if self._job.settings["keep_model"]:
            write_text(self._output.with_suffix(".kept"), f"{self._kept}\n")
            self._keep(model if run.status == "ok" else None)
        if run.status != "ok":
            self._job.say("The run diverged, and stays out of every average. Try a lower learning_rate.")
        write_runs(self._output, [run], classes, {**self._job.about, "trainer": self._job.untracked["trainer"]})
        shutil.rmtree(self._checkpoints, ignore_errors=True)
        link(self._output, self._spare)

    def _keep(self, model: Model | None) -> None:
        """The folder appears whole or not at all."""
        partial = self._kept.with_name(f".{self._kept.name}.saving")
        for folder in (partial, self._kept):
            shutil.rmtree(folder, ignore_errors=True)
        if model:
            partial.mkdir(parents=True)
            model.save_weights(partial)
            partial.rename(self._kept)
