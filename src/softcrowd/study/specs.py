"""What is known of a task, a model or an own method before any job runs."""

import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from softcrowd.callers import called_from
from softcrowd.datasets.own_settings import OwnTask, TaskSettings
from softcrowd.datasets.registry import DATASETS
from softcrowd.errors import InputError, SettingError, quoted
from softcrowd.files import relative, write_text
from softcrowd.items import KINDS, Kind, input_digests, usual_columns
from softcrowd.labels.averages import members
from softcrowd.labels.registry import METHODS, methods_for
from softcrowd.question import TRUTH
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.study.caller import STUDY
from softcrowd.study.checksums import CACHE, Checksums
from softcrowd.study.config import BuiltInSettings, Study
from softcrowd.study.sources import fingerprint, imported_files
from softcrowd.study.steps import digest, keyed_settings
from softcrowd.task import content_digest
from softcrowd.training.ngrams import NGRAMS
from softcrowd.training.trainers.base import Trainer
from softcrowd.training.trainers.registry import TRAINERS

NO_MODEL = "features"


@dataclass(frozen=True)
class TaskSpec:
    """``identity`` holds all that decides the task's data, and ``columns`` names its inputs.

    Of a user's own task, ``paths`` says where the files are, ``content`` is a digest of what was read from them,
    and ``inputs`` has one of the voted items' inputs and one of the test set's.
    """

    kind: Kind
    trainer_name: str
    model: str
    has_test_votes: bool
    identity: dict[str, Any]
    columns: dict[str, Any]
    downloads: tuple[str, ...] = ()
    paths: dict[str, str] = field(default_factory=dict)
    content: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    scheme: Scheme = SINGLE
    anonymous: bool = False
    target: str = TRUTH

    @property
    def trainer(self) -> Trainer:
        return TRAINERS[self.trainer_name]

    @property
    def pretrained(self) -> list[str]:
        """The slug of the pretrained model, if there is one."""
        return [slug(self.model)] if self.kind.modality and self.model != NGRAMS else []

    def folder(self, trainer: str | None = None) -> str:
        """The folder name that keeps one trainer's and model's results apart from any other's."""
        return f"{trainer or self.trainer_name}-{slug(self.model)}"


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
                with called_from(STUDY):
                    spec = self._own_task(name, self._study.own_tasks[name])
            except InputError as error:
                raise SettingError(f"own_tasks.{name}", str(error)) from None
            return self._suited(name, spec)
        dataset, chosen = DATASETS[name], self._study.task_settings.get(name, BuiltInSettings())
        given = chosen.model_dump(exclude_none=True, include=set(dataset.options))
        options = keyed_settings(
            dataset.options, {k: sorted(v) if isinstance(v, list) else v for k, v in given.items()}
        )
        checksums = {source.name: source.sha256 for source in dataset.sources}
        identity = {"revision": dataset.revision, "options": options, "checksums": checksums}
        columns = asdict(usual_columns(dataset.kind.name))
        recipe = self._recipe(name, dataset.kind, chosen)
        spec = TaskSpec(dataset.kind, *recipe, dataset.has_test_votes, identity, columns, tuple(checksums))
        return self._suited(name, replace(spec, target=dataset.target))

    def _suited(self, name: str, spec: TaskSpec) -> TaskSpec:
        """Refuse the settings that the task's scheme cannot take."""
        study, scheme = self._study, spec.scheme
        able = [*methods_for(scheme), *(study.own_methods if scheme.picks_one else ())]
        about = f"Task {name!r} has votes of the scheme {scheme.name!r}"
        for key in ("methods", "extra_methods", "own_methods"):
            if unfit := [part for method in getattr(study, key) for part in members(method) if part not in able]:
                raise SettingError(
                    key, f"{about}, which {unfit[0]!r} cannot take. Remove it, or give the task a study of its own."
                )
        return spec

    def model(self, model: str) -> dict[str, Any]:
        """A local folder is known by its contents, a hub model by its name."""
        folder = self.find(model)
        files = sorted(path for path in folder.iterdir() if path.is_file()) if folder and folder.is_dir() else []
        return {"model": model, "contents": self.checksums.of_all(files) if files else None}

    def method(self, name: str, task: str) -> tuple[Path, str | None]:
        """The file of an own method for one task, and its function if the file is code."""
        try:
            return self._own_method(name, task)
        except InputError as error:
            raise SettingError(f"own_methods.{name}", str(error)) from None

    def _own_method(self, name: str, task: str) -> tuple[Path, str | None]:
        from softcrowd.study.own_methods import check_function

        entry = self._study.own_methods[name]
        if isinstance(entry, dict) and task not in entry:
            raise InputError(f"There is no file for the task {task!r}. Add one.")
        source = entry[task] if isinstance(entry, dict) else entry.replace("{task}", task)
        if code := re.fullmatch(r"(.*\.py)(?::(.*))?", source):
            check_function(path := self._file(code[1]), code[2] or name)
            return path, code[2] or name
        return self._file(source), None

    def find(self, name: str) -> Path | None:
        with suppress(OSError, ValueError, RuntimeError):
            return next((path for f in self._folders if (path := f / Path(name).expanduser()).exists()), None)
        return None

    def _file(self, name: str, *, or_folder: bool = False) -> Path:
        if not ((path := self.find(name)) and (path.is_file() or (or_folder and path.is_dir()))):
            folders = " or ".join(dict.fromkeys(str(folder.absolute()) for folder in self._folders))
            raise InputError(f"There is no file {name!r} in {folders}. Check the path.")
        return path

    def imports(self, path: Path) -> str | None:
        """A checksum of the modules beside an own method's file that it imports, if there are any."""
        files = imported_files(path.absolute(), path.absolute().parent) if path.suffix == ".py" else []
        return self.checksums.of_all(files) if files else None

    def _recipe(self, name: str, kind: Kind, chosen: TaskSettings) -> tuple[str, str]:
        """The trainer and the model."""
        trainer = chosen.trainer or self._study.trainer
        if kind.modality:
            model = chosen.model or getattr(self._study.models, kind.modality)
            if model == NGRAMS and (kind.modality != "text" or TRAINERS[trainer].needs_pretrained):
                section = "own_tasks" if name in self._study.own_tasks else "task_settings"
                raise SettingError(
                    f"{section}.{name}.model" if chosen.model else f"models.{kind.modality}",
                    f"{NGRAMS!r} is for texts and the frozen trainer. Name a pretrained model for the task {name!r}.",
                )
            return trainer, model
        if TRAINERS[trainer].needs_pretrained:
            raise SettingError(
                f"task_settings.{name}.trainer" if chosen.trainer and name not in self._study.own_tasks else "trainer",
                f"Task {name!r} has numeric features, so there is no pretrained model for the {trainer} trainer. "
                "Give it `trainer: frozen`, or choose other `tasks`.",
            )
        return trainer, NO_MODEL

    def _own_task(self, name: str, own: OwnTask) -> TaskSpec:
        paths = {file: str(self._file(file, or_folder=file in (*own.votes, *own.test.votes))) for file in own.files}
        identity: dict[str, Any] = {
            "revision": 1,  # never raised: a change to the readers shows in the content
            "own": own.model_dump(mode="json", exclude={"model", "trainer"}, exclude_defaults=True),
            "checksums": {file: self.checksums.of_file_or_folder(Path(path)) for file, path in paths.items()},
        }
        facts = self._facts(own, paths, identity)
        if facts["images"]:
            identity["checksums"]["(images)"] = facts["images_checksum"]
        if facts["anonymous"] and (unfit := self._needing_annotators()):
            raise InputError(
                f"Its votes do not say who cast them, which {quoted(unfit)} must know. Set `methods: "
                f"[standard, softmax]`, "
                "and leave those out of `extra_methods`."
            )
        kind, more = KINDS[facts["kind"]], {key: facts[key] for key in ("columns", "content", "inputs", "anonymous")}
        more |= {"scheme": SCHEMES[facts["scheme"]], "target": own.target}
        return TaskSpec(kind, *self._recipe(name, kind, own), facts["has_test_votes"], identity, paths=paths, **more)

    def _needing_annotators(self) -> list[str]:
        used = {part for name in self._study.main_methods for part in members(name, self._study.methods)}
        return sorted(name for name in used - set(self._study.own_methods) if METHODS[name].needs_annotators)

    def _facts(self, own: OwnTask, paths: dict[str, str], identity: dict[str, Any]) -> dict[str, Any]:
        """Build the task, so that bad input stops the study before any job. Unchanged files are read once."""
        record = CACHE / f"{digest([identity, paths, fingerprint(Path(__file__))])}.json"
        with suppress(OSError, ValueError):
            facts = json.loads(record.read_bytes())
            if self.checksums.of_all(map(Path, facts["images"])) == facts["images_checksum"]:
                return facts
        from softcrowd.datasets.own import build

        with warnings.catch_warnings(action="ignore"):  # the job that stores the task reports them
            built = build(own, paths)
        task = built.task
        facts = {
            "kind": task.kind.name,
            "scheme": task.scheme.name,
            "anonymous": task.anonymous,
            "has_test_votes": len(task.test_votes) > 0,
            "images": list(map(relative, built.image_files)),
            "images_checksum": self.checksums.of_all(built.image_files),
            "columns": asdict(built.columns),
            "content": content_digest(task),
            "inputs": {
                part: digest(input_digests(task.kind, task.inputs(task.part(part)))) for part in ("voted", "test")
            },
        }
        with suppress(OSError):
            write_text(record, json.dumps(facts))
        return facts
