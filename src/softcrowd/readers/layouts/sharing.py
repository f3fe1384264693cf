"""Which columns of a table draw on one set of classes, and which are named alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from softcrowd.ids import distinct
from softcrowd.readers import cells, names
from softcrowd.readers.tidy import respelt


def folded(column: pd.Series) -> pd.Series:
    filled = column[column != ""]
    return respelt(filled, distinct(filled).str.casefold().str.replace(r"\.0+$", "", regex=True))


def annotator_columns(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Annotators draw on one set of classes, or are named alike (rater_1, rater_2)."""
    values = {c: folded(table[c]).value_counts() for c in columns if names.plain(c) not in names.NOT_ANNOTATORS}
    values = {column: counts for column, counts in values.items() if not cells.are_times(counts.index.to_series())}
    users = Counter(value for counts in values.values() for value in counts.index)

    def overlaps(counts: pd.Series) -> bool:
        common = counts[[users[value] > 1 for value in counts.index]]
        return len(common) > 0 and (2 * common.sum() >= counts.sum() or 2 * len(common) >= len(counts))

    shared = {column for column, counts in values.items() if overlaps(counts)}
    stems = {column: names.stem(column) for column in values}
    if len(labels := [column for column in values if stems[column] == "label"]) == 1 and len(shared) > 2:
        del values[labels[0]]  # a lone "label" beside annotators is their consensus, or gold
    usual = ({stems[column] for column in shared} - {""}) | set(names.ANNOTATOR + names.LABEL[:6])

    def alike(column: str) -> bool:
        return stems[column] in usual and stems[column] != names.plain(column)

    def fills_few(column: str) -> bool:  # too few votes to share a class for sure, and nothing says otherwise
        return column.isdecimal() and len(values[column]) <= len(table) / 2

    return [c for c in values if len(values[c]) and (c in shared or alike(c) or (shared and fills_few(c)))]


def scales(table: pd.DataFrame, columns: Sequence[str]) -> list[list[str]]:
    """The ``columns`` in groups that have no value in common, the largest first."""
    groups: list[tuple[set[str], list[str]]] = []
    for column in columns:
        values = cells.classes_in(table[column])
        touched = [group for group in groups if not values.isdisjoint(group[0])]
        groups = [group for group in groups if values.isdisjoint(group[0])]
        groups.append((values.union(*(g[0] for g in touched)), [column, *(c for g in touched for c in g[1])]))
    place = {column: number for number, column in enumerate(columns)}
    found = [sorted(group[1], key=place.__getitem__) for group in groups]
    return sorted(found, key=lambda group: (-len(group), place[group[0]]))


def numbered_families(columns: Iterable[str]) -> list[list[str]]:
    """Columns whose names differ only in a number, the largest family first."""
    families = defaultdict(list)
    for column in columns:
        if names.stem(column) != names.plain(column):
            families[names.stem(column)].append(column)
    return sorted((family for family in families.values() if len(family) > 1), key=len, reverse=True)


def nested_families(columns: Iterable[str]) -> dict[str, list[str]]:
    """The fields of each nested object: ``votes.ann`` and ``votes.bob`` are those of ``votes``."""
    families = defaultdict(list)
    for column in columns:
        prefix, dot, _ = column.partition(".")
        if dot and "@" not in prefix:
            families[prefix].append(column)
    return {prefix: family for prefix, family in families.items() if len(family) > 1}


def named_family(columns: Iterable[str], label: str | None) -> list[str]:
    """The fields of the object that the option ``label`` names, if it names one."""
    columns = list(columns)
    if not label or label in columns:
        return []
    return [column for column in columns if column.casefold().startswith(f"{label.casefold()}.")]


def look_like_annotators(columns: Sequence[str]) -> bool:
    """Whether most are named as annotators are: rater_a, a1, or an e-mail address."""
    numbered = {column for family in numbered_families(columns) for column in family}
    short = ("a", "r", "c", "w", "j", "ann", "annot", *names.ANNOTATOR, *names.LABEL[:9])
    named = [
        column
        for column in columns
        if names.says_annotator(column) or "@" in column or (column in numbered and names.stem(column) in short)
    ]
    return 2 * len(named) > len(columns)
