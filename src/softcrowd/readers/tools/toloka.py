"""Toloka's assignments."""

from dataclasses import replace

import pandas as pd

from softcrowd.readers import names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.readers.tools.common import REMARKS, folded_cells, prefixed, question_column, read_rows, usual_column
from softcrowd.readers.tools.tool import Tool


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    inputs, answers = prefixed(sheet, "INPUT:"), prefixed(sheet, "OUTPUT:")
    label = question_column(sheet, options, answers, REMARKS)
    item, extra = usual_column(sheet, "assignmenttaskid"), {}
    if not item and inputs:
        item, extra["INPUT"] = "INPUT", sheet.table[inputs].agg(" | ".join, axis=1)
    start, end = (
        pd.to_datetime(folded_cells(sheet, name).str.upper(), errors="coerce", format="ISO8601", utc=True)
        for name in ("assignmentstarted", "assignmentsubmitted")
    )
    page = folded_cells(sheet, "assignmentassignmentid") + folded_cells(sheet, "assignmentworkerid") + start.astype(str)
    extra["seconds"] = (end - start).dt.total_seconds() / page.map(page.value_counts())  # a page holds several votes
    sheet = replace(sheet, table=sheet.table.assign(**extra))
    roles = {"item": item, "annotator": usual_column(sheet, "assignmentworkerid"), "label": label, "seconds": "seconds"}
    gold = usual_column(sheet, "golden" + names.plain(bare(label)))
    reading = read_rows(sheet, "Toloka", options, inputs, answers=answers, **roles, gold=gold)
    unwanted = folded_cells(sheet, "assignmentstatus").isin(["rejected", "skipped", "expired", "active"])
    reading.leave_out(unwanted, "rejected, skipped or unfinished")
    return reading


TOOL = Tool(read, [{"assignmentworkerid"}])
