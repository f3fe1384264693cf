"""From one file's tables to its readings: find the tool or the layout, read it, and check the result."""

from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.readers import answers, nesting
from softcrowd.readers.checks.registry import check
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.formats.records import Records, flattened
from softcrowd.readers.formats.sources import empty
from softcrowd.readers.formats.workbooks import sheet_title
from softcrowd.readers.headers import with_header
from softcrowd.readers.layouts import token_rows
from softcrowd.readers.layouts.registry import read_plain
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part
from softcrowd.readers.reading import Reading, SeveralQuestions
from softcrowd.readers.selection import wanted_rows
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_ids
from softcrowd.readers.tools import registry as tools
from softcrowd.readers.tools.tool import Tool
from softcrowd.readers.totals import without_totals
from softcrowd.schemes.spans import SPANS

_FILE_NAME = "the file's name"
_SHEET_NAME = "the sheet's name"
_ROWS_TRIED = 200


class NoVotes(InputError):
    """The file is well formed, but nobody has answered in it."""


def read_part(part: Part, options: ReadOptions, pool: str | None) -> list[Reading]:
    """Of a workbook's sheets, the one that holds votes, or all that do if each is an annotator's."""
    readings, errors = [], []
    by_sheet = options.annotator_from_file and len(part.tables) > 1
    for table in part.tables:
        try:
            readings.append(_read_table(table, options, pool, part.owner))
        except InputError as error:
            errors.append((table, error))
    if not readings:
        first = errors[0][1]
        several = next((error for _, error in errors if isinstance(error, SeveralQuestions)), None)
        if several or len(errors) == 1:
            raise several or first
        raise InputError(f"{first} (That is its first sheet; see {option('sheet')}.)")
    if by_sheet:
        for table, problem in errors:
            if any(_same_header(table, reading.sheet) for reading in readings) and not isinstance(problem, NoVotes):
                raise InputError(f"{problem} (That is its {table.form}.)")
            warn(f"{table.name}: the {table.form} has no votes that we can read, and is left out.")
        if len(readings) > 1:
            for reading in readings:
                reading.votes["annotator"] = sheet_title(reading.sheet)
                reading.columns = reading.columns.replace(_FILE_NAME, _SHEET_NAME)
    elif len(readings) > 1:
        # A summary of the votes is often on a sheet beside them.
        readings = [one for one in readings if not one.anonymous and one.roles] or readings
        if len(readings) > 1:
            raise InputError(
                f"{readings[0].sheet.name} has votes in {' and '.join(one.sheet.form for one in readings)}. Pick one "
                f"with {option('sheet')}. If each is one annotator's, pass {option('annotator_from_file', True)}."
            )
    return readings


def _same_header(table: Sheet | Records, sheet: Sheet) -> bool:
    return isinstance(table, Sheet) and len(set(table.table.iloc[0]) & set(sheet.table.columns)) > 1


def _read_table(table: Sheet | Records, options: ReadOptions, pool: str | None, owner: str) -> Reading:
    sheet, tool = _flat(table, options)
    sheet, totals = without_totals(sheet)
    if options.where:
        sheet = wanted_rows(sheet, options)
    # A tool's export has a row for each answer, so there a blank says as much as an empty list.
    blanked = replace(sheet, table=sheet.table.replace(NOTHING, "")) if _keeps_empty(options) else sheet
    tool = None if options.layout or options.annotators else tool or tools.author(blanked, options)
    sheet = blanked if tool else sheet
    if options.annotator_from_file or (tool and tool.a_file_an_annotator):
        if options.annotator or options.annotators or options.layout not in (None, "long"):
            raise InputError(
                f"{sheet.name}: {option('annotator_from_file', True)} reads a vote a row, all by one annotator. "
                f"Drop it, or drop {option('annotator')}, {option('annotators')} and {option('layout')}."
            )
        sheet = replace(sheet, table=sheet.table.assign(**{_FILE_NAME: owner}))
        options = replace(options, annotator=_FILE_NAME, annotator_from_file=True)
    if not tool and token_rows.can_only_be_spans(sheet, options):
        options = replace(options, scheme=SPANS.name)
    try:
        reading = _checked(sheet, tool, options)
    except InputError:
        if tool or options.scheme or options.layout or not token_rows.has_tags(sheet):
            raise
        reading = _checked(sheet, tool, replace(options, scheme=SPANS.name))
    reading.left_out["of totals"] += totals
    if pool:
        if reading.rows is None:
            raise InputError(
                f"{sheet.name} is a {reading.layout}, so no column names a vote's pool. "
                f"List {option('test.annotators')}."
            )
        reading.votes["pool"] = reading.rows[reading.sheet.find(pool, "test.column")].to_numpy()
    return reading


