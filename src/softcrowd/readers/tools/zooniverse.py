"""Zooniverse's classification export. An item is a subject there, and a question is a task such as T0."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from softcrowd.errors import quoted
from softcrowd.readers import cells, choices, names
from softcrowd.readers.formats.records import Record, Records, flattened
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, one_question
from softcrowd.readers.sheet import Sheet, bare
from softcrowd.readers.tools.common import (
    beside,
    folded_cells,
    pick_one,
    prefixed,
    question_column,
    read_answers,
    with_columns,
)
from softcrowd.readers.tools.tool import Tool

_WORDING = "wording of "
_KEPT = ("subject_ids", "user_name", "user_id", "gold_standard", "workflow_id", "workflow_version")


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table.rename(columns=lambda name: name.casefold().replace(" ", "_"))
    if "workflow_id" in table and table["workflow_id"].nunique() > 1 and not options.where:
        raise pick_one(
            replace(sheet, table=table), "workflow_id", "it has several workflows, each with its own questions."
        )
    values = [dict(zip(table, row, strict=True)) for row in table.to_numpy().tolist()]
    sheet = flattened(Records(sheet.name, sheet.form, sheet.unit, values, list(table.index), [""] * len(table)), _rows)
    answers = prefixed(sheet, ANSWER)
    shown = [name for name in answers if (sheet.table[name] != "").any() and not choices.unreadable(sheet.table[name])]
    is_picked = options.label or options.scheme or len(shown) < 2
    label = question_column(sheet, options, answers) if is_picked else one_question(sheet, shown)
    wordings = [one for one in dict.fromkeys(sheet.table.get(_WORDING + bare(label), ())) if one]
    if "workflow_version" in table and len(set(map(names.plain, wordings))) > 1 and not options.where:
        why = f"{bare(label)!r} is worded differently in the workflow's versions: {quoted(wordings, 4)}."
        raise pick_one(sheet, "workflow_version", f"{why} To pool versions, list them all.")
    started, finished = (cells.as_times(folded_cells(sheet, name)) for name in ("startedat", "finishedat"))
    gold = sheet.table[label].where(folded_cells(sheet, "goldstandard") == "true", "")
    sheet = with_columns(sheet, {"seconds": (finished - started).dt.total_seconds(), "gold_standard": gold})
    roles = {"item": "subject_ids", "annotator": "user_name", "label": label, "seconds": "seconds"}
    if (gold != "").any():
        roles["gold"] = "gold_standard"
    own = [*_KEPT, "started_at", "finished_at", *prefixed(sheet, _WORDING)]
    reading = read_answers(sheet, "Zooniverse", options, own, **roles)
    reading.leave_out(sheet.table[label] == "", "not shown the task")
    return reading


def _rows(row: Record, _: str) -> Iterator[Record]:
    metadata, subjects = (cells.nested(row.get(name) or "{}") for name in ("metadata", "subject_data"))
    own: Record = {name: row.get(name) for name in _KEPT} | {
        name: metadata.get(name) for name in ("started_at", "finished_at")
    }
    for task, wording, picks in _answers(cells.nested(row["annotations"] or "[]")):
        own.setdefault(ANSWER + task, []).extend(picks)
        own[_WORDING + task] = wording
    own |= {name: choices.NOTHING for name, picks in own.items() if picks == []}
    inputs = next(iter(subjects.values()), None) or {}
    yield beside({key: value for key, value in inputs.items() if key != "retired"}, own)


def _answers(annotations: list[Record]) -> Iterator[tuple[str, str | None, list[Any]]]:
    for annotation in annotations:
        value = annotation.get("value")
        parts = value if isinstance(value, list) else [] if value is None else [value]
        if parts and all(isinstance(part, dict) and "task" in part for part in parts):  # several tasks on one page
            yield from _answers(parts)
        else:
            yield annotation["task"], annotation.get("task_label"), [_pick(part) for part in parts]


def _pick(part: Any) -> Any:
    """A survey gives a choice, and a drop-down a label. A drawing stays an object."""
    if not isinstance(part, dict) or "tool" in part:
        return part
    return part.get("choice") or part.get("label") or part.get("value", part)


TOOL = Tool(read, [{"classificationid", "username", "annotations", "subjectids"}])
