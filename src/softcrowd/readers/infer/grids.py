"""Column names that hold two things, such as ``A.tone`` and ``B.topic``, and the pattern that splits them."""

from softcrowd.errors import quoted
from softcrowd.readers import names
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import Ways, unsure
from softcrowd.readers.reshape import AROUND_A_NUMBER, split_names
from softcrowd.readers.scales import MOST_STEPS

_SIGNS = (".", "_", "-", " ", ": ", " - ", "")
_MOST_COLUMNS = 2_000


def pattern_of(profile: Profile, columns: list[str], slot: str, start: str = "") -> str | None:
    """The pattern, if the names make a whole grid of questions by the role ``slot``, after their ``start``."""
    columns = [
        name for name in columns[:_MOST_COLUMNS] if not profile[name].is_text or profile[name].size <= MOST_STEPS
    ]
    slots: dict[str, list[str]] = {}
    for name, parts in split_names(columns, AROUND_A_NUMBER).items():
        slots.setdefault(parts["question"], []).append(name)
    people = slots.get(naming_people(profile, slots) or "", [])
    if any(len(group) == len(people) and group != people for group in slots.values()):
        return AROUND_A_NUMBER
    for sign in "." if start else _SIGNS:
        patterns = [f"{start}{{{slot}}}{sign}{{question}}", f"{start}{{question}}{sign}{{{slot}}}"]
        roles = split_names(columns, patterns[0])
        sides: list[dict[str, list[str]]] = [{}, {}]
        for name, parts in roles.items():
            for side, part in zip(sides, parts.values(), strict=True):
                side.setdefault(part, []).append(name)
        if min(map(len, sides)) < 2 or len(roles) < 0.8 * len(sides[0]) * len(sides[1]):
            continue
        voters = profile.sharing(roles)
        is_cut = not set(map(names.stem, voters)).isdisjoint(names.stem(name) for name in columns if name not in roles)
        if is_cut or all(map(_are_numbers, sides)) or len(voters) < 2:
            continue
        if (first := _slot_is_first(profile, sides, slot)) is not None:
            return patterns[0] if first else patterns[1]
        if any(names.look_like_annotators(list(side)) for side in sides) and any(_are_numbers(side) for side in sides):
            return None  # such as expert1, expert2, worker1 and worker2
        offers: Ways = {
            f"{quoted(side, 3)} are {slot}s": {"pattern": pattern}
            for side, pattern in zip(sides, patterns, strict=True)
        }
        offers[f"each column is one {slot}"] = {"layout": "wide" if slot == "annotator" else "annotator-rows"}
        raise unsure(profile.sheet, f"the names {quoted(roles, 4)} suggest several questions for each {slot}.", offers)
    return None


def naming_people(profile: Profile, groups: dict[str, list[str]]) -> str | None:
    """The group of columns that says who voted in each slot. No row has one person twice."""
    for name, columns in groups.items():
        if len(columns) > 1 and not any(profile[column].is_text for column in columns):
            found = profile.concord(columns, columns)
            is_named = names.leaning(name) < 0 or names.words(name)[-1:] == ["id"]
            if found.same <= found.pairs / 100 and (is_named or found.chance >= 5):
                return name
    return None


def _are_numbers(parts: dict[str, list[str]]) -> bool:
    return all(part.isdecimal() for part in parts)


def _slot_is_first(profile: Profile, sides: list[dict[str, list[str]]], slot: str) -> bool | None:
    """The questions are the side whose columns share their classes, or else agree the more."""
    alike = [all(len(profile.scales(group)) == 1 for group in side.values()) for side in sides]
    if alike[0] != alike[1]:
        return alike[1]
    is_named = names.look_like_annotators if slot == "annotator" else lambda parts: all(map(names.says_item, parts))
    named = [is_named(list(side)) for side in sides]
    if named[0] != named[1] and not _are_numbers(sides[named[0]]):
        return named[0]
    if any(names.matching(side, names.LABEL) and _are_numbers(other) for side, other in (sides, sides[::-1])):
        return _are_numbers(sides[0])
    found = [[profile.concord(group, group) for group in list(side.values())[:12]] for side in sides]
    kappas = [sum(one.kappa for one in side) / len(side) for side in found]
    better = int(kappas[1] > kappas[0])
    is_clear = kappas[better] > 2 * kappas[1 - better] + 0.1 and max(one.z for one in found[better]) >= SURE
    return bool(better) if is_clear and slot == "annotator" else None
