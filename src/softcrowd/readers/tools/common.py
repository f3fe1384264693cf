"""What the tools' readers share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, choices, names
from softcrowd.readers.apply import apply
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.infer.surveys import survey
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading, from_rows, item_as_input, one_question, unsure
from softcrowd.readers.selection import item_key, with_item_key
from softcrowd.readers.sheet import Sheet, bare, cell_text
from softcrowd.schemes.multilabel import MULTILABEL

REMARKS = ("comment", "comments", "feedback", "notes", "submit")


def usual_column(sheet: Sheet, *usual: str) -> str | None:
    return names.first(sheet.table, usual)


def folded_cells(sheet: Sheet, *usual: str) -> pd.Series:
    """A column in lower case, or blanks if the export has none."""
    column = usual_column(sheet, *usual)
    return sheet.table[column].str.casefold() if column else pd.Series("", sheet.table.index, dtype="str")


def prefixed(sheet: Sheet, prefix: str) -> list[str]:
    return [column for column in sheet.table if column.casefold().startswith(prefix.casefold())]


def with_columns(sheet: Sheet, columns: Mapping[str, Any]) -> Sheet:
    return replace(sheet, table=sheet.table.assign(**columns))


def as_lists(column: pd.Series, joiner: str) -> pd.Series:
    """Where the tool puts ``joiner`` between several ticks, the cell becomes a list, which no single choice is."""
    several = column.str.contains(joiner, regex=False) & ~column.str.startswith(("[", "{"))
    listed = {cell: cell_text([part.strip() for part in cell.split(joiner)]) for cell in column[several].unique()}
    return column.map(lambda cell: listed.get(cell, cell)) if listed else column


def question_column(sheet: Sheet, options: ReadOptions, answers: Sequence[str], remarks: Sequence[str] = ()) -> str:
    """The one question among ``answers``. Free text is none, nor is a column named in ``remarks``.

    A lone single choice goes before lists of ticks or spans, unless the user has named their scheme.
    """
    if options.label:
        meant = [name for name in answers if names.plain(options.label) in (names.plain(bare(name)), _stem(name))]
        return meant[0] if len(meant) == 1 else sheet.find(options.label, option("label"))
    table = sheet.table
    used = [name for name in answers if (table[name] != "").any()]
    used = [name for name in used if names.plain(bare(name)) not in remarks] or used
    used = [name for name in used if not is_note(name, table[name])] or used
    problems = {name: found for name in used if (found := choices.unreadable(table[name]))}
    if used and len(problems) == len(used):
        said = (f"{bare(name)!r} holds {what} ({sheet.unit} {place})" for name, (place, what) in problems.items())
        raise choices.refusal(sheet.name, "; ".join(said))
    used = [name for name in used if name not in problems]
    scheme = options.named_scheme
    stated = [name for name in used if scheme and choices.stated_scheme(table[name]) is scheme]
    single = [name for name in used if not choices.problem(table[name])]
    return one_question(sheet, stated or (single if len(single) == 1 else used))


def per_vote(sheet: Sheet, item: str, columns: Sequence[str]) -> list[str]:
    return Profile(sheet).per_vote([item], columns)


def is_note(name: str, column: pd.Series) -> bool:
    """Prose, or a field named as a remark that most leave empty."""
    is_remark = not {*REMARKS, "note", "why", "reason", "remarks"}.isdisjoint(names.words(name))
    return cells.are_prose(column) or cells.are_times(column) or (is_remark and (column != "").mean() < 0.5)


def _stem(answer: str) -> str:
    return names.plain(bare(answer).removesuffix(".label"))


def read_rows(
    sheet: Sheet,
    tool: str,
    options: ReadOptions,
    inputs: Sequence[str],
    *,
    answers: Sequence[str] = (),
    **roles: str | None,
) -> Reading:
    """The flags override what the tool's layout says. ``answers`` are all the questions' columns."""
    if key := item_key(sheet, options.item):
        sheet, roles["item"] = with_item_key(sheet, key)
    for role, flag in (("annotator", "annotator"), ("gold", "gold_column")):
        if name := getattr(options, flag):
            roles[role] = sheet.find(name, option(flag))
    for role in ("item", "annotator"):
        column = roles.get(role)
        if not column or column not in sheet.table or not (sheet.table[column] != "").any():
            by_file = f" If each file is one annotator's, pass {option('annotator_from_file', True)}."
            raise InputError(
                f"{sheet.name}: this {tool} export does not name the {role}s. Give a column with {option(role)}."
                f"{by_file if role == 'annotator' else ''}"
            )
    inputs = [
        name for name in (*inputs, *key * (len(key) > 1), *item_as_input(roles["item"])) if name != roles["annotator"]
    ]
    reading = from_rows(sheet, f"{tool} export", roles, inputs)
    reading.keywords = {"label": reading.question}
    others = [name for name in answers if name != roles["label"] and (sheet.table[name] != "").any()]
    others = [name for name in others if bare(name) not in options.questions]
    if others:
        reading.said["others"] = f"answers not read={quoted(map(bare, others))}"
    several = [name for name in others if choices.problem(sheet.table[name])]
    if several and not options.label:
        readable = [bare(name) for name in several if not choices.unreadable(sheet.table[name])]
        fix = f" To read all, pass {option('questions', [reading.question, *readable])}." if readable else ""
        reading.doubt(
            f"the votes are the answers to {reading.question!r}. {quoted(map(bare, several))} is multi-label "
            f"or span data, and is left out.{fix}"
        )
    return reading


def read_answers(sheet: Sheet, tool: str, options: ReadOptions, own: Sequence[str] = (), **roles: str) -> Reading:
    """For a table made from nested records: questions have the prefix ``Answer.``, and the rest are inputs."""
    answers = prefixed(sheet, ANSWER)
    found = {role: column for role, column in roles.items() if column in sheet.table}
    found["label"] = roles.get("label") or question_column(sheet, options, answers)
    inputs = [column for column in sheet.table if column not in (*answers, *own, *roles.values())]
    return read_rows(sheet, tool, options, inputs, answers=answers, **found)


def read_survey(
    sheet: Sheet, options: ReadOptions, layout: str, who: str | None, columns: Sequence[str], texts: Mapping[str, str]
) -> Reading:
    """For a row a respondent. The items are among ``columns``, and may have ``texts``."""
    spec = survey(Profile(sheet, has_ticks=options.named_scheme is MULTILABEL), options, who, columns, texts)
    reading = apply(replace(spec, scheme=options.named_scheme))
    reading.layout, reading.keywords = layout, {}
    return reading


def pick_one(sheet: Sheet, column: str, why: str) -> InputError:
    """For rows that must not be pooled, with the option that reads those of each value of the ``column``."""
    values = [value for value in sheet.table[column].unique() if value]
    return unsure(sheet, why, {f"you want {value!r}": {"where": [f"{column}={value}"]} for value in values})


def beside(inputs: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """One row of the user's ``inputs`` and the tool's ``own`` fields. An input gives way where their names clash."""
    clashes = {key for key in inputs if key in own or str(key).casefold().startswith(ANSWER.casefold())}
    return {f"data.{key}" if key in clashes else key: value for key, value in inputs.items()} | dict(own)


def text_or_image(content: Any) -> dict[str, Any]:
    """For tools that keep a text and the address of an image in the same field."""
    path = str(content).partition("?")[0].casefold()
    is_image = path.endswith((".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")) and "/" in path
    is_address = path.startswith(("http://", "https://", "s3://", "gs://")) and " " not in path
    return {"image" if is_image else "url" if is_address else "text": content}
