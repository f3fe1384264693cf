"""How far a study has got, read from its results and logs."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from softcrowd.study.plan import Plan
from softcrowd.study.steps import Step
from softcrowd.study.stored_keys import log_state, stored_about

_LOGS = Path("results/logs")


@dataclass
class Progress:
    """``runs`` counts each run once: done, diverged, failed, started or left."""

    runs: Counter[str]
    seconds_left: float | None


def _unfinished(step: Step, rule: str) -> str:
    log = _LOGS / rule / Path(step.output).relative_to("results/runs").with_suffix(".log")
    key, error = log_state(log)
    return "left" if key != step.key else "failed" if error else "started"


def progress(plan: Plan, task: str) -> Progress:
    rule = plan.tasks[task].trainer.rule
    runs, seconds = Counter[str](), 0.0
    for step in (step for seed in plan.study.seeds for step in plan.trained(task, seed)):
        size = len(step.settings.get("methods", [None]))
        if plan.is_made(step):
            about = stored_about(step.output)
            runs += Counter(done=size - about["diverged"], diverged=about["diverged"])
            seconds += about["seconds"]
        else:
            runs[_unfinished(step, rule)] += size
    finished = runs["done"] + runs["diverged"]
    return Progress(runs, seconds / finished * (runs.total() - finished) if finished else None)


def failures(plan: Plan) -> dict[Path, str]:
    """The log and error of each job of any rule that failed under the current settings."""
    current = {step.key for step in plan.every_step()}
    states = {log: log_state(log) for log in sorted(_LOGS.rglob("*.log"))}
    return {log: error for log, (key, error) in states.items() if error and key in current}
