"""A study's settings. Unknown keys are refused, with their nearest match."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
)

from softcrowd.datasets.own_settings import OwnTask, TaskSettings
from softcrowd.datasets.registry import DATASETS
from softcrowd.errors import InputError, SettingError, quoted, unknown
from softcrowd.files import PathLike
from softcrowd.labels.averages import PAPER_METHODS, members, subsets
from softcrowd.labels.registry import METHODS
from softcrowd.sections import Section
from softcrowd.study.config_files import check_config_file, find_key
from softcrowd.training.compute import MAX_LENGTH, HardwareSettings
from softcrowd.training.hub import DEFAULT_MODELS
from softcrowd.training.trainers.registry import TRAINERS

SUBSET_SEEDS = 6
DEFAULT_TASKS = ("digits_input", "digits_pool")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := {value for value in values if values.count(value) > 1}:
        raise ValueError(f"{quoted(repeated)} is listed twice. List it once.")
    return values


Names = Annotated[list[str], AfterValidator(_distinct)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], AfterValidator(_distinct)]


class Models(Section):
    text: str = DEFAULT_MODELS["text"]
    image: str = DEFAULT_MODELS["image"]


class Evaluation(Section):
    halvings: PositiveInt = 5
    bins: int = Field(default=15, ge=1, le=1000)
    alpha: float = Field(default=0.05, gt=0, lt=1)
    baseline: str = "majority"


class LearningCurve(Section):
    target_accuracy: float = Field(default=0.95, gt=0, lt=1)
    repeats: int = Field(default=5, ge=3)
    method: str = "agg"


class Figures(Section):
    dpi: int = Field(default=200, ge=30, le=1200)


class MethodSettings(Section):
    """The limits of the usual settings. Which a method takes, and the type of any other, comes from its function."""

    model_config = ConfigDict(extra="allow")

    seed: NonNegativeInt | None = None
    rounds: PositiveInt | None = None
    starts: PositiveInt | None = None
    tolerance: NonNegativeFloat | None = None


class BuiltInSettings(TaskSettings):
    """Beyond ``model`` and ``trainer``, a task takes only the options that its ``Dataset`` lists."""

    keep_traces: bool | None = None
    test_domain: Literal["BLM", "Covid-19", "Elections2020"] | None = None
    pools: Names | None = Field(default=None, min_length=1)


class _Study(Section):
    """``Study`` adds a section for each trainer that has settings."""

    tasks: Names = Field(min_length=1)
    methods: Names = Field(default=list(PAPER_METHODS), min_length=1, max_length=10)
    extra_methods: Names = []
    with_default: bool | None = None
    seeds: Seeds = Field(default=list(range(10)), min_length=1)
    engine: Literal["native", "crowdkit"] = "native"
    subsets: bool = True
    trainer: str = "frozen"
    models: Models = Models()
    max_length: int = Field(default=MAX_LENGTH, ge=8)
    keep_models: Names = []
    hardware: HardwareSettings = HardwareSettings()
    method_settings: dict[str, MethodSettings] = {}
    task_settings: dict[str, BuiltInSettings] = {}
    own_tasks: dict[str, OwnTask] = {}
    own_methods: dict[str, str | dict[str, str]] = {}
    evaluation: Evaluation = Evaluation()
    learning_curve: LearningCurve = LearningCurve()
    figures: Figures = Figures()

    @property
    def soft_methods(self) -> list[str]:
        """The methods of the paper's heatmaps."""
        return [*self.methods, "agg"]

    @property
    def main_methods(self) -> list[str]:
        """The methods that run with every seed."""
        return list(dict.fromkeys(["majority", *self.soft_methods, *self.extra_methods, *sorted(self.own_methods)]))

    @property
    def subset_seeds(self) -> list[int]:
        return self.seeds[:SUBSET_SEEDS] if self.subsets and len(self.methods) > 1 else []

    def run_methods(self, seed: int) -> list[str]:
        """The runs of one seed, in an order that does not depend on the order of the config's lists."""
        return sorted({*self.main_methods, *(subsets(self.methods) if seed in self.subset_seeds else [])})

    def recipe(self, trainer: str) -> Section:
        return getattr(self, trainer, Section())

    def method_options(self, method: str) -> dict[str, Any]:
        """The settings that were given for a method, in their types."""
        options = self.method_settings.get(method, MethodSettings()).model_dump(exclude_unset=True)
        for name, parameter in METHODS[method].parameters.items():
            if name in options and parameter.annotation is not parameter.empty:
                try:
                    options[name] = TypeAdapter(parameter.annotation).validate_python(options[name])
                except ValidationError as error:
                    problem = f"{error.errors()[0]['msg']} (got {options[name]!r})."
                    raise SettingError(f"method_settings.{method}.{name}", problem) from None
        return options

    def resolved(self) -> dict[str, Any]:
        """Every setting, defaults included, as plain data that loads again."""
        partial = self.model_dump(mode="json", include={"method_settings", "task_settings"}, exclude_unset=True)
        return self.model_dump(mode="json") | partial

    @model_validator(mode="before")
    @classmethod
    def _default_tasks(cls, config: Any) -> Any:
        """Without a list of tasks, the study is of the user's own, or else of the simulated ones."""
        if config.get("tasks") is not None:
            return config
        own = config.get("own_tasks")
        return {**config, "tasks": sorted(map(str, own)) if own and isinstance(own, dict) else list(DEFAULT_TASKS)}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for place, names in (("own_tasks", self.own_tasks), ("own_methods", self.own_methods)):
            if unsafe := [name for name in names if not _NAME.fullmatch(name)]:
                raise SettingError(
                    place,
                    f"{unsafe[0]!r} becomes a file name, so it must be at most 64 letters, digits, _ and -, "
                    "and start with a letter or digit. Rename it.",
                    unsafe[0],
                )
        if taken := [
            name for name in self.own_methods if name.lower() in (*PAPER_METHODS, "majority", "agg", "subsets")
        ]:
            raise SettingError("own_methods", f"the name {taken[0]!r} is taken. Choose another.", taken[0])
        soft = [name for name in (*METHODS, *self.own_methods) if name != "majority"]
        for name in self.extra_methods:
            if name in ("majority", *self.soft_methods):
                raise SettingError("extra_methods", f"{name!r} is in the study already. Remove it from this list.")
            if name != (ordered := "+".join(members(name))):
                raise SettingError("extra_methods", f"write {name!r} as {ordered!r}, with its members sorted.")
            _known("extra_methods", "method", members(name), soft)
        if always := {"majority", "agg"} & set(self.methods):
            raise SettingError("methods", f"{quoted(always)} is always trained. Remove it from this list.")
        _known("methods", "method", self.methods, soft)
        _known("tasks", "task", self.tasks, [*DATASETS, *self.own_tasks])
        _known("evaluation.baseline", "method", [self.evaluation.baseline], self.main_methods)
        _known("learning_curve.method", "method", [self.learning_curve.method], self.main_methods)
        _known("keep_models", "method", self.keep_models, self.run_methods(self.seeds[0]))
        _known("method_settings", "method", self.method_settings, METHODS)
        for name, given in self.method_settings.items():
            _known(f"method_settings.{name}", "setting", given.model_fields_set, METHODS[name].defaults)
            if self.method_options(name).get("seed", 0) is None:
                raise SettingError(f"method_settings.{name}.seed", "Give a whole number, or leave it out.")
        _known("trainer", "trainer", [self.trainer], TRAINERS)
        for place, tasks in (("own_tasks", self.own_tasks), ("task_settings", self.task_settings)):
            for name, task in tasks.items():
                _known(f"{place}.{name}.trainer", "trainer", [task.trainer or self.trainer], TRAINERS)
        _known("task_settings", "built-in task", self.task_settings, DATASETS)
        for name, chosen in self.task_settings.items():
            options = [*TaskSettings.model_fields, *DATASETS[name].options]
            _known(f"task_settings.{name}", "setting", chosen.model_fields_set, options)
        return self


