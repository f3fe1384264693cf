"""The label file of a task whose answers are ticks or spans."""

from collections.abc import Mapping
from typing import Any

from softcrowd.datasets.task import Task
from softcrowd.files import PathLike
from softcrowd.labels.estimating import estimate_soft
from softcrowd.labels.stored import write_labels


def write_task_labels(
    path: PathLike, task: Task, method: str, engine: str, settings: Mapping[str, Any], about: Mapping[str, Any]
) -> None:
    """A word without votes gets a row, and no probabilities."""
    items = task.items.iloc[task.voted].rename(columns={"word": "token"})
    items["position"] = items.groupby(task.sentences[task.voted]).cumcount()
    how: dict[str, Any] = {
        "anonymous": task.anonymous,
        "keep_repeats": task.keep_repeats,
        "engine": engine,
        "settings": settings,
    }
    soft = estimate_soft(task.votes, task.classes, task.scheme, items, method, **how)
    write_labels(path, items, task.classes, soft, task.scheme, about)
