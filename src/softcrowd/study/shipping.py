"""The command that ships a model on a study's labels."""

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from softcrowd.labels.averages import PAPER_METHODS, members
from softcrowd.labels.registry import METHODS
from softcrowd.question import OPINIONS
from softcrowd.schemes.single import SINGLE
from softcrowd.study.config import Study
from softcrowd.study.specs import TaskSpec
from softcrowd.task import Task
from softcrowd.training.compute import MAX_LENGTH
from softcrowd.training.ngrams import NGRAMS


def shipping_facts(study: Study, spec: TaskSpec) -> dict[str, Any]:
    """What the command needs of the study's settings. A method that `fit` cannot repeat has no ``fit_name``."""
    settings = study.recipe(spec.trainer_name).model_dump(exclude_defaults=True)
    if spec.kind.modality == "text" and study.max_length != MAX_LENGTH:
        settings["max_length"] = study.max_length
    fit_names = {}
    for method in study.main_methods:
        parts = members(method, study.methods)
        if not any(part in study.own_methods or _is_set(study, part) for part in parts):
            fit_names[method] = "agg" if set(parts) == set(PAPER_METHODS) else "+".join(parts)
    ngrams = {"model": NGRAMS} if spec.model == NGRAMS else {}
    return {"trainer": spec.trainer_name, "settings": settings, "fit_names": fit_names, **ngrams}


def _is_set(study: Study, method: str) -> bool:
    return not study.method_options(method).items() <= METHODS[method].defaults.items()


def ship_command(name: str, task: Task, method: str, facts: Mapping[str, Any], model: str | None) -> str:
    """`fit` learns from all the training items. Failing that, the study keeps the models that it trained."""
    if method not in facts["fit_names"]:
        command = shlex.join(["softcrowd", "run", "--config", f"keep_models=[{method}]"])
        return f"{command}  # with this run's other options. It fills results/models/{name}"
    data = f"results/data/{name}"
    words = ["softcrowd", "fit", f"{data}/votes.parquet", "--items", f"{data}/items.parquet", "--no-gold"]
    words += ["--method", facts["fit_names"][method], f"--classes={_listed(task.scheme.all_names(task.classes))}"]
    if task.scheme is not SINGLE:
        words += ["--scheme", task.scheme.name]
    if task.target == OPINIONS:
        words += ["--target", OPINIONS]
    if task.keep_repeats:
        words.append("--keep-repeats")
    if len({name.casefold() for name in task.classes}) < len(task.classes):
        words.append("--keep-case")
    if model := facts.get("model", model):
        words += ["--model", model]
    if facts["trainer"] != "frozen":
        words += ["--trainer", facts["trainer"]]
    for key, value in facts["settings"].items():
        words += ["--settings", f"{key}={value}"]
    return shlex.join([*words, "--out", f"models/{name}"])


def _listed(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()
