"""What stands around a table: a title, a header or none, and last rows of totals."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.cells import OFTEN_MISSING, are_numbers, nested, values_in
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet, bare, distinct_names
from softcrowd.readers.tidy import NUMBER

_TOP_ROWS = 30
_SIGNED_COLUMNS = 40
_TOTALS = names.words("total totals grandtotal sum average mean all count n totalvotes gesamt summe totale")
_FIGURE = re.compile(r"[-+$€£]?[\d.,]+ ?%?|")
_MOST_TOTALS = 4  # rows
_ROLES = (names.ITEM + names.TEXT + names.IMAGE, names.ANNOTATOR, names.LABEL + names.GOLD)


def with_header(sheet: Sheet, options: ReadOptions, signatures: Sequence[set[str]] = ()) -> Sheet:
    """For a votes file, which may have no header. A row that has all the plain names of a signature is one."""
    if sheet.headed:
        return sheet
    if options.header is not False:
        for start, row in enumerate(sheet.table.iloc[:_TOP_ROWS, :_SIGNED_COLUMNS].to_numpy().tolist()):
            present = {names.plain(cell[:50]) for cell in row}
            if len(present - {""}) > 2 and any(signature <= present for signature in signatures):
                return _headed(sheet, start)
    named = None if options.header is False else _named_row(sheet.table, options)
    start, is_header = (named, True) if named is not None else _by_values(sheet, options)
    return _headed(sheet, start) if is_header else replace(sheet, table=sheet.table.iloc[start:])


def with_required_header(sheet: Sheet) -> Sheet:
    """For files of items, gold or probabilities."""
    if sheet.headed:
        return sheet
    return _headed(sheet, _named_row(sheet.table, ReadOptions()) or _first_full_row(sheet.table))


def _named_row(table: pd.DataFrame, options: ReadOptions) -> int | None:
    """The first row with the most column names that we know, if it has two or more."""
    given = [names.plain(name) for name in options.named_columns if not name.isdecimal()]

    def known(row: list[str]) -> int:
        cells = [bare(cell).removeprefix("ASSIGNMENT:") for cell in row]
        return sum(bool(names.matching(cells, role)) for role in _ROLES) + len(names.matching(cells, given))

    top = table.iloc[:_TOP_ROWS].to_numpy().tolist()[: _first_full_row(table) + 3]
    scores = [known(row) for row in top]
    return scores.index(max(scores)) if max(scores) >= 2 else None


def _first_full_row(table: pd.DataFrame) -> int:
    """A header fills nearly every column that the rows below it use, but perhaps not the first. A title does not."""
    filled = (table.iloc[: 10 * _TOP_ROWS] != "").sum(axis=1).to_numpy()
    typical = max(2, np.ceil(0.85 * int(pd.Series(filled).quantile(0.75))))
    spare = (table.iloc[: len(filled), 0] == "").to_numpy()
    return int(((filled + spare)[:_TOP_ROWS] >= typical).argmax())


def _by_values(sheet: Sheet, options: ReadOptions) -> tuple[int, bool]:
    """Where a table of unknown names starts, and whether with a header: votes recur, and names do not."""
    table, header, scheme = sheet.table, options.header, options.named_scheme
    start = _first_full_row(table)
    if header:
        return start, True
    below = {value.casefold() for value in values_in(table.iloc[start + 1 :, 1:])} - {""}

    def is_vote(cell: str) -> bool:
        return re.sub(r"\.0+$", "", cell.casefold()) in below or cell.casefold() in below

    for place, row in enumerate(table.iloc[:start].to_numpy().tolist()):
        if any(map(is_vote, row[1:])) or (is_vote(row[0]) and not any(row[1:])):
            return place, False  # a sparse row of votes, not a title
    row = table.iloc[start].tolist()
    if header is False or len(table) == start + 1 or any(isinstance(nested(cell), list) for cell in row):
        return start, False
    cells = [cell for cell in row[1:] if cell]
    votes = sum(map(is_vote, cells))
    if (names.matching(row, names.ITEM + names.TEXT) or names.matching(row[:1], names.ANNOTATOR)) and not is_vote(
        row[0]
    ):
        return start, True
    ids = table.iloc[start + 1 :, 0]
    lacks_an_id = not row[0] and ids.is_unique and (ids != "").all() and not is_vote(ids.iloc[-1])
    words = [
        place
        for place, cell in enumerate(row[:_SIGNED_COLUMNS])
        if cell[:1].isalpha() and cell.casefold() not in OFTEN_MISSING
    ]
    heads_numbers = any(are_numbers(table.iloc[start + 1 :, place]) for place in words)
    if len(ids) > 2 and len(set(cells)) == len(row) - 1 and (lacks_an_id or heads_numbers):
        return start, True
    if row[0] in cells and "" in row:  # names would not both repeat and leave a gap
        return start, False
    if len(set(cells)) < len(cells) and all(map(NUMBER.fullmatch, cells)):  # nor be one number twice
        return start, False
    if len(set(cells)) < len(row) - 1 and votes:
        return start, False
    counting = [cell for cell in row if cell] if row[0] in ("", "0", "1") else cells
    numbered = len(counting) > 2 and any(counting == [str(n + low) for n in range(len(counting))] for low in (0, 1))
    if scheme and not scheme.has_classes and not numbered and all(map(NUMBER.fullmatch, cells)):
        return start, False  # measurements need not recur
    if not votes or (numbered and votes < len(cells)) or (numbered and not row[0]):
        return start, True
    if votes == len(cells) and not numbered:
        return start, False
    if len(ids) >= _TOP_ROWS / 2 and not (table.iloc[start + 1 :, :_SIGNED_COLUMNS] == row[:_SIGNED_COLUMNS]).any(
        axis=None
    ):
        return start, True  # a column may be named after a class, but not after one of its own
    raise InputError(
        f"{sheet.place(table.index[start])}: {quoted(row)} could be column names or votes. "
        f"Say which, with {option('header', True)} or {option('header', False)}."
    )


def _headed(sheet: Sheet, start: int) -> Sheet:
    titles, body = sheet.table.iloc[start], sheet.table.iloc[start + 1 :]
    body = _without_row(body, titles)  # files that were joined repeat their header
    if _is_subtitles(body):
        spans = (titles == "") | (titles.shift(-1) == "")  # a title over several columns
        both = (titles.replace("", None).ffill().fillna("") + " " + body.iloc[0]).str.strip()
        titles, body = titles.mask(spans & (body.iloc[0] != ""), both), body.iloc[1:]
    body = body.loc[:, [bool(title) or (body[number] != "").any() for number, title in titles.items()]]
    titles = titles[body.columns]
    beyond = body.iloc[:, int((titles != "").to_numpy().nonzero()[0][-1]) + 1 :]
    if sheet.unit == "line" and beyond.shape[1]:
        raise InputError(
            f"{sheet.place((beyond != '').any(axis=1).idxmax())} has more fields than the header in "
            f"line {titles.name}. "
            "Put quotes around a value that holds the separator, or name the extra column."
        )
    columns = distinct_names(title or f"column {number}" for number, title in titles.items())
    return replace(sheet, table=body.set_axis(columns, axis=1), headed=True)


def _is_subtitles(body: pd.DataFrame) -> bool:
    """Whether the first row is a second header: it alone has no id, and its words never come again."""
    if len(body) < 4 or body.iloc[0, 0] or (body.iloc[1:, 0] == "").any():
        return False
    words = {column: cell for column, cell in body.iloc[0].items() if cell}
    is_new = (not NUMBER.fullmatch(cell) and (body[column] == cell).sum() == 1 for column, cell in words.items())
    return len(words) > 2 and all(is_new)


def _without_row(table: pd.DataFrame, row: pd.Series) -> pd.DataFrame:
    same = np.ones(len(table), bool)
    for column, cell in row.items():
        same &= (table[column] == cell).to_numpy()
        if not same.any():
            return table
    return table[~same]


def without_totals(sheet: Sheet) -> tuple[Sheet, int]:
    """The sheet without its last rows of totals, and their number."""
    table = sheet.table
    for _ in range(min(_MOST_TOTALS, len(table) - 1)):
        row = table.iloc[-1].tolist()
        words = [place for place, cell in enumerate(row) if not _FIGURE.fullmatch(cell)]
        if len(words) != 1 or names.plain(row[words[0]]) not in _TOTALS or any(row[: words[0]]):
            break
        above = table.iloc[:-1]
        is_new = [not (above.iloc[:, place] == cell).any() for place, cell in enumerate(row)]
        # An item may be the word "mean". Then it has other rows, or its cells are votes like those above.
        if not is_new[words[0]] or sum(is_new) < 2 or (words[0] and sum(map(bool, row)) < 2):
            break
        table = above
    return replace(sheet, table=table), len(sheet.table) - len(table)
