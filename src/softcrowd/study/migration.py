"""Brings a study of an earlier release up to date. No other code knows of those releases.

Opening a study only works out what to do, so a dry run and `softcrowd status` tell the truth and change nothing.
``Migration.apply`` does it as the first run starts. Each of its steps can be repeated, and the record that ends the
migration is written last, so after a crash the next run does the rest.

A sound file that was costly to make stays, and the record says which of today's keys its own stands for. Several
configs can share a folder, so a file that this one does not plan waits in the record for one that does.
"""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pyarrow.parquet as pq
import yaml

from softcrowd.datasets.registry import DATASETS
from softcrowd.errors import InputError, counted
from softcrowd.files import PathLike, relative, write_text
from softcrowd.items import KINDS
from softcrowd.labels.registry import METHODS
from softcrowd.study.checksums import CACHE
from softcrowd.study.config import Origin, load_study
from softcrowd.study.plan import Plan, plan_study
from softcrowd.study.records import RESULTS, RETIRED, SETTINGS, retire
from softcrowd.study.steps import Step, step_params
from softcrowd.study.stored_keys import FORMAT, RECORD, read_record, stored_about
from softcrowd.tables import read_parts, read_table, write_parts
from softcrowd.task import Task, content_digest
from softcrowd.training.hub import stored_folder
from softcrowd.training.trainers.registry import TRAINERS

Release = Literal[1, 2]

# The frozen trainer's fixed recipe, as the first `softcrowd init` wrote it.
_RECIPE = {"epochs": 10, "batch_size": 128, "learning_rate": 0.05, "weight_decay": 0.03}
# Both releases wrote these settings into keys even at their defaults.
_KEYED_DEFAULTS = {
    "finetune": ("epochs", "batch_size", "learning_rate", "warmup_steps", "weight_decay"),
    "zbs": ("rounds",),
    "ds": ("rounds", "tolerance"),
    "glad": ("rounds", "tolerance"),
    "mace": ("seed", "rounds", "starts"),
    "pos": ("keep_traces",),
    "toxicity": ("pools",),
}
# What they left out of the metadata of tasks and labels.
_UNSAID: dict[str, dict[str, Any]] = {
    "data/*/items.parquet": {"scheme": "single", "scores_ties": True, "scoring": []},
    "data/*/votes.parquet": {"scheme": "single", "anonymous": False},
    "labels/*/*.parquet": {"scheme": "single"},
    "features/*/*/held_out.parquet": {"scheme": "single"},
}
_COSTLY = ("data/*/items", "features/*/*/*", "inputs/*/*/*", "labels/*/*", "runs/*/*/*/*")
_BILINEAR = 2
_LAST_LEAKING_JOINT = 2  # a revision


def open_study(config: Mapping[str, Any], origin: Origin, folders: Sequence[Path]) -> "Migration":
    """The plan of the study in the working folder, with what remains to be done to its files."""
    if fault := _changed_recipe(config.get("frozen")):
        name = ".".join(fault)
        raise InputError(
            f"{origin.place(fault)}{name}: The frozen trainer no longer has a fixed recipe, so this setting is gone: "
            "each head chooses its own penalty. Delete `frozen` and the keys under it. The heads are then trained "
            "again, and fine-tuned runs stay."
        )
    return Migration(plan_study(_without_recipe(config), origin, folders), origin.files)


def open_latest_run() -> "Migration":
    """As ``open_study``, with the settings that the latest run recorded."""
    record = json.loads(SETTINGS.read_bytes())
    return Migration(Plan(load_study(_without_recipe(record["settings"])), list(map(Path, record["folders"]))))


