"""The start of a page of several questions, which shows each annotator across them."""

import math
from typing import Any

import pandas as pd

from softcrowd.curation.across import Audits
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
    across, questions = audits.across, audits.questions
    flagged = across[across["flagged"] > 0].sort_values("flagged", ascending=False, kind="stable")
    said = ["No annotator is flagged on any question."]
    if len(flagged):
        people = audits.annotators
        where = people[people["flag"] != ""].groupby("annotator")["question"].agg(quoted)
        named = "; ".join(f"{quoted([name])} on {where[name]}" for name in flagged["annotator"][:_NAMED])
        more = f"; and {len(flagged) - _NAMED:,} more" if len(flagged) > _NAMED else ""
        said = [f"Review {len(flagged):,} of {counted(len(across), 'annotator')}: {named}{more}."]
    measures = [
        f"{row['value']:.2f} on {quoted([row['question']])} ({MEASURES[row['measure']]})"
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
