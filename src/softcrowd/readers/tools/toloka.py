"""Toloka's assignments."""

from dataclasses import replace

import pandas as pd

from softcrowd.readers import names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.readers.tools.common import folded_cells, prefixed, question_column, read_rows, usual_column

SIGNATURES = [{"assignmentworkerid"}]


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    inputs, label = prefixed(sheet, "INPUT:"), question_column(sheet, options, prefixed(sheet, "OUTPUT:"))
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
    reading = read_rows(
        sheet, "Toloka", options, inputs, **roles, gold=usual_column(sheet, "golden" + names.plain(bare(label)))
    )
    unwanted = folded_cells(sheet, "assignmentstatus").isin(["rejected", "skipped", "expired", "active"])
    reading.leave_out(unwanted, "rejected, skipped or unfinished")
    return reading
