"""Votes that look like a scale or like spans, though nothing says so. They are read as classes, with a hint."""

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.readers import names
from softcrowd.readers.layouts.marks import offset_columns
from softcrowd.readers.layouts.token_rows import tag_lists
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import tidy_label
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.spans import is_tag

_SAMPLE_VOTES = 20_000
_MOST_STEPS = 11  # a scale from 0 to 10
_MOST_VALUES = 2_000
_APART = 0.4  # of the disagreements between two classes that chance would give
_NEAR = 0.85  # of the squared distance between two different votes on different items
_SURE = 3.0  # standard errors
_RATINGS = {"rating", "ratings", "score", "stars", "likert", "severity"}
_WORD_SCALES = (
    "strongly disagree,disagree,somewhat disagree,neutral,neither agree nor disagree,somewhat agree,agree,"
    "strongly agree",
    "never,rarely,seldom,sometimes,often,usually,very often,always",
    "none,very low,low,medium,moderate,high,very high",
    "none,mild,moderate,severe,very severe",
    "very poor,very bad,poor,bad,fair,average,good,very good,excellent",
)


def check_tag_lists(reading: Reading, options: ReadOptions) -> None:
    """A tag for each token is a list too, but not one of ticks."""
    if reading.scheme is MULTILABEL and not options.scheme and reading.roles.get("label") in tag_lists(reading.sheet):
        reading.doubt(
            f"{reading.question!r} has a tag for each token, but not such as B-PER. If they mark spans, pass "
            f"{option('scheme', 'spans')}. For a class a token, save a row a token.",
            grave=True,
        )


def suggest_scheme(reading: Reading, options: ReadOptions) -> None:
    is_said = any(option("scheme", "numeric") in doubt.message for doubt in reading.doubts)
    if options.scheme or reading.scheme.is_scale or is_said:
        return
    votes = reading.votes.iloc[:_SAMPLE_VOTES]
    found = list(dict.fromkeys(map(tidy_label, votes["label"].unique())))

    flag = options.scheme_hint
    if len(found) > 1 and all(map(is_tag, found)) and any(label[:2] in ("B-", "I-") for label in found):
        reading.notes.append(f"the labels are read as classes, but look like tags. For spans, pass {flag('spans')}.")
    elif (offsets := offset_columns(reading.sheet.table)) and names.first(reading.inputs, names.TEXT):
        reading.notes.append(f"{quoted(offsets)} look like offsets. If each row is a span, pass {flag('spans')}.")
    elif steps := _word_scale(found):
        order = "" if options.classes else f" {option('classes', steps)}"
        reading.notes.append(_scale_note(f"{flag('ordinal')}{order}"))
    elif 2 < len(found) <= _MOST_VALUES and _are_numbers_on_a_scale(reading, votes, found):
        reading.notes.append(_scale_note(flag("ordinal" if len(found) <= _MOST_STEPS else "numeric")))


def _scale_note(flags: str) -> str:
    return f"the labels look like a scale, but are read as classes without an order. For a scale, pass {flags}."


def _word_scale(found: list[str]) -> list[str]:
    """The labels in order, if they are three or more steps of a well-known scale."""
    for scale in _WORD_SCALES:
        steps = scale.split(",")
        if len(found) > 2 and all(label.casefold() in steps for label in found):
            return sorted(found, key=lambda label: steps.index(label.casefold()))
    return []


def _are_numbers_on_a_scale(reading: Reading, votes: pd.DataFrame, found: list[str]) -> bool:
    """Numbers may merely name classes. On a scale, most disagreements are near misses."""
    try:
        steps = ORDINAL.in_order(found)
    except ValueError:
        return False
    if not _RATINGS.isdisjoint(names.words(reading.question)) and not reading.doubts:
        return True
    step = votes["label"].map({label: steps.index(tidy_label(label)) for label in votes["label"].unique()})
    before = step.groupby(votes["item"].to_numpy()).shift()
    differs = (before.notna() & (before != step)).to_numpy()
    if not differs.any():
        return False
    met = np.zeros((len(steps), len(steps)))
    np.add.at(met, (step[differs].to_numpy(), before[differs].to_numpy(int)), 1)
    shares, places = np.bincount(step) / len(step), np.arange(len(steps))
    squares = np.subtract.outer(places, places) ** 2
    due = np.outer(shares, shares) * (squares > 0)
    due *= met.sum() / due.sum()
    usual = np.average(squares, weights=due)
    error = np.sqrt(np.average((squares - usual) ** 2, weights=due) / met.sum())
    # Classes that are confused in pairs, such as 0 with 1 and 2 with 3, have neighbours that hardly ever meet.
    has_gap = any(np.diagonal(met + met.T, 1) < _APART * np.diagonal(due + due.T, 1) - _SURE)
    return not has_gap and np.average(squares, weights=met) < min(_NEAR * usual, usual - _SURE * error)
