"""Mechanical Turk's batch results. A HIT (human intelligence task) is one page of work, with one item or several."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import columns_hint
from softcrowd.readers.sheet import Sheet, bare, cell_text
from softcrowd.readers.tools.buttons import with_buttons_joined
from softcrowd.readers.tools.common import REMARKS, folded_cells, prefixed, question_column, read_rows, usual_column
from softcrowd.readers.tools.tool import Tool

_INPUT = "Input."
_SLOT_ID = "HITId and position"
_Slots = dict[str, dict[int, str]]  # a name without its number, and the column that has each number


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    titles = {name: prefix + name[len(prefix) :] for prefix in (ANSWER, _INPUT) for name in prefixed(sheet, prefix)}
    if len(set(titles.values())) == len(titles):
        sheet = replace(sheet, table=sheet.table.rename(columns=titles))
    sheet = with_buttons_joined(_unpacked_answers(sheet), options)
    sheet, slots = _a_row_an_item(sheet, options)
    answers, inputs = prefixed(sheet, ANSWER), prefixed(sheet, _INPUT)
    reading = read_rows(
        sheet,
        "Mechanical Turk",
        options,
        inputs,
        answers=answers,
        item=_SLOT_ID if slots else usual_column(sheet, "hitid"),
        annotator=usual_column(sheet, "workerid"),
        label=question_column(sheet, options, answers, REMARKS),
        seconds=usual_column(sheet, *names.SECONDS),
    )
    rejected = (folded_cells(sheet, "assignmentstatus") == "rejected") | (folded_cells(sheet, "reject") != "")
    reading.leave_out(rejected, "rejected")
    if slots:
        reading.keywords = {}
        reading.said["slots"] = f"{len(slots)} items a HIT"
    if len(slots) == 2:
        reading.doubt(
            f"{quoted(map(bare, slots))} are read as one question on two items. If they are two questions on one item, "
            f"pick one, as with {option('label', bare(slots[0]))}."
        )
    if not (options.item or options.join_on):
        _check_shared_inputs(reading, inputs)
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


def _numbered(columns: Iterable[str]) -> _Slots:
    found: _Slots = defaultdict(dict)
    for column in columns:
        for number in re.finditer(r"[_\-. ]?(\d+)", bare(column)):
            name = bare(column)[: number.start()] + bare(column)[number.end() :]
            prefix = column.removesuffix(bare(column))
            found[prefix + (name.lstrip("_-. ") or "choice")][int(number[1])] = column
    return {name: slots for name, slots in found.items() if len(slots) > 1}


def _a_row_an_item(sheet: Sheet, options: ReadOptions) -> tuple[Sheet, list[str]]:
    """Input.text1 to text3 with Answer.tone1 to tone3 are three items. Also gives one question's old columns."""
    table, all_answers = sheet.table, prefixed(sheet, ANSWER)
    inputs, answers = _numbered(prefixed(sheet, _INPUT)), _numbered(all_answers)
    named = {names.plain(bare(column).removesuffix(".label")) for column in all_answers}
    if options.label and (
        options.label.isdecimal() or names.plain(bare(options.label).removesuffix(".label")) in named
    ):
        return sheet, []
    numbers = max((set(slots) for slots in inputs.values()), key=len, default=set())
    inputs = {name: slots for name, slots in inputs.items() if set(slots) == numbers}
    answers = {name: slots for name, slots in answers.items() if set(slots) == numbers and _one_scale(table, slots)}
    if not answers:
        return sheet, []
    moved = inputs | answers
    shared = table.drop(columns=list({column for slots in moved.values() for column in slots.values()}))
    if seconds := usual_column(sheet, *names.SECONDS):
        shared[seconds] = (pd.to_numeric(shared[seconds], errors="coerce") / len(numbers)).map(cell_text)
    hit, parts = usual_column(sheet, "hitid"), []
    for number in sorted(numbers):
        part = shared.assign(**{name: table[slots[number]] for name, slots in moved.items()})
        part[_SLOT_ID] = table[hit] + f"-{number}"
        parts.append(part[(part[list(inputs)] != "").any(axis=1)])  # the last HIT may have room to spare
    return replace(sheet, table=pd.concat(parts).sort_index(kind="stable")), list(next(iter(answers.values())).values())


def _one_scale(table: pd.DataFrame, slots: dict[int, str]) -> bool:
    """Two numbered columns with no answer in common are two questions."""
    used = [set(map(cells.folded, table[column].unique())) - {""} for column in slots.values()]
    return len(used) > 2 or len(table) < 6 or not used[0].isdisjoint(used[1])


def _check_shared_inputs(reading: Reading, inputs: list[str]) -> None:
    """A batch that is published again gets new HIT ids for the same items."""
    filled = reading.inputs[(reading.inputs != "").any(axis=1)]
    if filled.duplicated().any():
        distinct = len(reading.inputs) - filled.duplicated().sum()
        reading.doubt(
            f"some HITs share their inputs, as when a batch is published again. By their inputs there are "
            f"{distinct:,} items, not {len(reading.inputs):,}. "
            f"To pool their votes, pass {columns_hint('item', inputs)}."
        )


TOOL = Tool(read, [{"hitid", "workerid", "assignmentstatus"}, {"hitid", "workerid", "assignmentid"}])