def _checked(sheet: Sheet, tool: Tool | None, options: ReadOptions) -> Reading:
    reading = tool.read(sheet, options) if tool else read_plain(sheet, options)
    reading.columns = reading.columns.replace(repr(_FILE_NAME), _FILE_NAME)
    reading.tool = bool(tool)
    _tidy(reading, options)
    check(reading, options)
    return reading


def _keeps_empty(options: ReadOptions) -> bool:
    return options.named_scheme is not None and options.named_scheme.empty_is_vote


def _flat(table: Sheet | Records, options: ReadOptions) -> tuple[Sheet, Tool | None]:
    """A table with a header, and the tool whose nested records it was made from."""
    by_tool = options.layout in (None, "long") and not options.annotators
    keeps_empty = _keeps_empty(options)
    if isinstance(table, Sheet) and keeps_empty:
        raw = {name: list(map(nesting.with_empty_lists_kept, values)) for name, values in table.raw.items()}
        table = replace(table, raw=raw)
    if isinstance(table, Records):
        tool = tools.owner(table) if by_tool else None
        if keeps_empty and not tool:
            table = replace(table, values=list(map(nesting.with_empty_lists_kept, table.values)))
        sheet = flattened(table, tool.rows_of if tool else None)
        if sheet.table.empty:
            raise empty(sheet.name)
        if sheet.headed:
            return sheet, tool
        table = sheet
    sheet = with_header(nesting.with_raw_as_text(table), options, tools.HEADERS)
    if sheet.table.empty:
        raise NoVotes(f"{sheet.name} has a header and no votes. Check that the export finished.")
    if (
        by_tool
        and nesting.has_nested_cells(sheet, _ROWS_TRIED)
        and (tool := tools.owner(nesting.as_records(sheet, _ROWS_TRIED)))
    ):
        return flattened(nesting.as_records(sheet), tool.rows_of), tool
    objects = [name for name in table.raw if name in sheet.table] + nesting.vote_maps(sheet, options.label)
    return nesting.with_objects_as_columns(sheet, list(dict.fromkeys(objects))), None


def _tidy(reading: Reading, options: ReadOptions) -> None:
    """Leave one label a vote, and no vote without a label, an item and an annotator."""
    sheet, votes = reading.sheet, reading.votes
    if options.no_gold or "gold" not in votes:
        votes["gold"] = ""
    answers.parse(reading, options)
    votes = reading.votes
    if votes.empty:
        reasons = "".join(f" {count:,} rows were {reason}." for reason, count in reading.left_out.items() if count)
        raise NoVotes(f"{sheet.name} has no votes in {reading.columns}.{reasons} Check {option('label')}.")
    for role in ("item", "annotator"):
        if (blank := votes[role] == "").any():
            raise InputError(f"{sheet.place(blank.idxmax())}: this vote has no {role}. Fill it in, or delete the row.")
        votes[role] = tidy_ids(votes[role])
    reading.inputs.index = pd.Index(tidy_ids(reading.inputs.index.to_series().astype("str")))
    votes["seconds"] = pd.to_numeric(votes["seconds"], errors="coerce") if "seconds" in votes else float("nan")
