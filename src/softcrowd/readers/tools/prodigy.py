"""Prodigy's JSON Lines."""

from softcrowd.callers import option
from softcrowd.readers import choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, varying
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import folded_cells, read_rows, usual_column

SIGNATURES = [{"taskhash", "answer"}]


def read(sheet: Sheet, options: ReadOptions) -> Reading:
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
    own = ("_", "options", "config.", "accept", "answer", "tokens", "spans", "user_input")
    inputs = [column for column in table if not column.startswith(own) and column not in (own_id, label)]
    roles = {"item": own_id if usable else hashed, "annotator": usual_column(sheet, "annotatorid", "sessionid")}
    reading = read_rows(sheet, "Prodigy", options, inputs, **roles, label=label)
    reading.leave_out(~answer.isin(["accept", "reject"] if binary else ["accept"]), "rejected or skipped")
    return reading
