"""CSV and its kin, with the separator found from the content."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.limits import MAX_BYTES
from softcrowd.readers.sheet import Sheet, grid

SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe", " ": "space"}
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 1_000_000, 200
_Rows = tuple[list[tuple[str, ...]], list[int]]


def read_delimited(text: str, name: str, encoding: str, separator: str | None) -> Sheet:
    csv.field_size_limit(MAX_BYTES)
    if hint := re.match(r'"?sep=(.)"?[^\r\n]*', text):  # Excel's way to name the separator
        separator, text = separator or hint[1], text[hint.end() :]
    by_name = {"\\t": "\t"} | {word: sign for sign, word in SEPARATORS.items()}
    separator = by_name.get(separator, separator) if separator else _sniff(text[:_SAMPLE_CHARACTERS], name)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{option('separator')} must be one character or a word such as tab, not {separator!r}.")
    form = f"{SEPARATORS.get(separator, repr(separator))}-separated {encoding}"
    return grid(name, form, *_rows(text, separator, name), "line")


def _sniff(sample: str, name: str) -> str:
    """The separator that gives most rows one width, and then the greatest width."""
    scores: dict[str, tuple[float, ...]] = {}
    for separator in SEPARATORS:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
            widths.update(len(row) for row in islice((row for row in rows if "".join(row).strip()), _SAMPLE_ROWS))
        split = [(round(count / widths.total(), 3), width) for width, count in widths.items() if width > 1]
        # Text is full of spaces, so they separate only where nothing else splits most rows.
        if split and (separator != " " or all(score[0] < 0.5 for score in scores.values())):
            scores[separator] = (round(1 - widths[1] / widths.total(), 1), *max(split))
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if len(ranked) > 1 and scores[ranked[0]] == scores[ranked[1]] and "\t" not in ranked[:2]:
        one, other = (SEPARATORS[sign] for sign in ranked[:2])
        raise InputError(
            f"{name} could be {one}-separated or {other}-separated. Say which: {option('separator', one)}."
        )
    return max(ranked, key=lambda sign: (scores[sign], sign == "\t"), default=",")


def _rows(text: str, separator: str, name: str) -> _Rows:
    try:
        return _parse(text, separator, name)
    except InputError:
        # Two harmless causes: spaces after a closing quote, and a TSV that never quotes.
        with suppress(InputError):
            return _parse(re.sub(rf'" +(?={re.escape(separator)}|\r|\n|$)', '"', text), separator, name)
        if separator == "\t":
            rows, lines = _parse(text, separator, name, quoting=csv.QUOTE_NONE)
            if len({len(row) for row in rows if len(row) > 1}) == 1:
                return rows, lines
        raise


def _parse(text: str, separator: str, name: str, **dialect: int) -> _Rows:
    rows, lines = [], []
    for line, row in numbered_rows(io.StringIO(text, newline=""), separator, name, **dialect):
        rows.append(tuple(row))  # the garbage collector stops visiting tuples of text, but not lists
        lines.append(line)
    return rows, lines


def numbered_rows(source: Iterable[str], separator: str, name: str, **dialect: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, after the line that it starts in."""
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True, **dialect)  # type: ignore[arg-type]
    line = 1
    try:
        for row in reader:
            if row:
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quote opens a field and is not closed at the field's end. "
            'Put the field in quotes, and write a quote inside it as "".'
        ) from None
