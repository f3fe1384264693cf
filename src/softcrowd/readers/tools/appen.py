"""The full report of Appen, which was Figure Eight and before that CrowdFlower."""

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import cells, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, varying
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import REMARKS, as_lists, folded_cells, question_column, read_rows, with_columns
from softcrowd.readers.tools.tool import Tool

_TIME = "%m/%d/%Y %H:%M:%S"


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
    free = [c for c in table if not (c.startswith(("_", "orig__")) or c.endswith(("_gold", "_gold_reason")))]
    with_gold = [column for column in free if f"{column}_gold" in table]
    # The report does not say which columns are answers. Each question has a column for gold, and an input has none.
    answers = varying(table, own["unitid"], free) or with_gold or names.matching(free, names.LABEL)
    ticks = {name: as_lists(table[name], "\n") for name in answers if not cells.are_prose(table[name])}
    sheet = with_columns(sheet, ticks)
    label = question_column(sheet, options, answers, REMARKS)

    submitted, started = (cells.as_times(folded_cells(sheet, name), _TIME) for name in ("createdat", "startedat"))
    page = table[own["workerid"]] + started.astype(str)
    seconds = (submitted - started).dt.total_seconds() / page.map(page.value_counts())  # a page holds several votes
    columns, gold_name, several = {"_seconds": seconds}, f"{label}_gold", 0
    if gold_name in table:
        gold = table[gold_name].where(folded_cells(sheet, "golden") != "false", "")
        is_open = gold.str.contains("\n")  # a test question may accept several answers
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
        gold=gold_name if gold_name in table else None,
        seconds="_seconds",
    )
    reading.leave_out(folded_cells(sheet, "tainted") == "true", "tainted")
    if several and not options.no_gold:
        reading.doubt(
            f"{several:,} test questions accept more than one answer, so they get no gold and their votes count. "
            f"{option('gold')} can give them one."
        )
    return reading


TOOL = Tool(read, [{"unitid", "workerid"}, {"unitid", "trustedjudgments"}], recognises)
