"""The full report and the JSON report of Appen, which was Figure Eight and before that CrowdFlower."""

import re
from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import cells, choices, names
from softcrowd.readers.formats.records import Record
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.export import Export, Tool, as_lists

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


def read(export: Export) -> Reading:
    table, options = export.table, export.options
    own = {names.plain(column): column for column in table if column.startswith("_")}
    if "workerid" not in own:
        raise InputError(
            f"{export.sheet.name} is Appen's aggregated report, which has one result an item and no single votes. "
            "Download the full report."
        )
    free = [column for column in table if not _OWN.search(column.casefold())]
    golds = {name: gold for name in free for gold in table if gold.casefold() == f"{name.casefold()}_gold"}
    # The report does not say which columns are answers. Each question has a column for gold, and an input has none.
    answers = Profile(export.sheet).per_vote([own["unitid"]], free) or list(golds) or names.matching(free, names.LABEL)
    for name in answers:
        table[name] = table[name] if _is_prose(table[name]) else as_lists(table[name], "\n")
    label, several = export.question(answers), 0
    export.time_votes("startedat", "createdat", table[own["workerid"]], _TIME)
    if column := golds.get(label):
        gold = table[column].where(export.folded("golden") != "false", "")
        is_open = gold.str.contains("\n")  # a test question may accept several answers
        scheme = options.named_scheme or choices.stated_scheme(table[label])
        if scheme and scheme.empty_is_vote:  # there they are the right ticks
            gold, is_open = as_lists(gold, "\n"), is_open & False
        table[column], several = gold.mask(is_open, ""), table[own["unitid"]][is_open].nunique()
    more: Record = {"gold": column, "seconds": "_seconds", "dropped": {"tainted": export.folded("tainted") == "true"}}
    reading = export.read(
        own["unitid"], own["workerid"], label, answers=answers, own=[name for name in table if name not in free], **more
    )
    if several and not options.no_gold:
        reading.doubt(
            f"{several:,} test questions accept more than one answer, so they get no gold and their votes count. "
            f"{option('gold')} can give them one."
        )
    return reading


def _is_prose(column: pd.Series) -> bool:
    """Among many options, few answers have the very same ticks. The single ticks recur, though."""
    return cells.are_prose(column.iloc[:_SAMPLE_ROWS].str.split("\n").explode().astype("str"))


TOOL = Tool(
    "Appen", read, [{"unitid", "workerid"}, {"unitid", "trustedjudgments"}], recognises, owns, rows_of, has_remarks=True
)
