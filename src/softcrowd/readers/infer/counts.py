"""The spec of a table of counts: a row an item, and a column a class. A vote for one class is none for another."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names, reshape
from softcrowd.readers.infer import matrix
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.selection import columns_hint, gold_column, item_key
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec

_COUNT_WORDS = (*names.COUNTS, "n", "num")
_TOTAL_WORDS = ("total", "sum", "all", "count", "n", "num", "number", "votes", "annotations", *names.ANNOTATOR_LISTS)
_COMMON_CLASSES = names.words(
    "yes no positive negative neutral pos neg true false entailment contradiction agree disagree neither"
)
_MOST_CLASSES = 60  # among which a run of counts is looked for
_ENOUGH_ROWS = 8  # for even sums to be no chance


def fits(profile: Profile, options: ReadOptions) -> bool:
    """By an object that is named as counts, by a column of their total, or by rows that add up evenly."""
    columns = profile.others()
    if options.annotator or names.matching(columns, names.ANNOTATOR + names.ANNOTATOR_LISTS):
        return False
    if options.label:
        return names.has_word(options.label, (*_COUNT_WORDS, "votes")) and bool(_counter(profile, options.label))
    maps = [name for name in names.nested_families(columns) if not names.has_word(name, names.COUNTS)]
    if _counter(profile, None):
        return not any(names.has_word(name, names.VOTE_LISTS + names.ANNOTATOR_LISTS) for name in maps)
    run = _adding_up(profile, _whole(profile, profile.others(_row_id(profile))))
    if not run or names.look_like_annotators(run):
        return False
    values = _values(profile, run)
    return bool(
        values.max() > 1 and (values == 0).any() and _spread(values) < 0.5 and np.ptp(np.sort(values), axis=0).any()
    )


def counts(profile: Profile, options: ReadOptions) -> Spec:
    profile = profile.of(_with_list_as_columns(profile.sheet, options))
    sheet = profile.sheet
    spec = Spec(sheet, "counts", item_key(sheet, options.item) or [_row_id(profile)], gold=gold_column(sheet, options))
    rest = profile.others(*spec.item, spec.gold)
    if family := names.fields_of(rest, options.label) or _counter(profile, None):
        spec.label = options.label or family[0].partition(".")[0]
        spec.columns = {name: name[len(spec.label) + 1 :] for name in family}
        return matrix.by_item(profile, spec, options)
    by_class = {names.plain(_class_name(name)): name for name in rest} if sheet.headed else {}
    listed = {name if name in by_class.values() else by_class.get(names.plain(name)): name for name in options.classes}
    spec.columns = {column: name for column, name in listed.items() if column}
    if len(spec.columns) < 2:
        numeric = [name for name in rest if profile[name].is_number]
        possible = [name for name in numeric if not _is_other(name)]
        columns = _adding_up(profile, _whole(profile, numeric)) or possible
        if len(columns) < 2 or len(options.classes) not in (0, len(columns)):
            raise InputError(
                f"{sheet.name} needs a column of counts for each of two or more classes, and has {len(columns)} among "
                f"{quoted(sheet.table, 40)}. Name them with {option('classes')}, or one that lists the counts with "
                f"{option('label')}."
            )
        if len(objects := names.nested_families(columns)) > 1:
            offers: Ways = {f"{name!r} counts the votes": {"layout": "counts", "label": name} for name in objects}
            raise unsure(sheet, "several of its objects hold counts.", offers)
        if left := [name for name in possible if name not in columns]:
            spec.doubt(
                f"the counts add up evenly without {quoted(left)}, which is left out. To count it, pass "
                f"{columns_hint('classes', possible)}."
            )
        elif (
            len(columns) > 2
            and profile.rows >= _ENOUGH_ROWS
            and (odd := [name for name in columns if _values(profile, [name]).min() > 0])
        ):
            spec.doubt(
                f"{quoted(odd)} is read as a class, but is never 0. If it is none, list the classes with "
                f"{option('classes')}."
            )
        is_object = list(objects.values()) == [columns]
        titles = options.classes or [name.partition(".")[2] if is_object else _class_name(name) for name in columns]
        spec.columns = dict(zip(columns, titles if len(set(titles)) == len(titles) else columns, strict=True))
    return matrix.by_item(profile, spec, options)


def _with_list_as_columns(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Counts that are one list a row, in the order of the classes."""
    if not options.label or names.fields_of(sheet.table, options.label):
        return sheet
    column = sheet.find(options.label, option("label"))
    lists = reshape.lists_in(sheet.table[column])
    width = len(options.classes or lists[0])
    if uneven := [place for place, members in zip(sheet.table.index, lists, strict=True) if len(members) != width]:
        raise InputError(f"{sheet.place(uneven[0])}: {column!r} must list {width} counts, one for each class.")
    titles = [f"{options.label}.{name}" for name in options.classes or range(width)]
    spread = pd.DataFrame(lists, sheet.table.index, titles, dtype="str")
    return replace(sheet, table=pd.concat([sheet.table.drop(columns=column), spread], axis=1))


