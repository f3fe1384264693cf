"""An audit's folder. Nothing in it is replaced or removed unless softcrowd wrote it, and it is still as written."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from softcrowd.curation.audit import Audit
from softcrowd.errors import InputError
from softcrowd.files import put_in_place, sha256, write_text
from softcrowd.reporting.audit.files import OPTIONAL
from softcrowd.reporting.audit.page import Report
from softcrowd.reporting.export import export

PAGE, RECORD = "report.html", "audit.json"
FORMAT_VERSION = 2
_KIND = "softcrowd audit"
# Format 1 has no record, so its files are known by words near their start.
_STARTS = {
    PAGE: b"<title>Audit of ",
    "items.csv": b",relabel_rank,",
    "annotators.csv": b",flag,advice,reason,judged_votes",
    "confusion.csv": b"annotator,truth,label,probability,votes",
    "annotator_classes.csv": b"annotator,class,items,votes,recall,precision",
    "class_agreement.csv": b"class",
    "pair_agreement.csv": b"one,other,items,",
    "agreement.csv": b"measure,value,low,high",
    "candidates.csv": b"candidate,winning_rate,advantage,passes,verdict,",
    "candidate_classes.csv": b"candidate,class,items,recall,",
    "candidate_people.csv": b"candidate,annotator,items,wins,",
    "since_items.csv": b"item,change,label_before,",
    "since_annotators.csv": b"annotator,change,measure,",
    "since_agreement.csv": b"measure,value_before,",
    "questions.csv": b"question,scheme,votes,items,annotators,flagged,",
    "annotator_questions.csv": b"annotator,questions,flagged,",
}
FILES = (RECORD, *_STARTS, *(f"{name}.csv" for name in OPTIONAL))
_ALWAYS = FILES[:9]
_START = 1000  # bytes


def read_record(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none of ours."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version = record["format_version"] if record["kind"] == _KIND else None
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    if version and version > FORMAT_VERSION:
        raise InputError(
            f"{folder / RECORD} has format version {version}, and this softcrowd reads up to {FORMAT_VERSION}. "
            "Upgrade softcrowd."
        )
    return record if version else {}


def _ours(folder: Path) -> dict[str, list[str]]:
    """The files of the audit that is in the folder, each with its checksum."""
    there = [name for name in FILES[1:] if (folder / name).is_file()]
    if record := read_record(folder):
        sums = {name: sha256(folder / name) for name in there if name in record["files"]}
        return {RECORD: [], **{name: [found] for name, found in sums.items() if found in record["files"][name]}}
    marked = [name for name in there if name in _STARTS and _starts_as_ours(folder / name)]
    return {name: [sha256(folder / name)] for name in marked} if {PAGE, "annotators.csv"} & set(marked) else {}


def _starts_as_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return _STARTS[path.name] in (file.read(_START) if path.name == PAGE else file.readline(_START))


def check_free(folder: Path, names: Iterable[str] = _ALWAYS) -> dict[str, list[str]]:
    """Returns the files of the audit that would be replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and an audit is a folder. Choose another name.")
    ours = _ours(folder)
    if taken := [folder / name for name in names if (folder / name).exists() and name not in ours]:
        raise InputError(
            f"{taken[0]} would be overwritten, and softcrowd did not write it as it is now. Nothing was changed. "
            "Move it, or choose another folder."
        )
    return ours


def write_folder(audits: Mapping[str, Audit], folder: Path) -> list[str]:
    """Returns the files of an earlier audit that it removed, as this one has none of their kind."""
    report = Report(audits)
    names = [PAGE, *report.tables]
    former = check_free(folder, [RECORD, *names])
    former.pop(RECORD, None)
    folder.mkdir(parents=True, exist_ok=True)
    record = {"kind": _KIND, "format_version": FORMAT_VERSION, "name": next(iter(audits.values())).shown.name}
    record["questions"] = {name: _facts(audit) for name, audit in audits.items()}
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging:
        report.write_page(Path(staging, PAGE))
        for name, table in report.tables.items():
            export(table.rows, Path(staging, name))
        sums = {name: [sha256(Path(staging, name))] for name in names}
        # Until all are in place, a file may be either audit's. After a crash, both then count as ours.
        either = {name: sums.get(name, []) + former.get(name, []) for name in sums | former}
        write_text(folder / RECORD, json.dumps(record | {"files": either}, ensure_ascii=False))
        for name in names:
            put_in_place(Path(staging, name), folder / name)
    stale = [name for name in former if name not in sums]
    for name in stale:
        (folder / name).unlink()
    write_text(folder / RECORD, json.dumps(record | {"files": sums}, ensure_ascii=False))
    return stale


def _facts(audit: Audit) -> dict[str, Any]:
    """What the CSV files lack."""
    facts: dict[str, Any] = {name: getattr(audit, name) for name in ("method", "target", "classes", "notes", "copiers")}
    facts |= {"scheme": audit.scheme.name, "pair": audit.shown.pair}
    for name in ("confused_classes", "replaced", "gold"):
        facts[name] = json.loads(getattr(audit, name).to_json(orient="split", index=False, double_precision=15))
    if audit.replacement:
        facts["candidate_notes"] = audit.replacement.notes
    if audit.changes:
        tables = ("items", "annotators", "agreement")
        facts["changes"] = {name: value for name, value in vars(audit.changes).items() if name not in tables}
    return facts
