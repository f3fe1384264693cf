"""From one file's tables to its readings: find the tool or infer a spec, apply it, and check the result."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.readers import answers, nesting, reshape, token_rows
from softcrowd.readers.apply import apply
from softcrowd.readers.check import check
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.formats.records import Records, flattened
from softcrowd.readers.formats.sources import empty
from softcrowd.readers.headers import with_header, without_totals
from softcrowd.readers.infer import paths
from softcrowd.readers.infer.layouts import infer
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part
from softcrowd.readers.reading import FILE_NAME, Reading, SeveralQuestions, unsure
from softcrowd.readers.selection import wanted_rows
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_ids
from softcrowd.readers.tools import registry as tools
from softcrowd.readers.tools.export import Export, Tool
from softcrowd.schemes.spans import SPANS

_ROWS_TRIED = 200


class NoVotes(InputError):
    """The file is well formed, but nobody has answered in it."""


def read_part(part: Part, options: ReadOptions, pool: str | None) -> list[Reading]:
    """Of a workbook's sheets, the one that holds votes, or all that do if each is an annotator's."""
    readings, errors = [], []
    for table in part.tables:
        try:
            readings.append(_with_pool(_read_table(table, options, part.owner), pool))
        except InputError as error:
            errors.append((table, error))
    if not readings:
        first = errors[0][1]
        several = next((error for _, error in errors if isinstance(error, SeveralQuestions)), None)
        if several or len(errors) == 1:
            raise several or first
        raise InputError(f"{first}\nThat is its first sheet; see {option('sheet')}.")
    if options.annotator_from_file and len(part.tables) > 1:
        for table, problem in errors:
            if any(_same_header(table, reading.sheet) for reading in readings) and not isinstance(problem, NoVotes):
                raise InputError(f"{problem}\nThat is its {table.form}.")
            warn(f"{table.name}: the {table.form} has no votes that we can read, and is left out.")
        for reading in readings if len(readings) > 1 else ():
            reading.votes["annotator"], reading.said["annotator"] = reading.sheet.title, "annotator=the sheet's name"
    elif len(readings) > 1:
        # A summary of the votes is often on a sheet beside them.
        readings = [one for one in readings if not one.anonymous and one.roles] or readings
        if len(readings) > 1:
            offers = {f"they are in {one.sheet.title!r}": {"sheet": one.sheet.title} for one in readings}
            by_sheet = {"each sheet is one annotator's": {"annotator_from_file": True}}
            raise unsure(readings[0].sheet, "several of its sheets hold votes.", {**by_sheet, **offers})
    return readings


def _same_header(table: Sheet | Records, sheet: Sheet) -> bool:
    return isinstance(table, Sheet) and len(set(table.table.iloc[0]) & set(sheet.table.columns)) > 1


def _with_pool(reading: Reading, pool: str | None) -> Reading:
    if pool:
        if reading.rows is None:
            raise InputError(
                f"{reading.sheet.name} is a {reading.layout}, so no column names a vote's pool. "
                f"List {option('test.annotators')}."
            )
        reading.votes["pool"] = reading.rows[reading.sheet.find(pool, "test.column")].to_numpy()
    return reading


def _read_table(table: Sheet | Records, options: ReadOptions, owner: str) -> Reading:
    """Lists and objects in the cells of a table are read as those of JSON are."""
    raw: list[str] = []
    if isinstance(table, Records) and not table.headed and not options.records:
        table = flattened(table)
    if isinstance(table, Sheet):
        raw = list(table.raw)
        table = with_header(nesting.with_raw_as_text(table, _keeps_empty(options)), options, tools.HEADERS)
        if table.table.empty:
            raise NoVotes(f"{table.name} has a header and no votes. Check that the export finished.")

    if options.records:
        return _read_at(table, options.records, options, owner)
    if isinstance(table, Sheet) and not nesting.has_nested_cells(table, _ROWS_TRIED):
        return _read_sheet(table, None, options, owner)
    top = nesting.as_records(table, _ROWS_TRIED)
    if options.layout in (None, "long") and not options.annotators and (tool := tools.owner(top)):
        return _read_sheet(flattened(nesting.as_records(table), tool.rows_of), tool, options, owner)
    sheet = flattened(nesting.with_empties(table, _keeps_empty(options))) if isinstance(table, Records) else table
    sheet = nesting.with_objects_as_columns(sheet, raw, options.label)
    is_told = options.annotators or options.pattern or options.layout not in (None, "long", "lists")
    if not (is_told or options.annotator_from_file or tools.author(sheet, options) or token_rows.has_tags(sheet)):
        options = paths.with_path(top, sheet, options)
    return (
        _read_at(table, options.records, options, owner)
        if options.records
        else _read_sheet(sheet, None, options, owner)
    )


def _read_at(table: Sheet | Records, path: str, options: ReadOptions, owner: str) -> Reading:
    records = nesting.with_empties(nesting.as_records(table), _keeps_empty(options))
    reading = _read_sheet(reshape.at_path(records, path), None, options, owner)
    reading.keywords["records"] = path
    return reading


def _read_sheet(sheet: Sheet, tool: Tool | None, options: ReadOptions, owner: str) -> Reading:
    if sheet.table.empty:
        raise empty(sheet.name)
    sheet, totals = without_totals(sheet)
    if options.where:
        sheet = wanted_rows(sheet, options)
    # A tool's export has a row for each answer, so there a blank says as much as an empty list.
    blanked = replace(sheet, table=sheet.table.replace(NOTHING, "")) if _keeps_empty(options) and not tool else sheet
    is_told = options.layout or options.annotators or options.pattern or sheet.inherited
    tool = None if is_told else tool or tools.author(blanked, options)
    sheet = blanked if tool else sheet
    if options.annotator_from_file or (tool and tool.a_file_an_annotator):
        if options.annotator or options.annotators or options.layout not in (None, "long"):
            raise InputError(
                f"{sheet.name}: {option('annotator_from_file', True)} reads a vote a row, all by one annotator. "
                f"Drop it, or drop {option('annotator')}, {option('annotators')} and {option('layout')}."
            )
        sheet = replace(sheet, table=sheet.table.assign(**{FILE_NAME: owner}))
        options = replace(options, annotator=FILE_NAME, annotator_from_file=True)
    if not tool and token_rows.can_only_be_spans(sheet, options):
        options = replace(options, scheme=SPANS.name)
    try:
        reading = _checked(sheet, tool, options)
    except InputError:
        if tool or options.scheme or options.layout or not token_rows.has_tags(sheet):
            raise
        reading = _checked(sheet, tool, replace(options, scheme=SPANS.name))
    reading.left_out["of totals"] += totals
    return reading


def _checked(sheet: Sheet, tool: Tool | None, options: ReadOptions) -> Reading:
    if tool:
        reading = tool.read(Export(tool, sheet, options))
    elif options.named_scheme is SPANS and token_rows.fits(sheet):
        reading = token_rows.read(sheet, options)
    else:
        reading = apply(infer(sheet, options))
    reading.tool = bool(tool)
    _tidy(reading, options)
    check(reading, options)
    return reading


def _keeps_empty(options: ReadOptions) -> bool:
    return options.named_scheme is not None and options.named_scheme.empty_is_vote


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
    for table in (reading.inputs, reading.traits):
        if table is not None:
            table.index = pd.Index(tidy_ids(table.index.to_series().astype("str")))
    votes["seconds"] = _numbers(votes["seconds"]) if "seconds" in votes else float("nan")


def _numbers(cells: pd.Series) -> np.ndarray:
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    return np.asarray(pd.to_numeric(found, errors="coerce"))[codes]
