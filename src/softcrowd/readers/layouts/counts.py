"""A row an item, and a column a class that holds its number of votes. Who voted is not known."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, limits, names
from softcrowd.readers.layouts import sharing
from softcrowd.readers.layouts.by_item import from_cells
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.layouts.layout import Layout
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Doubt, Reading
from softcrowd.readers.selection import columns_hint, with_item_key
from softcrowd.readers.sheet import Sheet, cell_text

_COUNT = re.compile(r"\d{1,9}(\.0+)?")
_COUNT_WORDS = {*names.COUNTS, "n", "num", "votes"}
_TOTAL_WORDS = {"total", "sum", "all", "count", "n", "num", "number", "votes", "annotations", *names.ANNOTATOR_LISTS}
_COMMON_CLASSES = set(
    names.words("yes no positive negative neutral pos neg true false entailment contradiction agree disagree neither")
)
_MOST_CLASSES = 60  # for finding counts unasked; a table of more columns than that is rarely one of counts
_SAMPLE_ROWS = 5_000
_SPREAD_OF_COUNTS = 0.25


def fits(sheet: Sheet, options: ReadOptions) -> bool:
    """Only an object that is named as counts, or a column of their totals, settles it."""
    table = sheet.table
    if options.annotator or names.matching(table, names.ANNOTATOR) or not sheet.headed:
        return False
    if options.label:
        return bool(_counter(table, options.label)) and not _COUNT_WORDS.isdisjoint(names.words(options.label))
    objects = [prefix for prefix in sharing.nested_families(table) if not _is_counter(prefix)]
    named = {*names.VOTE_LISTS, *names.ANNOTATOR_LISTS}
    if any(not named.isdisjoint(names.words(prefix)) for prefix in objects) or names.matching(
        table, names.ANNOTATOR_LISTS
    ):
        return False
    if _counter(table, None):
        return True
    if not any(_TOTAL_WORDS.intersection(names.words(column)) for column in table):
        return False
    columns = _summed_by_a_total(table, _whole_numbers(table, [c for c in table if c != _row_ids(sheet)]))
    if not columns or sharing.look_like_annotators(columns):
        return False
    values = _values(table, columns)
    return values.max() > 1 and (values == 0).any() and _spread(values) < 2 * _SPREAD_OF_COUNTS


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    sheet, item, key = with_item_key(_with_list_as_columns(sheet, options), options.item)
    table, gold = sheet.table, gold_column(sheet, options)
    item = item or _row_ids(sheet)
    rest = [column for column in table if column not in (item, gold, *key)]
    classes, doubts = _classes(sheet, rest, options)
    columns = list(classes)
    for column in columns:
        if (wrong := ~table[column].str.fullmatch(f"({_COUNT.pattern})?")).any():
            raise InputError(
                f"{sheet.place(wrong.idxmax())}: {column!r} is {table[column][wrong].iloc[0]!r}, not a count of "
                f"votes. Give whole numbers of 0 or more, or name the columns of counts with {option('classes')}."
            )
    values = _values(table, columns).astype(np.int64)
    unnamed_total = len(values) > 3 and (values[:-1].sum(axis=0) == values[-1]).all() and values[-1].any()
    if unnamed_total:
        sheet, values = replace(sheet, table=table.iloc[:-1]), values[:-1]
    limits.check_votes(int(values.sum()), sheet.name)
    row, column_of = np.nonzero(values)
    times = values[row, column_of]
    reading = from_cells(
        sheet,
        "table of counts",
        f"counts={quoted(columns)}",
        item=item,
        gold=gold,
        inputs=[*key, *(name for name in rest if name not in classes)],
        row=row.repeat(times),
        label=np.array(list(classes.values()), object)[column_of.repeat(times)],
    )
    reading.left_out["of totals"] = int(unnamed_total)
    reading.classes, reading.doubts = list(classes.values()), doubts
    return reading


def _with_list_as_columns(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Counts that are one list a row, in the order of the classes."""
    if not options.label or sharing.named_family(sheet.table, options.label):
        return sheet
    column = sheet.find(options.label, option("label"))
    lists = [cells.nested(cell) for cell in sheet.table[column]]
    width = len(options.classes or lists[0])
    for place, value in zip(sheet.table.index, lists, strict=True):
        if not isinstance(value, list) or len(value) != width:
            raise InputError(f"{sheet.place(place)}: {column!r} must list {width} counts, one for each class.")
    titles = [f"{options.label}.{name}" for name in options.classes or range(width)]
    counts = pd.DataFrame([map(cell_text, value) for value in lists], sheet.table.index, titles, dtype="str")
    return replace(sheet, table=pd.concat([sheet.table.drop(columns=column), counts], axis=1))


