"""The whole of an item's key. An id may restart in each batch, or need a second column such as the system."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import names
from softcrowd.readers.infer.crossings import MOST_CANDIDATES, best_answer, may_be_id
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import SLIPS, SURE, Profile
from softcrowd.readers.reading import SeveralQuestions, Ways, spelt, unsure
from softcrowd.readers.selection import gold_column
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec

_MOST_QUESTIONS = 50
_MOST_FIELDS = 50  # an object with more is another question's votes, and no input
_NOTABLE = 0.05  # of the votes; fewer repeats are slips or second thoughts


def by_item(profile: Profile, spec: Spec, options: ReadOptions) -> Spec:
    """Complete the spec of a table with a row an item, whose ``columns`` are known."""
    spec.gold = gold if (gold := gold_column(profile.sheet, options)) not in spec.columns else None
    rest = profile.others(spec.gold, *spec.columns)
    if profile.sheet.inherited and spec.item == [ROW]:  # that numbers the records' parents
        spec.sheet = replace(spec.sheet, table=spec.sheet.table.drop(columns=ROW, errors="ignore"))
    elif profile.repeats(spec.item):
        spec.item = spec.item if options.item else with_one_text(profile, spec, rest)
        spec.item = without_repeats(profile, spec, rest, options)
    maps = {name for family in names.nested_families(rest).values() if len(family) > _MOST_FIELDS for name in family}
    spec.inputs = [name for name in rest if name not in (*spec.item, ROW, *maps) and (profile[name].cells != "").any()]
    return spec


def with_one_text(profile: Profile, spec: Spec, columns: Sequence[str]) -> list[str]:
    """One id with two texts is two items. What else tells them apart, such as a batch, joins the key."""
    key = spec.item
    for name in columns:
        column = profile[name]
        is_named = bool(names.matching([name], names.ONLY_INPUTS))
        is_text = is_named or ((column.is_text or column.lists_texts) and not names.is_remark(name))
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
        if not (
            profile.per_vote(key, [name]) or (spec.layout == "long" and _has_whole_items(profile, key, [*key, name]))
        ):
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
    parts = [profile[name] for name in columns if name not in key and not names.is_answer(name)]
    for part in sorted(parts, key=lambda one: one.size):
        is_plain = part.size < profile[text].size and not (part.is_text or part.is_time)
        if is_plain and profile.conflicts([text], part.name) <= SLIPS and profile.determines([*key, part.name], [text]):
            return part.name if profile.size([*key, part.name]) <= 1.2 * profile.size([*key, text]) else None
    return None


def with_conditions(profile: Profile, spec: Spec, columns: Sequence[str]) -> list[str]:
    """A column such as the system splits each item's votes more evenly than chance, into parts that agree better."""
    key, answers = spec.item, [spec.label] if spec.label else columns
    for name in columns[:MOST_CANDIDATES]:
        if (
            names.is_metadata(name)
            or names.has_word(name, names.QUESTION + names.ROUNDS)
            or not may_be_id(profile, name)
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
    lost = profile.repeats(vote) if columns and (spec.annotator or is_matrix) else 0
    if lost < _NOTABLE or round(lost * profile.rows) < 2 or not (added := _telling_apart(profile, key, vote, columns)):
        return key
    answers = answers or [name for name in columns if name not in added]
    column = profile[added[0]]
    is_question = names.has_word(column.name, names.QUESTION) or _has_own_classes(profile, column.name, answers)
    if is_question and len(added) == 1 and column.size <= _MOST_QUESTIONS:
        ways = {value: {"where": (*options.where, f"{column.name}={value}")} for value in column.values}
        raise SeveralQuestions(profile.sheet, ways)
    finer = _joined(profile, [*key, *added[1:]], added[0])
    agrees_more = _agrees_more(profile, key, finer, answers)
    is_round = names.is_round(added[0]) and lost <= 0.8 and not agrees_more
    if not (options.item or is_round or is_matrix) and _has_whole_items(profile, key, finer):
        return finer
    if options.keep_repeats or is_round or (lost < 0.25 and lost * profile.rows < 10):
        return key
    is_sure = names.says_annotator(spec.annotator or "") and lost >= 0.5
    are_unlike = is_matrix and profile.agreement(key, answers[0]).z < 2  # rows on one item would agree
    if not options.item and (
        (is_matrix and lost >= 0.5) or (len(added) == 1 and (are_unlike or agrees_more or is_sure))
    ):
        return finer
    why = f"{lost:.0%} of the votes repeat an annotator's vote on an item, but they differ in {quoted(added)}."
    if options.item or options.layout or (len(added) > 1 and lost <= 0.5 and not agrees_more):
        spec.doubt(f"{why} If that is part of the item, pass {spelt({'item': finer})}.")
        return key
    offers: Ways = {"that is part of the item": {"item": finer}, "the last vote should count": {"item": key}}
    if len(added) == 1 and not is_matrix:
        offers[f"{added[0]!r} names the annotator"] = {"item": key, "annotator": added[0]}
    raise unsure(profile.sheet, f"{why} {option('where')} reads the rows of one value.", offers)


def _telling_apart(profile: Profile, key: list[str], vote: list[str], columns: list[str]) -> list[str]:
    """The fewest columns with which the columns of a ``vote`` identify nearly every row. None if there are no such."""
    few, added = _NOTABLE * profile.repeats(vote), list[str]()

    def may_join(name: str) -> bool:
        column, is_answer = profile[name], names.is_answer(name) or names.is_verdict(name)
        numbers_the_votes = vote != key and not profile.repeats([*key, name]) and profile.repeats([name]) < 0.5
        return column.filled == 1 and not (is_answer or column.is_time or column.has_fractions or numbers_the_votes)

    def cost(name: str) -> tuple:
        return (
            max(few, profile.repeats([*vote, *added, name])),
            profile.conflicts(key, name) > SLIPS,
            profile[name].size,
        )

    possible = list(filter(may_join, columns))
    while profile.repeats([*vote, *added]) > few:
        if not possible or len(added) == 4:
            return []
        added.append(min(possible, key=cost))
        possible.remove(added[-1])
    return added


def _has_whole_items(profile: Profile, key: Sequence[str], finer: Sequence[str]) -> bool:
    """Whether the few groups that ``finer`` splits fall into parts of several votes each. A corrected vote is alone."""
    before, after = ((np.bincount(profile.groups(one)) == 1).sum() for one in (key, finer))
    return bool(before == after) and profile.size(finer) <= (1 + SLIPS) * profile.size(key)


def _has_own_classes(profile: Profile, name: str, answers: Sequence[str]) -> bool:
    """Whether each value of the column has classes that no other has."""
    label = names.first(answers, names.LABEL) or next(iter(answers), None)
    if label is None or profile[label].size < 2 * profile[name].size or not profile[label].may_be_classes:
        return False
    return profile.determines([label], [name])
