"""Zooniverse's classification export. An item is a subject there, and a question is a task such as T0."""

from collections.abc import Iterator
from typing import Any

from softcrowd.errors import quoted
from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import Record, flattened
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.nesting import as_records
from softcrowd.readers.reading import Reading, one_question
from softcrowd.readers.sheet import bare
from softcrowd.readers.tools.export import Export, Tool, beside

_WORDING = "wording of "
_LOST = "unknown answer label"  # what the export has for an option that the workflow no longer knows
_KEPT = ("subject_ids", "user_name", "user_id", "gold_standard", "workflow_id", "workflow_version")


def read(export: Export) -> Reading:
    options = export.options
    export.table = export.table.rename(columns=lambda name: name.casefold().replace(" ", "_"))
    if export.folded("workflowid").nunique() > 1 and not options.where:
        raise export.pick_one("workflow_id", "it has several workflows, each with its own questions.")
    table = export.table = flattened(as_records(export.sheet), _rows).table
    shown = [name for name in export.prefixed() if (table[name] != "").any() and not choices.unreadable(table[name])]
    is_picked = options.label or options.scheme or len(shown) < 2
    label = export.question(export.prefixed()) if is_picked else one_question(export.sheet, shown)
    wordings = [one for one in dict.fromkeys(table.get(_WORDING + bare(label), ())) if one]
    if export.folded("workflowversion").any() and len(set(map(names.plain, wordings))) > 1 and not options.where:
        why = f"{bare(label)!r} is worded differently in the workflow's versions: {quoted(wordings, 4)}."
        raise export.pick_one("workflow_version", f"{why} To pool versions, list them all.")
    export.time_votes("startedat", "finishedat")
    table["gold_standard"] = table[label].where(export.folded("goldstandard") == "true", "")
    return export.read(
        "subject_ids",
        "user_name",
        label,
        own=[*_KEPT, "started_at", "finished_at", *export.prefixed(_WORDING)],
        gold="gold_standard" if table["gold_standard"].any() else None,
        seconds="_seconds",
        dropped={"not shown the task": table[label] == ""},
    )


def _rows(row: Record, _: str) -> Iterator[Record]:
    own: Record = {name: row.get(name) for name in _KEPT}
    own |= {name: (row.get("metadata") or {}).get(name) for name in ("started_at", "finished_at")}
    for task, wording, picks in _answers(row["annotations"] or []):
        own.setdefault(ANSWER + task, []).extend(picks)
        own[_WORDING + task] = wording
    own |= {name: choices.NOTHING for name, picks in own.items() if picks == []}
    inputs = next(iter((row.get("subject_data") or {}).values()), None) or {}
    yield beside({key: value for key, value in inputs.items() if key != "retired"}, own)


def _answers(annotations: list[Record]) -> Iterator[tuple[str, str | None, list[Any]]]:
    for annotation in annotations:
        value = annotation.get("value")
        parts = value if isinstance(value, list) else [] if value is None else [value]
        if parts and all(isinstance(part, dict) and "task" in part for part in parts):  # several tasks on one page
            yield from _answers(parts)
        else:
            yield annotation["task"], annotation.get("task_label"), [_pick(part) for part in parts if part != _LOST]


def _pick(part: Any) -> Any:
    """A survey gives a choice, and a drop-down a label. A drawing stays an object."""
    if not isinstance(part, dict) or "tool" in part:
        return part
    return part.get("choice") or part.get("label") or part.get("value", part)


TOOL = Tool("Zooniverse", read, [{"classificationid", "username", "annotations", "subjectids"}])
