"""The classes of a question, and one spelling for each."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.ids import distinct, factorize
from softcrowd.readers.limits import MAX_CLASSES
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import check_classes, respelt, spellings, tidy_label
from softcrowd.schemes.scheme import Scheme

_UNIT = re.compile(r"(?i)\d ?(sec|min|hour|day|week|month|year|(?:[mck]?[mgl]|[kmg]b|[hsd])\b)")


def settle_classes(votes: pd.DataFrame, readings: Sequence[Reading], options: ReadOptions) -> list[str]:
    """The classes in order. The labels and the gold of ``votes`` get their spelling."""
    scheme = readings[0].scheme
    if not scheme.has_classes:
        if options.classes or options.map:
            raise InputError(
                f"{scheme.name.capitalize()} votes have no classes. Drop "
                f"{option('map' if options.map else 'classes')}, or pass "
                f"{option('scheme', 'ordinal')} if they are steps of a scale."
            )
        return []
    codes, used = factorize(votes["label"])
    written = Counter(dict(zip(used, np.bincount(codes).tolist(), strict=True))) + Counter(votes["gold"].dropna())
    counts = Counter({name: 0 for reading in readings for name in reading.classes if name not in options.missing})
    for label, count in written.most_common():
        for name in scheme.names(label):
            counts[name] += count
    declared = declared_names(scheme, options.classes)
    new, merged = _new_names(list(counts), readings[0].sheet.name, options), Counter[str]()
    for name, count in counts.items():
        merged[new[name]] += count
    spelt = spellings(merged, declared, options.keep_case)
    spelling = {name: spelt[new[name]] for name in counts}
    classes = scheme.classes(_in_order(spelling, declared, readings, options))
    for column in ("label", "gold"):
        labels = [scheme.respelt(label, spelling, classes) for label in distinct(votes[column]).tolist()]
        votes[column] = respelt(votes[column], labels)
    return classes


def _new_names(written: list[str], file: str, options: ReadOptions) -> dict[str, str]:
    """What ``map`` makes of each name. Of several questions, each has only some of its classes."""

    def form(name: str) -> str:
        return tidy_label(name) if options.keep_case else tidy_label(name).casefold()

    wanted, forms = {form(old): new for old, new in options.new_names.items()}, set(map(form, written))
    if not options.questions and (strays := [old for old in options.new_names if form(old) not in forms]):
        raise InputError(f"{file}: {option('map')}: {unknown('class', strays[0], written)}")
    return {name: wanted.get(form(name), name) for name in written}


def declared_names(scheme: Scheme, classes: Sequence[str]) -> list[str]:
    """Spans may be declared by their types or by their tags."""
    return list(dict.fromkeys(name for one in classes for name in scheme.names(scheme.parse([one]))))


def _in_order(
    spelling: dict[str, str], declared: list[str], readings: Sequence[Reading], options: ReadOptions
) -> list[str]:
    scheme, file = readings[0].scheme, readings[0].sheet.name
    found = list(dict.fromkeys(spelling.values()))
    if declared:
        if strays := [name for name in found if name not in set(declared)]:
            raise InputError(
                f"{_place(strays[0], spelling, readings)}: {quoted(strays)} is not among the classes "
                f"{quoted(declared, 20)}. "
                f"Add it to {option('classes')}, or to {option('missing')} if it means no vote."
            )
        return declared
    if not found:
        raise InputError(f"{file}: nobody has marked anything in {readings[0].columns}. Check {option('label')}.")
    votes = sum(len(reading.votes) for reading in readings)
    prose = len(found) > max(20, 0.8 * votes) and sum(name.count(" ") for name in found) > 2 * len(found)
    if len(found) > MAX_CLASSES or prose:
        raise InputError(
            f"{file}: {len(found):,} different labels in {votes:,} votes look like free text (the limit "
            f"is {MAX_CLASSES:,} classes). "
            f"Pick another column with {option('label')}, or list them with {option('classes')}."
        )
    if scheme.picks_one and (several := _several_labels(found)):
        raise InputError(
            f"{_place(several, spelling, readings)}: {several!r} is several labels. If it is one class, list all with "
            f"{option('classes')}.\n  If the votes are multi-label: {options.scheme_hint('multilabel')}"
        )
    try:
        if scheme.is_scale and len({unit[1].casefold() for name in found if (unit := _UNIT.search(name))}) > 1:
            raise ValueError(f"{quoted(found)} have different units, so their numbers do not order them")
        ordered = scheme.in_order(found)
    except ValueError as reason:
        raise InputError(
            f"{file}: the labels {reason}. List the steps of the scale from the lowest, with {option('classes')}. "
            f"One that is no step can go to {option('missing')}."
        ) from None
    check_classes(found)
    return ordered


def _several_labels(found: list[str]) -> str | None:
    known = set(found)
    for name in found:
        parts = [tidy_label(part.strip("[]'\" ")) for part in re.split(r"[|;,]", name)]
        are_known = set(parts) <= known or (re.search(r"\||[;,]\S", name) and known & set(parts))
        listed = name.startswith("['") or (are_known and not re.fullmatch(r"-?\d+,\d+", name))
        if len(parts) > 1 and listed:
            return name
    return None


def _place(name: str, spelling: dict[str, str], readings: Sequence[Reading]) -> str:
    """Where the class ``name`` first comes up."""
    for reading in readings:
        answers = reading.votes[["label", "gold"]]
        labels = pd.concat([answers["label"], answers["gold"].dropna()]).unique()
        written = [label for label in labels if name in map(spelling.get, reading.scheme.names(label))]
        if written:
            return reading.sheet.place(answers.isin(written).any(axis=1).idxmax())
    return readings[0].sheet.name