class Migration:
    """Making one tells the ``plan`` how its stored files will stand. ``notices`` tell the user."""

    def __init__(self, plan: Plan, config_files: Sequence[PathLike] = ()) -> None:
        self.plan, self._record = plan, read_record()
        self._configs = [Path(path) for path in config_files if _has_unchanged_recipe(Path(path))]
        self._faults = {} if self._record else _faults(plan)
        self._waiting: dict[str, str] = dict(self._record["waiting"]) if self._record else _costly_files()
        self._tasks_to_rebuild: list[str] = []
        self.notices = [_notice(task, fault, paths) for (task, fault), paths in self._faults.items()]
        plan.stored.void = {path for paths in self._faults.values() for path in paths}
        if self._waiting:
            self._rename_keys()

    def _rename_keys(self) -> None:
        former = FormerKeys(self.plan, self._waiting)
        for step in {step.output: step for step in self.plan.every_step() if step.output in self._waiting}.values():
            stored = stored_about(step.output).get("key")
            if stored != self._waiting[step.output] or Path(step.output) in self.plan.stored.void:
                del self._waiting[step.output]
            elif release := former.maker_of(step):
                del self._waiting[step.output]
                if stored != step.key:
                    self.plan.stored.renamed[stored] = step.key
                if release == 1 and "content" in step.settings:
                    self._tasks_to_rebuild.append(step.settings["task"])

    def apply(self) -> list[str]:
        """The caller holds the folder's lock. Returns the notices."""
        for task in self._tasks_to_rebuild:
            _add_groups_and_ties(self.plan, task)
        if self._record is None:
            _complete_metadata()
        for paths in self._faults.values():
            for path in paths:
                _set_aside(path)
        self.plan.stored.void = set()
        record = {"study_format": FORMAT, "renamed": self.plan.stored.renamed, "waiting": self._waiting}
        if record != self._record:
            write_text(RECORD, json.dumps(record, indent=2) + "\n")
        return [*self.notices, *map(_drop_recipe, self._configs)]


def _costly_files() -> dict[str, str]:
    """Each with its key. All other files go by the text of their code, so an upgrade redoes them anyway."""
    abouts = {path.as_posix(): stored_about(path) for stem in _COSTLY for path in RESULTS.glob(f"{stem}.parquet")}
    return {path: about["key"] for path, about in abouts.items() if about and "code" not in about["settings"]}


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}


# Keys


class FormerKeys:
    """The keys that the earlier releases gave to a plan's steps. ``waiting`` has the files that they may have made."""

    def __init__(self, plan: Plan, waiting: Iterable[str]) -> None:
        self._plan, self._waiting = plan, set(waiting)
        # Where the second release went on with a study of the first, some files kept their keys.
        self._adopted = _json(CACHE / "adopted.json")
        self._params: dict[tuple[str, Release], dict[str, Any]] = {}
        self._keys: dict[tuple[str, Release], str] = {}

    def params(self, step: Step, release: Release) -> dict[str, Any]:
        if (step.output, release) not in self._params:
            settings, needs = self._definition(step, release)
            params = step_params(settings, [self._key(need, release) for need in needs])
            self._params[step.output, release] = self._adopted.get(params["key"], params)
        return self._params[step.output, release]

    def maker_of(self, step: Step) -> Release | None:
        """The release that made the stored file, if it did so from what the step asks for now."""
        stored = stored_about(step.output).get("key")
        if stored not in (self.params(step, 1)["key"], self.params(step, 2)["key"]):
            return None
        if "content" in step.settings and "content" not in stored_about(step.output)["settings"]:
            return 1 if _content_of(step) == step.settings["content"] else None
        return 2 if stored == self.params(step, 2)["key"] else 1

    def _key(self, need: Step, release: Release) -> str:
        """The key that a sound file would have been built on. Empty if there can be none."""
        if need.output.startswith("results/data/"):
            need = need.beside("items")
        if (need.output, release) not in self._keys:
            stored = stored_about(need.output).get("key")
            if stored is None:  # deleted to save space
                key = self.params(need, release)["key"]
            elif need.output in self._waiting:
                key = stored if Path(need.output) not in self._plan.stored.void and self.maker_of(need) else ""
            else:
                key = stored if self._plan.stored.of(need.output) == need.key else ""
            self._keys[need.output, release] = key
        return self._keys[need.output, release]

    def _definition(self, step: Step, release: Release) -> tuple[dict[str, Any], Sequence[Step]]:
        settings, needs = dict(step.settings), step.needs
        _, stage, task, *_ = step.output.split("/")
        if stage == "data" and "options" in settings:
            settings["options"] = _with_defaults(task, DATASETS[task].options, settings["options"])
        elif stage == "labels" and "options" in settings:
            method = settings["method"]
            settings["options"] = _with_defaults(method, METHODS[method].defaults, settings["options"])
        elif stage == "runs":
            trainer = self._plan.tasks[task].trainer_name
            defaults = TRAINERS[trainer].settings().model_dump(mode="json")
            settings["recipe"] = _with_defaults(trainer, defaults, settings["recipe"])
        elif step.output.endswith("/held_out.parquet"):  # sound, whichever recipe made it
            settings["recipe"] = stored_about(step.output).get("settings", {}).get("recipe", _RECIPE)
        if release == 1:
            needs = [self._plan.prepare_task(task), *needs] if "inputs" in settings else needs
            settings = {name: settings[name] for name in settings.keys() - {"content", "inputs", "imports"}}
        return settings, needs


