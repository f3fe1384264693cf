"""Label Studio's exports: CSV, JSON, JSON-MIN, and the file an annotation that it writes to cloud storage."""

import re
from dataclasses import replace

import pandas as pd

from softcrowd.readers import cells, choices, names
from softcrowd.readers.formats import studio_json
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import item_key, with_item_key
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import (
    folded_cells,
    is_note,
    per_vote,
    prefixed,
    question_column,
    read_rows,
    usual_column,
    with_columns,
)
from softcrowd.readers.tools.tool import Tool

_FLAT_FIELDS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
_FLAT_FIELDS |= {"wascancelled", "groundtruth", "reviews", "state"}
_MARKS = re.compile(r'"(taxonomy|choices|labels|rating|number)": ?')


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    sheet = _with_choices_joined(sheet)
    answers = sorted(prefixed(sheet, studio_json.ANSWER))  # as its CSV has them
    if answers:
        others = [column for column in sheet.table if column not in studio_json.OWN_COLUMNS]
    else:
        others = [column for column in sheet.table if not _is_own(sheet, column)]
    item = "id" if "id" in sheet.table else usual_column(sheet, "id")
    if not item or not (sheet.table[item] != "").any():  # the input is then the item
        shown = names.matching(others, names.ITEM)[:1] or names.matching(others, names.TEXT + names.IMAGE)
        key = item_key(sheet, options.item or shown + names.matching(others, names.TEXT_PAIR))
        sheet, item = with_item_key(sheet, key) if key else (sheet, None)
    table = sheet.table
    if item and not answers:
        answers = _answers(sheet, item, [column for column in others if column != item])
    label = question_column(sheet, options, answers) if item else None
    truth = (
        table[label].replace("", choices.NOTHING).where(folded_cells(sheet, "groundtruth") == "true", "")
        if label
        else None
    )
    has_truth = truth is not None and (truth != "").any()
    sheet = with_columns(sheet, {"ground_truth": truth}) if has_truth else sheet
    reading = read_rows(
        sheet,
        "Label Studio",
        options,
        [column for column in others if column not in (*answers, label, item)],
        answers=answers,
        item=item,
        annotator="annotator" if "annotator" in table else usual_column(sheet, "annotator"),
        seconds=usual_column(sheet, "leadtime"),
        label=label,
        gold="ground_truth" if has_truth else None,
    )
    reading.gold_is_a_vote = has_truth
    reading.leave_out(folded_cells(sheet, "wascancelled") == "true", "skipped")
    if "was_rejected" in table and reading.rows is not None:
        reading.leave_out(reading.rows["was_rejected"] == "True", "rejected in review")
    if reading.rows is not None and (time := usual_column(sheet, "updatedat", "createdat")):
        reading.order_by(cells.as_times(reading.rows[time]))
    return reading


def _is_own(sheet: Sheet, column: str) -> bool:
    """An input may be called reviews or state too. Label Studio's own hold JSON and capitals."""
    values = cells.sample(sheet.table[column])
    if names.plain(column) == "reviews":
        return all(value.startswith(("[", "{")) for value in values)
    if names.plain(column) == "state":
        return all(value.isupper() and len(value) > 2 for value in values)
    return names.plain(column) in _FLAT_FIELDS


def _with_choices_joined(sheet: Sheet) -> Sheet:
    """JSON-MIN writes one choice as text, and several as an object. So one question arrives as two columns."""
    table = sheet.table
    for column in [column for column in table if column.endswith(".choices")]:
        name = column.removesuffix(".choices")
        joined = table[column].where(table[column] != "", table[name]) if name in table else table[column]
        table = table.drop(columns=column).assign(**{name: joined})
    return replace(sheet, table=table)


def _is_marked(column: pd.Series) -> bool:
    """Whether the cells are in a form that only the tool's own answers have."""
    return any(cell.startswith(("[{", "{")) and _MARKS.search(cell) for cell in cells.sample(column)[:20])


def _answers(sheet: Sheet, item: str, others: list[str]) -> list[str]:
    """The CSV does not say which columns are answers: those that differ within a task, or else recur across tasks."""
    table = sheet.table
    marked = [column for column in others if _is_marked(table[column])]
    varied = per_vote(sheet, item, others)
    differing = [column for column in others if column in (*marked, *varied)]
    if any(not is_note(column, table[column]) for column in differing):
        return differing
    steady = [column for column in others if column not in differing]
    recurring = [column for column in steady if table[column].nunique() < table[item].nunique()]
    recurring = [column for column in recurring if table[column].nunique() > 1] or recurring
    return differing + (recurring or names.matching(steady, names.LABEL))


TOOL = Tool(
    read,
    [{"annotationid", "annotator", "leadtime"}],
    owns=studio_json.is_task,
    rows_of=lambda record, _: studio_json.rows_of(record),
)
