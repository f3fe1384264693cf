"""Which columns name the item, and which the annotator. Together they identify a vote, and answers agree by item."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import names
from softcrowd.readers.formats.records import KEY
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SLIPS, SURE, Agreement, Profile
from softcrowd.readers.reading import SeveralQuestions, Ways, spelt, unsure
from softcrowd.readers.sheet import NOBODY, ROW
from softcrowd.readers.spec import Spec

VAGUE_IDS = ("id", "idx", "index", "key", "uid", "uuid")
_ITEM_NAMES = (*names.ITEM, *names.TEXT, *names.IMAGE, "url", "word", "token")
_ONLY_INPUTS = ("text", "sentence", "premise", "tweet", "hypothesis")  # a comment or a review may be an annotator's
_MOST_CANDIDATES = 25
_MOST_QUESTIONS = 50
_NOTABLE = 0.05  # of the votes; fewer repeats are slips or second thoughts


class Crossing(NamedTuple):
    """A key and an annotator's column that identify a row, with what names and answers say for these roles."""

    key: list[str]
    annotator: str
    by_names: int
    answers: Agreement


def named_annotator(profile: Profile, columns: Sequence[str]) -> str | None:
    """Beside annotator_id, a column called user is the author of the text."""
    found = profile.matching(columns, names.ANNOTATOR)
    found = [name for name in found if name not in profile.sheet.inherited] or found
    sure = [name for name in found if names.says_annotator(name)]
    if sure and not any(names.plain(name).endswith(("id", "name", "by")) for name in set(found) - set(sure)):
        found = sure
    if not found:
        worded = [name for name in columns if names.leaning(name) < 0 and _may_be_id(profile, name)]
        found = worded if len(worded) == 1 else []
    if len(found) > 1 and not profile.determines(found[:1], found[1:]):
        offers: Ways = {f"{name!r} cast the votes": {"annotator": name} for name in found}
        raise unsure(profile.sheet, f"any of {quoted(found)} could name the annotator.", offers)
    return next(iter(found), None)


def named_item(profile: Profile, columns: Sequence[str]) -> str | None:
    """An id that never repeats numbers the votes, if some other column does repeat."""
    found = names.matching(columns, _ITEM_NAMES) or names.matching(columns, names.ITEM, names.leaf)
    found = [name for name in found if profile[name].filled >= 0.5]
    if found and names.plain(names.leaf(found[0])) not in VAGUE_IDS:  # but a task may be a kind of items
        finer = [name for name in names.matching(found, names.ITEM) if profile[name].size > 2 * profile[found[0]].size]
        return next(
            (name for name in finer if profile.repeats([name]) >= 0.3 and profile.determines([name], found[:1])),
            found[0],
        )
    return next((name for name in found if not profile.is_unique(name)), next(iter(found), None))


def parent_key(profile: Profile, columns: Sequence[str], *, by_text: bool) -> list[str]:
    """For votes that came out of lists: the id of what held them, or else its number."""
    outer = [name for name in columns if name != ROW and name in profile.sheet.inherited]
    inner = names.matching([name for name in columns if name not in outer], set(names.ITEM) - set(VAGUE_IDS))
    if named := [KEY] * (KEY in outer) + names.matching(outer, names.ITEM) + inner:
        named = [name for name in named if profile.size([name]) >= profile.size([ROW])] or named
        return named[:1] if by_text else [min(named, key=lambda name: profile[name].is_text)]
    found = names.matching(outer, names.TEXT + names.IMAGE) * by_text
    found += [name for name in outer if names.words(name)[-1:] == ["id"] and profile[name].filled == 1]
    return [next((name for name in found if profile.size([name]) == profile.size([ROW])), ROW)]


def _may_be_id(profile: Profile, name: str) -> bool:
    column = profile[name]
    if not 1 < column.size <= 0.8 * profile.rows or column.filled < 0.99 or name == ROW:
        return False
    is_fraction = column.is_number and column.some.str.contains(r"\.\d*[1-9]").any()
    return not (column.is_time or column.is_list or is_fraction or names.matching([name], names.LABEL + names.GOLD))


def best_answer(profile: Profile, key: Sequence[str], columns: Sequence[str]) -> Agreement | None:
    """The agreement within the key's groups, in the one of the ``columns`` where it is surest."""
    possible = [name for name in columns if profile[name].may_be_classes or profile[name].is_number]
    possible = [name for name in possible if name not in key and name != ROW]
    differing = (name for name in possible if not names.is_metadata(name) and profile.conflicts(key, name))
    possible = names.matching(possible, names.LABEL) or list(differing)
    return max(
        (profile.agreement(key, name) for name in possible[:_MOST_CANDIDATES]), key=lambda one: one.z, default=None
    )