def _with_defaults(owner: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {**{name: defaults[name] for name in _KEYED_DEFAULTS.get(owner, ()) if name in defaults}, **given}


# Tasks and labels


def _content_of(step: Step) -> str | None:
    """The first release keyed an own task on its files alone, so only the stored task shows how they were read."""
    items, votes, test_votes = (step.beside(name).output for name in ("items", "votes", "test_votes"))
    with suppress(OSError, InputError):
        tables, about = list(map(read_table, (items, votes, test_votes))), stored_about(votes)
        facts = {name: about[name] for name in ("shift", "note", "keep_repeats")}
        return content_digest(Task(KINDS[about["kind"]], about["classes"], *tables, **facts))
    return None


def _add_groups_and_ties(plan: Plan, task: str) -> None:
    """The task is stored again under the key that it had."""
    from softcrowd.datasets.own import build

    step = plan.prepare_task(task)
    with warnings.catch_warnings(action="ignore"):
        built = build(plan.study.own_tasks[task], plan.tasks[task].paths).task
    about = {name: value for name, value in stored_about(step.output).items() if name != "scoring"}
    built.save(step.output, step.beside("votes").output, step.beside("test_votes").output, about)


def _complete_metadata() -> None:
    for pattern, unsaid in _UNSAID.items():
        for path in sorted(RESULTS.glob(pattern)):
            if (about := stored_about(path)) and not unsaid.keys() <= about.keys():
                _rewrite(path, unsaid | about)
    for path in sorted(RESULTS.glob("raw/models/*.parquet")):
        if (about := stored_about(path)) and Path(about["folder"]).is_absolute():
            _rewrite(path, about | {"folder": "" if about["commit"] else relative(about["folder"])})


def _rewrite(path: Path, about: Mapping[str, Any]) -> None:
    write_parts(path, read_parts(path), pq.read_schema(path), about)


# Known faults


def _faults(plan: Plan) -> dict[tuple[str, str], list[Path]]:
    """By task and fault, the files that it made wrong. A file comes before those that show the fault in it."""
    found = defaultdict[tuple[str, str], list[Path]](list)
    for folder in sorted(RESULTS.glob("runs/*/finetune-*")):
        runs = [path for path in sorted(folder.glob("*/*.parquet")) if _is_of_first_release(path)]
        if runs and (fault := _fault_of_model(plan, folder.name.removeprefix("finetune-"), runs[0])):
            found[folder.parent.name, fault] += runs
    for labels in sorted(RESULTS.glob("labels/*/joint.parquet")):
        if _split_groups(labels):
            task = labels.parent.name
            runs = [path for path in _runs_on_joint(task) if not any(path in paths for paths in found.values())]
            found[task, "split the groups between the folds of `joint`"] += [*runs, labels]
    return found


def _notice(task: str, fault: str, paths: Sequence[Path]) -> str:
    runs = sum(path.is_relative_to(RESULTS / "runs") for path in paths)
    what = ["the labels"] * (runs < len(paths)) + [counted(runs, "fine-tuned run")] * bool(runs)
    return f"For {task!r}, an earlier softcrowd {fault}. To be moved to {RETIRED} and made again: {' and '.join(what)}."


def _is_of_first_release(run: Path) -> bool:
    about = stored_about(run)
    return bool(about) and "trainer" not in about


def _fault_of_model(plan: Plan, slug: str, run: Path) -> str | None:
    """What the first release did wrong when it fine-tuned this model, as far as the model's files can still show."""
    if not (record := stored_about(RESULTS / "raw" / "models" / f"{slug}.parquet")):
        return None
    places = [Path(record["folder"]), stored_folder(record)]
    if slug in plan.models:
        places.append(Path(plan.whereabouts(model=slug)["model"]))
    if not (folder := next((place for place in places if place and (place / "config.json").is_file()), None)):
        return None
    config, images = (_json(folder / name) for name in ("config.json", "preprocessor_config.json"))
    has_head = any(name.endswith("Classification") for name in config.get("architectures") or ())
    if has_head and len(config.get("id2label") or "01") == len(stored_about(run)["classes"]):
        return "kept the checkpoint's old head"
    switches = images.get("do_normalize"), images.get("do_rescale")
    if images.get("resample", _BILINEAR) != _BILINEAR or False in switches:
        return "resized or normalised images unlike the model's own processor"
    return None


def _split_groups(labels: Path) -> bool:
    items = RESULTS / "data" / labels.parent.name / "items.parquet"
    revision = stored_about(labels).get("settings", {}).get("revision")  # an own method of that name has none
    if revision is None or revision > _LAST_LEAKING_JOINT or "group" not in stored_about(items).get("scoring", ()):
        return False
    return Task.load(items).is_grouped("voted")


def _runs_on_joint(task: str) -> Iterator[Path]:
    in_agg = "joint" in _json(SETTINGS).get("settings", {}).get("methods", ())
    for run in sorted(RESULTS.glob(f"runs/{task}/*/*/*.parquet")):
        if "joint" in run.parent.name.split("+") or (in_agg and run.parent.name == "agg"):
            yield run


def _set_aside(path: Path) -> None:
    """A run's model goes with it, and so do its checkpoints, from which it would come back."""
    if path.is_relative_to(RESULTS / "runs"):
        run = path.relative_to(RESULTS / "runs").with_suffix("")
        for folder in (RESULTS / "models" / run, RESULTS / "checkpoints" / run):
            if folder.is_dir():
                retire(folder)
    retire(path)


# The frozen trainer's settings

_BLOCK = re.compile(r"""(?<![^\n\ufeff])["']?frozen["']? *:.*\n?(?:(?:[ \t]*(?:#.*|\r)?\n)* +[^\s#].*\n?)*""")
_FLOW = r"""["']?frozen["']?\s*:\s*\{[^{}#]*\}"""
_COMMENT = re.compile(r"(?<!\S)#.*\n?")


def _without_recipe(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key != "frozen"}


def _changed_recipe(section: Any) -> tuple[str, ...]:
    """The keys that lead to a value that the user chose, if there is one. `tuned: true` asks for what is done now."""
    if not isinstance(section, Mapping):
        return () if section is None else ("frozen",)
    for name, value in section.items():
        with suppress(KeyError, TypeError, ValueError):
            if str(value).lower() == "true" if name == "tuned" else float(value) == _RECIPE[name]:
                continue
        return "frozen", str(name)
    return ()


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    with suppress(yaml.YAMLError):
        return yaml.safe_load(text)
    return None


def _has_unchanged_recipe(path: Path) -> bool:
    text = path.read_bytes().decode()
    settings = _parsed(text) if "frozen" in text else None
    return isinstance(settings, dict) and "frozen" in settings and not _changed_recipe(settings["frozen"])


def _drop_recipe(path: Path) -> str:
    """Cuts the text, so that the layout and all comments stay. A cut counts only if the rest reads as before."""
    text = path.read_bytes().decode()
    cut = _BLOCK.sub(lambda block: "".join(_COMMENT.findall(block[0])), text)
    cuts = [cut, *(re.sub(form, "", text) for form in (rf"{_FLOW}\s*,\s*", rf",\s*{_FLOW}", _FLOW)), cut + "\n{}\n"]
    rest = _without_recipe(_parsed(text))
    why = "The frozen trainer's heads now choose their own penalties"
    with suppress(OSError, StopIteration):
        write_text(path.resolve(), next(cut for cut in cuts if _parsed(cut) == rest))
        return f"{why}, so `frozen` was removed from {path}."
    return f"{why}, so `frozen` in {path} has no effect. Delete it."
