"""A table with a row a vote. An item and an annotator identify a row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import choices, marks, names, ticks
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.infer import answers, crossings, keys
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SLIPS, SURE, Profile
from softcrowd.readers.reading import FILE_NAME, Ways, spelt, unsure
from softcrowd.readers.selection import gold_column, item_key
from softcrowd.readers.sheet import NOBODY, ROW, Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.spans import SPANS

_ENOUGH_ROWS = 10  # to tell a slip from a habit
_NO_VOTE = ["rejected", "skipped", "draft", "discarded"]
_ITEM_NAMES = (*names.ITEM, *names.TEXT, *names.IMAGE, "url", "word", "token")


def propose(profile: Profile, options: ReadOptions) -> list[Proposal]:
    sheet = profile.sheet
    if not sheet.headed and options.layout and not options.named_columns:
        options = replace(options, item="1", annotator="2", label="3")
    label = _labelled(sheet, options.label)[1]
    people = annotator_columns(profile, options)
    free = profile.others(gold_column(sheet, options), *people, ROW, *profile.matching(profile.others(), names.SECONDS))
    key, inner = item_key(sheet, options.item), [name for name in free if name != label]
    if not key and sheet.inherited and not (set(people) & sheet.inherited or (KEY in free and "key 2" in free)):
        key = _parent_key(profile, inner, by_text=bool(people))
    named = _named_item(profile, inner)

    def proposal(key: list[str], who: str | None, support: float, doubt: str = "") -> Proposal:
        voters = f"{who!r} names {profile[who].size:,} annotators" if who else "no column names the annotators"
        when = f"{voters}, and {quoted(key)} {profile.size(key):,} items"
        spec = partial(spec_of, profile, options, key, who, doubt)
        return Proposal(when, {"item": key, "annotator": who or NOBODY}, support, spec)

    if people == [FILE_NAME]:  # without ids, the files' rows are matched by their number
        ids = [name for name in inner if names.leaning(name) > 0] or inner[:1] * (len(inner) > 1)
        return [proposal(key or [named or next(filter(profile.is_unique, ids), ROW)], FILE_NAME, CERTAIN)]
    found = []
    for who in people:
        own = key or [name for name in [named] if name and not profile.is_unique(name)]
        is_row_number = not named or names.is_row_number(named)
        pairs = [] if own else crossings.find(profile, free, [], who, label)
        if pairs and is_row_number:
            doubt = f"{named!r} is a row number, so rows with the same {quoted(pairs[0].key)} are one item. If each "
            doubt = f"{doubt}row is an item, pass {option('item', named)}." if named else ""
            found += [proposal(one.key, who, STRONG + max(one.support, 0), doubt) for one in pairs]
        elif own or named:
            own, doubt = own or [str(named)], ""
            if pairs:
                doubt = f"each item has one vote, so {named!r} looks like a row number. To pool the rows with the "
                doubt += f"same {quoted(pairs[0].key)}, pass {spelt({'item': pairs[0].key})}."
            is_sure = bool(options.annotator or sheet.inherited or names.plain(who) in names.SURE_ANNOTATOR)
            support: float = _has_label(profile, label) + is_sure
            found.append(proposal(own, who, CERTAIN if _is_shared(profile, own, who) else support, doubt))
        else:
            own = [name for name in inner if crossings.may_be_id(profile, name) and _is_shared(profile, [name], who)]
            own.sort(key=lambda name: (-names.leaning(name), profile[name].is_text, -profile[name].size))
            found += [proposal([name], who, STRONG * (name == own[0] and names.leaning(name) > 0)) for name in own[:4]]
    if people:
        return found
    for one in [] if options.annotator else crossings.find(profile, free, key, None, label):
        settled = 1 if options.item else HINT * bool(key) * (1 + _has_label(profile, label))
        found.append(proposal(one.key, one.annotator, max(one.support + settled, 0)))
    key = key or [_recurring_item(profile, inner, named) or named or ROW]
    marked = [name for name in free if profile[name].is_list and choices.stated_scheme(profile[name].cells) is SPANS]
    if options.annotator or (
        profile.scheme in (None, SPANS) and any(not choices.unreadable(sheet.table[n]) for n in marked)
    ):
        return [*found, proposal(key, None, STRONG if options.annotator else 1 - bool(found))]
    if profile.repeats(key) or options.item or options.layout:
        suspects = [
            name for name in _apart(profile, key, inner) if all(name != one.options["annotator"] for one in found)
        ]
        support = (
            0
            if suspects or any(set(key) <= set(one.options["item"]) for one in found)
            else _anonymous_support(profile, key, free, label, options)
        )
        return [*found, *(proposal(key, name, 0) for name in suspects), proposal(key, None, support)]
    found += [
        Proposal(
            f"{name!r} lists one annotator's ticks",
            {"layout": "long", "item": key, "annotator": NOBODY, "label": name},
            0,
        )
        for name in profile.matching(inner, names.LABEL)
        if profile[name].is_list
    ]
    by_file = Proposal("each file or sheet is one annotator's", {"annotator_from_file": True}, 0)
    return found + [by_file] * (profile.rows > 1 and not sheet.inherited)


def _is_shared(profile: Profile, key: list[str], who: str) -> bool:
    return profile.repeats(key) >= 0.1 and profile.size([*key, who]) > profile.size(key)


def annotator_columns(profile: Profile, options: ReadOptions) -> list[str]:
    """Those that the user or their names give. Beside annotator_id, a column called user is the author of the text."""
    sheet = profile.sheet
    if options.annotator:
        if options.annotator == NOBODY and NOBODY not in sheet.table:
            return []
        found = [_own_column(sheet, options.annotator) or sheet.find(options.annotator, option("annotator"))]
        return [name for name in found if options.layout or not profile[name].is_list]
    columns = profile.others(*item_key(sheet, options.item), options.label)
    found = [name for name in profile.matching(columns, names.ANNOTATOR) if not profile[name].is_list]
    found = [name for name in found if name not in sheet.inherited] or found
    sure = [name for name in found if names.says_annotator(name)]
    if sure and not any(names.plain(name).endswith(("id", "name", "by")) for name in set(found) - set(sure)):
        found = sure
    if not found:
        worded = [name for name in columns if names.leaning(name) < 0 and crossings.may_be_id(profile, name)]
        return worded * (len(worded) == 1)
    return found[:1] if profile.determines(found[:1], found[1:]) else found


def _own_column(sheet: Sheet, wanted: str) -> str | None:
    """A field of the votes goes before a field of the item that has the same name."""
    own = [name for name in sheet.table if name not in sheet.inherited and names.leaf(name) == wanted]
    return own[0] if sheet.inherited and len(own) == 1 else None


def _labelled(sheet: Sheet, wanted: str | None) -> tuple[Sheet, str | None]:
    return ticks.with_question(sheet, _own_column(sheet, wanted) or wanted) if wanted else (sheet, None)


def _has_label(profile: Profile, label: str | None) -> bool:
    return bool(label) or any(
        not profile[name].is_list or profile[name].size > 1 for name in profile.matching(profile.own(), names.LABEL)
    )


def _named_item(profile: Profile, columns: Sequence[str]) -> str | None:
    """An id that never repeats numbers the votes, if some other column does repeat."""
    found = names.matching(columns, _ITEM_NAMES) or names.matching(columns, names.ITEM, names.leaf)
    found = [name for name in found if profile[name].filled >= 0.5] or [KEY] * (KEY in columns)
    if found and names.plain(names.leaf(found[0])) not in names.VAGUE_IDS:  # but a task may be a kind of items
        finer = [name for name in names.matching(found, names.ITEM) if profile[name].size > 2 * profile[found[0]].size]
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
    found += [name for name in outer if names.words(name)[-1:] == ["id"] and profile[name].filled == 1]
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
    possible = [name for name in possible if not names.is_metadata(name) or names.words(name)[-1] == "id"]
    found = {name: profile.agreement(key, name, exact=True) for name in possible if not profile[name].is_text}
    return [name for name, one in found.items() if one.z < -SURE or (one.same == 0 and one.chance >= 1)]


def _anonymous_support(
    profile: Profile, key: list[str], columns: list[str], label: str | None, options: ReadOptions
) -> float:
    """An item must have several rows, whose answers are named so or agree. Without a name, they must agree well."""
    is_named = bool(options.item) or key == [ROW] or bool(names.matching(key, _ITEM_NAMES)) or names.leaning(key[0]) > 0
    columns = [name for name in columns if is_named or 2 * profile[name].size < profile.size(key)]
    found = crossings.best_answer(profile, key, [name for name in columns if name not in profile.sheet.inherited])
    agrees = found is not None and (found.z >= SURE if is_named else found.z >= 2 * SURE and found.kappa >= 0.2)
    is_labelled = (_has_label(profile, label) and is_named) or names.lists_votes(options.records or "")
    return float((profile.repeats(key) >= 0.3 and (agrees or is_labelled)) or bool(options.item and is_labelled))


def spec_of(profile: Profile, options: ReadOptions, key: list[str], who: str | None, doubt: str = "") -> Spec:
    """With the whole of the item's key, and the column of answers."""
    given, scheme = profile, options.named_scheme
    sheet = marks.with_ticks_as_digits(profile.sheet) if profile.has_ticks else profile.sheet
    spec = Spec(sheet, "long", key, who, gold=gold_column(sheet, options), scheme=scheme)
    spec.sheet, spec.label = _labelled(sheet, options.label)
    if not spec.label:
        spec.sheet = answers.with_ticks_joined(profile.of(sheet), [*key, who, spec.gold])
    profile = profile.of(spec.sheet)
    free = profile.others(*key, who, spec.gold, spec.label)
    spec.seconds, status = names.first(free, names.SECONDS), next(iter(profile.matching(free, names.STATUS)), None)
    if doubt:
        spec.doubt(doubt)

    def rest() -> list[str]:
        return profile.others(*spec.item, who, spec.label, spec.gold, spec.seconds, status, ROW)

    if not options.item:
        spec.item = keys.with_one_text(profile, spec, rest())
        spec.item = keys.with_conditions(profile, spec, rest())
    is_open = not (options.gold_column or options.no_gold) and profile.rows >= _ENOUGH_ROWS
    if spec.gold and is_open and profile.conflicts(spec.item, spec.gold) > SLIPS:
        offers: Ways = {"it holds the votes": {"label": spec.gold, "no_gold": True}, "it is no gold": {"no_gold": True}}
        raise unsure(sheet, f"many an item has more than one gold label in {spec.gold!r}.", offers)
    if scheme and scheme.empty_is_vote and who:
        spec.sheet, spec.label = marks.with_rows_joined(profile, [*spec.item, who], spec.label, rest(), scheme)
        profile = profile.of(spec.sheet)
    spec.item = keys.without_repeats(profile, spec, rest(), options)
    if not spec.label and not scheme and answers.are_all_ticks(profile, spec, rest()):
        options = replace(options, scheme=MULTILABEL.name)
        return spec_of(Profile(given.sheet, options), options, key, who, doubt)
    if not spec.label and profile.has_ticks and not names.matching(rest(), ["label", "labels"]):
        spec.sheet, spec.label = ticks.as_one_question(spec.sheet, answers.tick_columns(profile, spec.item, rest()))
        profile = profile.of(spec.sheet)
    of_votes = profile.per_vote(spec.item, rest())
    spec.label = spec.label or answers.choose(profile, spec, rest(), of_votes)
    spec.inputs = [name for name in rest() if name not in of_votes]
    if who and profile.rows >= 2 * profile[who].size:
        spec.traits = profile.traits(who, [name for name in rest() if name in of_votes])
    if status:
        spec.dropped["rejected or skipped"] = spec.sheet.table[status].str.casefold().isin(_NO_VOTE)
    answers.note_the_unread(profile, spec, [name for name in of_votes if name != spec.label], options)
    return spec
