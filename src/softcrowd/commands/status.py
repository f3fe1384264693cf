"""`softcrowd status`: runs done, failed and left, from the files alone."""

import contextlib
from argparse import Namespace
from pathlib import Path

from softcrowd.errors import InputError
from softcrowd.progress import duration
from softcrowd.study.migration import open_latest_run
from softcrowd.study.progress import Progress, failures, progress
from softcrowd.study.records import SETTINGS

_COLUMNS = ("done", "diverged", "failed", "started", "left")


def _lines(tasks: dict[str, Progress]) -> list[str]:
    width = max(map(len, [*tasks, "task"]))
    lines = [f"{'task':{width}}" + "".join(f"{name:>10}" for name in _COLUMNS) + "   training time left"]
    for task, state in tasks.items():
        counts = "".join(f"{state.runs[name]:>10,}" for name in _COLUMNS)
        left = "unknown" if state.seconds_left is None else duration(state.seconds_left)
        lines.append(f"{task:{width}}{counts}   {left}")
    return lines


def run(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    if not (folder / SETTINGS).is_file():
        raise InputError(f"There is no {folder / SETTINGS}, so no study has started here. Name the study's folder.")
    with contextlib.chdir(folder):
        migration = open_latest_run()
        plan = migration.plan
        tasks, failed = {task: progress(plan, task) for task in plan.tasks}, failures(plan)
    print(*_lines(tasks), sep="\n")
    print(
        "\nTimes are for one job at a time, at the pace of the task's finished runs. Started runs may have been killed."
    )
    for notice in migration.notices:
        print(f"\n{notice}")
    for log, message in failed.items():
        print(f"\nFailed: {folder / log}\n  {message}")
