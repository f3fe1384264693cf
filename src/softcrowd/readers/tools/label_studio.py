"""Label Studio's exports: CSV, JSON, JSON-MIN, and the file an annotation that it writes to cloud storage."""

import re

import pandas as pd

from softcrowd.readers import cells, choices, names
from softcrowd.readers.formats import studio_json
from softcrowd.readers.profile import Profile
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import item_key, with_item_key
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.export import Export, Tool, is_note

_FLAT_FIELDS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
_FLAT_FIELDS |= {"wascancelled", "groundtruth"}
_FORMS = {"reviews": r"[\[{]", "state": "[A-Z_ ]{3,}$"}
_MARKS = re.compile(r'"(taxonomy|choices|labels|rating|number)": ?')


def read(export: Export) -> Reading:
    table = export.table = _with_choices_joined(export.table)
    answers = sorted(export.prefixed())  # as its CSV has them
    others = [name for name in table if not (name in studio_json.OWN_COLUMNS if answers else _is_own(table[name]))]
    item = "id" if "id" in table else export.column("id")
    if not item or not (table[item] != "").any():  # the input is then the item
        shown = names.matching(others, names.ITEM)[:1] or names.matching(others, names.TEXT + names.IMAGE)
        if not (key := item_key(export.sheet, export.options.item or shown + names.matching(others, names.TEXT_PAIR))):
            return export.read(None, None)
        sheet, item = with_item_key(export.sheet, key)
        table = export.table = sheet.table
    answers = answers or _answers(export.sheet, item, [column for column in others if column != item])
    label, is_truth = export.question(answers), export.folded("groundtruth") == "true"
    if is_truth.any():
        table["ground_truth"] = table[label].replace("", choices.NOTHING).where(is_truth, "")
    dropped = {"skipped": "wascancelled", "rejected in review": "wasrejected"}
    reading = export.read(
        item,
        "annotator" if "annotator" in table else export.column("annotator"),
        label,
        answers=answers,
        own=[name for name in table if name not in others],
        gold="ground_truth" if is_truth.any() else None,
        seconds=export.column("leadtime"),
        dropped={reason: export.folded(name) == "true" for reason, name in dropped.items()},
        order=cells.as_times(export.folded("updatedat", "createdat")),
    )
    reading.gold_is_a_vote = bool(is_truth.any())
    return reading


def _is_own(column: pd.Series) -> bool:
    """An input may be called reviews or state too. Label Studio's own hold JSON and capitals."""
    name = names.plain(str(column.name))
    return name in _FLAT_FIELDS or (
        name in _FORMS and all(re.match(_FORMS[name], cell) for cell in cells.sample(column))
    )


def _with_choices_joined(table: pd.DataFrame) -> pd.DataFrame:
    """JSON-MIN writes one choice as text, and several as an object. So one question arrives as two columns."""
    for column in [column for column in table if column.endswith(".choices")]:
        name = column.removesuffix(".choices")
        joined = table[column].where(table[column] != "", table[name]) if name in table else table[column]
        table = table.drop(columns=column).assign(**{name: joined})
    return table


def _is_marked(column: pd.Series) -> bool:
    """Whether the cells are in a form that only the tool's own answers have."""
    return any(cell.startswith(("[{", "{")) and _MARKS.search(cell) for cell in cells.sample(column)[:20])


def _answers(sheet: Sheet, item: str, others: list[str]) -> list[str]:
    """The CSV does not say which columns are answers: those that differ within a task, or else recur across tasks."""
    table = sheet.table
    marked = [column for column in others if _is_marked(table[column])]
    varied = Profile(sheet).per_vote([item], others)
    differing = [column for column in others if column in (*marked, *varied)]
    if any(not is_note(column, table[column]) for column in differing):
        return differing
    steady = [column for column in others if column not in differing]
    recurring = [column for column in steady if table[column].nunique() < table[item].nunique()]
    recurring = [column for column in recurring if table[column].nunique() > 1] or recurring
    return differing + (recurring or names.matching(steady, names.LABEL))


TOOL = Tool(
    "Label Studio",
    read,
    [{"annotationid", "annotator", "leadtime"}],
    owns=studio_json.is_task,
    rows_of=lambda record, _: studio_json.rows_of(record),
)
