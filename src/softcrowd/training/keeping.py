"""A study's runs as saved models, in the form that `fit` writes."""

from pathlib import Path

from softcrowd.errors import warn
from softcrowd.notes import Note
from softcrowd.task import Task
from softcrowd.training.calibrating import calibrated, held_out_of_run
from softcrowd.training.card import CARD, write_description
from softcrowd.training.deciding import held_out_table, write_held_out
from softcrowd.training.description import Description
from softcrowd.training.encoders import encoder_of
from softcrowd.training.hub import Pretrained
from softcrowd.training.image_reading import WHOLE, ImageReading
from softcrowd.training.ngrams import Summary
from softcrowd.training.runs import Run
from softcrowd.training.trainers.frozen import FrozenModel, OnFeatures, OnNgrams
from softcrowd.training.trainers.registry import TRAINERS

_DIVERGED = "its run diverged. Try a lower learning_rate."


def keep_head(
    folder: Path,
    description: Description,
    task: Task,
    run: Run,
    pretrained: Pretrained | None,
    scaling: dict[str, list[float]],
    images: ImageReading = WHOLE,
) -> None:
    """``scaling`` and ``images`` are as in the voted items' features. For n-grams, the task needs its inputs."""
    if run.status != "ok":
        _without_model(folder, description, _DIVERGED)
        return
    description = _with_epoch(description, run)
    if task.kind.modality and not pretrained:
        summary = Summary.of(task.kind, task.inputs(task.voted))
        model = FrozenModel(description, None, OnNgrams(summary.vocabulary, summary.on_ngrams(run.head)))
    else:
        facts = {"width": None if pretrained else len(scaling["mean"]), "images": images}
        description = description.model_copy(update=facts)
        model = FrozenModel(description, OnFeatures(encoder_of(description, pretrained), scaling, run.head), None)
    model.calibrate(held_out_of_run(task, run))
    model.write(folder)


def complete_model(folder: Path, description: Description, task: Task, run: Run) -> None:
    """Add the temperature and the card to the weights that the run's own job saved."""
    if run.status != "ok":
        _without_model(folder, description, _DIVERGED)
    elif all(path.name == CARD for path in folder.iterdir()):
        _without_model(
            folder, description, "its weights were deleted. Delete its file in results/runs to train it again."
        )
    else:
        held = held_out_of_run(task, run)
        description = calibrated(_with_epoch(description, run), held)
        write_held_out(folder, description, held_out_table(description, held))
        write_description(folder, TRAINERS[description.trainer].model.completed(folder, description))


def _with_epoch(description: Description, run: Run) -> Description:
    return description.model_copy(update={"chosen": {"epoch": run.epoch} if run.epoch else {}})


def _without_model(folder: Path, description: Description, reason: str) -> None:
    warn(Note("no_model", folder=folder, reason=reason))
    write_description(folder, description.model_copy(update={"unavailable": reason}))