def crossings(profile: Profile, columns: Sequence[str], key: Sequence[str], annotator: str | None) -> list[Crossing]:
    """The likeliest first. A ``key`` or an ``annotator`` that is given stays."""
    ids = [name for name in columns if _may_be_id(profile, name)]
    ids = sorted(ids, key=lambda name: (not names.leaning(name), -profile[name].size))[:_MOST_CANDIDATES]
    people = [annotator] if annotator else [name for name in ids if not profile[name].is_text]

    def shows(these: Sequence[str]) -> bool:  # a text is a function of the item
        return any(profile[name].is_text and profile.conflicts(these, name) <= SLIPS for name in ids)

    def weighed(these: list[str], who: str) -> Crossing | None:
        is_id = annotator and len(these) == 1 and (profile[these[0]].is_text or names.words(these[0])[-1:] == ["id"])
        is_named = (is_id or max(map(names.leaning, these)) > 0) and names.leaning(who) < 0
        if who in these or not (profile.crossed(these, who) or (is_named and profile.repeats([*these, who]) <= 0.1)):
            return None
        answers = best_answer(profile, these, [name for name in columns if profile.conflicts([who], name)])
        answers = answers or (Agreement(0, 0, 0) if annotator else None)
        by_names = max(map(names.leaning, these)) - names.leaning(who) + shows(these) - shows([who])
        return answers and Crossing([name for name in profile.others() if name in these], who, by_names, answers)

    def together(size: int) -> list[list[str]]:
        some = ids if size == 1 else [name for name in ids if not profile[name].is_text or size == 2][: 16 - 3 * size]
        return [[*these] for these in combinations(some, size) if size == 1 or profile.repeats(these) >= 0.3]

    for keys in [[list(key)]] if key else map(together, (1, 2, 3)):
        if found := [one for these in keys for who in people if (one := weighed(these, who))]:
            return _without_coarser(profile, found)
    return []


def _without_coarser(profile: Profile, found: list[Crossing]) -> list[Crossing]:
    """An item's text, or an annotator's age, stands for the same reading as the id. The finest and shortest stays."""
    place = {name: number for number, name in enumerate(profile.others())}

    def merit(one: Crossing) -> tuple:
        is_text = any(profile[name].is_text for name in one.key)
        sizes = profile.size(one.key), profile[one.annotator].size
        density = profile[one.key[-1]].density + profile[one.annotator].density
        return one.by_names, *sizes, not is_text, density, -place[one.key[-1]], -place[one.annotator]

    def are_nested(one: Sequence[str], other: Sequence[str]) -> bool:
        return profile.determines(one, other) or profile.determines(other, one)

    kept: list[Crossing] = []
    for one in sorted(found, key=merit, reverse=True):
        if not any(are_nested(one.key, its.key) and are_nested([one.annotator], [its.annotator]) for its in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: (one.by_names, one.answers.kappa), reverse=True)


def is_clear(profile: Profile, found: Sequence[Crossing]) -> bool:
    """Whether the first is the reading: by its names, or because its answers agree as those of no other do."""
    best, agrees = found[0], found[0].answers.z >= SURE

    def beats(rival: Crossing) -> bool:
        agrees_more = best.answers.outdoes(rival.answers)
        if best.by_names > rival.by_names:
            return not rival.answers.outdoes(best.answers) or best.by_names - rival.by_names > 2
        if rival.key != [best.annotator]:
            return agrees_more
        # Annotators have their leanings too, so the other way round is ruled out by weak agreement or by the numbers.
        is_weak = rival.answers.z < SURE or rival.answers.kappa < 0.05
        return agrees_more and profile.size(best.key) >= (1 if is_weak else 5) * profile.size(rival.key)

    if len(best.key) > 1 and len(found) > 1 and names.leaning(best.annotator) >= 0:
        return False  # a repeated measurement agrees best of all, and is no second annotator
    is_named = max(map(names.leaning, best.key)) > 0 and len(best.key) == 1
    return (agrees or is_named) and all(map(beats, found[1:]))


