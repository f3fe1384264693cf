"""What stands for no vote."""

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.ids import distinct
from softcrowd.readers.cells import NO_VALUE, OFTEN_MISSING, as_numbers
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import NUMBER, tidy_label

_CODES = {"-9", "-99", "-999", "-9999", "99", "999", "9999"}
_AMONG_NUMBERS = {".", "*", *map(str.casefold, NO_VALUE)}  # as statistics programs write a gap
_TOOL_WORDS = ("no annotation", "no label", "no answer", "not annotated", "none", "missing", "empty")


def missing_labels(reading: Reading, options: ReadOptions) -> set[str]:
    """NA, NaN, null and a -99 far from the scale are no vote, unless they are listed. Other suspects are named."""
    scheme, written = reading.scheme, set(distinct(reading.votes["label"]))
    given = {tidy_label(label) for label in options.missing}
    missing = {"", *options.missing, *(label for label in written if given and tidy_label(label) in given)}
    if scheme.empty_is_vote and not reading.by_token and NOTHING not in options.missing:
        missing.remove("")
    labels = written - missing - {"", *options.classes, *options.new_names}
    # Among ticks, "none" is an answer.
    words = {
        label for label in labels if _is_suspect(label) and not (scheme.empty_is_vote and label.casefold() == "none")
    }
    codes = _off_the_scale(reading, written - missing - words - {""}) & labels
    sure = {label for label in words if label in NO_VALUE or not scheme.has_classes}
    signs = {label for label in labels if label.casefold() in _AMONG_NUMBERS}
    if signs and (others := written - missing - signs - {""}) and all(map(NUMBER.fullmatch, others)):
        sure |= signs
    sure |= {label for label in codes if label.startswith("-9")}
    if sure:
        fix = f" If it is a class, list all with {option('classes')}." * scheme.has_classes
        reading.notes.append(f"{quoted(sorted(sure))} is read as no vote.{fix}")
    if suspects := sorted((words if options.classes else words | codes) - sure):
        reading.notes.append(
            f"{quoted(suspects)} is read as a {'class' if scheme.has_classes else 'number'}, but looks like no vote. "
            f"For no vote, pass {option('missing', [*options.missing, *suspects])}."
        )
    return missing | sure | (NO_VALUE - written - set(options.classes))


def _is_suspect(label: str) -> bool:
    folded = label.casefold()
    return folded in OFTEN_MISSING or (folded[:1] in "<[(" and folded[1:-1] in _TOOL_WORDS)


def _off_the_scale(reading: Reading, labels: set[str]) -> set[str]:
    """Codes such as -99, far from the other numbers, and a -1 that is no step of a scale like -1, 0, 1."""
    spelt = {label: label.removesuffix(".0") for label in labels}
    if {*_CODES, "-1"}.isdisjoint(spelt.values()):
        return set()
    others = pd.Series([name for name in spelt.values() if name not in (*_CODES, "-1")], dtype="str")
    numbers = as_numbers(others)
    odd = {label for label, name in spelt.items() if name in _CODES and not (numbers.abs() >= abs(int(name)) / 2).any()}
    if not reading.scheme.has_classes:  # a measurement may be -9
        return {label for label in odd if len(spelt[label].lstrip("-")) > 1}
    minus_one = {label for label, name in spelt.items() if name == "-1"}
    if minus_one and not (numbers < 0).any():
        is_most = reading.rows is None and reading.votes["label"].isin(minus_one).mean() > 0.5 and len(labels) > 2
        if is_most or (numbers > 1).any() or numbers.isna().sum() > 1:
            odd |= minus_one
    return odd
