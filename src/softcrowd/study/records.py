"""What a study writes about itself, and the tidying before each run."""

import json
import shutil
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike, write_text
from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.study.checksums import CACHE
from softcrowd.study.plan import Plan
from softcrowd.study.upgrades import former_fault, stored_about
from softcrowd.tables import FORMAT_VERSION, read_about

RESULTS = Path("results")
SETTINGS = RESULTS / "settings.json"
RETIRED = RESULTS / "retired"
CHECKPOINTS = RESULTS / "checkpoints"
_ENDINGS = (".png", ".pdf", ".parquet", ".md", ".tex")
_LOCK = FileLock(CACHE / "lock", thread_local=False)


def write_json(path: PathLike, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2) + "\n")


def begin(plan: Plan) -> list[str]:
    """Record the settings, clear what a crash left, and set aside what the study no longer makes.

    Returns the notices for the user.
    """
    _lock()
    for task in plan.tasks:
        _add_groups_and_ties(plan, task)
    for partial in RESULTS.rglob(".*.partial"):
        partial.unlink(missing_ok=True)
    write_json(SETTINGS, {"settings": plan.study.resolved(), "folders": list(map(str, plan.folders))})
    ours = [path for name in FIGURES for path in RESULTS.glob(f"figures/*/{name}.*")]
    ours += [path for name in TABLES for path in RESULTS.glob(f"tables/{name}.*")]
    planned = set(map(Path, plan.published()))
    left = sorted(path for path in ours if path not in planned and path.suffix in _ENDINGS)
    for stage in ("audit", "learning_curve"):
        left += sorted(path for path in RESULTS.glob(f"{stage}/*/*") if path.parent.name not in plan.tasks)
    for path in left:
        target = RETIRED / path.relative_to(RESULTS)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    notices = []
    if folders := ", ".join(sorted({str(path.parent) for path in left})):
        notices.append(f"Moved {len(left)} files that this study no longer makes from {folders} to {RETIRED}.")
    if unlisted := [name for name in plan.study.own_tasks if name not in plan.tasks]:
        notices.append(f"`tasks` does not list {quoted(unlisted)} of `own_tasks`, so this run leaves that out.")
    return notices + [notice for task in plan.tasks if (notice := faulty_runs(plan, task))]


def _add_groups_and_ties(plan: Plan, task: str) -> None:
    """An own task that the first release stored lacks them. It is stored again under its key, so no run is redone."""
    step, spec = plan.prepare_task(task), plan.tasks[task]
    about = stored_about(step.output)
    if task not in plan.study.own_tasks or about.get("key") != step.key or "scores_ties" in about:
        return
    from softcrowd.datasets.own import build

    with warnings.catch_warnings(action="ignore"):
        built = build(plan.study.own_tasks[task], spec.paths).task
    built.save(step.output, step.beside("votes").output, step.beside("test_votes").output, about)


def faulty_runs(plan: Plan, task: str) -> str | None:
    """Runs that the first release fine-tuned wrongly are not redone unasked, as that can cost days."""
    spec, data = plan.tasks[task], stored_about(plan.prepare_task(task).output)
    records = [stored_about(plan.download_model(model).output) for model in spec.pretrained]
    if spec.trainer.reads != "inputs" or not (data and records and records[0]):
        return None
    if not (fault := former_fault(Path(records[0]["folder"]), len(data["classes"]))):
        return None
    steps = [step for seed in plan.study.seeds for step in plan.trained(task, seed)]
    stored = [about for step in steps if (about := stored_about(step.output)).get("key") == step.key]
    if not (old := sum("trainer" not in about for about in stored)):
        return None
    return (
        f"{old:,} runs of {task!r} are from an earlier softcrowd, which {fault}. "
        f"They are not comparable with new ones. "
        f"Delete results/runs/{task}/{spec.folder()} to train them again."
    )


def _lock() -> None:
    """Hold the folder until this process ends, however it ends."""
    try:
        _LOCK.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is using {RESULTS.absolute()}. Wait for it, or stop it.") from None


def finish() -> None:
    """Drop the spare links to finished runs. Checkpoints stay, as their runs may belong to another target."""
    for spare in list(CHECKPOINTS.rglob("*.parquet")):
        shutil.rmtree(spare.parent, ignore_errors=True)


def provenance(
    settings: Mapping[str, Any], data: Iterable[str], models: Iterable[str], runs: Iterable[str]
) -> dict[str, Any]:
    """Each package lists every version that made a run, since a long study can outlast an upgrade."""
    tasks, fetched = [read_about(path) for path in data], [read_about(path) for path in models]
    versions: dict[str, set[str]] = {}
    for about in (*tasks, *map(read_about, runs)):
        for package, version in about["versions"].items():
            versions.setdefault(package, set()).add(version)
    return {
        "settings": settings,
        "versions": {package: sorted(found) for package, found in versions.items()},
        "data": {about["settings"]["task"]: about["checksums"] for about in tasks},
        "models": {a["settings"]["model"]: a["commit"] or a["settings"]["contents"] for a in fetched},
    }
