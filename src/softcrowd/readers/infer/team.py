"""Which of the columns on one scale are annotators, and which their result or something else."""

import re
from collections import Counter

from softcrowd.errors import quoted
from softcrowd.readers import names
from softcrowd.readers.infer import blocks
from softcrowd.readers.infer.blocks import ENOUGH_ROWS, FEW_COLUMNS
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import spelt
from softcrowd.readers.spec import Spec

_ENOUGH_PAIRS = 50  # of votes on one item, to be sure that a column tells nothing


def choices(profile: Profile, group: list[str]) -> tuple[list[list[str]], bool]:
    """The one or two ways to take annotators from columns on one scale, and whether their names show it."""
    kept = _without_metadata(profile, group)
    named = names.of_annotators(kept)
    heads = {word for name in named for word in names.words(name)[:1]} - set(names.LABEL)
    named = [name for name in kept if name in named or heads.intersection(names.words(name)[:1])]
    families = [family for family in names.numbered_families(kept) if len(family) > max(2, len(kept) / 2)]
    core = next((one for one in [named, *families, names.of_answers(kept)] if len(one) > 1), None)
    if not (core and profile.sheet.headed):
        return [blocks.on_the_usual_scale(profile, kept)], False
    joined = [name for name in kept if name in core or _joins(profile, name, core)]
    if not all(map(names.is_numbered, core)) or 2 * len(core) < len(kept):
        return [joined], True
    # Beside a numbered team, one more column that agrees may be an annotator, their result, or an earlier label.
    joined = [name for name in joined if name in core or not names.has_word(name, names.LABEL)]
    return [core, joined] if joined != core else [core], True


def _without_metadata(profile: Profile, group: list[str]) -> list[str]:
    """A name such as ``Final decision`` speaks against a column, unless the others are named in just that way."""
    common = set.intersection(*(set(names.words(name)) for name in group))
    styles = {name: re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]", "A", name)) for name in group}
    usual = Counter(styles.values())

    def is_other(name: str) -> bool:
        own = [word for word in names.words(name) if word not in common and not word.isdecimal()]
        if names.matching([name], names.LABEL) and len(group) > 2:  # beside annotators, that may be their consensus
            return names.plain(name) == "label" or _is_their_majority(profile, name, group)
        is_like_the_rest = " " in name and 2 * usual[styles[name]] > len(group) and not all(map(names.is_generic, own))
        return "@" not in name and names.is_metadata(" ".join(own)) and not is_like_the_rest

    kept = [name for name in group if not is_other(name)]
    return next(iter(blocks.blocks(profile, kept)), []) if len(kept) < len(group) else kept


def could_join(profile: Profile, name: str, group: list[str]) -> bool:
    return any(profile[name].vocabulary.keys() & profile[other].vocabulary.keys() for other in group)


def _joins(profile: Profile, name: str, core: list[str]) -> bool:
    found = profile.concord([name], core)
    if profile[name].size < 2 or not found.same or _is_their_majority(profile, name, core):
        return False
    is_like_them = abs(found.z) >= 2 and abs(found.kappa) > profile.concord(core, core).kappa / 2
    return is_like_them or profile[name].counts.sum() < ENOUGH_ROWS / 2


def _is_their_majority(profile: Profile, name: str, group: list[str]) -> bool:
    """Whether the column always sides with most of the others, as their agreed label would."""
    others = [other for other in group[:FEW_COLUMNS] if other != name]
    codes = profile.classes([name, *others], exact=True)
    own, theirs = codes[codes[:, 0] >= 0, :1], codes[codes[:, 0] >= 0, 1:]
    support = ((theirs[:, :, None] == theirs[:, None, :]).sum(axis=2) * (theirs >= 0)).max(axis=1)
    disputed = (support < (theirs >= 0).sum(axis=1)) & ~(theirs == own).all(axis=0).any()  # unless it is another's twin
    is_tested = len(others) > 2 and disputed.sum() >= ENOUGH_ROWS / 2
    return bool(is_tested and ((theirs == own).sum(axis=1) == support).all())


def is_idle(profile: Profile, name: str, voters: list[str]) -> bool:
    """Whether the others agree, and the column tells nothing of them. An annotator who swaps classes does."""
    others = [other for other in voters if other != name]
    if not 1 < len(others) < FEW_COLUMNS or (own := profile.concord([name], others)).pairs < _ENOUGH_PAIRS:
        return False
    theirs = profile.concord(others, others).kappa
    is_apart = theirs > 0.3 and own.kappa < theirs / 3
    return is_apart and 2 * sum(_follows(profile, name, one) for one in others) <= len(others)


def _follows(profile: Profile, name: str, other: str) -> bool:
    found = profile.agreement([name], other)
    return found.z > 2 * SURE and found.kappa > 0.2


def doubt_odd_columns(profile: Profile, spec: Spec, voters: list[str]) -> None:
    """Name the columns that are left out but may hold votes, and those that are read but stand apart."""
    users = Counter(value for name in voters for value in profile[name].vocabulary)
    is_measured = blocks.are_measured(profile, voters)
    for name in spec.inputs:
        column, is_plain = profile[name], not names.is_metadata(name)
        if column.size < 2 or names.plain(name) in ("label", *names.NOT_ANNOTATORS):
            continue
        is_alike = column.vocabulary.keys() <= users.keys() or (is_measured and is_plain and column.is_number)
        if is_alike or (is_plain and column.size <= len(users) + 1 and _follows(profile, name, voters[0])):
            fix = f"pass {spelt({'annotators': [*voters, name]})}" if is_alike else "spell its classes as the others do"
            spec.doubt(f"{name!r} is left out, as it is not like {quoted(voters, 3)}. If it is an annotator, {fix}.")
    for name in () if is_measured else voters:
        column = profile[name]
        if column.counts.sum() >= 5 and all(users[value] == 1 for value in column.vocabulary):
            why = f"its values, {quoted(column.values, 4)}, are not the others', so they count as classes of their own"
        elif (
            not names.of_annotators([name])
            and not names.is_numbered(name)
            and _is_their_majority(profile, name, voters)
        ):
            why = "always sides with the others' majority, as their agreed label would"
        else:
            continue
        without = spelt({"annotators": [other for other in voters if other != name]})
        spec.doubt(f"{name!r} is read as an annotator, but {why}. To leave it out, pass {without}.")
