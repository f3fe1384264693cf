"""Argilla's records: version 1's feedback datasets, and version 2's, nested or flattened."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from softcrowd.readers import cells
from softcrowd.readers.formats.records import Malformed, Record
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import cell_text
from softcrowd.readers.tools.export import Export, Tool, beside
from softcrowd.schemes.multilabel import MULTILABEL

_UNKNOWN = "unknown"
_USERS = ".responses.users"
_OWN = ("id", "external_id", "_server_id", "status", "inserted_at", "updated_at", "metadata", "vectors")
_Response = tuple[str, Any, Any, Any]  # question, user, value, status


def owns(record: Record) -> bool:
    if isinstance(record.get("fields"), dict) and "responses" in record:
        return True
    if any(key.endswith(_USERS) for key in record):
        return True
    is_first_version = "external_id" in record or any(key.endswith("-suggestion") for key in record)
    return is_first_version and any(map(_is_responses, record.values()))


def _is_responses(value: Any) -> bool:
    return (
        isinstance(value, list) and bool(value) and isinstance(value[0], dict) and {"user_id", "value"} <= set(value[0])
    )


def _responses(record: Record) -> Iterator[_Response]:
    nested = record.get("responses") if "fields" in record else None
    if isinstance(nested, list):  # version 1 has a response a user, with all the questions in it
        for one in nested:
            for question, answer in (one.get("values") or {}).items():
                yield question, one.get("user_id"), answer["value"], one.get("status")
        return
    for key, value in (nested or record).items():
        if _is_responses(value):
            yield from ((key, one["user_id"], one["value"], one.get("status")) for one in value)
        elif key.endswith(_USERS) and value:
            question = key.removesuffix(_USERS)
            answers = record[f"{question}.responses"]
            statuses = record.get(f"{question}.responses.status") or [None] * len(value)
            if not len(value) == len(answers) == len(statuses):
                raise Malformed(f"{question!r} has {len(answers)} responses by {len(value)} users. Export it again.")
            yield from ((question, *response) for response in zip(value, answers, statuses, strict=True))


def _inputs(record: Record) -> Record:
    if isinstance(record.get("fields"), dict):
        inputs = dict(record["fields"])
    else:
        inputs = {
            key: value
            for key, value in record.items()
            if key not in _OWN
            and not any(mark in key for mark in (".responses", ".suggestion", "-suggestion"))
            and f"{key}-suggestion" not in record
            and not isinstance(value, list)
        }
    metadata = record.get("metadata")
    metadata = cells.nested(metadata) if isinstance(metadata, str) else metadata
    return (metadata if isinstance(metadata, dict) else {}) | inputs


def rows_of(record: Record, _: str) -> Iterator[Record]:
    """A row for each user who responded."""
    answers: dict[tuple[Any, Any], Record] = defaultdict(dict)
    for question, user, value, status in _responses(record):
        status = status or (_UNKNOWN if record.get("status") == "pending" else None)
        answers[user, status][ANSWER + question] = [value] if isinstance(value, dict) else value
    item = next((record[key] for key in ("id", "external_id") if record.get(key) not in (None, "")), None)
    inputs = _inputs(record)
    for (user, status), given in (answers or {(None, "unanswered"): {}}).items():
        yield beside(inputs, {"id": cell_text(item), "user_id": user, "status": status, **given})


def read(export: Export) -> Reading:
    table = export.table
    has_ids = bool((table["id"] != "").all())
    if not has_ids:  # version 1 exports no id unless it was given one
        table["id"] = (table.index.factorize()[0] + 1).astype(str)
    unwanted = (
        export.folded("status")
        .str.removeprefix("responsestatus.")
        .isin(["draft", "discarded", "pending", "unanswered"])
    )
    reading = export.read("id", "user_id", own=["status"], dropped={"drafts, discarded or unanswered": unwanted})
    reading.has_ids = has_ids or bool(export.options.item)
    if reading.votes["label"].str.startswith("[").any():  # one choice is never written as a list
        reading.scheme = MULTILABEL
    if (table["status"] == _UNKNOWN).any():
        reading.notes.append(
            "this export does not say which responses are drafts or were discarded, so all count, and some records "
            "are not completed. The flattened export, records.to_list(flatten=True), has each response's status."
        )
    return reading


TOOL = Tool("Argilla", read, owns=owns, rows_of=rows_of)
