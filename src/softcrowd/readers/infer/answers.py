"""Which columns of a long table hold answers. An input goes with the item, and a trait with the annotator."""

from collections.abc import Sequence

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import choices, marks, names, ticks
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SURE, Profile
from softcrowd.readers.reading import Ways, one_question, unsure
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.spec import Spec
from softcrowd.schemes.multilabel import MULTILABEL

_INPUTS = names.TEXT + names.TEXT_PAIR + names.IMAGE
_MOST_OPTIONS = 50
_ENOUGH_PAIRS = 45  # of votes on one item, to tell agreement from chance
_ENOUGH_ITEMS = 5  # with several votes, to be surprised that all agree
_VOTES_EACH = 3  # with fewer, an annotator may give one answer throughout by chance


def with_ticks_joined(profile: Profile, taken: Sequence[str | None]) -> Sheet:
    """The sheet with a column for each answer that had a 0/1 column an option."""
    sheet = profile.sheet
    if names.matching(sheet.table, ["label"]):
        return sheet
    columns = [name for name in profile.others(*taken) if not names.matching([name], names.ITEM + names.ANNOTATOR)]
    columns = [name for name in columns if name not in sheet.inherited and ticks.is_ticks(sheet.table[name])]
    groups = list(names.nested_families(columns).values())
    loose = [name for name in columns if not any(name in group for group in groups)]
    for group in groups + ([] if profile.has_ticks else ticks.one_hot_runs(sheet.table, loose)):
        sheet, _ = ticks.as_one_question(sheet, group)
    return sheet


def _is_trait(profile: Profile, spec: Spec, name: str) -> bool:
    who = spec.annotator
    if who is None or not profile.determines([who], [name]):
        return False
    return profile.rows >= _VOTES_EACH * profile[who].size or (
        names.says_annotator(name) and not names.has_word(name, names.LABEL)
    )


def are_all_ticks(profile: Profile, spec: Spec, rest: list[str]) -> bool:
    """Whether the answers are three or more 0/1 columns. One-hot columns have been joined by now."""
    if names.matching(rest, names.LABEL) or sum(profile[name].is_ticks for name in rest) < 3:
        return False
    answers = [name for name in profile.per_vote(spec.item, rest) or rest if profile[name].may_be_classes]
    answers = [name for name in answers if not names.is_metadata(name) and not _is_trait(profile, spec, name)]
    return len(answers) > 2 and all(profile[name].is_ticks for name in answers)


def tick_columns(profile: Profile, key: list[str], columns: list[str]) -> list[str]:
    """The run of 0/1 columns around those on which annotators differ. A 0/1 input elsewhere is not among them."""
    possible = [name for name in columns if profile[name].is_ticks and not names.is_verdict(name)]
    if len(digits := [name for name in possible if profile[name].is_number]) > 2 * (len(possible) - len(digits)):
        possible = [
            name for name in possible if name in digits or not profile[name].size
        ]  # not a flag of true or false
    differing = {name for name in possible if profile.conflicts(key, name)} or set(possible)
    places = profile.sheet.table.columns.get_indexer(pd.Index(possible))
    runs = pd.Series(possible, dtype=object).groupby(places - range(len(places))).agg(list)
    return [name for run in runs if differing & set(run) for name in run]


def choose(profile: Profile, spec: Spec, rest: list[str], of_votes: list[str]) -> str:
    """The column of answers. It differs within items and within annotators, and has classes that recur."""
    sheet, scheme = profile.sheet, spec.scheme
    rest = [name for name in rest if name not in sheet.inherited] or rest
    rest = [name for name in rest if not (profile[name].is_serial or name.startswith(("Input.", "INPUT:")))] or rest
    if len(rest) == 1:  # but not the reason, in a list of votes to buy that nobody has filled in
        return one_question(sheet, [name for name in rest if not (names.is_metadata(name) and profile[name].is_text)])
    of_votes = [name for name in of_votes if name in rest]
    if (
        scheme
        and scheme.empty_is_vote
        and (stated := [c for c in of_votes or rest if marks.is_of(sheet.table[c], scheme)])
    ):
        return one_question(sheet, stated)

    def may_answer(name: str) -> bool:
        column = profile[name]
        return column.may_be_classes or column.is_list or is_measured(name)

    def is_measured(name: str) -> bool:
        is_told = scheme is not None and not scheme.has_classes
        return profile[name].is_number and (is_told or profile.agreement(spec.item, name).z >= SURE)

    usual = profile.matching(rest, names.LABEL)
    sound = [
        name
        for name in usual
        if profile[name].size > 1 and profile[name].filled > 0.25 and not _is_shown(profile, spec, name)
    ]
    named = [name for name in sound if name in of_votes]
    if named and names.plain(names.leaf(named[0])) == "label":
        return named[0]
    possible = [name for name in of_votes if may_answer(name)]
    asked = [name for name in possible if not names.is_metadata(name) and not _is_trait(profile, spec, name)]
    asked = [name for name in asked if not choices.unreadable(sheet.table[name]) and not _is_order(profile, spec, name)]
    asked = [
        name
        for name in asked
        if profile[name].size <= _MOST_OPTIONS or profile[name].is_list or scheme or is_measured(name)
    ] or asked * (not usual)
    by_chance = _by_chance(profile, spec.item, asked)
    if named := [name for name in named if name in possible] or named:
        return _named(profile, spec, named, asked, by_chance)
    likely = [name for name in asked if name not in by_chance and name not in usual]
    usual = [name for name in usual if not _is_shown(profile, spec, name)] if possible or of_votes else usual
    if usual and not (likely and _gives_way(profile, spec, (sound or usual)[0], likely, is_sound=bool(sound))):
        return (sound or usual)[0]
    if not likely:
        steady = [name for name in rest if profile[name].may_be_classes and not names.matching([name], _INPUTS)]
        return one_question(sheet, possible or steady or of_votes or rest, sure=False)
    single = [name for name in likely if not choices.problem(sheet.table[name])]
    label = one_question(sheet, single if len(single) == 1 else likely)
    if left := [name for name in asked if name != label and name not in usual]:
        spec.doubt(
            f"the votes are taken from {label!r}, and {quoted(left)} is left out. To read all, pass "
            f"{option('questions', [label, *left])}."
        )
    return label


