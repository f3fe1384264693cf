"""The parts of an audit's page and folder that only some runs write."""

from pathlib import Path

from softcrowd.curation.audit import Audit
from softcrowd.curation.since.earlier import scheme_of
from softcrowd.reporting import audit_candidates, audit_changes
from softcrowd.reporting.audit_additions import Addition
from softcrowd.reporting.audit_questions import OVERVIEW_FILES

# How each such file starts, after any column of questions. A user's own file of that name starts otherwise.
_HEADERS = dict(
    zip(
        (*audit_candidates.FILES, *audit_changes.FILES, *OVERVIEW_FILES),
        (
            b"candidate,winning_rate,advantage,passes,verdict,",
            b"candidate,class,items,recall,",
            b"candidate,annotator,items,wins,",
            b"item,change,label_before,",
            b"annotator,change,measure,",
            b"measure,value_before,",
            b"scheme,votes,items,annotators,flagged,",
            b"annotator,questions,flagged,",
        ),
        strict=True,
    )
)
_LONGEST_HEADER = 200  # bytes


def additions_of(audit: Audit) -> list[Addition]:
    found = []
    if audit.changes:
        unit = "sentence" if scheme_of(audit).of_tokens else "item"
        found.append(audit_changes.changes_addition(audit.changes, int(audit.items["votes"].sum()), unit))
    if audit.replacement:
        found.append(audit_candidates.candidates_addition(audit.replacement))
    return found


def stale_files(folder: Path, written: set[str]) -> list[Path]:
    """The files that an earlier run wrote into the ``folder``, and that this one has not ``written`` again."""
    stale = []
    for name, header in _HEADERS.items():
        if name not in written and (folder / name).is_file():
            with (folder / name).open("rb") as file:
                start = file.read(_LONGEST_HEADER)
            if start.removeprefix(b"question,").startswith(header):
                stale.append(folder / name)
    return stale
