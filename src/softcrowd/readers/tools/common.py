"""What the tools' readers share."""

from collections.abc import Sequence

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers import choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, from_rows, one_question
from softcrowd.readers.sheet import Sheet, bare

_REMARKS = ("comment", "comments", "feedback", "notes", "submit")


def usual_column(sheet: Sheet, *usual: str) -> str | None:
    return names.first(sheet.table, usual)


def folded_cells(sheet: Sheet, *usual: str) -> pd.Series:
    """A column in lower case, or blanks if the export has none."""
    column = usual_column(sheet, *usual)
    return sheet.table[column].str.casefold() if column else pd.Series("", sheet.table.index)


def prefixed(sheet: Sheet, prefix: str) -> list[str]:
    return [column for column in sheet.table if column.casefold().startswith(prefix.casefold())]


def question_column(sheet: Sheet, options: ReadOptions, answers: Sequence[str]) -> str:
    if options.label:
        meant = [name for name in answers if names.plain(options.label) in (names.plain(bare(name)), _stem(name))]
        return meant[0] if len(meant) == 1 else sheet.find(options.label, option("label"))
    used = [a for a in answers if (sheet.table[a] != "").any() and names.plain(bare(a)) not in _REMARKS]
    problems = {name: found for name in used if (found := choices.problem(sheet.table[name]))}
    if used and len(problems) == len(used):
        said = (f"{bare(name)!r} holds {what} ({sheet.unit} {place})" for name, (place, what) in problems.items())
        raise choices.refusal(sheet.name, "; ".join(said))
    return one_question(sheet, [name for name in used if name not in problems])


def _stem(answer: str) -> str:
    return names.plain(bare(answer).removesuffix(".label"))


def read_rows(sheet: Sheet, tool: str, options: ReadOptions, inputs: Sequence[str], **roles: str | None) -> Reading:
    """The flags override what the tool's layout says."""
    for role, flag in (("item", "item"), ("annotator", "annotator"), ("gold", "gold_column")):
        if name := getattr(options, flag):
            roles[role] = sheet.find(name, option(flag))
    for role in ("item", "annotator"):
        if not roles.get(role):
            raise InputError(
                f"{sheet.name}: this {tool} export does not name the {role}s. Give a column with {option(role)}."
            )
    return from_rows(sheet, f"{tool} export", roles, inputs)
