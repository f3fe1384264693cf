"""What no real collection of votes looks like, whatever its layout, and what may be meant but is worth a word."""

import re

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import distinct
from softcrowd.readers import cells, choices, marks, names, scales, token_rows
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import tidy_label
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import is_tag

_PAIR = ["item", "annotator"]
_SAMPLE_VOTES = 20_000
_RATINGS = ("rating", "ratings", "score", "stars", "likert", "severity")
_WORD_SCALES = (
    "strongly disagree,disagree,somewhat disagree,neutral,neither agree nor disagree,somewhat agree,agree,"
    "strongly agree",
    "never,rarely,seldom,sometimes,often,usually,very often,always",
    "none,very low,low,medium,moderate,high,very high",
    "none,mild,moderate,severe,very severe",
    "very poor,very bad,poor,bad,fair,average,good,very good,excellent",
)


def check(reading: Reading, options: ReadOptions) -> None:
    """Raise the first grave doubt, unless the user has named the layout."""
    _check_repeats(reading, options)
    _check_sides(reading, options)
    if reading.scheme.picks_one:
        if not _are_no_classes(reading, options):
            _suggest_scheme(reading, options)
        _check_gold(reading, options)
    elif (
        reading.scheme is MULTILABEL
        and not options.scheme
        and reading.roles.get("label") in token_rows.tag_lists(reading.sheet)
    ):
        why = f"{reading.question!r} has a tag for each token, but not such as B-PER. If they mark spans, pass "
        reading.doubt(f"{why}{option('scheme', 'spans')}. For a class a token, save a row a token.", grave=True)
    for doubt in reading.doubts:
        if doubt.grave and not options.layout:
            raise InputError(f"{reading.sheet.name}: {doubt.message}{reading.shown()}")


def warn_of_doubts(reading: Reading) -> None:
    for note in reading.notes:
        warn(f"{reading.sheet.name}: {note}")
    for doubt in reading.doubts:
        warn(f"{reading.sheet.name}: {doubt.message}{reading.shown() if doubt is reading.doubts[-1] else ''}")


def _check_repeats(reading: Reading, options: ReadOptions) -> None:
    """A second vote often agrees with the first. A second tick never does, and is in the next row."""
    if reading.anonymous or options.keep_repeats or (lost := reading.repeated().mean()) < 0.05:
        return
    votes = reading.votes.iloc[:_SAMPLE_VOTES]
    again, follows = votes.duplicated(_PAIR), (votes[_PAIR] == votes[_PAIR].shift()).all(axis=1)
    is_plain = reading.rows is not None and not reading.tool and reading.scheme is SINGLE
    if is_plain and again.sum() > 2 and not votes.duplicated([*_PAIR, "label"]).any():
        several, answers = len(votes.loc[again.to_numpy(), _PAIR].drop_duplicates()), (~again).sum()
        reading.doubt(
            f"{several:,} of {answers:,} answers have several rows, each with another label. That looks like "
            f"multi-label data with a row a tick. {choices.for_several_labels()} If later rows correct earlier ones, "
            f"pass {option('layout', 'long')}, and the last counts.",
            grave=bool(follows.sum() == again.sum() and several >= 0.2 * answers),
        )
    elif lost > 0.5 and again.sum() > 1:
        has_rounds = any(names.has_word(name, (*names.ROUNDS, "date", "timestamp")) for name in reading.unread)
        reading.doubt(
            f"{lost:.0%} of the votes repeat an annotator's vote on an item, so most are lost. Check {option('item')} "
            f"and {option('annotator')}; several columns can name an item together. If the repeats are meant, "
            f"{option('keep_repeats', True)} counts them all.",
            grave=not reading.tool and (lost > 0.8 or not (options.item or has_rounds)),
        )


def _check_sides(reading: Reading, options: ReadOptions) -> None:
    """A study can have a few items and many people, but more often the two columns are the wrong way round."""
    item, annotator = reading.roles.get("item", ""), reading.roles.get("annotator", "")
    if (
        reading.tool
        or not annotator
        or options.item
        or options.annotator
        or names.says_annotator(annotator)
        or names.leaning(item) > 0
    ):
        return
    items, people = (len(distinct(reading.votes[role])) for role in _PAIR)
    if people >= 5 * items and people >= 20:
        other_way = f"{option('item', annotator)} {option('annotator', item)}"
        reading.doubt(
            f"it has {people:,} annotators, and only {items:,} items. If it is the other way round, pass {other_way}."
        )


