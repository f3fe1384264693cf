"""The last lines of a run: its answer, or why it failed."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from softcrowd.reporting.verdict_text import verdict_words
from softcrowd.study.job import DISK_FULL
from softcrowd.study.plan import Plan
from softcrowd.study.stored_keys import log_state
from softcrowd.tables import read_table

_MOST_FAILURES, _LAST_LINES, _WIDTH = 5, 12, 100
_FULL_BYTES = 2**20
_KILLED = "The job ended without a message. It may have been killed for lack of memory or time."


def shown(path: Path | str) -> str:
    """A path of the study, as seen from where the user typed the command."""
    return str(path) if os.path.realpath(os.environ.get("PWD", ".")) == os.getcwd() else str(Path(path).absolute())


def answer(plan: Plan) -> list[str]:
    """Each task's verdict, if the report is up to date, and what else is not."""
    lines, report = [], plan.write_report()
    steps = [plan.write_table(name) for name in ("verdict", "class_shares")]
    is_current = all(map(plan.is_made, steps))
    if is_current and Path(report.output).is_file() and not _is_stale("write_report.log", report.key):
        tables = [read_table(step.output) for step in steps]
        for task in plan.tasks:
            words = verdict_words(*(table[table["task"] == task] for table in tables))
            lines.append(f"{task}: {words.headline}.")
            for text in (*words.caveats, *words.reasons[:3]):
                lines += textwrap.wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="  ")
        lines = [
            "",
            *lines,
            "",
            f"The report is {shown(report.output)}. It has the labels and the command to ship a model.",
        ]
    elif Path(report.output).is_file():
        lines.append(f"{shown(report.output)} is out of date. The target results/figures renews it.")
    for target, rule in (("audit", plan.audit_task), ("learning_curve", plan.fit_curve)):
        made = {task: rule(task) for task in plan.tasks if Path(f"results/{target}/{task}").is_dir()}
        if stale := [task for task, step in made.items() if _is_stale(f"{rule.__name__}/{task}.log", step.key)]:
            lines.append(
                f"results/{target} is out of date for {', '.join(stale)}. The target results/{target} renews it."
            )
    return lines


def _is_stale(log: str, key: str) -> bool:
    """A page holds no key, so its job's log must tell."""
    path = Path("results/logs", log)
    return path.is_file() and log_state(path) != (key, "")


def failure(logs: Sequence[Path], whole: Path) -> list[str]:
    """The cause and the log of each failed job. Without one, the end of the ``whole`` log."""
    lines, distinct = [], list(dict.fromkeys(logs))
    is_full = shutil.disk_usage(whole.parent).free < _FULL_BYTES  # then no log could take the cause
    for log in distinct[:_MOST_FAILURES]:
        cause = log_state(log)[1] or (DISK_FULL if is_full else _KILLED)
        lines += [f"Error: {cause}", f"  Its log is {shown(log)}."]
    if len(distinct) > _MOST_FAILURES:
        lines.append(f"{len(distinct) - _MOST_FAILURES:,} more jobs failed: `softcrowd status` lists them.")
    if is_full and not distinct:
        lines = [f"Error: {DISK_FULL}"]
    elif not distinct:
        lines = whole.read_text("utf-8", errors="replace").splitlines()[-_LAST_LINES:]
    return [*lines, f"The study is not finished. Run it again once that is mended. The full log is {shown(whole)}."]