def _row_ids(sheet: Sheet) -> str | None:
    """A column with a usual name, or else a first column that holds no counts."""
    table = sheet.table
    if named := names.first(table, names.ITEM):
        return named
    first = table.iloc[:, 0]
    if first.duplicated().any() or (first == "").any():
        return None
    if not first.str.fullmatch(_COUNT.pattern).all() or first.name == "column 1":
        return str(first.name)
    return str(first.name) if len(first) > 3 and first.astype(float).is_monotonic_increasing else None


def _classes(sheet: Sheet, rest: list[str], options: ReadOptions) -> tuple[dict[str, str], list[Doubt]]:
    """The class of each column of counts."""
    table = sheet.table
    if family := sharing.named_family(rest, options.label) or _counter(table, None):
        start = len(options.label or family[0].partition(".")[0]) + 1
        return {column: column[start:] for column in family}, []
    if options.classes and sheet.headed:
        by_class = {names.plain(_class_name(column)): column for column in rest}
        found = [name if name in rest else by_class.get(names.plain(name)) for name in options.classes]
        if sum(map(bool, found)) > 1:
            return {column: name for column, name in zip(found, options.classes, strict=True) if column}, []
    numeric = [column for column in rest if cells.are_numbers(table[column])]
    columns = _summed_by_a_total(table, _whole_numbers(table, numeric))
    doubts: list[Doubt] = []
    if not columns:
        columns = [column for column in numeric if not _is_other(column)]
        columns, doubts = _without_strays(table, columns)
        if left := [c for c in _whole_numbers(table, numeric) if _is_other(c) and not _is_even(table, columns)]:
            message = f"by its name, {quoted(left)} holds no class's counts, so it is left out. To count it, pass "
            doubts.append(Doubt(f"{message}{columns_hint('classes', [*columns, *left])}."))
    if len(columns) < 2:
        raise InputError(
            f"{sheet.name} needs two or more columns of counts, one for each class. It has {quoted(table, 40)}. "
            f"Name them with {option('classes')}, or one that lists the counts with {option('label')}."
        )
    if options.classes:
        if len(options.classes) != len(columns):
            raise InputError(
                f"{sheet.name} has {len(columns)} columns of counts, {quoted(columns)}, but {option('classes')} "
                f"lists {len(options.classes)}. Give a class for each column, in their order."
            )
        return dict(zip(columns, options.classes, strict=True)), doubts
    titles = [_class_name(column) for column in columns]
    return dict(zip(columns, titles if len(set(titles)) == len(titles) else columns, strict=True)), doubts


def _class_name(column: str) -> str:
    return re.sub(r"(?i)^(n|num|counts?|votes)[._ ](?=.)|(?<=.)[._ ](counts?|votes)$", "", column)


def _is_other(column: str) -> bool:
    name = _class_name(column)
    return names.is_metadata(name) or bool(names.matching([name], (*names.LABEL, *_TOTAL_WORDS)))


def _is_even(table: pd.DataFrame, columns: list[str]) -> bool:
    """Whether every item has the same number of votes."""
    return len(columns) > 1 and len(table) > 3 and np.ptp(_values(table, columns).sum(axis=1)) == 0


def _without_strays(table: pd.DataFrame, columns: list[str]) -> tuple[list[str], list[Doubt]]:
    """Other numbers beside the counts show in that the rows add up evenly without them, or in that none is 0."""
    if not 2 < len(columns) <= _MOST_CLASSES or _is_even(table, columns):
        return columns, []
    values = _values(table, columns)
    for run in _runs(columns) if len(table) >= 8 else ():
        if np.ptp(values[:, run].sum(axis=1)) == 0 and np.ptp(values[:, run]):
            left = quoted(column for column in columns if column not in columns[run])
            message = f"the counts add up evenly without {left}, which is left out. To count it, pass "
            return columns[run], [Doubt(f"{message}{columns_hint('classes', columns)}.")]
    spread = _spread(values)
    odd = [
        column
        for place, column in enumerate(columns)
        if values[:, place].min() > 0 or _spread(np.delete(values, place, axis=1)) <= spread
    ]
    if not odd or len(columns) - len(odd) < 2:
        return columns, []
    others = [column for column in columns if column not in odd]
    message = f"{quoted(odd)} is read as a class, but does not vary like the other counts. If it is none, pass "
    return columns, [Doubt(f"{message}{columns_hint('classes', others)}.")]


