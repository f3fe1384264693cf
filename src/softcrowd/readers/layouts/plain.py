"""Choose the layout of a table that is no tool's export."""

import pandas as pd

from softcrowd.readers import names
from softcrowd.readers.layouts.long import read_long
from softcrowd.readers.layouts.wide import annotator_columns, read_wide
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet


def read_plain(sheet: Sheet, options: ReadOptions) -> Reading:
    looks_long = options.annotator or options.label or _names_an_annotator(sheet.table)
    layout = options.layout or ("long" if looks_long and not options.annotators else "wide")
    return read_long(sheet, options) if layout == "long" else read_wide(sheet, options)


def _names_an_annotator(table: pd.DataFrame) -> bool:
    """In a wide table, a column called "expert" or "judge" holds one annotator's votes, not names."""
    column = names.first(table, names.ANNOTATOR)
    if not column or names.matching(table, names.LABEL):
        return bool(column)
    item = names.first(table, names.ITEM)
    is_wide = not (item and table[item].duplicated().any())
    return not (is_wide and column in annotator_columns(table, [name for name in table if name != item]))
