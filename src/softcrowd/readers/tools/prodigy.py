"""Prodigy's JSON Lines, as annotators save them or as its review recipe does."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import Record
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import folded_cells, read_rows, usual_column, with_columns
from softcrowd.readers.tools.tool import Tool
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.spans import SPANS

_ANSWER_KEYS = ("accept", "answer", "spans", "relations", "audio_spans", "user_input", "_timestamp")
_REVIEWED, _REVIEWED_SPANS = "_reviewed", "_reviewed_spans"
_MANUAL_VIEWS = ("ner_manual", "spans_manual")
_BINARY_VIEWS = ("ner", "spans")  # these show a span to accept or reject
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
        task[_REVIEWED_SPANS] = record.get("spans") or choices.NOTHING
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
    scheme, views = options.named_scheme, folded_cells(sheet, "viewid")
    if "spans" not in table and (views.isin(_MANUAL_VIEWS).any() or (scheme and scheme.of_tokens)):
        sheet = with_columns(sheet, {"spans": ""})
        table = sheet.table
    if scheme and scheme.of_tokens:
        choice = "spans"
    elif not choice and not views.isin(_BINARY_VIEWS).all():
        marked = [column for column in ("spans", "relations", "audio_spans") if column in table]
        choice = next((name for name in marked if (table[name] != "").any() or views.isin(_MANUAL_VIEWS).any()), None)
    # Without options the task is binary: accept and reject are its two answers, about the task's own label.
    label = sheet.find(options.label, option("label")) if options.label else choice or usual_column(sheet, "answer")
    binary = label == usual_column(sheet, "answer")
    hashed = usual_column(sheet, "taskhash" if binary else "inputhash", "taskhash") or ""
    profile = Profile(sheet)
    if "label" in table and label != "label" and profile.conflicts([hashed], "label"):  # one text, asked about twice
        hashed = usual_column(sheet, "taskhash") or hashed
    own_id = names.first(table, ["id"])
    usable = own_id and (table[own_id] != "").all() and profile.determines([own_id], [hashed])
    inputs = [column for column in table if not column.startswith(_OWN) and column not in (own_id, label)]
    reviewed = _REVIEWED if _REVIEWED in table and label == (choice or usual_column(sheet, "answer")) else None
    if label == "spans":
        reviewed = _REVIEWED_SPANS if _REVIEWED_SPANS in table else None
    item = own_id if usable else hashed
    reading = read_rows(sheet, "Prodigy", options, inputs, item=item, annotator=who, label=label, gold=reviewed)
    if label == "spans":
        reading.scheme = SPANS
        reading.tokens = table.get("tokens")
    elif label == "accept" and (folded_cells(sheet, "configchoicestyle") == "multiple").any():
        reading.scheme = MULTILABEL
    if label == "accept" and "spans" in table and (table["spans"] != "").any() and not options.label:
        reading.doubt(f"the spans are left out. To read them too, pass {option('questions', ['accept', 'spans'])}.")
    reading.leave_out(~answer.isin(["accept", "reject"] if binary else ["accept"]), "rejected or skipped")
    if reading.rows is not None and "_timestamp" in table:
        reading.order_by(pd.to_numeric(reading.rows["_timestamp"], errors="coerce"))
    return reading


TOOL = Tool(read, [{"taskhash", "answer"}], owns=owns, rows_of=rows_of)