def _row_id(profile: Profile) -> str:
    """A first column of whole numbers holds ids only if they rise."""
    name = matrix.row_id(profile)
    if (
        name != profile.others()[0]
        or names.matching([name], names.ITEM)
        or name == "column 1"
        or not _whole(profile, [name])
    ):
        return name
    return name if profile.rows > 3 and (np.diff(_values(profile, [name])[:, 0]) > 0).all() else ROW


def _class_name(column: str) -> str:
    return re.sub(r"(?i)^(n|num|counts?|votes)[._ ](?=.)|(?<=.)[._ ](counts?|votes)$", "", column)


def _is_other(column: str) -> bool:
    name = _class_name(column)
    return names.is_metadata(name) or bool(names.matching([name], (*names.LABEL, *_TOTAL_WORDS)))


def _counter(profile: Profile, label: str | None) -> list[str]:
    """The fields of the object that maps classes to counts, if there is just one."""
    objects = names.nested_families(profile.others())
    families = [family for name, family in objects.items() if names.has_word(name, names.COUNTS)]
    families = [names.fields_of(profile.others(), label)] if label else families
    families = [family for family in families if family and _whole(profile, family) == family]
    return families[0] if len(families) == 1 else []


def _whole(profile: Profile, columns: list[str]) -> list[str]:
    return [
        name for name in columns if profile[name].size and profile[name].some.str.fullmatch(r"\d{1,9}(\.0+)?").all()
    ]


def _values(profile: Profile, columns: list[str]) -> np.ndarray:
    return matrix.numbers_in(profile, columns).fillna(0).to_numpy(float)


def _adding_up(profile: Profile, columns: list[str]) -> list[str]:
    """The longest run of neighbours whose sum is a column that is named as a total, or is the same in every row."""
    totals = [name for name in columns if names.has_word(name, _TOTAL_WORDS)][:_MOST_CLASSES]
    for total in [*totals, *[None] * (profile.rows >= _ENOUGH_ROWS)] if 1 < len(columns) <= 1_000 else ():
        others = [
            name
            for name in columns
            if name != total
            and (total or profile[name].size > 1 or "0" in profile[name].vocabulary or profile[name].filled < 1)
        ]
        if len(others) < 2:
            continue
        sums = np.pad(_values(profile, others).cumsum(axis=1), ((0, 0), (1, 0)))
        wanted, size = _values(profile, [total])[:, 0] if total else None, len(others)
        for width in range(size, 1 if size <= _MOST_CLASSES else size - 1, -1):
            for start in range(size - width + 1):
                found = sums[:, start + width] - sums[:, start]
                if found.max() > 1 and (found == (found[0] if wanted is None else wanted)).all():
                    return others[start : start + width]
    # A few items may have a vote more or less.
    others = [name for name in columns if not _is_other(name) and "0" in profile[name].vocabulary]
    if 2 < len(others) <= 1_000 and profile.rows >= 3 * _ENOUGH_ROWS:
        found = _values(profile, others).sum(axis=1)
        return others if np.median(found) > 2 and (found == np.median(found)).mean() >= 0.9 else []
    return []


def _spread(values: np.ndarray) -> float:
    """The variance of the row sums, over what independent columns would give. Annotators who agree put it above 1."""
    independent = values.var(axis=0).sum()
    return float(values.sum(axis=1).var() / independent) if independent else 1.0


def check_not_counts(profile: Profile, columns: list[str]) -> None:
    """Refuse to take for annotators what may be counts or shares of classes."""
    columns = [name for name in columns if profile[name].is_number and not _is_other(name)]
    if not 1 < len(columns) <= 1_000 or profile.rows < 3 or (values := _values(profile, columns)).min() < 0:
        return
    offers: Ways = {"each column counts a class": {"layout": "counts"}, "each is an annotator": {"layout": "wide"}}
    is_full, is_unnamed = all(profile[name].filled == 1 for name in columns), not names.look_like_annotators(columns)
    sums = values.sum(axis=1)
    if (
        np.ptp(sums) <= 0.021
        and len(np.unique(values)) > 2
        and (profile.rows >= 10 if not is_unnamed else profile.rows >= 5)
    ):
        why = f"every row of {quoted(columns)} adds up to {sums[0]:g}, so these look like counts or shares of classes."
        if (values % 1).any():
            why += " Give the single votes, or whole counts."
            del offers["each column counts a class"]
        raise unsure(profile.sheet, why, offers)
    if (values % 1).any() or not is_unnamed or not (values == 0).any() or values.max() < 2:
        return
    by_name = all(names.has_word(names.leaf(name), (*_COMMON_CLASSES, *_COUNT_WORDS)) for name in columns)
    # Blanks are zeros in a table of counts, but a sparse table of votes has them too.
    bar = 0.7 if (values == 0).mean() >= 0.25 and profile.rows >= 20 else 0.25
    is_apart = len(columns) <= 12 and profile.rows >= 20 and profile.sides(columns)[0].z < SURE
    if by_name or ((is_full or is_apart) and profile.rows >= 6 and _spread(values) < bar):
        raise unsure(profile.sheet, f"{quoted(columns)} look like counts of votes, not like annotators.", offers)
