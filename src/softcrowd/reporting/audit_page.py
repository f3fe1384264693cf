"""An audit's page: what it shows of each question, and the data that its script reads."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.readers.shown import ImageSource
from softcrowd.reporting.audit_additions import Addition, Finding
from softcrowd.reporting.audit_choice_sections import choice_sections
from softcrowd.reporting.audit_contents import gather_contents
from softcrowd.reporting.audit_evidence import people_of, votes_of
from softcrowd.reporting.audit_figure import plot, scheme_plot
from softcrowd.reporting.audit_findings import count, findings
from softcrowd.reporting.audit_scheme_sections import scheme_sections
from softcrowd.reporting.audit_schemes import VIEWS, scheme_findings
from softcrowd.reporting.audit_words import how_labelled, scheme_of
from softcrowd.reporting.pages import write_page

_COMMAND = re.compile(r"(`softcrowd [a-z]+`|`fit`|(?<= )--[a-z]{2,12}\b)")
_STYLES = ("tables", "panel")
# In this order: each may use those before it.
_SCRIPTS = (
    "elements",
    "memory",
    "contents",
    "question",
    "search",
    "downloads",
    "ticks",
    "cells",
    "table",
    "comparison",
    "item_view",
    "annotator_view",
    "panel",
    "start",
)


@dataclass(frozen=True)
class Part:
    """One question. ``inputs`` holds more columns for its items, row for row. A lone question has no ``name``."""

    audit: Audit
    inputs: pd.DataFrame | None
    additions: Sequence[Addition]
    name: str = ""


def linked_findings(audit: Audit) -> list[Finding]:
    return scheme_findings(audit) if isinstance(audit, SchemeAudit) else findings(audit)


def write_audit_page(
    path: Path,
    subject: str,
    parts: Sequence[Part],
    files: Mapping[str, str],
    images: Mapping[str, Sequence[ImageSource]],
    overview: Mapping[str, Any] | None = None,
) -> None:
    """``files`` says what each file beside the page holds. Several questions start with an ``overview``."""
    contents = gather_contents([part.audit for part in parts], [part.inputs for part in parts], images)
    shown = [
        _shown(part, f"q{number}-" if overview else "", records)
        for number, (part, records) in enumerate(zip(parts, contents.records, strict=True), start=1)
    ]
    about = {"key": _key(subject, shown), "contents": contents.about, "questions": [one["about"] for one in shown]}
    write_page(
        path,
        "audit_questions.html" if overview else "audit.html",
        styles=_STYLES,
        scripts=_SCRIPTS,
        title=f"Audit of {subject}",
        overview=overview,
        parts=shown,
        files=files,
        contents=contents,
        about=about,
    )


def with_links(said: Sequence[Finding], sections: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each finding's text, as prose and commands in turn, and its section if the page has that."""
    by_id = {one["id"]: one for one in sections}
    return [{"pieces": _COMMAND.split(one.text), "section": by_id.get(one.section)} for one in said]


def _shown(part: Part, prefix: str, records: list[int]) -> dict[str, Any]:
    """The ids of its elements start with ``prefix``."""
    audit, unit = part.audit, "item"
    if isinstance(audit, SchemeAudit):
        view = VIEWS[audit.scheme.name]
        unit, figure, own = view.unit, scheme_plot(audit, view), scheme_sections(audit, view)
    else:
        figure, own = plot(audit), choice_sections(audit)
    added = [one for addition in part.additions for one in addition.sections]
    sections = [one | {"id": prefix + one["id"]} for one in (*added, *own) if one["data"]["rows"]]
    said = [*linked_findings(audit), *(one for addition in part.additions for one in addition.linked)]
    sizes = ((audit.items["votes"].sum(), "vote"), (len(audit.items), unit), (len(audit.annotators), "annotator"))
    about = {"prefix": prefix, "name": part.name, "scheme": scheme_of(audit).name, "unit": unit, **people_of(audit)}
    return {
        "id": prefix.rstrip("-"),
        "prefix": prefix,
        "title": f"Question: {part.name}",
        "counts": f"{', '.join(count(*size) for size in sizes if size[0])}. {how_labelled(audit)}",
        "findings": with_links([replace(one, section=prefix + one.section) for one in said], sections),
        "figure": figure,
        "sections": sections,
        "has_annotators": not audit.annotators.empty,
        "about": about,
        "votes": votes_of(audit) | {"records": records},
    }


def _key(subject: str, shown: Sequence[dict[str, Any]]) -> str:
    """The browser keeps ticks under this name, so that a new audit in the same folder starts without them."""
    facts = [subject, *((one["counts"], [finding["pieces"] for finding in one["findings"]]) for one in shown)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
