"""One audit page for several questions, which shows each annotator across them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.curation.questions import Audits
from softcrowd.errors import quoted
from softcrowd.readers.questions import stacked
from softcrowd.readers.shown import ImageSource
from softcrowd.reporting.audit_additions import Addition, Finding, Table
from softcrowd.reporting.audit_findings import count
from softcrowd.reporting.audit_page import Part, with_links, write_audit_page
from softcrowd.reporting.audit_report import FILES, tables, write_tables
from softcrowd.reporting.audit_sections import MEASURES, section

_HOLDS = {
    "questions.csv": "A row a question: its size and its agreement",
    "annotator_questions.csv": "A row an annotator: their agreement and verdict on each question",
}
OVERVIEW_FILES = tuple(_HOLDS)
_NAMED = 5


def overview(audits: Audits) -> list[str]:
    """The findings across the questions."""
    across, questions = audits.across, audits.questions
    flagged = across[across["flagged"] > 0].sort_values("flagged", ascending=False, kind="stable")
    said = ["No annotator is flagged on any question."]
    if len(flagged):
        people = audits.annotators
        where = people[people["flag"] != ""].groupby("annotator")["question"].agg(quoted)
        named = "; ".join(f"{quoted([name])} on {where[name]}" for name in flagged["annotator"][:_NAMED])
        more = f"; and {len(flagged) - _NAMED:,} more" if len(flagged) > _NAMED else ""
        said = [f"Review {len(flagged):,} of {count(len(across), 'annotator')}: {named}{more}."]
    measures = [
        f"{row['value']:.2f} on {quoted([row['question']])} ({MEASURES[row['measure']]})"
        for _, row in questions.iterrows()
        if not math.isnan(row["value"])
    ]
    return [*said, f"Agreement is {', '.join(measures)}."] if measures else said


def write_audits(
    audits: Audits,
    folder: Path,
    subject: str,
    inputs: Mapping[str, pd.DataFrame],
    *,
    additions: Mapping[str, Sequence[Addition]] = {},
    images: Mapping[str, Sequence[ImageSource]] = {},
) -> None:
    """``inputs`` holds more columns for each question's items, row for row, and ``images`` their images by id."""
    parts = [Part(audit, inputs[name], additions.get(name, ()), name) for name, audit in audits.items()]
    across, questions = audits.across, audits.questions
    own = {file: Table(rows, holds) for (file, holds), rows in zip(_HOLDS.items(), (questions, across), strict=True)}
    files = write_tables(_stacked_tables(parts) | own, folder)
    text = "The main measure of agreement in each question's scheme, with its 95% interval."
    shown = questions.assign(measure=questions["measure"].map(MEASURES))
    sections = [_across_section(audits, across), section("questions", "Questions", text, shown, file="questions.csv")]
    said = [Finding(text, one["id"]) for text, one in zip(overview(audits), sections, strict=False)]
    sections = [one for one in sections if one["data"]["rows"]]
    start = {
        "counts": f"{count(len(audits), 'question')}, {count(len(across), 'annotator')}.",
        "findings": with_links(said, sections),
        "sections": sections,
    }
    write_audit_page(folder / FILES[0], subject, parts, files, images, start)


def _stacked_tables(parts: Sequence[Part]) -> dict[str, Table]:
    by_question = {part.name: tables(part) for part in parts}
    holds = {file: table.holds for own in by_question.values() for file, table in own.items()}
    return {
        file: Table(stacked({name: own[file].rows for name, own in by_question.items() if file in own}), holds[file])
        for file in holds
    }


def _across_section(audits: Audits, across: pd.DataFrame) -> dict[str, Any]:
    table = across[["annotator", "flagged"]]
    for number, name in enumerate(audits):
        agreement = across[f"agreement_{name}"].map(lambda value: "" if pd.isna(value) else f"{value:.2f}")
        verdict = across[f"verdict_{name}"].replace("keep", "")
        is_flag = ~verdict.isin(["", "unclear", "too few votes"])
        table[f"question {number}"] = (agreement + " " + verdict.mask(is_flag, "⚑ " + verdict)).str.strip()
    found = section(
        "across",
        "Annotators across the questions",
        "A cell has the annotator's agreement with the others: kappa for a single choice, a correlation for scales and "
        "ticks, and F1 for spans. So compare down a column. ⚑ marks a flag, and an empty cell is a question that they "
        "did not answer. The most flagged come first.",
        table.sort_values("flagged", ascending=False, kind="stable"),
        file="annotator_questions.csv",
    )
    for column, name in zip(found["data"]["columns"][2:], audits, strict=True):
        column["title"] = name
    return found
