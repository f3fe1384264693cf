"""Downloads and tasks."""

from collections.abc import Callable, Collection, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from softcrowd.datasets.registry import SOURCES
from softcrowd.files import relative
from softcrowd.labels.registry import METHODS, methods_for
from softcrowd.question import OPINIONS
from softcrowd.schemes.single import SINGLE
from softcrowd.study.config import Study
from softcrowd.study.sources import script_fingerprint
from softcrowd.study.specs import Survey, TaskSpec, slug
from softcrowd.study.steps import Step
from softcrowd.study.stored_keys import StoredKeys

_Maker = TypeVar("_Maker", bound=Callable[..., Step])


def once(maker: _Maker) -> _Maker:
    @wraps(maker)
    def remembered(plan: "DataSteps", *arguments: Any) -> Step:
        if (maker, arguments) not in plan.steps:
            plan.steps[maker, arguments] = maker(plan, *arguments)
        return plan.steps[maker, arguments]

    return cast(_Maker, remembered)


def cheap(script: str, output: str, settings: dict[str, Any], *needs: Step) -> Step:
    """A step that is redone whenever its code changes."""
    return Step(output, settings | {"code": script_fingerprint(script)}, needs)


def _with_defaults(study: Study, specs: Collection[TaskSpec]) -> Study:
    """A study also tries the labels that `fit` would ship. Every task runs every method, so it must suit them all."""
    is_cheap = all(spec.trainer.paired for spec in specs)  # or an upgrade would add fine-tuning that nobody asked for
    if not (is_cheap if study.with_default is None else study.with_default):
        return study
    suited = set.intersection(*(set(methods_for(spec.scheme)) for spec in specs))
    usual = [OPINIONS if spec.target == OPINIONS else spec.scheme.default_method for spec in specs]
    added = sorted({name if name in suited else SINGLE.default_method for name in usual} - set(study.main_methods))
    if any(spec.anonymous for spec in specs):
        added = [name for name in added if not METHODS[name].needs_annotators]
    return study.model_copy(update={"extra_methods": [*study.extra_methods, *added]})


class DataSteps:
    def __init__(self, study: Study, folders: Sequence[Path] = ()) -> None:
        """``folders`` hold the config files, beside which the user's files may be."""
        self.study, self.folders = study, [Path(relative(folder)) for folder in folders]
        self.steps: dict[tuple[Any, ...], Step] = {}
        self.stored = StoredKeys.load()
        self._survey = survey = Survey(study, self.folders)
        self.tasks = {name: survey.task(name) for name in study.tasks}
        self.study = _with_defaults(study, self.tasks.values())
        names = {spec.model for spec in self.tasks.values() if spec.pretrained}
        self.models = {slug(name): survey.model(name) for name in sorted(names)}
        self._own = {(task, name): survey.method(name, task) for task in self.tasks for name in study.own_methods}
        self._code = {path: (survey.checksums.of(path), survey.imports(path)) for path, _ in self._own.values()}
        survey.checksums.save()

    def is_made(self, step: Step) -> bool:
        """Whether the step's Parquet file is there, and carries its key."""
        return self.stored.of(step.output) == step.key

    def whereabouts(self, task: str = "", method: str = "", model: str = "") -> dict[str, Any]:
        """Where a job finds the user's files. It is no part of any key, so a study can be moved."""
        if model:
            name = self.models[model]["model"]
            return {"model": relative(self._survey.find(name) or name) if self.models[model]["contents"] else name}
        if method:
            return {"file": str(self._own[task, method][0])} if (task, method) in self._own else {}
        return dict(self.tasks[task].paths)

    def download_file(self, name: str) -> Step:
        return Step(f"results/raw/{name}", {"name": name, "sha256": SOURCES[name].sha256})

    @once
    def download_model(self, model: str) -> Step:
        return Step(f"results/raw/models/{model}.parquet", self.models[model])

    def _pretrained(self, task: str) -> list[Step]:
        return [self.download_model(model) for model in self.tasks[task].pretrained]

    @once
    def prepare_task(self, task: str) -> Step:
        """An own task is keyed on what its files were read as, so a mended reader redoes only what it alters."""
        spec = self.tasks[task]
        content = {"content": spec.content} if spec.content else {}
        return Step(f"results/data/{task}/items.parquet", {"task": task, **spec.identity, **content})

    @once
    def _data(self, task: str, name: str) -> Step:
        return self.prepare_task(task).beside(name)

    def _voted(self, task: str) -> list[Step]:
        return [self.prepare_task(task), self._data(task, "votes")]
