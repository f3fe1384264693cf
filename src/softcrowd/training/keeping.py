"""A study's runs as saved models, in the form that `fit` writes."""

from pathlib import Path

from softcrowd.errors import warn
from softcrowd.notes import Note
from softcrowd.task import Task
from softcrowd.training.calibrating import calibrated_run
from softcrowd.training.card import CARD, write_description
from softcrowd.training.description import Description
from softcrowd.training.hub import Pretrained
from softcrowd.training.runs import Run
from softcrowd.training.trainers.frozen import FrozenModel

_DIVERGED = "its run diverged. Try a lower learning_rate."


def keep_head(
    folder: Path,
    description: Description,
    task: Task,
    run: Run,
    pretrained: Pretrained | None,
    scaling: dict[str, list[float]],
) -> None:
    if run.status != "ok":
        _without_model(folder, description, _DIVERGED)
        return
    description = description.model_copy(update={"width": None if pretrained else len(scaling["mean"])})
    FrozenModel(calibrated_run(description, task, run), pretrained, scaling, run.head).write(folder)


def complete_model(folder: Path, description: Description, task: Task, run: Run) -> None:
    """Add the temperature and the card to the weights that the run's own job saved."""
    if run.status != "ok":
        _without_model(folder, description, _DIVERGED)
    elif all(path.name == CARD for path in folder.iterdir()):
        _without_model(
            folder, description, "its weights were deleted. Delete its file in results/runs to train it again."
        )
    else:
        write_description(folder, calibrated_run(description, task, run))


def _without_model(folder: Path, description: Description, reason: str) -> None:
    warn(Note("no_model", folder=folder, reason=reason))
    write_description(folder, description.model_copy(update={"unavailable": reason}))
