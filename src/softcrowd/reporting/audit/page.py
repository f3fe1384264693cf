"""An audit's page: what it shows of each question, and the data that its script reads."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from softcrowd.curation.across import Audits
from softcrowd.curation.audit import Audit
from softcrowd.errors import counted
from softcrowd.question import stacked
from softcrowd.reporting.audit.additions import Addition, Finding, Table
from softcrowd.reporting.audit.candidates import candidates_addition
from softcrowd.reporting.audit.changes import changes_addition
from softcrowd.reporting.audit.contents import gather_contents
from softcrowd.reporting.audit.evidence import people_of, votes_of
from softcrowd.reporting.audit.figure import plot
from softcrowd.reporting.audit.files import own_tables
from softcrowd.reporting.audit.findings import findings
from softcrowd.reporting.audit.overview import overview_of
from softcrowd.reporting.audit.sections import sections
from softcrowd.reporting.audit.words import how_labelled
from softcrowd.reporting.pages import write_page

_COMMAND = re.compile(r"(`softcrowd [a-z]+`|`fit`|--target opinions|(?<= )--[a-z]{2,12}\b)")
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


class Report:
    """All that is said and shown of the ``audits``, by question. A lone question has the name ""."""

    def __init__(self, audits: Mapping[str, Audit]) -> None:
        self._audits = audits
        self._added = {name: _additions(audit) for name, audit in audits.items()}
        self._overview = None if "" in audits else overview_of(Audits(dict(audits)))

    def _findings(self, name: str) -> list[Finding]:
        return [*findings(self._audits[name]), *(one for added in self._added[name] for one in added.findings)]

    def lines(self) -> list[str]:
        """The findings, as a terminal shows them."""
        if self._overview is None:
            return [one.text for one in self._findings("")]
        lines = []
        for name in self._audits:
            lines += [f"Question {name!r}:", *(f"  {one.text}" for one in self._findings(name))]
        return [*lines, *(one.text for one in self._overview.findings)]

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By the name of their file."""
        by_question = {
            name: own_tables(audit)
            | {file: table for added in self._added[name] for file, table in added.files.items()}
            for name, audit in self._audits.items()
        }
        holds = {file: table.holds for own in by_question.values() for file, table in own.items()}
        whole = {
            file: Table(
                stacked({name: own[file].rows for name, own in by_question.items() if file in own}), holds[file]
            )
            for file in holds
        }
        return whole | dict(self._overview.files if self._overview else {})

    def write_page(self, path: Path) -> None:
        audits, subject = self._audits, next(iter(self._audits.values())).shown.name
        contents = gather_contents(list(audits.values()))
        parts = [
            self._part(name, f"q{number}-" if self._overview else "", records)
            for number, (name, records) in enumerate(zip(audits, contents.records, strict=True), start=1)
        ]
        write_page(
            path,
            "audit_questions.html" if self._overview else "audit.html",
            styles=_STYLES,
            scripts=_SCRIPTS,
            title=f"Audit of {subject}",
            overview=self._overview and self._start(self._overview),
            parts=parts,
            files={name: one.holds + ("" if len(one.rows) else " (no rows here)") for name, one in self.tables.items()},
            contents=contents,
            about={
                "key": _key(subject, parts),
                "contents": contents.about,
                "questions": [one["about"] for one in parts],
            },
        )

    def _start(self, overview: Addition) -> dict[str, Any]:
        shown = [one for one in overview.sections if one["rows"]]
        people = {name for audit in self._audits.values() for name in audit.annotators["annotator"]}
        counts = f"{counted(len(self._audits), 'question')}, {counted(len(people), 'annotator')}."
        return {"counts": counts, "findings": _with_links(overview.findings, shown), "sections": shown}

    def _part(self, name: str, prefix: str, records: list[int]) -> dict[str, Any]:
        """The ids of its elements start with ``prefix``."""
        audit, unit = self._audits[name], self._audits[name].scheme.subject
        added = [one for addition in self._added[name] for one in addition.sections]
        shown = [one | {"id": prefix + one["id"]} for one in (*added, *sections(audit)) if one["rows"]]
        sizes = (audit.items["votes"].sum(), "vote"), (len(audit.items), unit), (len(audit.annotators), "annotator")
        return {
            "id": prefix.rstrip("-"),
            "prefix": prefix,
            "title": f"Question: {name}",
            "counts": f"{', '.join(counted(*size) for size in sizes if size[0])}. {how_labelled(audit)}",
            "findings": _with_links(
                [replace(one, section=prefix + one.section) for one in self._findings(name)], shown
            ),
            "figure": plot(audit),
            "sections": shown,
            "has_annotators": not audit.annotators.empty,
            "about": {"prefix": prefix, "name": name, "scheme": audit.scheme.name, "unit": unit, **people_of(audit)},
            "votes": votes_of(audit) | {"records": records},
        }


def _additions(audit: Audit) -> list[Addition]:
    added = []
    if audit.changes:
        added.append(changes_addition(audit.changes, int(audit.items["votes"].sum()), audit.scheme))
    if audit.replacement:
        added.append(candidates_addition(audit.replacement, audit.scheme.is_scale))
    return added


def _with_links(said: Sequence[Finding], shown: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each finding's text, as prose and commands in turn, and its section if the page has that."""
    by_id = {one["id"]: one for one in shown}
    return [{"pieces": _COMMAND.split(one.text), "section": by_id.get(one.section)} for one in said]


def _key(subject: str, shown: Sequence[dict[str, Any]]) -> str:
    """The browser keeps ticks under this name, so that a new audit in the same folder starts without them."""
    facts = [subject, *((one["counts"], [finding["pieces"] for finding in one["findings"]]) for one in shown)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
