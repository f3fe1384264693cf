"""What is known of a task, a model or an own method before any job runs."""

import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from softcrowd.config import BuiltInSettings, Study
from softcrowd.datasets.own_settings import OwnTask, TaskSettings
from softcrowd.datasets.registry import DATASETS
from softcrowd.errors import InputError
from softcrowd.files import write_text
from softcrowd.study.checksums import CACHE, Checksums
from softcrowd.study.steps import digest

NO_MODEL = "features"
OWN_TASK_REVISION = 1  # raise it when a change alters how users' files are read or split


@dataclass(frozen=True)
class TaskSpec:
    """``identity`` holds all that decides the task's data. ``paths`` says where a user's files are."""

    kind: str
    trainer: str
    model: str
    has_test_votes: bool
    identity: dict[str, Any]
    downloads: tuple[str, ...] = ()
    paths: dict[str, str] = field(default_factory=dict)

    def recipe(self, trainer: str | None = None) -> str:
        """The folder name that keeps one trainer's and model's results apart from any other's."""
        return f"{trainer or self.trainer}-{slug(self.model)}"


def slug(model: str) -> str:
    """A safe folder name. Anything but a plain hub name gets a hash, so that no two models share one."""
    if len(model) < 100 and re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model, re.ASCII):
        return model.replace("/", "--")
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', Path(model).name)[:60].strip('-') or 'model'}-{digest(model)[:8]}"


class Survey:
    """Looks at the user's files. A relative path starts from the working folder, or else from ``folders``."""

    def __init__(self, study: Study, folders: Sequence[Path]) -> None:
        self._study, self._folders, self.checksums = study, [Path(), *folders], Checksums()

    def task(self, name: str) -> TaskSpec:
        if name in self._study.own_tasks:
            try:
                return self._own_task(name, self._study.own_tasks[name])
            except InputError as error:
                flags = "\nIn a config, a flag is a key under `read`: --keep-case is `read: {keep_case: true}`."
                raise InputError(f"own_tasks.{name}: {error}" + flags * (" --" in str(error))) from None
        dataset, chosen = DATASETS[name], self._study.task_settings.get(name, BuiltInSettings())
        given = chosen.model_dump(exclude_none=True, include=set(dataset.options))
        options = {k: sorted(v) if isinstance(v, list) else v for k, v in {**dataset.options, **given}.items()}
        checksums = {source.name: source.sha256 for source in dataset.sources}
        identity = {"revision": dataset.revision, "options": options, "checksums": checksums}
        return TaskSpec(*self._recipe(name, dataset.kind, chosen), dataset.has_test_votes, identity, tuple(checksums))

    def model(self, model: str) -> dict[str, Any]:
        """A local folder is known by its contents, a hub model by its name."""
        folder = self.find(model)
        files = sorted(path for path in folder.iterdir() if path.is_file()) if folder and folder.is_dir() else []
        return {"model": model, "contents": self.checksums.of_all(files) if files else None}

    def method(self, name: str, task: str) -> tuple[Path, str | None]:
        """The file of an own method for one task, and its function if the file is code."""
        from softcrowd.labels.own import check_function

        entry, setting = self._study.own_methods[name], f"own_methods.{name}"
        if isinstance(entry, dict) and task not in entry:
            raise InputError(f"{setting} has no file for the task {task!r}. Add one.")
        source = entry[task] if isinstance(entry, dict) else entry.replace("{task}", task)
        if code := re.fullmatch(r"(.*\.py)(?::(.*))?", source):
            check_function(path := self._file(code[1], f"{setting}: "), code[2] or name)
            return path, code[2] or name
        return self._file(source, f"{setting}: "), None

    def find(self, name: str) -> Path | None:
        with suppress(OSError, ValueError, RuntimeError):
            return next((path for f in self._folders if (path := f / Path(name).expanduser()).exists()), None)
        return None

    def _file(self, name: str, place: str = "") -> Path:
        if not ((path := self.find(name)) and path.is_file()):
            folders = " or ".join(dict.fromkeys(str(folder.absolute()) for folder in self._folders))
            raise InputError(f"{place}There is no file {name!r} in {folders}. Check the path.")
        return path

    def _recipe(self, name: str, kind: str, chosen: TaskSettings) -> tuple[str, str, str]:
        trainer, models = chosen.trainer or self._study.trainer, self._study.models
        if kind != "features":
            return kind, trainer, chosen.model or (models.image if kind == "image" else models.text)
        if trainer == "finetune":
            raise InputError(
                f"Task {name!r} has numeric features, so there is no model to fine-tune. "
                "Give it `trainer: frozen`, or choose other `tasks`."
            )
        return kind, trainer, NO_MODEL

    def _own_task(self, name: str, own: OwnTask) -> TaskSpec:
        paths = {file: str(self._file(file)) for file in own.files}
        identity: dict[str, Any] = {
            "revision": OWN_TASK_REVISION,
            "own": own.model_dump(mode="json", exclude={"model", "trainer"}, exclude_defaults=True),
            "checksums": {file: self.checksums.of(Path(path)) for file, path in paths.items()},
        }
        facts = _checked(own, paths, CACHE / f"{digest([identity, paths])}.json")
        if facts["images"]:
            identity["checksums"]["(images)"] = self.checksums.of_all(map(Path, facts["images"]))
        return TaskSpec(*self._recipe(name, facts["kind"], own), facts["has_test_votes"], identity, paths=paths)


def _checked(own: OwnTask, paths: dict[str, str], record: Path) -> dict[str, Any]:
    """Build the task, so that bad input stops the study before any job. Unchanged files are checked once."""
    with suppress(OSError, ValueError):
        facts = json.loads(record.read_bytes())
        if all(Path(image).is_file() for image in facts["images"]):
            return facts
    from softcrowd.datasets.own import build

    with warnings.catch_warnings(action="ignore"):  # the job that stores the task reports them
        built = build(own, paths)
    votes = built.task.test_votes
    facts = {"kind": built.task.kind, "has_test_votes": votes is not None and len(votes) > 0}
    facts["images"] = [str(path) for path in built.image_files]
    with suppress(OSError):
        write_text(record, json.dumps(facts))
    return facts
