"""Prodigy's JSON Lines, as annotators save them or as its review recipe does."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.readers import choices
from softcrowd.readers.formats.records import Record
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.tools.export import Export, Tool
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


def _choice(export: Export) -> str | None:
    """The column of what was chosen or marked. Without one the task is binary, and about its own label."""
    table, scheme, views = export.table, export.options.named_scheme, export.folded("viewid")
    are_spans, is_manual = scheme is SPANS, views.isin(_MANUAL_VIEWS).any()
    if "spans" not in table and (is_manual or are_spans):
        table["spans"] = ""
    if are_spans or export.column("accept") or views.isin(_BINARY_VIEWS).all():
        return "spans" if are_spans else export.column("accept")
    marked = [name for name in ("spans", "relations", "audio_spans") if name in table]
    return next((name for name in marked if is_manual or (table[name] != "").any()), None)


def read(export: Export) -> Reading:
    table, wanted, answer = export.table, export.options.label, str(export.column("answer"))
    who, session = export.column("annotatorid", "sessionid"), export.column("sessionid")
    if who and session:  # before version 1.11 there were only sessions
        table[who] = table[who].where(table[who] != "", table[session])
    main = _choice(export) or answer
    label, profile = export.sheet.find(wanted, option("label")) if wanted else main, Profile(export.sheet)
    item = str(export.column("taskhash" if label == answer else "inputhash", "taskhash"))
    if "label" in table and label != "label" and profile.conflicts([item], "label"):  # one text, asked about twice
        item = export.column("taskhash") or item
    own_id = export.column("id")
    if own_id and (table[own_id] != "").all() and profile.determines([own_id], [item]):
        item = own_id
    reviewed = _REVIEWED_SPANS if label == "spans" else _REVIEWED if label == main else None
    reading = export.read(
        item,
        who,
        label,
        own=[name for name in table if name.startswith(_OWN) or name == own_id],
        gold=reviewed if reviewed in table else None,
        dropped={"rejected or skipped": ~export.folded("answer").isin(["accept", *["reject"] * (label == answer)])},
        order=pd.to_numeric(export.folded("timestamp"), errors="coerce"),
    )
    if label == "spans":
        reading.scheme, reading.tokens = SPANS, table.get("tokens")
    elif label == "accept" and (export.folded("configchoicestyle") == "multiple").any():
        reading.scheme = MULTILABEL
    if label == "accept" and (export.folded("spans") != "").any() and not wanted:
        reading.doubt(f"the spans are left out. To read them too, pass {option('questions', ['accept', 'spans'])}.")
    return reading


TOOL = Tool("Prodigy", read, [{"taskhash", "answer"}], owns=owns, rows_of=rows_of)