if TYPE_CHECKING:
    Study = _Study
else:
    _SECTIONS = {name: (one.settings, one.settings()) for name, one in TRAINERS.items() if one.settings.model_fields}
    Study = create_model("Study", __base__=_Study, **_SECTIONS)


def _known(place: str, what: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise SettingError(place, unknown(what, name, known), name)


@dataclass(frozen=True)
class Origin:
    """Where settings came from: ``files``, of which later ones win, and over them the ``flags`` of --config."""

    files: Sequence[PathLike] = ()
    flags: Mapping[str, Any] = field(default_factory=dict)

    def place(self, keys: Sequence[str | int]) -> str:
        """The file and line of a setting, as the start of a message."""
        given: Any = self.flags
        for key in keys:
            given = given.get(key) if isinstance(given, Mapping) else given
        if keys and given is not None:
            return "--config: "
        found = find_key(self.files, keys)
        return f"{found}: " if found else ""


def load_study(config: Mapping[str, Any], origin: Origin | None = None) -> Study:
    origin = origin or Origin()
    for file in origin.files:
        check_config_file(file)
    try:
        return Study.model_validate(config)
    except ValidationError as error:
        problems = [origin.place(_keys_of(problem)) + _describe(problem) for problem in error.errors()]
        raise InputError("\n".join(problems)) from None


def _keys_of(problem: Mapping[str, Any]) -> Sequence[str | int]:
    cause = problem.get("ctx", {}).get("error")
    return cause.keys if isinstance(cause, SettingError) else problem["loc"]


def _describe(problem: Mapping[str, Any]) -> str:
    path = problem["loc"]
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        path, text = path[:-1], unknown("key", path[-1], _keys_at(path[:-1]))
    elif problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        text = unknown("value", problem["input"], choices)
    elif problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        text = "This key is required. Add it."
    elif problem["type"] in ("model_type", "dict_type", "dataclass_type"):
        text = f"Expected keys and values, not {problem['input']!r}."
    else:
        text = f"{problem['msg']} (got {problem['input']!r})."
    return f"{'.'.join(map(str, path))}: {text}" if path else text


def _keys_at(path: Iterable[str | int]) -> list[str]:
    """The keys that the section at ``path`` takes."""
    section: Any = Study
    for key in path:
        section = get_args(section)[1] if get_origin(section) is dict else section.model_fields[key].annotation
    return [one.name for one in fields(section)] if is_dataclass(section) else list(section.model_fields)
