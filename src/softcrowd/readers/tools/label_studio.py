"""Label Studio's CSV export, and its JSON once flattened."""

from dataclasses import replace

from softcrowd.readers import names
from softcrowd.readers.formats.studio_json import ANSWER
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, varying
from softcrowd.readers.sheet import Sheet, find_column
from softcrowd.readers.tools.common import folded_cells, prefixed, question_column, read_rows, usual_column

SIGNATURES = [{"id", "annotationid", "annotator", "leadtime"}]
_STUDIO_FIELDS = {"id", "annotator", "annotationid", "createdat", "updatedat", "leadtime", "agreement"}
_STUDIO_FIELDS |= {"wascancelled", "groundtruth", "reviews", "state"}


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table, item = sheet.table, find_column(list(sheet.table), "id", sheet.name)
    others = [column for column in table if names.plain(column) not in _STUDIO_FIELDS]
    # The CSV does not say which columns are answers: those that differ within a task, or else recur across tasks.
    answers = (
        prefixed(sheet, ANSWER)
        or varying(table, item, others)
        or [column for column in others if table[column].nunique() < table[item].nunique()]
        or names.matching(others, names.LABEL)
    )
    label = question_column(sheet, options, answers)
    truth = table[label].where(folded_cells(sheet, "groundtruth") == "true", "")
    sheet = replace(sheet, table=table.assign(ground_truth=truth)) if (truth != "").any() else sheet
    roles = {"item": item, "annotator": usual_column(sheet, "annotator"), "seconds": usual_column(sheet, "leadtime")}
    roles |= {"label": label, "gold": "ground_truth" if (truth != "").any() else None}
    reading = read_rows(sheet, "Label Studio", options, [c for c in others if c not in (*answers, label)], **roles)
    reading.leave_out(folded_cells(sheet, "wascancelled") == "true", "skipped")
    return reading
