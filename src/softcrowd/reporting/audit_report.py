"""An audit's files: report.html, and the tables as CSV."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.readers.shown import ImageSource
from softcrowd.reporting.audit_additions import Addition, Table
from softcrowd.reporting.audit_page import Part, linked_findings, write_audit_page
from softcrowd.reporting.audit_votes import COLUMN, votes_by_answer
from softcrowd.reporting.export import export

_HOLDS = {
    "items.csv": "A row an item: its label, its place in the queue, who voted what, and its text",
    "annotators.csv": "A row an annotator: their measures, flags and advice",
    "confusion.csv": "For each annotator, the chance of each label, given the true class",
    "annotator_classes.csv": "Recall and precision, by annotator and class",
    "class_agreement.csv": "Agreement by class",
    "pair_agreement.csv": "Agreement by pair of annotators",
    "agreement.csv": "Overall agreement, a row a measure",
}
FILES = ("report.html", *_HOLDS)


def write_audit(
    audit: Audit,
    folder: Path,
    subject: str,
    inputs: pd.DataFrame | None = None,
    *,
    additions: Sequence[Addition] = (),
    images: Mapping[str, Sequence[ImageSource]] = {},
) -> None:
    """``inputs`` holds more columns for the items, row for row, and ``images`` their images by id."""
    part = Part(audit, inputs, additions)
    write_audit_page(folder / FILES[0], subject, [part], write_tables(tables(part), folder), images)


def tables(part: Part) -> dict[str, Table]:
    """By the name of their file."""
    audit = part.audit
    items = audit.items.join(votes_by_answer(audit))
    if part.inputs is not None:
        items = items.join(part.inputs.rename(columns={COLUMN: f"input_{COLUMN}"}))
    by_class = audit.confusion, audit.annotator_classes, audit.class_agreement
    found = items, audit.annotators, *by_class, audit.pair_agreement, audit.agreement.reset_index()
    own = {name: Table(rows, holds) for (name, holds), rows in zip(_HOLDS.items(), found, strict=True)}
    return own | {name: table for addition in part.additions for name, table in addition.files.items()}


def write_tables(by_name: Mapping[str, Table], folder: Path) -> dict[str, str]:
    """Returns what each file holds."""
    for name, table in by_name.items():
        export(table.rows, folder / name)
    return {name: table.holds + ("" if len(table.rows) else " (no rows here)") for name, table in by_name.items()}


def all_findings(audit: Audit) -> list[str]:
    return [finding.text for finding in linked_findings(audit)]
