"""The exports of annotation tools, recognised by their columns."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers import choices, names
from softcrowd.readers.label_studio import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, from_rows, one_question, varying
from softcrowd.readers.sheet import Sheet, bare, cell_text, find_column

_REMARKS = ("comment", "comments", "feedback", "notes", "submit")
_STUDIO_FIELDS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
_STUDIO_FIELDS |= {"wascancelled", "groundtruth", "reviews", "state"}


def read_export(sheet: Sheet, options: ReadOptions) -> Reading | None:
    """The reading of a tool's export, or None for any other table."""
    present = {names.plain(column) for column in sheet.table}
    for signature, reader in _TOOLS:
        if signature <= present:
            return reader(sheet, options)
    return None


def _column(sheet: Sheet, *usual: str) -> str | None:
    return names.first(sheet.table, usual)


def _cells(sheet: Sheet, *usual: str) -> pd.Series:
    """A column in lower case, or blanks if the export has none."""
    column = _column(sheet, *usual)
    return sheet.table[column].str.casefold() if column else pd.Series("", sheet.table.index)


def _prefixed(sheet: Sheet, prefix: str) -> list[str]:
    return [column for column in sheet.table if column.casefold().startswith(prefix.casefold())]


def _question(sheet: Sheet, options: ReadOptions, answers: Sequence[str]) -> str:
    if options.label:
        meant = [name for name in answers if names.plain(options.label) in (names.plain(bare(name)), _stem(name))]
        return meant[0] if len(meant) == 1 else sheet.find(options.label, "--label")
    used = [a for a in answers if (sheet.table[a] != "").any() and names.plain(bare(a)) not in _REMARKS]
    problems = {name: found for name in used if (found := choices.problem(sheet.table[name]))}
    if used and len(problems) == len(used):
        said = (f"{bare(name)!r} holds {what} ({sheet.unit} {place})" for name, (place, what) in problems.items())
        raise choices.refusal(sheet.name, "; ".join(said))
    return one_question(sheet, [name for name in used if name not in problems])


def _stem(answer: str) -> str:
    return names.plain(bare(answer).removesuffix(".label"))


def _read(sheet: Sheet, tool: str, options: ReadOptions, inputs: Sequence[str], **roles: str | None) -> Reading:
    """The flags override what the tool's layout says."""
    flags = {"item": options.item, "annotator": options.annotator, "gold": options.gold_column}
    roles |= {role: sheet.find(name, f"--{role}") for role, name in flags.items() if name}
    for role in ("item", "annotator"):
        if not roles.get(role):
            raise InputError(
                f"{sheet.name}: this {tool} export does not name the {role}s. Give a column with --{role}."
            )
    return from_rows(sheet, f"{tool} export", roles, inputs)


def _mturk(sheet: Sheet, options: ReadOptions) -> Reading:
    sheet = _joined_buttons(_unpacked_answers(sheet))
    roles = {"item": _column(sheet, "hitid"), "annotator": _column(sheet, "workerid")}
    roles |= {"label": _question(sheet, options, _prefixed(sheet, ANSWER)), "seconds": _column(sheet, *names.SECONDS)}
    reading = _read(sheet, "Mechanical Turk", options, _prefixed(sheet, "Input."), **roles)
    reading.leave_out((_cells(sheet, "assignmentstatus") == "rejected") | (_cells(sheet, "reject") != ""), "rejected")
    return reading


def _unpacked_answers(sheet: Sheet) -> Sheet:
    """Some templates pack all answers into one JSON column."""
    packed = _column(sheet, "answertaskanswers")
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


def _joined_buttons(sheet: Sheet) -> Sheet:
    """Radio buttons arrive as a true/false column each: Answer.question.option."""
    table, groups = sheet.table, defaultdict(list)
    for column in _prefixed(sheet, ANSWER):
        if column.count(".") > 1 and table[column].str.casefold().isin(["true", "false", ""]).all():
            groups[column.rpartition(".")[0]].append(column)
    for question, columns in groups.items():
        if len(columns) > 1:
            options = [column.rpartition(".")[2] for column in columns]
            ticked = table[columns].apply(lambda cells: cells.str.casefold() == "true").to_numpy()
            picks = [cell_text([name for name, on in zip(options, row, strict=True) if on]) for row in ticked]
            table = table.drop(columns=columns).assign(**{question: picks})
    return replace(sheet, table=table)


