"""A table with a row a vote. An item and an annotator identify a row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import crossings, roles
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import FILE_NAME, spelt
from softcrowd.readers.selection import gold_column, item_key
from softcrowd.readers.sheet import NOBODY, ROW
from softcrowd.schemes.spans import SPANS

_ITEM_NAMES = (*names.ITEM, *names.TEXT, *names.IMAGE, "url", "word", "token")


class _Table:
    """What is known before the search. ``key`` is the item's, if the user or the nesting gives it.

    The ``free`` columns have no role yet. ``named`` is the one of them whose name says item.
    """

    def __init__(self, profile: Profile, options: ReadOptions, people: list[str]) -> None:
        sheet, self.profile, self.options = profile.sheet, profile, options
        self.label = roles.labelled(sheet, options.label)[1]
        seconds = profile.matching(profile.others(), names.SECONDS)
        self.with_label = profile.others(gold_column(sheet, options), *people, ROW, *seconds)
        self.free = [name for name in self.with_label if name != self.label]
        self.key, self.named = item_key(sheet, options.item), _named_item(profile, self.free)
        is_keyed_twice = KEY in self.with_label and "key 2" in self.with_label
        if not self.key and sheet.inherited and not (set(people) & sheet.inherited or is_keyed_twice):
            self.key = _parent_key(profile, self.free, by_text=bool(people))

    def proposal(self, key: list[str], who: str | None, support: float, doubt: str = "") -> Proposal:
        voters = f"{who!r} names {self.profile[who].size:,} annotators" if who else "no column names the annotators"
        when = f"{voters}, and {quoted(key)} {self.profile.size(key):,} items"
        spec = partial(roles.spec_of, self.profile, self.options, key, who, doubt)
        return Proposal(when, {"item": key, "annotator": who or NOBODY}, support, spec)

    def ids(self) -> list[str]:
        return [name for name in self.free[:100] if crossings.may_be_id(self.profile, name)]

    def has_label(self) -> bool:
        columns = map(self.profile.__getitem__, self.profile.matching(self.profile.own(), names.LABEL))
        return bool(self.label) or any(not column.is_list or column.size > 1 for column in columns)


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    if not profile.sheet.headed and options.layout and not options.named_columns:
        options = replace(options, item="1", annotator="2", label="3")
    people = annotator_columns(profile, options)
    table = _Table(profile, options, people)
    if people == [FILE_NAME]:  # without ids, the files' rows are matched by their number
        ids = [name for name in table.free if names.leaning(name) > 0] or table.free[:1] * (len(table.free) > 1)
        key = table.key or [table.named or next(filter(profile.is_unique, ids), ROW)]
        return [table.proposal(key, FILE_NAME, CERTAIN)]
    return [one for who in people for one in _with_annotator(table, who)] if people else _without_names(table)


def _with_annotator(table: _Table, who: str) -> list[Proposal]:
    """The item is a column that is named so, or else what identifies a row together with the annotator."""
    profile, named = table.profile, table.named
    is_sure = bool(table.options.annotator or profile.sheet.inherited or names.plain(who) in names.SURE_ANNOTATOR)
    key = table.key or [name for name in [named] if name and profile.repeats([name]) >= 0.1]
    pairs = [] if key else crossings.find(profile, table.with_label, [], who, table.label)
    pooled, doubt = quoted(pairs[0].key) if pairs else "", ""
    if pairs and (not named or names.is_row_number(named)):
        if named:
            doubt = f"{named!r} is a row number, so rows with the same {pooled} are one item. "
            doubt += f"If each row is an item, pass {option('item', named)}."
        return [table.proposal(one.key, who, STRONG + max(one.support, 0), doubt) for one in pairs]
    if key or named:
        if pairs:
            doubt = f"each item has one vote, so {named!r} looks like a row number. "
            doubt += f"To pool the rows with the same {pooled}, pass {spelt({'item': pairs[0].key})}."
        key = key or [str(named)]
        support = (
            CERTAIN
            if _is_shared(profile, key, who)
            else min(table.has_label() + is_sure, 1 if _lists_beside(table) else 2)
        )
        return [table.proposal(key, who, support, doubt)]
    ids = [name for name in table.ids() if _is_shared(profile, [name], who)]
    ids.sort(key=lambda name: (-names.leaning(name), profile[name].is_text, -profile[name].size))
    answers = crossings.best_answer(profile, ids[:1], table.with_label) if ids and is_sure else None
    is_likely = bool(ids) and (names.leaning(ids[0]) > 0 or (answers is not None and answers.z >= 2 * SURE))
    return [table.proposal([name], who, STRONG if is_likely and name == ids[0] else HINT * is_sure) for name in ids[:4]]


def _lists_beside(table: _Table) -> bool:
    return any(table.profile[name].is_list for name in table.free if names.has_word(name, ("vote", *names.VOTE_LISTS)))


def _without_names(table: _Table) -> list[Proposal]:
    """No column is named for the annotators. The values may show one, or that there is none."""
    profile, options = table.profile, table.options
    settled = 1 if options.item else HINT * bool(table.key) * (1 + table.has_label())
    pairs = [] if options.annotator else crossings.find(profile, table.with_label, table.key, None, table.label)
    found = [table.proposal(one.key, one.annotator, max(one.support + settled, 0)) for one in pairs]
    key = table.key or [_recurring_item(profile, table.free, table.named) or table.named or ROW]
    if options.annotator or _has_spans(profile, table.with_label):
        return [*found, table.proposal(key, None, STRONG if options.annotator else 1 - bool(found))]
    if profile.repeats(key) or options.item or options.layout:
        suspects = [name for name in _apart(profile, key, table.free) if all(name != one.annotator for one in pairs)]
        has_rival = suspects or any(set(key) <= set(one.key) for one in pairs)
        found += [table.proposal(key, name, 0) for name in suspects]
        return [*found, table.proposal(key, None, 0 if has_rival else _anonymous_support(table, key))]
    ids = [] if found else table.ids()[:4]
    found += [table.proposal([item], who, 0) for item, who in permutations(ids, 2) if not profile.repeats([item, who])]
    found += [table.proposal([name], None, 0) for name in ids[:1] if profile.repeats([name]) >= 0.5]
    for name in (name for name in profile.matching(table.free, names.LABEL) if profile[name].is_list):
        way = {"layout": "long", "item": key, "annotator": NOBODY, "label": name}
        found.append(Proposal(f"{name!r} lists one annotator's ticks", way, 0))
    by_file = Proposal("each file or sheet is one annotator's", {"annotator_from_file": True}, 0)
    return found + [by_file] * (profile.rows > 1 and not profile.sheet.inherited)


def _has_spans(profile: Profile, columns: list[str]) -> bool:
    lists = (profile[name].cells for name in columns if profile[name].is_list and profile.scheme in (None, SPANS))
    return any(choices.stated_scheme(one) is SPANS and not choices.unreadable(one) for one in lists)


def _is_shared(profile: Profile, key: list[str], who: str) -> bool:
    return profile.repeats(key) >= 0.1 and profile.size([*key, who]) > profile.size(key)


def annotator_columns(profile: Profile, options: ReadOptions) -> list[str]:
    """Those that the user or their names give. Beside annotator_id, a column called user is the author of the text."""
    sheet = profile.sheet
    if options.annotator:
        if options.annotator == NOBODY and NOBODY not in sheet.table:
            return []
        found = [roles.own_column(sheet, options.annotator) or sheet.find(options.annotator, option("annotator"))]
        return [name for name in found if options.layout or not profile[name].is_list]
    columns = profile.others(*item_key(sheet, options.item), options.label)
    found = [name for name in profile.matching(columns, names.ANNOTATOR) if not profile[name].is_list]
    found = [name for name in found if name not in sheet.inherited] or found
    sure = [name for name in found if names.says_annotator(name)]
    if sure and not any(names.plain(name).endswith(("id", "name", "by")) for name in set(found) - set(sure)):
        found = sure
    if not found:
        worded = [name for name in columns[:100] if names.leaning(name) < 0 or names.are_people(profile[name].some)]
        worded = [name for name in worded if crossings.may_be_id(profile, name)]
        return worded * (len(worded) == 1)
    found.sort(key=lambda name: -profile[name].filled)
    return found[:1] if profile.determines(found[:1], found[1:]) else found


def _named_item(profile: Profile, columns: Sequence[str]) -> str | None:
    """An id that never repeats numbers the votes, if some other column does repeat."""
    found = names.matching(columns, _ITEM_NAMES) or names.matching(columns, names.ITEM, names.leaf)
    found = [name for name in found if profile[name].filled >= 0.5] or [KEY] * (KEY in columns)
    if found and names.plain(names.leaf(found[0])) not in names.VAGUE_IDS:  # but a task may be a kind of items
        ids = [name for name in columns if names.matching([name], names.ITEM) or names.ends_in(name, ["id"])]
        finer = [name for name in ids if profile[name].size > 2 * profile[found[0]].size and names.leaning(name) >= 0]
        finer = [name for name in finer if profile.repeats([name]) >= 0.3 and profile.determines([name], found[:1])]
        return [*finer, *found][0]
    return next((name for name in found if not profile.is_unique(name)), next(iter(found), None))


def _parent_key(profile: Profile, columns: Sequence[str], *, by_text: bool) -> list[str]:
    """For votes that came out of lists: the id of what held them, or else its number."""
    outer = [name for name in columns if name in profile.sheet.inherited]
    inner = names.matching([name for name in columns if name not in outer], set(names.ITEM) - set(names.VAGUE_IDS))
    if named := [KEY] * (KEY in outer) + names.matching(outer, names.ITEM) + inner:
        named = [name for name in named if profile.size([name]) >= profile.size([ROW])] or named
        return named[:1] if by_text else [min(named, key=lambda name: profile[name].is_text)]
    found = names.matching(outer, names.TEXT + names.IMAGE) * by_text
    found += [name for name in outer if names.ends_in(name, ["id"]) and profile[name].filled == 1]
    return [next((name for name in found if profile.size([name]) == profile.size([ROW])), ROW)]


def _recurring_item(profile: Profile, columns: Sequence[str], named: str | None) -> str | None:
    """A column that has several rows for each item: one that is named so, or else the finest."""
    if any(profile[name].is_text and profile.is_unique(name) for name in names.matching(columns, names.TEXT[:4])):
        return None
    worded = [name for name in columns if name == named or names.leaning(name) > 0]
    if worded := [name for name in worded if profile.repeats([name]) >= 0.3 and profile[name].size > 1]:
        return min(worded, key=lambda name: profile[name].is_text)
    ids = [profile[name] for name in columns if crossings.may_be_id(profile, name) and profile[name].size >= 10]
    ids = [one for one in ids if np.quantile(one.counts, 0.1) >= 2 and one.counts.max() <= 3 * np.median(one.counts)]
    return max(ids, key=lambda one: (one.size, not one.is_text, one.density)).name if ids and not named else None


def _apart(profile: Profile, key: list[str], columns: Sequence[str]) -> list[str]:
    """The columns that seldom have one value twice on an item, and so may name the annotator."""
    possible = [name for name in profile.per_vote(key, columns) if profile[name].filled > 0.9]
    possible = [name for name in possible if not names.is_metadata(name) or names.ends_in(name, ["id"])]
    found = {name: profile.agreement(key, name, exact=True) for name in possible if not profile[name].is_text}
    return [name for name, one in found.items() if one.z < -SURE or (one.same == 0 and one.chance >= 1)]


def _anonymous_support(table: _Table, key: list[str]) -> float:
    """An item must have several rows, whose answers are named so or agree. Without a name, they must agree well."""
    profile, options = table.profile, table.options
    is_named = bool(options.item) or key == [ROW] or bool(names.matching(key, _ITEM_NAMES)) or names.leaning(key[0]) > 0
    columns = [name for name in table.with_label if is_named or 2 * profile[name].size < profile.size(key)]
    found = crossings.best_answer(profile, key, [name for name in columns if name not in profile.sheet.inherited])
    agrees = found is not None and (found.z >= SURE if is_named else found.z >= 2 * SURE and found.kappa >= 0.2)
    is_labelled = (table.has_label() and is_named) or names.lists_votes(options.records or "")
    return float((profile.repeats(key) >= 0.3 and (agrees or is_labelled)) or bool(options.item and is_labelled))
