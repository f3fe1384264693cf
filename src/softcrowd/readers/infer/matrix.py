"""The ids of a table with a row an item, and which columns are annotators. Those share their values."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import cells, names, scales
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import keys
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import SeveralQuestions, Ways, unsure
from softcrowd.readers.selection import columns_hint, gold_column, item_key
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_FEW_COLUMNS = 30  # among more, one column that is no annotator hardly shows, and hardly matters
_MOST_FIELDS = 50  # an object with more is another question's votes, and no input
_ENOUGH_PAIRS = 100  # of votes, to be sure that there is no agreement
_ENOUGH_ROWS = 15  # to tell agreement from chance


def row_id(profile: Profile, *, is_measured: bool = False) -> str:
    """A column with a usual name, or else a first column that never repeats and is not made of votes."""
    columns = profile.others()
    if named := [KEY] * (KEY in columns) or names.matching(columns, names.ITEM):  # a task may be a kind of items
        return named[0] if profile.repeats(named[:1]) < 0.5 else next(filter(profile.is_unique, named), named[0])
    first = profile[columns[0]]
    if (
        len(columns) < 2
        or not profile.is_unique(first.name)
        or (first.name in names.of_annotators(columns) and (is_measured or names.is_numbered(first.name)))
    ):
        return ROW
    if is_measured and first.is_number:
        numbers = numbers_in(profile, columns)
        own, others = numbers[first.name], numbers.iloc[:, 1:].median(axis=1)
        if (own % 1 > 0).any() or (not own.is_monotonic_increasing and others.min() <= own.median() <= others.max()):
            return ROW
    used = set().union(*(profile[name].vocabulary for name in columns[1:]))
    return ROW if first.vocabulary.keys() <= used else first.name


def numbers_in(profile: Profile, columns: Sequence[str]) -> pd.DataFrame:
    top = profile.sheet.table[list(columns)].iloc[:2_000]
    return top.apply(cells.as_numbers)


def by_item(profile: Profile, spec: Spec, options: ReadOptions) -> Spec:
    """Complete the spec of a table with a row an item, whose ``columns`` are known."""
    rest = profile.others(spec.gold, *spec.columns)
    if not options.item and not profile.is_unique(spec.item[0]):
        spec.item = keys.with_one_text(profile, spec, rest)
    if not profile.is_unique(spec.item[0]):
        spec.item = keys.without_repeats(profile, spec, rest, options)
    maps = {name for family in names.nested_families(rest).values() if len(family) > _MOST_FIELDS for name in family}
    spec.inputs = [name for name in rest if name not in (*spec.item, ROW, *maps) and (profile[name].cells != "").any()]
    return spec


def with_voters(profile: Profile, options: ReadOptions) -> Spec:
    """Its ``columns`` may be too few, if no votes were found."""
    sheet, scheme = profile.sheet, options.named_scheme
    is_measured = scheme is not None and not scheme.has_classes
    item = item_key(sheet, options.item) or [row_id(profile, is_measured=is_measured)]
    spec = Spec(sheet, "wide", item, gold=gold_column(sheet, options))
    rest = profile.others(*item, spec.gold, ROW)
    chosen = [sheet.find(name, option("annotators")) for name in options.annotators]
    if not chosen and (chosen := names.fields_of(rest, options.label)):
        spec.label = options.label
    if not chosen and scheme and (is_measured or scheme.empty_is_vote):  # such votes may never be the same twice
        chosen = [name for name in rest if (profile[name].is_number if is_measured else profile[name].is_list)]
        chosen = [name for name in chosen if not names.is_metadata(name)]
        chosen = named if len(named := names.of_annotators(chosen)) > 1 else chosen * (len(chosen) > 1)
        if is_measured and 2 < len(chosen) <= _FEW_COLUMNS and chosen != named:
            chosen = _on_one_scale(profile, spec, chosen)
    spec.columns = {name: name for name in chosen or _voters(profile, spec, rest)}
    blanks = sum((profile[name].cells == "").sum() for name in spec.columns) if scheme and scheme.empty_is_vote else 0
    if blanks and not any(NOTHING in profile[name].values for name in spec.columns):
        spec.doubt(
            f"{blanks:,} blank cells are read as no vote. Where someone saw an item and marked nothing, write "
            f"{NOTHING}."
        )
    return spec


def are_measured(profile: Profile) -> bool:
    """Whether several columns hold fractions that are on one scale and rise together, as annotators' scores do."""
    columns = [name for name in profile.others() if profile[name].is_number and not names.is_metadata(name)]
    columns = [name for name in columns[:_FEW_COLUMNS] if profile[name].some.str.contains(r"[.,]\d*[1-9]").any()]
    if len(columns) < 2 or not scales.are_many_numbers(profile[columns[0]].cells):
        return False
    numbers = numbers_in(profile, columns)
    low, middle, high = numbers.quantile([0.1, 0.5, 0.9]).to_numpy()
    return bool(low.max() <= middle.min() and middle.max() <= high.min() and numbers.corr().iloc[0, 1:].median() > 0.3)


