"""CoNLL text: a token a line, with its tags after it, and an empty line between sentences."""

import re

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.sheet import Sheet, distinct_names
from softcrowd.schemes.spans import is_tag

_NO_TAG = ("?", "")
_COMMENT = re.compile(r"# \w+ = |-DOCSTART-")
_SENTENCE_ID = re.compile(r"# (?:sent_id|sentence|id) = (.+)")
_SAMPLE_LINES = 500


def read_conll(text: str, name: str) -> Sheet | None:
    """The columns sentence and token, then the others. None if the text is not in this form."""
    lines = re.split(r"\r\n?|\n", text)
    separator = "\t" if any("\t" in line for line in lines[:_SAMPLE_LINES]) else None
    top = [line.split(separator) for line in lines[:_SAMPLE_LINES] if line.strip() and not _COMMENT.match(line)]
    tagged = [len(row) > 1 and _holds_a_tag(row[-1]) for row in top]
    has_header = bool(top) and not tagged[0]
    if sum(tagged) < max(1, 0.9 * (len(top) - 1)) or (has_header and names.matching(top[0], names.SENTENCE)):
        return None
    if has_header and names.matching(top[0], names.ITEM + names.ANNOTATOR):
        return None
    rows, count, sentence = {}, 0, None
    for number, line in enumerate(lines, start=1):
        if named := _SENTENCE_ID.match(line):
            count, sentence = count + 1, named[1].strip()
        elif not line.strip():
            sentence = None
        elif not _COMMENT.match(line):
            fields = [field.strip() for field in line.split(separator)]
            if len(fields) != len(top[0]):
                raise InputError(
                    f"{name}, line {number} has {len(fields)} fields, and the first token has {len(top[0])}. "
                    "Give each token the same number, with ? where someone gave no tag."
                )
            if has_header and fields == top[0]:
                continue
            if sentence is None:
                count += 1
                sentence = str(count)
            rows[number] = [sentence, fields[0], *("" if field in _NO_TAG else field for field in fields[1:])]
    others = top[0][1:] if has_header else [str(column) for column in range(2, len(top[0]) + 1)]
    columns = distinct_names(["sentence", "token", *others])
    return Sheet(name, "CoNLL", pd.DataFrame(list(rows.values()), list(rows), columns, dtype="str"), "line")


def _holds_a_tag(field: str) -> bool:
    return is_tag(field.strip()) or field.strip() in _NO_TAG
