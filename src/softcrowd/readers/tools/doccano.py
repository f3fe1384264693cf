"""doccano's export of a project on classes or spans: a zip with a file for each member, named after them."""

from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.readers import cells, choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.common import as_lists, question_column, read_rows
from softcrowd.readers.tools.tool import Tool

_ANSWERS = ("label", "cats", "entities", "relations")
_BY_CHANCE = 0.001


def recognises(sheet: Sheet, options: ReadOptions) -> bool:
    """Its names are common ones. So it must have nothing that could be other votes, and no annotator."""
    table = sheet.table
    if options.annotator or names.matching(table, names.ANNOTATOR + names.ANNOTATOR_LISTS):
        return False
    if "Comments" not in table and not ("data" in table and cells.holds(table.get("label", table["data"]), list)):
        return False
    return len(Profile(sheet).sharing(column for column in table if column != "id")) < 2


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table if "text" in sheet.table else sheet.table.rename(columns={"data": "text"})
    answers = names.matching(table, _ANSWERS)
    table = table.assign(**{name: as_lists(table[name], "#") for name in answers if _joins_labels(sheet, name)})
    sheet = replace(sheet, table=table)
    is_blank = not (table[answers] != "").any(axis=None)  # a member who has labelled nothing
    label = answers[0] if is_blank else question_column(sheet, options, answers)
    inputs = [column for column in table if column not in ("id", "Comments", *answers)]
    item = names.first(table, ["id"])
    reading = read_rows(sheet, "doccano", options, inputs, answers=answers, item=item, label=label)
    reading.in_utf16 = True
    scheme = options.named_scheme or choices.stated_scheme(table[label])
    if scheme and scheme.empty_is_vote:
        is_marked = (table[answers] != "").any(axis=1)
        reading.leave_out(_not_reached(is_marked), "not reached")
        if (reading.votes["label"] == "").any() and choices.NOTHING not in options.missing:
            reading.notes.append(
                "doccano does not say whether a text without labels was seen. Those count as votes for none, but for "
                f"a long run at the end of a member's file. To leave all out, pass "
                f"{option('missing', choices.NOTHING)}."
            )
    return reading


def _not_reached(is_marked: pd.Series) -> pd.Series:
    """The texts after a member's last mark, if they are too many to be blank by chance."""
    is_after = ~is_marked[::-1].cummax()[::-1]
    blank_share = ((~is_marked & ~is_after).sum() + 1) / ((~is_after).sum() + 2)
    return is_after & (not is_marked.any() or blank_share ** is_after.sum() < _BY_CHANCE)


def _joins_labels(sheet: Sheet, column: str) -> bool:
    """The CSV puts # between labels. A class such as C# has nothing after it."""
    return bool(sheet.table[column].str.contains(r"[^#\s]#[^#\s]").any())


TOOL = Tool(
    read,
    [{"id", text, answer} for text in ("text", "data", "filename") for answer in ("label", "cats", "entities")],
    recognises,
    a_file_an_annotator=True,
)
