"""Zooniverse's classification export. An item is a subject there, and a question is a task such as T0."""

from collections.abc import Iterator
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells
from softcrowd.readers.formats.records import Record, Records, flattened
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import beside, folded_cells, prefixed, question_column, read_answers, with_columns
from softcrowd.readers.tools.tool import Tool

_KEPT = ("subject_ids", "user_name", "user_id", "gold_standard", "workflow_id", "workflow_version")


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table.rename(columns=lambda name: name.casefold().replace(" ", "_"))
    if "workflow_id" in table and len(workflows := table["workflow_id"].unique()) > 1 and not options.where:
        titles = table.drop_duplicates("workflow_id").get("workflow_name", workflows)
        raise InputError(
            f"{sheet.name} has several workflows, each with its own questions: {quoted(workflows)}, called "
            f"{quoted(titles)}. Pick one, as with {option('where', [f'workflow_id={workflows[0]}'])}."
        )
    values = [dict(zip(table, row, strict=True)) for row in table.to_numpy().tolist()]
    sheet = flattened(Records(sheet.name, sheet.form, sheet.unit, values, list(table.index), [""] * len(table)), _rows)
    label = question_column(sheet, options, prefixed(sheet, ANSWER))
    started, finished = (cells.as_times(folded_cells(sheet, name)) for name in ("startedat", "finishedat"))
    gold = sheet.table[label].where(folded_cells(sheet, "goldstandard") == "true", "")
    sheet = with_columns(sheet, {"seconds": (finished - started).dt.total_seconds(), "gold_standard": gold})
    roles = {"item": "subject_ids", "annotator": "user_name", "label": label, "seconds": "seconds"}
    if (gold != "").any():
        roles["gold"] = "gold_standard"
    own = [*_KEPT, "started_at", "finished_at"]
    return read_answers(sheet, "Zooniverse", options, own, **roles)


def _rows(row: Record, _: str) -> Iterator[Record]:
    metadata, subjects = (cells.nested(row.get(name) or "{}") for name in ("metadata", "subject_data"))
    own: Record = {name: row.get(name) for name in _KEPT} | {
        name: metadata.get(name) for name in ("started_at", "finished_at")
    }
    for task, picks in _answers(cells.nested(row["annotations"] or "[]")):
        own.setdefault(ANSWER + task, []).extend(picks)
    inputs = next(iter(subjects.values()), None) or {}
    yield beside({key: value for key, value in inputs.items() if key != "retired"}, own)


def _answers(annotations: list[Record]) -> Iterator[tuple[str, list[Any]]]:
    for annotation in annotations:
        value = annotation.get("value")
        parts = value if isinstance(value, list) else [] if value is None else [value]
        if parts and all(isinstance(part, dict) and "task" in part for part in parts):  # several tasks on one page
            yield from _answers(parts)
        else:
            yield annotation["task"], [_pick(part) for part in parts]


def _pick(part: Any) -> Any:
    """A survey gives a choice, and a drop-down a label. A drawing stays an object."""
    if not isinstance(part, dict) or "tool" in part:
        return part
    return part.get("choice") or part.get("label") or part.get("value", part)


TOOL = Tool(read, [{"classificationid", "username", "annotations", "subjectids"}])