def recurring_item(profile: Profile, columns: Sequence[str], *, by_answers: bool) -> str | None:
    """A column that has several rows for each item: by its name, or ``by_answers`` that agree within its values."""
    named = [named_item(profile, columns) or "", *(name for name in columns if names.leaning(name) > 0)]
    named = [name for name in named if name and profile.repeats([name]) >= 0.3 and profile[name].size > 1]
    if named or not by_answers or any(profile[name].is_text and profile.is_unique(name) for name in columns):
        return min(named, key=lambda name: profile[name].is_text, default=None)
    ids = [profile[name] for name in columns if _may_be_id(profile, name) and profile[name].size >= 10]
    finest = max(ids, key=lambda one: (one.size, not one.is_text, one.density), default=None)
    if finest is None:
        return None
    answers = best_answer(profile, [finest.name], [name for name in columns if 2 * profile[name].size < finest.size])
    return finest.name if answers and answers.z >= 2 * SURE and answers.kappa >= 0.2 else None


def offers_of(profile: Profile, found: Sequence[Crossing]) -> Ways:
    def said(one: Crossing) -> str:
        items, people = profile.size(one.key), profile[one.annotator].size
        return f"{one.annotator!r} names {people:,} annotators, and {quoted(one.key)} {items:,} items"

    return {said(one): {"item": one.key, "annotator": one.annotator} for one in found}


def guesses(profile: Profile) -> Ways:
    """Where no two columns identify a row: the two that most others go with, either way round."""
    ids = [name for name in profile.others() if _may_be_id(profile, name)][:_MOST_CANDIDATES]
    following = {name: [one for one in ids if one != name and profile.determines([name], [one])] for name in ids}
    leading: list[str] = []
    for name in sorted(ids, key=lambda name: (-len(following[name]), -profile[name].size)):
        if not any(name in following[other] for other in leading):
            leading.append(name)
    two = leading[:2]
    if not two or not following[two[0]]:
        return {}
    found = [
        Crossing([item], who, 0, Agreement(0, 0, 0)) for item, who in permutations(two, 2) if not profile[who].is_text
    ]
    alone = {f"{two[0]!r} names the item, and no column the annotator": {"item": two[:1], "annotator": NOBODY}}
    return offers_of(profile, found) | alone


def with_one_text(profile: Profile, spec: Spec, columns: Sequence[str]) -> list[str]:
    """One id with two texts is two items. What else tells them apart, such as a batch, joins the key."""
    key = spec.item
    for name in columns:
        column = profile[name]
        is_named = bool(names.matching([name], _ONLY_INPUTS))
        is_text = is_named or column.is_text or column.lists_texts
        if name in key or column.filled < 0.9 or not is_text or column.size < profile.size(spec.item):
            continue
        if not (share := profile.conflicts(key, name)) or (spec.scheme and spec.scheme.of_tokens and share <= SLIPS):
            continue
        recurs = column.counts[column.counts > 1].sum() >= profile.rows / 2
        is_within = recurs and all(profile.conflicts([name], part) <= SLIPS for part in spec.item)
        is_crossed = recurs and spec.annotator is not None and profile.crossed([name], spec.annotator)
        is_inherited = name in profile.sheet.inherited or spec.layout in ("wide", "counts")
        if not (is_named or is_within or is_crossed or is_inherited):
            continue
        if not profile.per_vote(key, [name]):
            spec.doubt(
                f"some items have more than one {name!r}. If those are two items, pass {spelt({'item': [*key, name]})}."
            )
            continue
        part = _numbering(profile, key, name, columns) if is_within or not recurs else None
        if not (part or recurs or is_inherited):  # each vote has its own: a note, or else the ids mean nothing
            if (answers := best_answer(profile, key, [*columns, *filter(None, [spec.label])])) and answers.z >= SURE:
                continue
            offers: Ways = {"each is another item": {"item": [*key, name]}, "they are only notes": {"item": key}}
            raise unsure(profile.sheet, f"the rows of one {quoted(key)} have different texts in {name!r}.", offers)
        key = [name] if is_crossed and not is_within and key == spec.item else _joined(profile, key, part or name)
    return key


def _numbering(profile: Profile, key: Sequence[str], text: str, columns: Sequence[str]) -> str | None:
    """The column of fewest values, such as a batch, within which the key stands for one text."""
    parts = [profile[name] for name in columns if name not in key and not names.matching([name], names.LABEL)]
    for part in sorted(parts, key=lambda one: one.size):
        is_plain = part.size < profile[text].size and not (part.is_text or part.is_time)
        if is_plain and profile.conflicts([text], part.name) <= SLIPS and profile.determines([*key, part.name], [text]):
            return part.name if profile.size([*key, part.name]) <= 1.2 * profile.size([*key, text]) else None
    return None


