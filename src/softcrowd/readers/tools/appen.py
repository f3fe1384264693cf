"""The full report and the JSON report of Appen, which was Figure Eight and before that CrowdFlower."""

import re
from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import cells, choices, names
from softcrowd.readers.formats.records import Record
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import (
    REMARKS,
    as_lists,
    folded_cells,
    per_vote,
    question_column,
    read_rows,
    with_columns,
)
from softcrowd.readers.tools.tool import Tool

_SAMPLE_ROWS = 5_000
_TIME = "%m/%d/%Y %H:%M:%S"
_OWN = re.compile(r"^_|^orig__|_gold$|_gold_reason$")


def owns(record: Record) -> bool:
    return isinstance(record.get("results"), dict) and "judgments" in record["results"] and "data" in record


def rows_of(record: Record, _: str) -> Iterator[Record]:
    """The JSON report, as the rows of the full report."""
    for judgment in record["results"]["judgments"]:
        own = {f"_{key}": judgment.get(key) for key in ("worker_id", "tainted", "golden")}
        yield record["data"] | judgment["data"] | own | {"_unit_id": record["id"]}


def recognises(sheet: Sheet, options: ReadOptions) -> bool:
    """Only the leading underscores tell it from any long table."""
    underscored = {column.casefold() for column in sheet.table if column.startswith("_")}
    return "_unit_id" in underscored and not underscored.isdisjoint({"_worker_id", "_trusted_judgments"})


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table
    own = {names.plain(column): column for column in table if column.startswith("_")}
    if "workerid" not in own:
        raise InputError(
            f"{sheet.name} is Appen's aggregated report, which has one result an item and no single votes. "
            "Download the full report."
        )
    folded = {column.casefold(): column for column in table}
    free = [column for name, column in folded.items() if not _OWN.search(name)]
    with_gold = [column for column in free if f"{column.casefold()}_gold" in folded]
    # The report does not say which columns are answers. Each question has a column for gold, and an input has none.
    answers = per_vote(sheet, own["unitid"], free) or with_gold or names.matching(free, names.LABEL)
    ticks = {name: as_lists(table[name], "\n") for name in answers if not _is_prose(table[name])}
    sheet = with_columns(sheet, ticks)
    label = question_column(sheet, options, answers, REMARKS)

    submitted, started = (cells.as_times(folded_cells(sheet, name), _TIME) for name in ("createdat", "startedat"))
    page = table[own["workerid"]] + started.astype(str)
    seconds = (submitted - started).dt.total_seconds() / page.map(page.value_counts())  # a page holds several votes
    columns, gold_name, several = {"_seconds": seconds}, folded.get(f"{label.casefold()}_gold"), 0
    if gold_name:
        gold = table[gold_name].where(folded_cells(sheet, "golden") != "false", "")
        is_open = gold.str.contains("\n")  # a test question may accept several answers
        scheme = options.named_scheme or choices.stated_scheme(sheet.table[label])
        if scheme and scheme.empty_is_vote:  # there they are the right ticks
            gold, is_open = as_lists(gold, "\n"), is_open & False
        columns[gold_name], several = gold.mask(is_open, ""), table[own["unitid"]][is_open].nunique()
    reading = read_rows(
        with_columns(sheet, columns),
        "Appen",
        options,
        [column for column in free if column not in (*answers, label)],
        answers=answers,
        item=own["unitid"],
        annotator=own["workerid"],
        label=label,
        gold=gold_name,
        seconds="_seconds",
    )
    reading.leave_out(folded_cells(sheet, "tainted") == "true", "tainted")
    if several and not options.no_gold:
        reading.doubt(
            f"{several:,} test questions accept more than one answer, so they get no gold and their votes count. "
            f"{option('gold')} can give them one."
        )
    return reading


def _is_prose(column: pd.Series) -> bool:
    """Among many options, few answers have the very same ticks. The single ticks recur, though."""
    return cells.are_prose(column.iloc[:_SAMPLE_ROWS].str.split("\n").explode().astype("str"))


TOOL = Tool(read, [{"unitid", "workerid"}, {"unitid", "trustedjudgments"}], recognises, owns, rows_of)
