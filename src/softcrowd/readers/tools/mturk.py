"""Mechanical Turk's batch results. A HIT (human intelligence task) is one page of work, with one item or several."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import cells, names
from softcrowd.readers.formats.records import flattened
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.nesting import as_records
from softcrowd.readers.reading import Reading, spelt
from softcrowd.readers.sheet import bare, cell_text
from softcrowd.readers.tools.buttons import join_buttons
from softcrowd.readers.tools.export import Export, Tool, stem

_INPUT = "Input."
_SLOT_ID = "HITId and position"
_Slots = dict[str, dict[int, str]]  # a name without its number, and the column that has each number


def read(export: Export) -> Reading:
    titles = {name: prefix + name[len(prefix) :] for prefix in (ANSWER, _INPUT) for name in export.prefixed(prefix)}
    if len(set(titles.values())) == len(titles):
        export.table = export.table.rename(columns=titles)
    _unpack_answers(export)
    join_buttons(export)
    slots, options = _a_row_an_item(export), export.options
    inputs, seconds = export.prefixed(_INPUT), export.column(*names.SECONDS)
    rejected = (export.folded("assignmentstatus") == "rejected") | (export.folded("reject") != "")
    item, worker = _SLOT_ID if slots else export.column("hitid"), export.column("workerid")
    reading = export.read(item, worker, inputs=inputs, seconds=seconds, dropped={"rejected": rejected})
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


def _unpack_answers(export: Export) -> None:
    """Some templates pack all answers into one JSON column."""
    if packed := export.column("answertaskanswers"):
        records = as_records(replace(export.sheet, table=export.table[[packed]]))
        answers = flattened(records, lambda one, _: [{"row": "kept", ANSWER[:-1]: (one[packed] or [{}])[0]}]).table
        export.table = export.table.drop(columns=packed).join(answers.drop(columns="row"))


def _numbered(columns: Iterable[str]) -> _Slots:
    found: _Slots = defaultdict(dict)
    for column in columns:
        for number in re.finditer(r"[_\-. ]?(\d+)", bare(column)):
            name = bare(column)[: number.start()] + bare(column)[number.end() :]
            prefix = column.removesuffix(bare(column))
            found[prefix + (name.lstrip("_-. ") or "choice")][int(number[1])] = column
    return {name: slots for name, slots in found.items() if len(slots) > 1}


def _a_row_an_item(export: Export) -> list[str]:
    """Input.text1 to text3 with Answer.tone1 to tone3 are three items. Gives one question's old columns."""
    table, label = export.table, export.options.label
    if label and (label.isdecimal() or stem(label) in map(stem, export.prefixed())):
        return []
    inputs, answers = _numbered(export.prefixed(_INPUT)), _numbered(export.prefixed())
    numbers = max((set(slots) for slots in inputs.values()), key=len, default=set())
    inputs = {name: slots for name, slots in inputs.items() if set(slots) == numbers}
    answers = {name: slots for name, slots in answers.items() if set(slots) == numbers and _one_scale(table, slots)}
    if not answers:
        return []
    moved = inputs | answers
    shared = table.drop(columns=list({column for slots in moved.values() for column in slots.values()}))
    if seconds := export.column(*names.SECONDS):
        shared[seconds] = (pd.to_numeric(shared[seconds], errors="coerce") / len(numbers)).map(cell_text)
    hit, parts = export.column("hitid"), []
    for number in sorted(numbers):
        part = shared.assign(**{name: table[slots[number]] for name, slots in moved.items()})
        part[_SLOT_ID] = table[hit] + f"-{number}"
        parts.append(part[(part[list(inputs)] != "").any(axis=1)])  # the last HIT may have room to spare
    export.table = pd.concat(parts).sort_index(kind="stable")
    return list(next(iter(answers.values())).values())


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
            f"To pool their votes, pass {spelt({'item': inputs})}."
        )


TOOL = Tool(
    "Mechanical Turk",
    read,
    [{"hitid", "workerid", "assignmentstatus"}, {"hitid", "workerid", "assignmentid"}],
    has_remarks=True,
)
