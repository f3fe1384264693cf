"""What is known of a task before its data is loaded."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from softcrowd.config import BuiltInSettings, Study
from softcrowd.datasets.registry import DATASETS
from softcrowd.errors import InputError
from softcrowd.study.checksums import Checksums
from softcrowd.study.steps import digest

NO_MODEL = "features"


@dataclass(frozen=True)
class TaskSpec:
    """``identity`` holds all that decides the task's data."""

    kind: str
    trainer: str
    model: str
    has_test_votes: bool
    identity: dict[str, Any]
    downloads: tuple[str, ...] = ()

    def recipe(self, trainer: str | None = None) -> str:
        """The folder name that keeps one trainer's and model's results apart from any other's."""
        return f"{trainer or self.trainer}-{slug(self.model)}"


def slug(model: str) -> str:
    """A safe folder name. Anything but a plain hub name gets a hash, so that no two models share one."""
    if len(model) < 100 and re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model, re.ASCII):
        return model.replace("/", "--")
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', Path(model).name)[:60].strip('-')}-{digest(model)[:8]}"


def specify(study: Study, name: str) -> TaskSpec:
    dataset, chosen = DATASETS[name], study.task_settings.get(name, BuiltInSettings())
    given = chosen.model_dump(exclude_none=True, include=set(dataset.options))
    options = {k: sorted(v) if isinstance(v, list) else v for k, v in {**dataset.options, **given}.items()}
    checksums = {source.name: source.sha256 for source in dataset.sources}
    identity = {"revision": dataset.revision, "options": options, "checksums": checksums}
    trainer = chosen.trainer or study.trainer
    if dataset.kind == "features":
        if trainer == "finetune":
            raise InputError(
                f"Task {name!r} has numeric features, so there is no model to fine-tune. "
                "Give it `trainer: frozen`, or choose other `tasks`."
            )
        model = NO_MODEL
    else:
        model = chosen.model or (study.models.image if dataset.kind == "image" else study.models.text)
    return TaskSpec(dataset.kind, trainer, model, dataset.has_test_votes, identity, tuple(checksums))


def model_identity(model: str, checksums: Checksums) -> dict[str, Any]:
    """A local folder is known by its contents, a hub model by its name."""
    folder = Path(model).expanduser()
    files = sorted(path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []
    return {"model": model, "contents": checksums.of_all(files) if files else None}
