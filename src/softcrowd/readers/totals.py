"""Rows of totals, which people add below a table of any layout."""

import re
from dataclasses import replace

from softcrowd.readers import names
from softcrowd.readers.sheet import Sheet

TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")
_WORDS = {*TOTALS, "all", "count", "n", "totalvotes", "gesamt", "summe", "totale"}
_FIGURE = re.compile(r"[-+$€£]?[\d.,]+ ?%?|")
_MOST_ROWS = 4


def without_totals(sheet: Sheet) -> tuple[Sheet, int]:
    """The sheet without such rows, and their number."""
    table = sheet.table
    for _ in range(min(_MOST_ROWS, len(table) - 1)):
        row = table.iloc[-1].tolist()
        words = [place for place, cell in enumerate(row) if not _FIGURE.fullmatch(cell)]
        if len(words) != 1 or names.plain(row[words[0]]) not in _WORDS or any(row[: words[0]]):
            break
        above = table.iloc[:-1]
        is_new = [not (above.iloc[:, place] == cell).any() for place, cell in enumerate(row)]
        # An item may be the word "mean". Then it has other rows, or its cells are votes like those above.
        if not is_new[words[0]] or sum(is_new) < 2 or (words[0] and sum(map(bool, row)) < 2):
            break
        table = above
    return replace(sheet, table=table), len(sheet.table) - len(table)