def _on_one_scale(profile: Profile, spec: Spec, chosen: list[str]) -> list[str]:
    """The columns whose usual value lies within the range of the middle one."""
    numbers = numbers_in(profile, chosen)
    middle = numbers[numbers.median().sort_values().index[len(chosen) // 2]]
    left = [name for name in chosen if not middle.min() <= numbers[name].median() <= middle.max()]
    if not left or len(chosen) - len(left) < 2 or middle.count() < _ENOUGH_ROWS:
        return chosen
    spec.doubt(
        f"{quoted(left)} is on another scale, and is left out. To count it, pass {columns_hint('annotators', chosen)}."
    )
    return [name for name in chosen if name not in left]


def vote_maps(columns: list[str]) -> list[str]:
    """The nested objects that, by their name, map annotators to their votes."""
    usual = {*names.VOTE_LISTS, *names.ANNOTATOR_LISTS}
    return [name for name in names.nested_families(columns) if usual.intersection(names.words(name)[-1:])]


def sparse_maps(profile: Profile, columns: list[str]) -> list[str]:
    """The nested objects whose keys change from row to row. Those are annotators, where fields would stay."""
    objects: dict[str, list[float]] = {}
    for name in columns:
        for dot in re.finditer(r"\.", name):
            objects.setdefault(name[: dot.start()], []).append(profile[name].filled)
    sparse = {name: len(own) for name, own in objects.items() if len(own) > max(5, 2 * sum(own))}
    holders = {outer for name, size in sparse.items() if 2 * size > sparse.get(outer := name.rpartition(".")[0], 0)}
    found = [name for name in sparse if name not in holders and not names.has_word(name, names.COUNTS)]
    return [name for name in found if not any(name.startswith(f"{other}.") for other in found)]


def _voters(profile: Profile, spec: Spec, rest: list[str]) -> list[str]:
    sheet, found = profile.sheet, profile.sharing(rest)
    if not sheet.headed and spec.item == [ROW] and found:  # a few rows may not show that a column shares its classes
        used = set().union(*(profile[name].vocabulary for name in found))
        found = [name for name in rest if name in found or not used.isdisjoint(profile[name].vocabulary)]
    if listing := sparse_maps(profile, found) or vote_maps(found):
        if len(listing) > 1:
            raise SeveralQuestions(sheet, {name: {"label": name} for name in listing})
        fields = names.fields_of(found, listing[0])
        spec.label = listing[0] if fields == names.fields_of(rest, listing[0]) else None
        return fields
    chosen = _without_metadata(profile, spec, found)
    if len(chosen) > 1:
        chosen = _one_kind(profile, spec, chosen)
        _doubt_odd_columns(profile, spec, chosen, [name for name in rest if name not in found])
    return chosen


def _without_metadata(profile: Profile, spec: Spec, found: list[str]) -> list[str]:
    """A name such as ``Final decision`` speaks against a column, unless the others are named in just that way."""
    common = set.intersection(*(set(names.words(name)) for name in found)) if found else set()
    styles = {name: re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]", "A", name)) for name in found}
    usual = Counter(styles.values())

    def is_other(name: str) -> bool:
        own = [word for word in names.words(name) if word not in common and not word.isdecimal()]
        if names.matching([name], names.LABEL) and len(found) > 2:  # beside annotators, that may be their consensus
            others = [other for other in found if other != name]
            return names.plain(name) == "label" or _is_their_majority(profile, name, others)
        is_like_the_rest = " " in name and 2 * usual[styles[name]] > len(found) and not all(map(names.is_generic, own))
        return "@" not in name and names.is_metadata(" ".join(own)) and not is_like_the_rest

    kept = [name for name in found if not is_other(name)]
    if len(kept) < 2 <= len(found):
        spec.doubt(
            f"by their names, {quoted(found)} are no annotators, but they are read as such. If others hold the votes, "
            f"list those with {option('annotators')}."
        )
        return found
    if len(kept) < len(found) and len(still := profile.sharing(kept)) > 1:  # one may have shared only with those
        kept = still
    used = set().union(*(profile[name].vocabulary for name in kept))
    if alike := [
        name
        for name in found
        if name not in kept and names.plain(name) != "label" and profile[name].vocabulary.keys() <= used
    ]:
        spec.doubt(
            f"{quoted(alike)} holds the same values as the votes, but by its name is no annotator, so it is left out. "
            f"To count it, pass {columns_hint('annotators', [name for name in found if name in (*kept, *alike)])}."
        )
    return kept


def _one_kind(profile: Profile, spec: Spec, chosen: list[str]) -> list[str]:
    """Columns that are named as annotators settle it. Another joins them only if it agrees with them."""
    families = names.numbered_families(chosen)
    named = names.of_annotators(chosen)
    if len(families) == 1 and len(families[0]) > 2:  # beside those, a constant is their number or a flag
        chosen = [
            name for name in chosen if name in (*named, *families[0]) or profile[name].counts.max() < profile.rows
        ]
    groups = [group for group in profile.scales(chosen) if len(group) > 1]
    if len(families) > 1 and (
        (len(groups) == 1 and len(named) < sum(map(len, families))) or len(profile.scales(named)) > 1
    ):
        kinds = families
    elif len(named) > 1:
        left = [name for name in chosen if name not in named and not _joins(profile, name, named)]
        if doubtful := [name for name in left if profile[name].size > 1 and len(profile.scales([named[0], name])) == 1]:
            fix = columns_hint("annotators", [name for name in chosen if name not in left or name in doubtful])
            spec.doubt(
                f"{quoted(doubtful)} is left out: it is not named like {quoted(named, 3)}, and does not vote like "
                f"them. To count it, pass {fix}."
            )
        return [name for name in chosen if name not in left]
    elif len(groups) > 1 and sum(profile[name].counts.sum() for name in groups[1]) >= _ENOUGH_ROWS:
        kinds = groups
    else:
        return chosen
    if (
        len(agreeing := [kind for kind in kinds if profile.sides(kind)[0].z >= SURE]) == 1
        and profile.rows >= _ENOUGH_ROWS
    ):
        return agreeing[0]
    offers: Ways = {
        f"{quoted(kind, 3)} ({quoted(profile[kind[0]].values, 3)}) are annotators": {"annotators": kind}
        for kind in sorted(kinds, key=lambda kind: not names.look_like_annotators(kind))
    }
    raise unsure(
        profile.sheet, "its columns hold different things.", offers | {"all are annotators": {"annotators": chosen}}
    )


def _joins(profile: Profile, name: str, core: list[str]) -> bool:
    found = profile.concord([name], core)
    if profile[name].size < 2 or not found.same or _is_their_majority(profile, name, core):
        return False
    return (
        abs(found.z) >= 2 and abs(found.kappa) > profile.concord(core, core).kappa / 2
        if profile[name].counts.sum() >= 8
        else True
    )


def _is_their_majority(profile: Profile, name: str, others: list[str]) -> bool:
    """Whether the column always sides with most of the others, as their agreed label would."""
    codes = profile.classes([name, *others[:_FEW_COLUMNS]])
    own, theirs = codes[codes[:, 0] >= 0, :1], codes[codes[:, 0] >= 0, 1:]
    support = ((theirs[:, :, None] == theirs[:, None, :]).sum(axis=2) * (theirs >= 0)).max(axis=1)
    disputed = (support < (theirs >= 0).sum(axis=1)) & ~(theirs == own).all(axis=0).any()  # unless it is another's twin
    return (
        len(others) > 2 and disputed.sum() >= _ENOUGH_ROWS / 2 and bool(((theirs == own).sum(axis=1) == support).all())
    )


def _follows(profile: Profile, name: str, other: str) -> bool:
    """Whether one column tells much of the other. Annotators who swap classes do, however seldom they agree."""
    codes = profile.classes([name, other])
    met = pd.crosstab(*codes[(codes >= 0).all(axis=1)].T).to_numpy()
    if min(met.shape) < 2 or met.sum() < _ENOUGH_PAIRS:
        return False
    expected = met.sum(axis=1, keepdims=True) * met.sum(axis=0) / met.sum()
    excess = ((met - expected) ** 2 / expected).sum() - (met.shape[0] - 1) * (met.shape[1] - 1)
    return bool(excess / met.sum() / (min(met.shape) - 1) > 0.5**2)  # Cramér's V, less what chance gives


def _doubt_odd_columns(profile: Profile, spec: Spec, chosen: list[str], left: list[str]) -> None:
    """Columns that are read but are not filled like the others, and ones that may hold votes in another spelling."""
    alike = {*names.of_annotators(chosen), *(name for family in names.numbered_families(chosen) for name in family)}
    named = [name for name in chosen if name in alike]
    few = chosen if len(chosen) <= _FEW_COLUMNS else []
    fits = {name: profile.concord([name], chosen) for name in few if name not in named}
    idle = [name for name, one in fits.items() if one.pairs >= _ENOUGH_PAIRS and abs(one.kappa) < 0.15]
    idle = [name for name in idle if not any(_follows(profile, name, other) for other in few if other != name)]
    if (
        idle
        and len(core := [name for name in chosen if name not in idle]) > 1
        and profile.concord(core, core).kappa > 0.3
    ):
        spec.doubt(
            f"{quoted(idle)} shares the votes' values, but agrees with them only by chance. To leave it out, pass "
            f"{columns_hint('annotators', core)}. To count it, pass {option('layout', 'wide')}.",
            grave=True,
        )
        return
    for name in few:
        others = [other for other in chosen if other != name]
        own, column = profile.concord([name], others), profile[name]
        if column.counts.sum() >= 5 and not any(
            column.vocabulary.keys() & profile[one].vocabulary.keys() for one in others
        ):
            why = f"its values, {quoted(column.values, 4)}, are not the others', so they count as classes of their own"
        elif name in named or len(chosen) < 3:
            continue
        elif len(named) > len(chosen) / 2:
            why = f"is not named like {quoted(named, 3)}"
        elif profile.rows >= _ENOUGH_ROWS and own.kappa < min(0.15, profile.concord(others, others).kappa - 0.15):
            why = "agrees with the others no more than chance would"
        elif _is_their_majority(profile, name, others):
            why = "always sides with the others' majority, as their agreed label would"
        else:
            continue
        spec.doubt(
            f"{name!r} is read as an annotator, but {why}. To leave it out, pass {columns_hint('annotators', others)}."
        )
    for name in left:
        column = profile[name]
        if names.is_metadata(name) or names.plain(name) == "label" or not column.size:
            continue
        follows = (
            column.size <= profile[chosen[0]].size + 1
            and (found := profile.agreement([name], chosen[0])).z > 2 * SURE
            and found.kappa > 0.3
        )
        if follows or names.says_annotator(name):
            spec.doubt(
                f"{name!r} is left out, since its values ({quoted(column.values, 4)}) are not the classes of the "
                "others. If it holds votes, spell them alike."
            )