def _toloka(sheet: Sheet, options: ReadOptions) -> Reading:
    inputs, label = _prefixed(sheet, "INPUT:"), _question(sheet, options, _prefixed(sheet, "OUTPUT:"))
    item, extra = _column(sheet, "assignmenttaskid"), {}
    if not item and inputs:
        item, extra["INPUT"] = "INPUT", sheet.table[inputs].agg(" | ".join, axis=1)
    start, end = (
        pd.to_datetime(_cells(sheet, name).str.upper(), errors="coerce", format="ISO8601", utc=True)
        for name in ("assignmentstarted", "assignmentsubmitted")
    )
    page = _cells(sheet, "assignmentassignmentid") + _cells(sheet, "assignmentworkerid") + start.astype(str)
    extra["seconds"] = (end - start).dt.total_seconds() / page.map(page.value_counts())  # a page holds several votes
    sheet = replace(sheet, table=sheet.table.assign(**extra))
    roles = {"item": item, "annotator": _column(sheet, "assignmentworkerid"), "label": label, "seconds": "seconds"}
    reading = _read(sheet, "Toloka", options, inputs, **roles, gold=_column(sheet, "golden" + names.plain(bare(label))))
    unwanted = _cells(sheet, "assignmentstatus").isin(["rejected", "skipped", "expired", "active"])
    reading.leave_out(unwanted, "rejected, skipped or unfinished")
    return reading


def _prodigy(sheet: Sheet, options: ReadOptions) -> Reading:
    table, answer = sheet.table, _cells(sheet, "answer")
    choice = _column(sheet, "accept")
    marked = _column(sheet, "spans", "relations", "audiospans")
    if not (choice or options.label) and marked and (found := choices.problem(table[marked])):
        raise choices.refusal(sheet.place(found[0]), f"{marked!r} holds {found[1]}")
    # Without options the task is binary: accept and reject are its two answers, about the task's own label.
    label = sheet.find(options.label, "--label") if options.label else choice or _column(sheet, "answer")
    binary = label == _column(sheet, "answer")
    hashed = _column(sheet, "taskhash" if binary else "inputhash", "taskhash") or ""
    own_id = names.first(table, ["id"])
    usable = own_id and (table[own_id] != "").all() and not varying(table, own_id, [hashed])
    own = ("_", "options", "config.", "accept", "answer", "tokens", "spans", "user_input")
    inputs = [column for column in table if not column.startswith(own) and column not in (own_id, label)]
    roles = {"item": own_id if usable else hashed, "annotator": _column(sheet, "annotatorid", "sessionid")}
    reading = _read(sheet, "Prodigy", options, inputs, **roles, label=label)
    reading.leave_out(~answer.isin(["accept", "reject"] if binary else ["accept"]), "rejected or skipped")
    return reading


def _label_studio(sheet: Sheet, options: ReadOptions) -> Reading:
    table, item = sheet.table, find_column(list(sheet.table), "id", sheet.name)
    others = [column for column in table if names.plain(column) not in _STUDIO_FIELDS]
    # The CSV does not say which columns are answers: those that differ within a task, or else recur across tasks.
    answers = (
        _prefixed(sheet, ANSWER)
        or varying(table, item, others)
        or [column for column in others if table[column].nunique() < table[item].nunique()]
        or names.matching(others, names.LABEL)
    )
    label = _question(sheet, options, answers)
    truth = table[label].where(_cells(sheet, "groundtruth") == "true", "")
    sheet = replace(sheet, table=table.assign(ground_truth=truth)) if (truth != "").any() else sheet
    roles = {"item": item, "annotator": _column(sheet, "annotator"), "seconds": _column(sheet, "leadtime")}
    roles |= {"label": label, "gold": "ground_truth" if (truth != "").any() else None}
    reading = _read(sheet, "Label Studio", options, [c for c in others if c not in (*answers, label)], **roles)
    reading.leave_out(_cells(sheet, "wascancelled") == "true", "skipped")
    return reading


_TOOLS: list[tuple[set[str], Callable[[Sheet, ReadOptions], Reading]]] = [
    ({"hitid", "workerid", "assignmentstatus"}, _mturk),
    ({"hitid", "workerid", "assignmentid"}, _mturk),
    ({"assignmentworkerid"}, _toloka),
    ({"taskhash", "answer"}, _prodigy),
    ({"id", "annotationid", "annotator", "leadtime"}, _label_studio),
]
