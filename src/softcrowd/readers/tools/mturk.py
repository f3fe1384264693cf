"""Mechanical Turk's batch results."""

import json
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet, cell_text
from softcrowd.readers.tools.common import folded_cells, prefixed, question_column, read_rows, usual_column

SIGNATURES = [{"hitid", "workerid", "assignmentstatus"}, {"hitid", "workerid", "assignmentid"}]


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    sheet = _joined_buttons(_unpacked_answers(sheet))
    roles = {"item": usual_column(sheet, "hitid"), "annotator": usual_column(sheet, "workerid")}
    roles |= {
        "label": question_column(sheet, options, prefixed(sheet, ANSWER)),
        "seconds": usual_column(sheet, *names.SECONDS),
    }
    reading = read_rows(sheet, "Mechanical Turk", options, prefixed(sheet, "Input."), **roles)
    reading.leave_out(
        (folded_cells(sheet, "assignmentstatus") == "rejected") | (folded_cells(sheet, "reject") != ""), "rejected"
    )
    return reading


def _unpacked_answers(sheet: Sheet) -> Sheet:
    """Some templates pack all answers into one JSON column."""
    packed = usual_column(sheet, "answertaskanswers")
    if not packed:
        return sheet
    try:
        answers = pd.json_normalize([json.loads(cell or "[{}]")[0] for cell in sheet.table[packed]])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"{sheet.name}: {packed!r} does not hold a JSON list in every row. Download it again."
        ) from None
    columns = {ANSWER + name: answers[name].map(cell_text).to_numpy() for name in answers}
    return replace(sheet, table=sheet.table.drop(columns=packed).assign(**columns))


def _joined_buttons(sheet: Sheet) -> Sheet:
    """Radio buttons arrive as a true/false column each: Answer.question.option."""
    table, groups = sheet.table, defaultdict(list)
    for column in prefixed(sheet, ANSWER):
        if column.count(".") > 1 and table[column].str.casefold().isin(["true", "false", ""]).all():
            groups[column.rpartition(".")[0]].append(column)
    for question, columns in groups.items():
        if len(columns) > 1:
            options = [column.rpartition(".")[2] for column in columns]
            ticked = table[columns].apply(lambda cells: cells.str.casefold() == "true").to_numpy()
            picks = [cell_text([name for name, on in zip(options, row, strict=True) if on]) for row in ticked]
            table = table.drop(columns=columns).assign(**{question: picks})
    return replace(sheet, table=table)
