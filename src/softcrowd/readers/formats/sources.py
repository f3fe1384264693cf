"""Open a file by its content, whatever its name: text in any encoding, JSON, xlsx or Parquet."""

import re
from typing import TypeAlias

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike
from softcrowd.readers.formats.archives import ZIP, Member, members
from softcrowd.readers.formats.conll import read_conll
from softcrowd.readers.formats.decoding import as_utf8
from softcrowd.readers.formats.delimited import read_delimited
from softcrowd.readers.formats.frames import read_frame, read_parquet
from softcrowd.readers.formats.records import Records, as_sheet, parse_json
from softcrowd.readers.formats.workbooks import FORMATS, read_workbook
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*\]\s*\n\s*\[)')
_TITLED_JSON = re.compile(r'(?:[^\n"]*\n){1,5}?(?=\{\s*"[^"\n]*"\s*:|\[\s*\{\s*")')
_CONLL_LINE = re.compile(r"[ \t]B-\w+\s")
_FIRST_BYTES = 10_000  # enough to tell the format
Source: TypeAlias = PathLike | pd.DataFrame


def read_sheets(path: Source | Member, options: ReadOptions) -> list[Sheet]:
    """The tables in a file: one, or a workbook's visible sheets. None is empty."""
    if isinstance(path, pd.DataFrame):
        return [read_frame(path)]
    files = [path] if isinstance(path, Member) else members(path)
    if len(files) > 1:
        raise InputError(f"{path} holds several files, {quoted((file.path for file in files), 4)}. Give one of them.")
    sheets = [as_sheet(table) if isinstance(table, Records) else table for table in read_tables(files[0], options)]
    if not len(sheets[0].table):
        raise empty(files[0].name)
    return sheets


def read_tables(file: Member, options: ReadOptions) -> list[Sheet | Records]:
    """The same, but JSON stays nested."""
    name, data = file.name, file.data
    tables: list[Sheet | Records]
    if data.startswith(b"PAR1"):
        tables = [read_parquet(data, name)]
    elif data.startswith(ZIP):
        tables = [*read_workbook(data, name, options.sheet)]
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook, or has a password. {FORMATS}")
    else:
        tables = [_text(*as_utf8(data, name, options.encoding), name, options)]
    if not (tables := [one for one in tables if len(one.values if isinstance(one, Records) else one.table)]):
        raise empty(name)
    return tables


def _text(data: bytes, encoding: str, name: str, options: ReadOptions) -> Sheet | Records:
    if b"\n```" in data[-9:]:  # as a chat model ends a table
        data = data.rstrip().removesuffix(b"```")
    start = data[:_FIRST_BYTES].decode(errors="ignore")
    if not options.separator and _JSON_START.match(start):
        return parse_json(data.decode(), name, encoding)
    if not options.separator and (title := _TITLED_JSON.match(start)):
        body = "\n" * title[0].count("\n") + data.decode()[title.end() :]
        return parse_json(body, name, encoding)
    if any(scheme.of_tokens for scheme in options.schemes.values()) and (conll := read_conll(data.decode(), name)):
        return conll
    try:
        return read_delimited(data, name, encoding, options.separator)
    except InputError as error:
        if not _CONLL_LINE.search(start):  # in CoNLL, a quote or a comma is a token
            raise
        raise InputError(f"{error} If the file is CoNLL, pass {option('scheme', 'spans')}.") from None


def empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Check that the export finished.")
