"""A table of counts: a row an item, and a column a class. A vote for one class is none for another."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names, reshape
from softcrowd.readers.infer import blocks, keys
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import spelt
from softcrowd.readers.scales import MOST_GRADES
from softcrowd.readers.selection import item_key
from softcrowd.readers.sheet import ROW, Sheet
from softcrowd.readers.spec import Spec

_TOTAL_WORDS = (
    "total",
    "sum",
    "all",
    "count",
    "n",
    "num",
    "number",
    "occurrences",
    "votes",
    "annotations",
    *names.ANNOTATOR_LISTS,
)
_CLASS_WORDS = names.words(
    "yes no positive negative neutral pos neg true false entailment contradiction agree disagree neither n num"
)
_MOST_CLASSES = 60  # among which a run of counts is looked for
_ENOUGH_ROWS = 8  # for even sums to be no chance


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    """By an object that is named as counts, by a column of their total, or by rows that add up evenly."""

    def proposal(columns: list[str], support: float, label: str | None = None) -> Proposal:
        when = f"{label!r} counts each class's votes" if label else f"{quoted(columns, 3)} count the votes for classes"
        way = {"layout": "counts"} | ({"label": label} if label else {})
        if any(profile[name].has_fractions for name in columns):
            when, way = f"{quoted(columns, 3)} are shares of classes, give the single votes or whole counts.", {}
        return Proposal(when, way, support, partial(_spec, profile, options, label), columns)

    if options.layout and (options.label or options.classes):
        return [proposal([], CERTAIN, options.label)]
    if options.annotator or (profile.scheme and not profile.scheme.picks_one):
        return []
    if not options.layout and len(named := profile.sharing(names.of_annotators(profile.own()))) > 1:
        return [proposal(named, HINT)] * _are_shares(_values(profile, named))  # c1 may be a class, or a coder
    columns, found = profile.own(_row_id(profile)), []
    objects = {options.label: names.fields_of(columns, options.label)} if options.label else names.objects(columns)
    for name, fields in objects.items():
        if fields and all(profile[one].is_whole or not profile[one].size for one in fields):
            is_named = names.has_word(name, names.COUNTS)
            found.append(
                proposal(fields, STRONG if is_named or _add_up(profile, fields) else _hint(profile, fields), name)
            )
    for name in (name for name in columns if profile[name].is_list and options.label in (None, name)):
        found += [proposal([name], HINT, name)] * _lists_counts(profile[name].cells)
    if options.label or (options.layout and any(one.support for one in found)):
        return [one for one in found if one.support]
    inside = {name for one in found for name in one.columns}
    numbers = [name for name in columns if profile[name].is_number and name not in inside]
    if (run := _even_run(profile, numbers)) and not names.look_like_annotators(run):
        values = _values(profile, run)
        is_open = values.min() == 0 or _are_classes(run)
        is_ranking = not np.ptp(np.sort(values), axis=0).any()
        found.append(proposal(run, STRONG if values.max() > 1 and is_open and not is_ranking else HINT))
    else:
        numbers = [name for name in numbers if not _is_other(name)]
        block = next(iter(blocks.blocks(profile, numbers)), numbers)
        found.append(proposal(block, _hint(profile, block)))
    return [one for one in found if one.support] or found[-1:] * bool(options.layout)


def _values(profile: Profile, columns: list[str]) -> np.ndarray:
    return np.nan_to_num(np.column_stack([profile[name].numbers for name in columns]))


def _totals(profile: Profile) -> list[str]:
    return [name for name in profile.own() if names.has_word(name, _TOTAL_WORDS) and profile[name].is_whole]


def _are_classes(columns: list[str]) -> bool:
    return all(names.has_word(names.leaf(name), (*_CLASS_WORDS, *names.COUNTS)) for name in columns)


def _are_shares(values: np.ndarray) -> bool:
    return bool(
        len(values) >= 5 and values.min() >= 0 and np.ptp(values.sum(axis=1)) <= 0.021 < np.ptp(values, 0).max()
    )


def _add_up(profile: Profile, columns: list[str]) -> bool:
    """To a column that is named as a total, or to the same number in nearly every row."""
    values = _values(profile, columns)
    sums = values.sum(axis=1)
    if sums.max() < 2 or names.look_like_annotators(columns):
        return False
    if any((profile[name].numbers == sums).all() for name in _totals(profile) if name not in columns):
        # Annotators' scores have a total too.
        return _spread(values) < 1 or profile.rows < 3 * _ENOUGH_ROWS or _are_classes(columns)
    share = (sums == np.median(sums)).mean()
    is_even = share == 1 or (share >= 0.9 and profile.rows >= 3 * _ENOUGH_ROWS and len(columns) > 2)
    return bool(is_even and profile.rows >= _ENOUGH_ROWS and np.median(sums) > 1 and _spread(values) < 0.5)


def _even_run(profile: Profile, columns: list[str]) -> list[str]:
    """The longest run of neighbours that add up. A constant is no part of one, unless it is 0."""
    whole = [name for name in columns if profile[name].is_whole and not names.matching([name], _TOTAL_WORDS)]
    whole = [name for name in whole if profile[name].counts.max() < profile.rows or "0" in profile[name].vocabulary]
    if not 1 < len(whole) <= 1_000:
        return []
    sums, size = np.pad(_values(profile, whole).cumsum(axis=1), ((0, 0), (1, 0))), len(whole)
    totals = [profile[name].numbers for name in _totals(profile)]
    for width in range(size, 1 if size <= _MOST_CLASSES else size - 1, -1):
        for start in range(size - width + 1):
            found = sums[:, start + width] - sums[:, start]
            may_fit = (found == np.median(found)).mean() >= 0.9 or any((found == total).all() for total in totals)
            if may_fit and _add_up(profile, whole[start : start + width]):
                return whole[start : start + width]
    return []


def _spread(values: np.ndarray) -> float:
    """The variance of the row sums, over what independent columns would give. Annotators who agree put it above 1."""
    independent = values.var(axis=0).sum()
    return float(values.sum(axis=1).var() / independent) if independent else 1.0


def _hint(profile: Profile, columns: list[str]) -> float:
    """For columns that may be counts or shares of classes, and so must not pass for annotators."""
    if not 1 < len(columns) <= 1_000 or profile.rows < 3 or names.look_like_annotators(columns):
        return 0
    values = _values(profile, columns)
    if _are_shares(values) and len(np.unique(values)) > 2:
        return HINT
    if (values % 1).any() or values.min() < 0 or values.max() < 2:
        return 0
    if _are_classes(columns) or values.min():
        return HINT * _are_classes(columns)
    # Most counts are small, and they thin out with no upper end. A scale has one.
    thin_out = values.max() >= 5 and (values == 0).mean() >= 0.35 and (values >= 0.8 * values.max()).mean() < 0.02
    # Blanks are zeros in a table of counts, but a sparse table of votes has them too.
    is_full = all(profile[name].filled == 1 for name in columns)
    is_apart = len(columns) <= 12 and profile.rows >= 20 and profile.sides(columns)[0].z < SURE
    bar = 0.7 if (values == 0).mean() >= 0.25 and profile.rows >= 20 else 0.25
    return HINT * bool(
        (is_full and thin_out) or ((is_full or is_apart) and profile.rows >= 6 and _spread(values) < bar)
    )


def _lists_counts(column: pd.Series) -> bool:
    """Whether the lists are of one length, and add up evenly or have numbers whose size goes with their place."""
    lists = reshape.lists_in(column.iloc[:200])
    numbers = pd.DataFrame(lists if len(set(map(len, lists))) == 1 else []).apply(pd.to_numeric, errors="coerce")
    if len(numbers) < 5 or numbers.isna().any(axis=None) or not np.ptp(numbers, axis=0).any():
        return False
    by_place = numbers.mean().var() > numbers.var().mean() / 2 and len(np.unique(numbers)) > MOST_GRADES
    return bool(by_place or np.ptp(numbers.sum(axis=1)) <= 0.021)


def _row_id(profile: Profile) -> str:
    """A first column of whole numbers holds ids only if they rise."""
    name = blocks.row_id(profile)
    is_named = name in (ROW, "column 1") or names.matching([name], names.ITEM)
    return name if is_named or not profile[name].is_whole or profile[name].is_serial else ROW


def _class_name(column: str) -> str:
    return re.sub(r"(?i)^(n|num|counts?|votes)[._ ](?=.)|(?<=.)[._ ](counts?|votes)$", "", column)


def _is_other(column: str) -> bool:
    name = _class_name(column)
    return len(name) > 1 and (names.is_metadata(name) or bool(names.matching([name], (*names.LABEL, *_TOTAL_WORDS))))


def _spec(profile: Profile, options: ReadOptions, label: str | None) -> Spec:
    if label and not names.fields_of(profile.own(), label):
        profile = profile.of(_with_list_as_columns(profile, label, options))
    spec = Spec(profile.sheet, "counts", item_key(profile.sheet, options.item) or [_row_id(profile)], label=label)
    rest = profile.own(*spec.item)
    if label:
        spec.columns = {name: name[len(label) + 1 :] for name in names.fields_of(rest, label)}
        return keys.by_item(profile, spec, options)
    by_class = {names.plain(_class_name(name)): name for name in rest} if profile.sheet.headed else {}
    listed = {name if name in by_class.values() else by_class.get(names.plain(name)): name for name in options.classes}
    spec.columns = {column: name for column, name in listed.items() if column}
    if len(spec.columns) < 2:
        possible = [name for name in rest if profile[name].is_number and not _is_other(name)]
        possible = [name for name in possible if not profile[name].is_serial or profile.rows < _ENOUGH_ROWS]
        columns = (run := _even_run(profile, rest)) or possible
        if len(columns) < 2 or len(options.classes) not in (0, len(columns)):
            raise InputError(
                f"{profile.sheet.name} needs a column of counts for each of two or more classes, and has "
                f"{len(columns)} among {quoted(rest, 40)}. Name them with {option('classes')}, or one that lists the "
                f"counts with {option('label')}."
            )
        fix = spelt({"classes": possible})
        if left := [name for name in possible if name not in columns and profile[name].is_whole]:
            spec.doubt(f"the counts add up evenly without {quoted(left)}, which is left out. To count it, pass {fix}.")
        elif (
            not run
            and profile.rows >= _ENOUGH_ROWS
            and (odd := [n for n in columns if _values(profile, [n]).min() > 0])
        ):
            spec.doubt(f"{quoted(odd)} is read as a class, but is never 0. If it is none, leave it out of {fix}.")
        titles = options.classes or [_class_name(name) for name in columns]
        spec.columns = dict(zip(columns, titles if len(set(titles)) == len(titles) else columns, strict=True))
    return keys.by_item(profile, spec, options)


def _with_list_as_columns(profile: Profile, label: str, options: ReadOptions) -> Sheet:
    """Counts that are one list a row, in the order of the classes."""
    sheet = profile.sheet
    column = sheet.find(label, option("label"))
    lists = reshape.lists_in(sheet.table[column])
    width = len(options.classes or lists[0])
    if uneven := [place for place, members in zip(sheet.table.index, lists, strict=True) if len(members) != width]:
        raise InputError(f"{sheet.place(uneven[0])}: {column!r} must list {width} counts, one for each class.")
    titles = [f"{label}.{name}" for name in options.classes or range(width)]
    spread = pd.DataFrame(lists, sheet.table.index, titles, dtype="str")
    return replace(sheet, table=pd.concat([sheet.table.drop(columns=column), spread], axis=1))