def with_conditions(profile: Profile, spec: Spec, columns: Sequence[str]) -> list[str]:
    """A column such as the system splits each item's votes more evenly than chance, into parts that agree better."""
    key, answers = spec.item, [spec.label] if spec.label else columns
    for name in columns[:_MOST_CANDIDATES]:
        if (
            names.is_metadata(name)
            or names.has_word(name, names.QUESTION + names.ROUNDS)
            or not _may_be_id(profile, name)
        ):
            continue
        is_even = profile[name].size <= _MOST_QUESTIONS and profile.agreement(key, name, exact=True).z < -SURE
        if is_even and not (spec.annotator and profile.determines([spec.annotator], [name])):
            others = [one for one in answers if one != name]
            if _agrees_more(profile, key, [*key, name], others) and not _has_own_classes(profile, name, others):
                key = _joined(profile, key, name)
    return key


def _agrees_more(profile: Profile, key: Sequence[str], finer: Sequence[str], answers: Sequence[str]) -> bool:
    before, after = (best_answer(profile, one, answers) for one in (key, finer))
    return bool(before and after and after.z >= SURE and after.kappa > before.kappa + 0.1)


def _joined(profile: Profile, key: Sequence[str], name: str) -> list[str]:
    return [name] if profile.determines([name], key) else [one for one in profile.others() if one in (*key, name)]


def without_repeats(profile: Profile, spec: Spec, columns: Sequence[str], options: ReadOptions) -> list[str]:
    """Many votes by one annotator on one item are often on other questions, or on other items."""
    key, answers = spec.item, list(spec.columns) or ([spec.label] if spec.label else [])
    is_matrix = spec.layout in ("wide", "counts")
    vote = [*key, spec.annotator] if spec.annotator else key
    columns = [name for name in columns if name not in (*vote, *answers, ROW)]
    possible = [name for name in columns if not names.matching([name], names.LABEL) and not names.is_verdict(name)]
    lost = profile.repeats(vote) if possible and (spec.annotator or is_matrix) else 0
    if lost < _NOTABLE or lost * profile.rows < 2:
        return key
    possible = [name for name in possible if profile[name].filled == 1 and not profile[name].is_time]
    if not is_matrix:  # a number for each vote is no part of its item
        possible = [name for name in possible if profile.repeats([*key, name]) or profile.repeats([name]) >= 0.5]
    added: list[str] = []
    while possible and len(added) < 4 and profile.repeats([*vote, *added]) > _NOTABLE * lost:
        left = {name: max(_NOTABLE * lost, profile.repeats([*vote, *added, name])) for name in possible}
        added.append(min(possible, key=lambda name: (left[name], profile[name].size)))
        possible.remove(added[-1])
    if not added or profile.repeats([*vote, *added]) > _NOTABLE * lost:
        return key
    answers = answers or [name for name in columns if name not in added]
    column = profile[added[0]]
    is_question = names.has_word(column.name, names.QUESTION) or _has_own_classes(profile, column.name, answers)
    if is_question and len(added) == 1 and column.size <= _MOST_QUESTIONS:
        ways = {value: {"where": (*options.where, f"{column.name}={value}")} for value in column.values}
        raise SeveralQuestions(profile.sheet, ways)
    finer = _joined(profile, [*key, *added[1:]], added[0])
    is_round = names.has_word(added[0], names.ROUNDS) and lost <= 0.8
    if options.keep_repeats or is_round or (lost < 0.25 and lost * profile.rows < 10):
        return key
    agrees_more = _agrees_more(profile, key, finer, answers)
    are_unlike = is_matrix and profile.agreement(key, answers[0]).z < 2  # rows on one item would agree
    if len(added) == 1 and not options.item and (are_unlike or agrees_more):
        return finer
    why = f"{lost:.0%} of the votes repeat an annotator's vote on an item, but they differ in {quoted(added)}."
    if options.item or options.layout or (len(added) > 1 and lost <= 0.5 and not agrees_more):
        spec.doubt(f"{why} If that is part of the item, pass {spelt({'item': finer})}.")
        return key
    offers: Ways = {"that is part of the item": {"item": finer}, "the last vote should count": {"item": key}}
    if len(added) == 1 and not is_matrix:
        offers[f"{added[0]!r} names the annotator"] = {"item": key, "annotator": added[0]}
    raise unsure(profile.sheet, f"{why} {option('where')} reads the rows of one value.", offers)


def _has_own_classes(profile: Profile, name: str, answers: Sequence[str]) -> bool:
    """Whether each value of the column has classes that no other has."""
    label = names.first(answers, names.LABEL) or next(iter(answers), None)
    if label is None or profile[label].size < 2 * profile[name].size or not profile[label].may_be_classes:
        return False
    return profile.determines([label], [name])
