"""Pairs of an item's key and an annotator's column that identify a row, found from the values alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from softcrowd.readers import names
from softcrowd.readers.infer.proposals import HINT
from softcrowd.readers.profile import SLIPS, SURE, Agreement, Profile
from softcrowd.readers.sheet import ROW

MOST_CANDIDATES = 25  # columns


@dataclass
class Crossing:
    """``by_names`` is above 0 if the names and the texts speak for these roles, and below if against."""

    key: list[str]
    annotator: str
    by_names: int
    answers: Agreement
    support: float = 0


def may_be_id(profile: Profile, name: str) -> bool:
    column = profile[name]
    if not 1 < column.size <= 0.8 * profile.rows or column.filled < 0.99 - 1 / max(20, profile.rows) or name == ROW:
        return False
    is_answer = names.is_answer(name) or names.matching([name], names.GOLD) or names.is_measure(name)
    return not (column.is_time or column.is_list or column.has_fractions or is_answer)


def best_answer(profile: Profile, key: Sequence[str], columns: Sequence[str]) -> Agreement | None:
    """The agreement within the key's groups, in the one of the ``columns`` where it is surest."""
    possible = [name for name in columns if profile[name].may_be_classes or profile[name].is_number]
    possible = [name for name in possible if name not in key and name != ROW]
    differing = (name for name in possible if not names.is_metadata(name) and profile.conflicts(key, name))
    possible = names.matching(possible, names.LABEL) or list(differing)
    found = (profile.agreement(key, name) for name in possible[:MOST_CANDIDATES])
    return max(found, key=lambda one: one.z, default=None)


def find(
    profile: Profile, columns: list[str], key: list[str], annotator: str | None, label: str | None
) -> list[Crossing]:
    """The likeliest first. A ``key`` or an ``annotator`` that is given stays, and the ``label`` is neither."""
    ids = [name for name in columns if name != label and may_be_id(profile, name)]
    ids = sorted(ids, key=lambda name: (not names.leaning(name), -profile[name].size))[:MOST_CANDIDATES]
    people = [annotator] if annotator else [name for name in ids if not profile[name].is_text]
    own_texts = [name for name in names.matching(columns, names.ONLY_INPUTS) if profile[name].size > 0.8 * profile.rows]
    if own_texts and not key:
        return []

    def shows(these: Sequence[str]) -> bool:  # a text is a function of the item
        return any(profile[name].is_text and profile.conflicts(these, name) <= SLIPS for name in ids)

    def weighed(these: list[str], who: str) -> Crossing | None:
        is_told = annotator or (max(map(names.leaning, these)) > 0 > names.leaning(who))
        both_recur = is_told and min(profile.repeats(these), profile.repeats([who])) >= 0.3
        is_key = both_recur and profile.repeats([*these, who]) < 0.05
        if who in these or not (is_key or profile.crossed(these, who)):
            return None
        answers = best_answer(profile, these, [name for name in columns if profile.conflicts([who], name)])
        by_names = max(map(names.leaning, these)) - names.leaning(who) + shows(these) - shows([who])
        # The values of such columns are questions or repeats, and no part of an item.
        parts = [name for name in profile.others() if name in these]
        parts = [
            name for name in parts if not (names.has_word(name, names.QUESTION[1:]) or names.is_round(name))
        ] or parts
        if answers is None and not annotator:
            return None
        return Crossing(parts, who, by_names - bool(annotator), answers or Agreement(0, 0, 0))

    def together(size: int) -> list[list[str]]:
        some = ids if size == 1 else [name for name in ids if not profile[name].is_text or size == 2][: 16 - 3 * size]
        return [[*these] for these in combinations(some, size) if size == 1 or profile.repeats(these) >= 0.3]

    inputs = _all_inputs(profile, [name for name in columns if name != label], annotator) if annotator else []
    if annotator and inputs and any(profile[name].may_be_classes for name in columns if name not in inputs):
        return [Crossing(inputs, annotator, 0, Agreement(0, 0, 0), 1)]
    for candidates in [[key]] if key else map(together, (1, 2, 3)):
        if found := [one for these in candidates for who in people if (one := weighed(these, who))]:
            return _with_support(profile, _without_coarser(profile, found))
    return []


def _all_inputs(profile: Profile, columns: list[str], annotator: str) -> list[str]:
    """Rows that show the same text, and agree in every other input, are one item beyond doubt."""
    inputs = [name for name in columns if not (profile.is_unique(name) or names.is_answer(name))]
    inputs = [name for name in inputs if not (profile[name].is_time or profile[name].is_list or profile[name].is_ticks)]
    inputs = [name for name in inputs if not names.is_metadata(name) or names.leaning(name) > 0 or name.endswith("id")]
    is_key = len(inputs) > 1 and profile.repeats(inputs) >= 0.3 and profile.repeats([*inputs, annotator]) <= 0.1
    texts = [name for name in inputs if profile[name].is_text]
    # An answer among them would split the votes on each text.
    return (
        inputs if is_key and texts and profile.size(texts) < profile.size(inputs) <= 1.2 * profile.size(texts) else []
    )


def _without_coarser(profile: Profile, found: list[Crossing]) -> list[Crossing]:
    """An item's text, or an annotator's age, stands for the same reading as the id. The finest and shortest stays."""
    place = {name: number for number, name in enumerate(profile.others())}

    def merit(one: Crossing) -> tuple:
        is_text = any(profile[name].is_text for name in one.key)
        sizes = profile.size(one.key), profile[one.annotator].size
        density = profile[one.key[-1]].density + profile[one.annotator].density
        return one.by_names, *sizes, not is_text, density, -place.get(one.key[-1], 0), -place[one.annotator]

    def are_nested(one: Sequence[str], other: Sequence[str]) -> bool:
        return profile.determines(one, other) or profile.determines(other, one)

    kept: list[Crossing] = []
    for one in sorted(found, key=merit, reverse=True):
        if not any(are_nested(one.key, its.key) and are_nested([one.annotator], [its.annotator]) for its in kept):
            kept.append(one)
    return kept


def _with_support(profile: Profile, found: list[Crossing]) -> list[Crossing]:
    """Answers agree within an item. But annotators have their leanings, so they agree the other way round too."""

    def rules_out(rival: Crossing, one: Crossing) -> bool:
        is_weak = one.answers.kappa < 0.05 or rival.key != [one.annotator]
        return rival.answers.outdoes(one.answers) and (is_weak or profile.size(rival.key) >= 5 * profile.size(one.key))

    has_one_annotator = len({one.annotator for one in found}) == 1
    for one in found:
        # Among three columns, a repeated measurement agrees best of all, and is no second annotator.
        is_telling = len(one.key) == 1 or has_one_annotator
        agrees = one.answers.z >= SURE and not any(rules_out(rival, one) for rival in found)
        one.support = agrees * (1 if is_telling else HINT) + HINT * one.by_names
    return sorted(found, key=lambda one: (one.support, one.answers.kappa), reverse=True)
