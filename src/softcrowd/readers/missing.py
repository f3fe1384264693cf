"""What stands for no vote."""

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.ids import distinct
from softcrowd.readers.choices import NOTHING
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import NUMBER, tidy_label

_NOT_A_NUMBER = {"na", "nan", "#n/a", "<na>"}
OFTEN_MISSING = {*_NOT_A_NUMBER, "n/a", "null", "none", "-", "--", "?", "skip", "skipped", "missing", "(blank)"}
_CODES = {"-9", "-99", "-999", "-9999", "99", "999", "9999"}
_TOOL_WORDS = ("no annotation", "no label", "no answer", "not annotated", "none", "missing", "empty")


def missing_labels(reading: Reading, options: ReadOptions) -> set[str]:
    """A class may really be called NA, so that is believed only among numbers. Any other suspect is only named."""
    written = set(distinct(reading.votes["label"]))
    given = {tidy_label(label) for label in options.missing}
    missing = {"", *options.missing, *(label for label in written if given and tidy_label(label) in given)}
    if reading.scheme.empty_is_vote and not reading.by_token and NOTHING not in options.missing:
        missing.remove("")
    labels = written - missing - {""}
    suspects = {label for label in labels if _is_suspect(label)} - set(options.classes)
    if reading.scheme.empty_is_vote:  # there "none" is an answer
        suspects = {label for label in suspects if label.casefold() != "none"}
    if not reading.scheme.has_classes:
        return _missing_numbers(reading, labels, suspects) | missing
    if suspects and reading.rows is None:
        numbers = [NUMBER.fullmatch(label) for label in labels - suspects]
        if numbers and all(numbers) and {label.casefold() for label in suspects} <= _NOT_A_NUMBER:
            reading.notes.append(
                f"{quoted(suspects)} among numbers is read as no vote. {option('classes')} can list it."
            )
            return missing | suspects
    if not options.classes:
        suspects |= _odd_numbers(reading, labels - suspects)
    if suspects:
        reading.notes.append(
            f"{quoted(sorted(suspects))} is read as a class, but looks like no vote. For no vote, pass "
            f"{option('missing', [*options.missing, *sorted(suspects)])}."
        )
    return missing


def _missing_numbers(reading: Reading, labels: set[str], suspects: set[str]) -> set[str]:
    if suspects:
        reading.notes.append(f"{quoted(sorted(suspects))} among numbers is read as no vote.")
    sizes = pd.to_numeric(pd.Series(list(labels - _CODES), dtype="str").str.replace(",", "."), errors="coerce").abs()
    if codes := sorted(code for code in labels & _CODES if sizes.max() < abs(int(code)) / 2):
        reading.notes.append(
            f"{quoted(codes)} is read as a number, but looks like no vote. "
            f"For no vote, pass {option('missing', codes)}."
        )
    return suspects


def _is_suspect(label: str) -> bool:
    folded = label.casefold()
    return folded in OFTEN_MISSING or (folded[:1] in "<[(" and folded[1:-1] in _TOOL_WORDS)


def _odd_numbers(reading: Reading, labels: set[str]) -> set[str]:
    """Codes such as -99, far from the scale, and a -1 that is no step of one like -1, 0, 1."""
    if len(labels) > 1000:
        return set()
    spelt = {label: tidy_label(label) for label in labels}
    whole = [int(name) for name in spelt.values() if name.removeprefix("-").isdecimal() and len(name) < 10]
    others = [number for number in whole if number != -1 and str(number) not in _CODES]
    odd = {
        label for label, name in spelt.items() if name in _CODES and all(abs(n) < abs(int(name)) / 2 for n in others)
    }
    minus_one = {label for label, name in spelt.items() if name == "-1"}
    if minus_one and min(others, default=0) >= 0:
        fills_the_gaps = (
            reading.rows is None and reading.votes["label"].isin(minus_one).mean() > 0.5 and len(labels) > 2
        )
        if fills_the_gaps or max(others, default=0) > 1 or len(labels) - len(whole) > 1:
            odd |= minus_one
    return odd
