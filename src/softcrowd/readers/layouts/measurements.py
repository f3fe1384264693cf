"""Which columns of a wide table hold numeric votes. Unlike classes, those may never be the same twice."""

import pandas as pd

from softcrowd.errors import quoted
from softcrowd.readers import cells, names
from softcrowd.readers.layouts import sharing
from softcrowd.readers.missing import OFTEN_MISSING
from softcrowd.readers.reading import Doubt
from softcrowd.readers.selection import columns_hint

_FEW_COLUMNS = 30  # among more, one that is no annotator hardly matters


def is_a_rater(table: pd.DataFrame) -> bool:
    """Whether the first column holds measurements rather than ids: by its name, or by its values."""
    first = table.columns[0]
    if names.first(table, names.ITEM) or not are_measured(table[first]) or table.shape[1] < 2:
        return False
    if names.says_annotator(first) or any(first in family for family in sharing.numbered_families(table)):
        return True
    numbers = _numbers(table, list(table))
    own, others = numbers[first], numbers.iloc[:, 1:].median(axis=1)
    is_alike = not own.is_monotonic_increasing and others.min() <= own.median() <= others.max()
    return bool(is_alike or (own % 1 > 0).any())


def _numbers(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return table[columns].apply(lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce"))


def unlike_the_rest(table: pd.DataFrame, columns: list[str]) -> list[Doubt]:
    """Nothing but its values can show that a column of numbers is a price, say, and no annotator."""
    if not 2 < len(columns) <= _FEW_COLUMNS or sharing.look_like_annotators(columns):
        return []
    numbers, odd = _numbers(table, columns), []
    for column in columns:
        others = numbers.drop(columns=column)
        if not others.min(axis=None) <= numbers[column].median() <= others.max(axis=None):
            odd.append(column)
    if not odd:
        return []
    fix = columns_hint("annotators", [column for column in columns if column not in odd])
    return [Doubt(f"{quoted(odd)} is read as an annotator, but is on another scale. To leave it out, pass {fix}.")]


def are_measured(column: pd.Series) -> bool:
    return cells.are_numbers(column[~column.str.casefold().isin(OFTEN_MISSING)])
