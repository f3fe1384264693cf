"""Prodigy's JSON Lines, as annotators save them or as its review recipe does."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import Record
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, varying
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import folded_cells, read_rows, usual_column, with_columns
from softcrowd.readers.tools.tool import Tool

_ANSWER_KEYS = ("accept", "answer", "spans", "relations", "audio_spans", "user_input", "_timestamp")
_REVIEWED = "_reviewed"
_OWN = ("_", "options", "config.", "accept", "answer", "tokens", "spans", "user_input", "view_id", "sessions")


def owns(record: Record) -> bool:
    return "_task_hash" in record and "answer" in record


def rows_of(record: Record, _: str) -> Iterator[Record]:
    """A reviewed task lists each different answer once, with all who gave it. Its own answer is the reviewer's."""
    if not isinstance(record.get("versions"), list):
        yield record
        return
    task = {key: value for key, value in record.items() if key not in (*_ANSWER_KEYS, "versions", "sessions")}
    if record.get("answer") == "accept":
        task[_REVIEWED] = record.get("accept", "accept")
    elif record.get("answer") == "reject" and "accept" not in record:
        task[_REVIEWED] = "reject"
    for version in record["versions"]:
        answer = {key: value for key, value in version.items() if key in _ANSWER_KEYS or key not in record}
        answer.pop("default", None)
        for session in version.get("sessions") or [version.get("_annotator_id") or version.get("_session_id")]:
            yield task | answer | {"_annotator_id": session, "_session_id": session}


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    who, session = usual_column(sheet, "annotatorid", "sessionid"), usual_column(sheet, "sessionid")
    if who and session:  # before version 1.11 there were only sessions
        sheet = with_columns(sheet, {who: sheet.table[who].where(sheet.table[who] != "", sheet.table[session])})
    table, answer = sheet.table, folded_cells(sheet, "answer")
    choice = usual_column(sheet, "accept")
    marked = usual_column(sheet, "spans", "relations", "audiospans")
    if not (choice or options.label) and marked and (found := choices.problem(table[marked])):
        raise choices.refusal(sheet.place(found[0]), f"{marked!r} holds {found[1]}")
    # Without options the task is binary: accept and reject are its two answers, about the task's own label.
    label = sheet.find(options.label, option("label")) if options.label else choice or usual_column(sheet, "answer")
    binary = label == usual_column(sheet, "answer")
    hashed = usual_column(sheet, "taskhash" if binary else "inputhash", "taskhash") or ""
    own_id = names.first(table, ["id"])
    usable = own_id and (table[own_id] != "").all() and not varying(table, own_id, [hashed])
    inputs = [column for column in table if not column.startswith(_OWN) and column not in (own_id, label)]
    reviewed = _REVIEWED if _REVIEWED in table and label == (choice or usual_column(sheet, "answer")) else None
    item = own_id if usable else hashed
    reading = read_rows(sheet, "Prodigy", options, inputs, item=item, annotator=who, label=label, gold=reviewed)
    reading.leave_out(~answer.isin(["accept", "reject"] if binary else ["accept"]), "rejected or skipped")
    if reading.rows is not None and "_timestamp" in table:
        reading.order_by(pd.to_numeric(reading.rows["_timestamp"], errors="coerce"))
    return reading


TOOL = Tool(read, [{"taskhash", "answer"}], owns=owns, rows_of=rows_of)
