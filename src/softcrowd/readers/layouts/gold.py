"""The column of control items' gold, in any plain layout."""

from softcrowd.callers import option
from softcrowd.readers import names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet


def gold_column(sheet: Sheet, options: ReadOptions) -> str | None:
    if options.gold_column:
        return sheet.find(options.gold_column, option("gold_column"))
    return names.first(sheet.table, names.GOLD)
