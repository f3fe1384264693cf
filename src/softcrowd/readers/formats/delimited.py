"""CSV and its kin, with the separator found from the content."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.formats.decoding import start_of
from softcrowd.readers.formats.rows import Rows, parse
from softcrowd.readers.limits import MAX_BYTES, check_shape
from softcrowd.readers.sheet import Sheet, unheaded

SEPARATORS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe", " ": "space"}
_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 1_000_000, 200


def read_delimited(data: memoryview, name: str, encoding: str, separator: str | None) -> Sheet:
    """``data`` is in UTF-8, whatever ``encoding`` the file had."""
    csv.field_size_limit(MAX_BYTES)
    sample = start_of(data, _SAMPLE_CHARACTERS)
    if hint := re.match(r'"?sep=(.)"?[^\r\n]*', sample):  # Excel's way to name the separator
        separator, data = separator or hint[1], data[len(hint[0].encode()) :]
    by_name = {"\\t": "\t"} | {word: sign for sign, word in SEPARATORS.items()}
    separator = by_name.get(separator, separator) if separator else _sniff(sample, name)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{option('separator')} must be one character or a word such as tab, not {separator!r}.")
    form = f"{SEPARATORS.get(separator, repr(separator))}-separated {encoding}"
    rows = _rows(data, separator, name)
    check_shape(len(rows), max(rows.widths, default=0), name)
    return unheaded(name, form, rows.as_table(), "line")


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


def _rows(data: memoryview, separator: str, name: str) -> Rows:
    try:
        return parse(data, separator, name)
    except InputError:
        # Two harmless causes: spaces after a closing quote, and a TSV that never quotes.
        with suppress(InputError):
            tight = re.sub(rb'" +(?=%s|\r|\n|$)' % re.escape(separator.encode()), b'"', data)
            return parse(memoryview(tight), separator, name)
        if separator == "\t":
            rows = parse(data, separator, name, quotes=False)
            if len(rows.widths - {1}) == 1:
                return rows
        raise