def _runs(columns: list[str]) -> list[slice]:
    """Every stretch of two or more neighbours, the longest first."""
    size = len(columns)
    return [slice(start, start + width) for width in range(size, 1, -1) for start in range(size - width + 1)]


def _is_counter(prefix: str) -> bool:
    return not set(names.COUNTS).isdisjoint(names.words(prefix))


def _counter(table: pd.DataFrame, label: str | None) -> list[str]:
    """The fields of the object that maps classes to counts, if there is just one."""
    families = [family for prefix, family in sharing.nested_families(table).items() if _is_counter(prefix)]
    if label:
        families = [sharing.named_family(table, label)]
    families = [family for family in families if family and _whole_numbers(table, family) == family]
    return families[0] if len(families) == 1 else []


def _whole_numbers(table: pd.DataFrame, columns: list[str]) -> list[str]:
    return [c for c in columns if (values := cells.sample(table[c])) and all(map(_COUNT.fullmatch, set(values)))]


def _values(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    return table[columns].apply(pd.to_numeric, errors="coerce").fillna(0).to_numpy(float)


def _summed_by_a_total(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """The neighbours among ``columns`` that another, named as a total, is the sum of."""
    table = table.iloc[:_SAMPLE_ROWS]
    for total in [column for column in columns if _TOTAL_WORDS.intersection(names.words(column))][:_MOST_CLASSES]:
        others = [column for column in columns if column != total]
        if len(others) < 2:
            continue
        values, sums = _values(table, others), _values(table, [total])[:, 0]
        for run in _runs(others) if len(others) <= _MOST_CLASSES else [slice(None)]:
            if sums.any() and (values[:, run].sum(axis=1) == sums).all():
                return others[run]
    return []


def _spread(values: np.ndarray) -> float:
    """The variance of the row sums, over what independent columns would give.

    Annotators who agree put it above 1. Counts put it near 0, since a vote for one class is none for another.
    """
    independent = values.var(axis=0).sum()
    return float(values.sum(axis=1).var() / independent) if independent else 1.0


def doubts(sheet: Sheet, columns: list[str], *, listed: bool) -> list[Doubt]:
    """Whether a table that is being read as wide holds counts or shares. ``listed`` columns are the user's choice."""
    table = sheet.table.iloc[:_SAMPLE_ROWS]
    columns = [column for column in columns if cells.are_numbers(table[column]) and not _is_other(column)]
    if not 1 < len(columns) <= 1_000 or len(table) < 3:
        return []
    values, fix = _values(table, columns), f"If each column is an annotator after all, pass {option('layout', 'wide')}."
    if values.min() < 0:
        return []
    is_full = (table[columns] != "").to_numpy().all()
    unnamed = not sharing.look_like_annotators(columns)
    for run in _runs(columns) if len(columns) <= 12 and unnamed and len(table) >= 10 else [slice(None)]:
        some, sums = values[:, run], values[:, run].sum(axis=1)
        if np.ptp(sums) > 0.021 or not np.ptp(some, axis=0).any() or not (is_full or unnamed):
            continue
        if some.shape[1] < len(columns) and len(np.unique(some)) < 3:
            continue  # two annotators of 0 and 1 who happen to differ each time
        if len(table) < 5 and len(np.unique(some)) < 3:
            continue
        grave = not listed and (len(table) >= 10 or (unnamed and len(table) >= 5))
        found = f"every row of {quoted(columns[run])} adds up to {sums[0]:g}, so these look like counts or shares of "
        if (some % 1).any():
            return [Doubt(f"{found}classes, not votes. Give the single votes, or whole counts. {fix}", grave)]
        return [Doubt(f"{found}classes, not votes. For counts, pass {option('layout', 'counts')}. {fix}", grave)]
    if (values % 1).any() or not unnamed or not (values == 0).any() or values.max() < 2:
        return []
    spread, words = _spread(values), [set(names.words(names.leaf(column))) for column in columns]
    by_name = all(found & (_COMMON_CLASSES | (_COUNT_WORDS - {"votes"})) for found in words)
    # Blanks are zeros in a table of counts, but a sparse table of votes has them too.
    by_values = is_full and len(table) >= 6 and spread < _SPREAD_OF_COUNTS
    many_zeros = is_full and (values == 0).mean() >= 0.25 and len(table) >= 6
    if by_name or by_values or (many_zeros and (spread < 0.9 or len(np.unique(values)) > 11)):
        found = f"{quoted(columns)} look like counts of votes for each class, not like annotators."
        return [
            Doubt(f"{found} If so, pass {option('layout', 'counts')}. {fix}", (by_name or by_values) and not listed)
        ]
    return []


LAYOUT = Layout(read, fits)
