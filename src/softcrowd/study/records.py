"""What a study writes about itself, and the tidying before each run."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike, write_text
from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.study.checksums import CACHE
from softcrowd.study.plan import Plan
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

    The caller holds the ``lock``. Returns the notices for the user.
    """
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
        retire(path)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()
    notices = []
    if folders := ", ".join(sorted({str(path.parent) for path in left})):
        notices.append(f"Moved {len(left)} files that this study no longer makes from {folders} to {RETIRED}.")
    if unlisted := [name for name in plan.study.own_tasks if name not in plan.tasks]:
        notices.append(f"`tasks` does not list {quoted(unlisted)} of `own_tasks`, so this run leaves that out.")
    return notices


def retire(path: Path) -> None:
    """Move a file or folder to the same place under results/retired."""
    target = RETIRED / path.relative_to(RESULTS)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    shutil.move(path, target)


def lock() -> None:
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
