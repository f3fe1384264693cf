"""The start of a page of several questions, which shows each annotator across them."""

import math
from typing import Any

import pandas as pd

from softcrowd.curation.across import Audits
from softcrowd.curation.advice import REVIEW
from softcrowd.errors import counted, quoted
from softcrowd.reporting.audit.additions import Addition, Finding, Table
from softcrowd.reporting.audit.tables import MEASURES, section

_HOLDS = {
    "questions.csv": "A row a question: its size and its agreement",
    "annotator_questions.csv": "A row an annotator: their agreement and verdict on each question",
}
_NAMED = 5


def _said(audits: Audits) -> list[str]:
    """The findings across the questions."""
    people, questions, parts = audits.annotators, audits.questions, []
    flagged = people[people["flag"] != ""]
    for at_fault, words in ((True, "Review {}"), (False, "Keep {} whose flag is only a leaning")):
        where = flagged[(flagged["advice"] == REVIEW) == at_fault].groupby("annotator")["question"]
        if len(names := where.size().sort_values(ascending=False, kind="stable").index):
            named = "; ".join(f"{quoted([name])} on {quoted(where.get_group(name))}" for name in names[:_NAMED])
            more = f"; and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
            some = f"{len(names):,} of {counted(people['annotator'].nunique(), 'annotator')}"
            parts.append(f"{words.format(some)}: {named}{more}.")
    said = [" ".join(parts) or "No annotator is flagged on any question."]
    measures = [
        f"{row['value']:z.2f} on {quoted([row['question']])} ({MEASURES[row['measure']]})"
        for _, row in questions.iterrows()
        if not math.isnan(row["value"])
    ]
    return [*said, f"Agreement is {', '.join(measures)}."] if measures else said


def overview_of(audits: Audits) -> Addition:
    across, questions = audits.across, audits.questions
    files = {file: Table(rows, holds) for (file, holds), rows in zip(_HOLDS.items(), (questions, across), strict=True)}
    text = "The main measure of agreement in each question's scheme, with its 95% interval."
    shown = questions.assign(measure=questions["measure"].map(MEASURES))
    sections = [_across_section(audits, across), section("questions", "Questions", text, shown, file="questions.csv")]
    return Addition(
        [Finding(text, one["id"]) for text, one in zip(_said(audits), sections, strict=False)], sections, files
    )


def _across_section(audits: Audits, across: pd.DataFrame) -> dict[str, Any]:
    table = across[["annotator", "flagged"]]
    for number, name in enumerate(audits):
        agreement = across[f"agreement_{name}"].map(lambda value: "" if pd.isna(value) else f"{value:z.2f}")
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
