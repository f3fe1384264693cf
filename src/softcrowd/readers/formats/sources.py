"""Open a file by its content, whatever its name: text in any encoding, JSON, xlsx or Parquet."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike
from softcrowd.readers import limits
from softcrowd.readers.formats.archives import ZIP, Member, members
from softcrowd.readers.formats.conll import read_conll
from softcrowd.readers.formats.decoding import as_utf8, start_of
from softcrowd.readers.formats.delimited import read_delimited
from softcrowd.readers.formats.frames import read_frame
from softcrowd.readers.formats.records import Records, as_sheet, parse_json
from softcrowd.readers.formats.workbooks import FORMATS, read_workbook
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, distinct_names, trimmed

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*\]\s*\n\s*\[)')
_TITLED_JSON = re.compile(r'(?:[^\n"]*\n){1,5}?(?=\{\s*"[^"\n]*"\s*:|\[\s*\{\s*")')
_CONLL_LINE = re.compile(r"[ \t]B-\w+\s")
_FIRST_CHARACTERS = 10_000  # enough to tell the format
Source: TypeAlias = PathLike | pd.DataFrame


def read_sheets(path: Source, options: ReadOptions) -> list[Sheet]:
    """The tables in a file: one, or a workbook's visible sheets. None is empty."""
    if isinstance(path, pd.DataFrame):
        return [read_frame(path)]
    files = members(path)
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
        tables = [_parquet(data, name)]
    elif data.startswith(ZIP):
        tables = [*read_workbook(data, name, options.sheet)]
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook, or has a password. {FORMATS}")
    else:
        tables = [_text(*as_utf8(data, name, options.encoding), name, options)]
    if not (tables := [one for one in tables if len(one.values if isinstance(one, Records) else one.table)]):
        raise empty(name)
    return tables


def _text(data: memoryview, encoding: str, name: str, options: ReadOptions) -> Sheet | Records:
    start = start_of(data, _FIRST_CHARACTERS)
    if not options.separator and _JSON_START.match(start):
        return parse_json(str(data, "utf-8"), name, encoding)
    if not options.separator and (title := _TITLED_JSON.match(start)):
        body = "\n" * title[0].count("\n") + str(data, "utf-8")[title.end() :].rstrip().removesuffix("```")
        return parse_json(body, name, encoding)
    if any(scheme.of_tokens for scheme in options.schemes.values()) and (conll := read_conll(str(data, "utf-8"), name)):
        return conll
    try:
        return read_delimited(data, name, encoding, options.separator)
    except InputError as error:
        if not _CONLL_LINE.search(start):  # in CoNLL, a quote or a comma is a token
            raise
        raise InputError(f"{error} If the file is CoNLL, pass {option('scheme', 'spans')}.") from None


def empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Check that the export finished.")


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError):
        raise InputError(f"{name} is a damaged or unfinished Parquet file. Copy or export it again.") from None


def _parquet(data: bytes, name: str) -> Sheet:
    import pyarrow.parquet as pq

    with parquet_errors(name):
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, name)
        limits.check_bytes(sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups)), name)
        table = file.read()
    columns, raw = {}, {}
    for title, column in zip(distinct_names(n.strip(SPACES) for n in table.column_names), table.columns, strict=True):
        kind = column.type
        if pa.types.is_map(kind):
            raw[title] = [None if pairs is None else dict(pairs) for pairs in column.to_pylist()]
        elif pa.types.is_nested(kind) or "binary" in str(kind):
            raw[title] = column.to_pylist()
        elif pa.types.is_integer(kind) or "string" in str(kind):
            columns[title] = column.cast(pa.large_string()).to_pandas()
        else:
            columns[title] = _spelt(column)
    cells = pd.DataFrame(columns, index=range(len(table))).set_axis(range(1, len(table) + 1))
    padding: Padding = {}
    text = trimmed(cells, padding)
    return Sheet(name, "Parquet", text.reindex(cells.index, fill_value="") if raw else text, raw=raw, padding=padding)


def _spelt(column: pa.ChunkedArray) -> pd.Series:
    """Each distinct value is spelt once, in the types that Arrow can hash."""
    try:
        coded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
    except pa.ArrowNotImplementedError:
        coded = None
    if coded is None or coded.indices.null_count:
        return pd.Series([cell_text(value) for value in column.to_pylist()], dtype=object)
    texts = pa.array([cell_text(value) for value in coded.dictionary.to_pylist()], pa.large_string())
    return texts.take(coded.indices).to_pandas()