def _is_shown(profile: Profile, spec: Spec, name: str) -> bool:
    """A response that is judged, or a comment, is a text that hardly recurs on other items."""
    column = profile[name]
    return column.is_text and (not column.may_be_classes or column.size > max(5, profile.size(spec.item) / 2))


def _is_order(profile: Profile, spec: Spec, name: str) -> bool:
    """Such as the number of a trial: no annotator has one value twice."""
    return spec.annotator is not None and profile[name].is_number and profile.crossed([spec.annotator], name)


def _by_chance(profile: Profile, key: list[str], asked: list[str]) -> list[str]:
    """The columns in which an item's votes agree only by chance, while they surely agree in another."""
    found = {name: profile.agreement(key, name) for name in asked} if len(asked) > 1 else {}
    found = {name: one for name, one in found.items() if one.pairs >= _ENOUGH_PAIRS and one.chance < one.pairs}
    best = max((one.kappa for one in found.values() if one.z >= SURE), default=0)
    return [name for name, one in found.items() if best > 0.25 and one.z < 2 and one.kappa < min(0.1, best / 4)]


def _named(profile: Profile, spec: Spec, named: list[str], asked: list[str], by_chance: list[str]) -> str:
    """Columns that are named like votes, and differ within items."""
    sheet, label = profile.sheet, named[0]
    if len(named) > 1:
        return one_question(sheet, asked) if len(asked) > 1 else one_question(sheet, named, sure=False)
    others = [name for name in asked if name != label and name not in by_chance]
    if label in by_chance and others:
        why = f"{label!r} is named like the votes, but an item's annotators agree on it only by chance."
        raise unsure(sheet, why, _either(*others, label))
    if others:
        spec.doubt(
            f"the votes are taken from {label!r}, but {quoted(others)} may hold answers too. For those, pass "
            f"{option('label', others[0])}. To read them together, pass {option('questions', [label, *others])}."
        )
    return label


def _gives_way(profile: Profile, spec: Spec, label: str, likely: list[str], *, is_sound: bool) -> bool:
    """Whether a column that is named like the votes, but is the same for all of an item's, or absurd, holds none."""
    is_label = names.plain(label) == "label"
    agrees = any(profile.agreement(spec.item, name).z >= SURE for name in likely)
    is_alike = any(profile[label].vocabulary.keys() & profile[name].vocabulary.keys() for name in likely)
    is_absurd = not (is_sound or is_label) and (profile[label].size < 2 or profile[label].is_text)
    if not is_alike and (is_absurd or (agrees and not (is_sound and is_label))):
        return True
    why = f"{label!r} is the same for all votes on an item" if is_sound else f"{label!r} hardly holds any classes"
    why += f", while {quoted(likely)} differs."
    enough = _ENOUGH_PAIRS if is_label and is_sound and not is_alike else _ENOUGH_ITEMS
    if profile.rows - profile.size(spec.item) >= enough:
        raise unsure(profile.sheet, why, _either(*likely, label))
    spec.doubt(f"{why} If that holds the votes, pass {option('label', likely[0])}.")
    return False


def _either(*columns: str) -> Ways:
    return {f"{name!r} holds the votes": {"label": name} for name in columns}


def note_the_unread(profile: Profile, spec: Spec, others: list[str], options: ReadOptions) -> None:
    """Name what could be read too. Columns that many rows leave empty are ticks, though no row has two."""
    for name in others if options.questions else ():
        column = profile[name]
        if (
            name not in options.questions
            and not column.is_serial
            and column.is_number
            and not (names.is_metadata(name) or column.may_be_classes)
        ):
            numeric = option("scheme", f"{name}=numeric")
            spec.doubt(f"{name!r} has a number for each vote, and is left out. If it is a question, pass {numeric}.")
    if spec.scheme or spec.label not in profile.sheet.options:
        return
    labels = profile[str(spec.label)]
    if labels.filled < ticks.ANSWERED and not choices.problem(labels.cells):
        if options.questions:
            spec.scheme = MULTILABEL
        else:
            spec.doubt(
                f"{(labels.codes < 0).sum():,} rows tick no column of {spec.label!r}, and are left out. "
                f"To count them as votes for none, pass {option('scheme', 'multilabel')}."
            )