def _are_no_classes(reading: Reading, options: ReadOptions) -> bool:
    """Whether the labels look like times, lists, probabilities, ids or measurements."""
    if options.classes:
        return False
    found = pd.Series(distinct(reading.votes["label"]), dtype="str")
    other_column = f"Pick another column with {option('label')}" if reading.rows is not None else "Check the columns"
    fix = f"{other_column}. If they are classes, list all with {option('classes')}."
    subject = f"{len(found):,} different labels, such as {quoted(found, 3)},"
    is_own = len(found) > max(scales.MOST_GRADES, 0.8 * len(reading.votes))
    if len(found) > 2 and cells.are_times(found):
        reading.doubt(f"{subject} look like dates or times. {fix}", grave=not options.label)
    elif _are_packed(found.iloc[:1000].tolist()):
        lists = f"If each is an item's votes, pass {option('layout', 'lists')} and name it with {option('label')}."
        reading.doubt(f"{subject} look like lists. {choices.for_several_labels()} {lists} {fix}", grave=True)
    elif scales.are_many_numbers(reading.votes["label"]):
        one, other = scales.pairs_of(reading.votes, cells.as_numbers(reading.votes["label"]))
        are_codes = (one == other).sum() > len(one) / 4 if len(one) else len(found) <= len(reading.votes) / 5
        if options.scheme or (are_codes and not (cells.as_numbers(found) % 1).any()):
            return False
        flag = options.scheme_hint
        why = f"{subject} look like probabilities, ids or measurements, not classes. {other_column}."
        raise InputError(
            f"{reading.sheet.name}: {why}\n  If they are measurements: {flag('numeric')}"
            f"\n  If they are classes: {flag('single')}"
        )
    elif is_own and not (options.label or options.scheme):
        reading.doubt(f"{subject} look like ids or free text. {fix}", grave=True)
    else:
        return False
    return True


def _are_packed(found: list[str]) -> bool:
    """Whether many labels are made of the same few pieces, as 1,1,0 and 0,1,0 are."""
    packed = [
        parts for name in found if len(parts := re.split(r"[|;,]", name)) > 1 and not re.fullmatch(r"-?\d+,\d+", name)
    ]
    pieces = {piece for parts in packed for piece in parts}
    if len(packed) < 2 or pieces <= set(found) or any(piece.startswith(" ") for piece in pieces):
        return False
    return len(pieces) < len(packed) or any(len(set(parts)) < len(parts) for parts in packed)


def _check_gold(reading: Reading, options: ReadOptions) -> None:
    votes = reading.votes
    gold = [value for value in votes["gold"].dropna().unique() if value]
    voted = {tidy_label(name).casefold() for name in (*votes["label"].unique(), *options.classes)} if gold else set()
    if gold and voted.isdisjoint(tidy_label(value).casefold() for value in gold) and not options.map:
        is_flag = {value.casefold() for value in gold} <= {"true", "false", "0", "1", "yes", "no"}
        reading.doubt(
            f"the gold in {reading.roles.get('gold', 'gold')!r} ({quoted(gold, 4)}) shares no class with the votes "
            f"({quoted(votes['label'].unique(), 4)}). Spell it as the votes do, or list all classes with "
            f"{option('classes')}.\n  If it is no gold: {option('no_gold', True)}",
            grave=is_flag or votes.loc[votes["gold"].notna(), "item"].nunique() > 2,
        )


def _suggest_scheme(reading: Reading, options: ReadOptions) -> None:
    """Votes that look like a scale or like spans, though nothing says so, are read as classes."""
    if options.scheme or reading.scheme.is_scale:
        return
    votes, flag = reading.votes.iloc[:_SAMPLE_VOTES], options.scheme_hint
    found = list(dict.fromkeys(map(tidy_label, votes["label"].unique())))
    scale = "the labels look like a scale, but are read as classes without an order. For a scale, pass "
    worded = [steps for one in _WORD_SCALES if {name.casefold() for name in found} <= set(steps := one.split(","))]
    is_rating = names.has_word(reading.question, _RATINGS) and not reading.doubts
    if len(found) > 1 and all(map(is_tag, found)) and any(label[:2] in ("B-", "I-") for label in found):
        reading.notes.append(f"the labels are read as classes, but look like tags. For spans, pass {flag('spans')}.")
    elif (offsets := marks.offset_columns(reading.sheet.table)) and names.first(reading.inputs, names.TEXT):
        reading.notes.append(f"{quoted(offsets)} look like offsets. If each row is a span, pass {flag('spans')}.")
    elif len(found) > 2 and worded:
        order = option("classes", sorted(found, key=lambda label: worded[0].index(label.casefold())))
        reading.notes.append(f"{scale}{flag('ordinal')}{'' if options.classes else ' ' + order}.")
    elif 2 < len(found) <= 2_000 and scales.are_steps(votes, found, is_named=is_rating):
        reading.notes.append(f"{scale}{flag('ordinal' if len(found) <= scales.MOST_STEPS else 'numeric')}.")
