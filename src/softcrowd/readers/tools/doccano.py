"""doccano's export of a project on classes or spans: a zip with a file for each member, named after them."""

import pandas as pd

from softcrowd.callers import option
from softcrowd.readers import cells, choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import FILE_NAME, Reading
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.export import Export, Tool, as_lists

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


def read(export: Export) -> Reading:
    table = export.table = export.table.rename(columns={} if "text" in export.table else {"data": "text"})
    answers, options = names.matching(table, _ANSWERS), export.options
    for name in answers:
        if table[name].str.contains(r"[^#\s]#[^#\s]").any():  # a class such as C# has nothing after it
            table[name] = as_lists(table[name], "#")
    is_marked = (table[answers] != "").any(axis=1)
    label = export.question(answers) if is_marked.any() else answers[0]  # a member may have labelled nothing
    scheme = options.named_scheme or choices.stated_scheme(table[label])
    dropped = {"not reached": _not_reached(is_marked)} if scheme and scheme.empty_is_vote else {}
    reading = export.read(export.column("id"), FILE_NAME, label, answers=answers, own=["Comments"], dropped=dropped)
    reading.in_utf16 = True
    if dropped and (reading.votes["label"] == "").any() and choices.NOTHING not in options.missing:
        reading.notes.append(
            "doccano does not say whether a text without labels was seen. Those count as votes for none, but for "
            f"a long run at the end of a member's file. To leave all out, pass {option('missing', choices.NOTHING)}."
        )
    return reading


def _not_reached(is_marked: pd.Series) -> pd.Series:
    """The texts after a member's last mark, if they are too many to be blank by chance."""
    is_after = ~is_marked[::-1].cummax()[::-1]
    blank_share = ((~is_marked & ~is_after).sum() + 1) / ((~is_after).sum() + 2)
    return is_after & (not is_marked.any() or blank_share ** is_after.sum() < _BY_CHANCE)


TOOL = Tool(
    "doccano",
    read,
    [{"id", text, answer} for text in ("text", "data", "filename") for answer in ("label", "cats", "entities")],
    recognises,
    a_file_an_annotator=True,
)
