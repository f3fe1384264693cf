"""Open a file by its content, whatever its name: text in any encoding, JSON, xlsx or Parquet."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.files import PathLike
from softcrowd.readers import limits
from softcrowd.readers.formats.archives import ZIP, Member, members
from softcrowd.readers.formats.conll import read_conll
from softcrowd.readers.formats.delimited import read_delimited
from softcrowd.readers.formats.frames import read_frame
from softcrowd.readers.formats.records import Records, as_sheet, parse_json
from softcrowd.readers.formats.workbooks import FORMATS, read_workbook
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, distinct_names, trimmed

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*\]\s*\n\s*\[)')
_TITLED_JSON = re.compile(r'(?:[^\n"]*\n){1,5}?(?=\{\s*"[^"\n]*"\s*:|\[\s*\{\s*")')
_CONLL_LINE = re.compile(r"[ \t]B-\w+\s")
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
        text, encoding = decode(data, name, options.encoding)
        if not options.separator and _JSON_START.match(text[:10_000]):
            tables = [parse_json(text, name, encoding)]
        elif not options.separator and (title := _TITLED_JSON.match(text[:10_000])):
            body = "\n" * title[0].count("\n") + text[title.end() :].rstrip().removesuffix("```")
            tables = [parse_json(body, name, encoding)]
        elif any(scheme.of_tokens for scheme in options.schemes.values()) and (conll := read_conll(text, name)):
            tables = [conll]
        else:
            tables = [_delimited(text, name, encoding, options.separator)]
    if not (tables := [one for one in tables if len(one.values if isinstance(one, Records) else one.table)]):
        raise empty(name)
    return tables


def _delimited(text: str, name: str, encoding: str, separator: str | None) -> Sheet:
    """In CoNLL, a quote or a comma is a token."""
    try:
        return read_delimited(text, name, encoding, separator)
    except InputError as error:
        if not _CONLL_LINE.search(text[:10_000]):
            raise
        raise InputError(f"{error} If the file is CoNLL, pass {option('scheme', 'spans')}.") from None


def empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Check that the export finished.")


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    head = data[:2000]
    if encoding:
        candidates = [encoding]
    elif marked := [found for mark, found in _BOMS.items() if data.startswith(mark)]:
        candidates = marked[:1]
    elif head.count(0) > len(head) / 4:
        candidates = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    else:
        # A file that is UTF-8 but for a few bytes is damaged. Read as cp1252, its good letters would turn bad.
        mostly_utf8 = data.startswith(codecs.BOM_UTF8) or not data.decode("utf-8", "ignore").isascii()
        candidates = ["utf-8"] if mostly_utf8 else ["utf-8", "cp1252"]
    for candidate in candidates:
        try:
            text = data.decode(candidate).lstrip("\ufeff").rstrip("\x1a\x00")
        except LookupError:
            raise InputError(
                f"Unknown {option('encoding')} {encoding!r}. Try utf-8, cp1252, cp1251 or shift_jis."
            ) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            continue
        if "\x00\x00" in text[:1000] or text.count("\x00") > len(text) / 100:
            raise InputError(f"{name} is not a text file. {FORMATS}")
        if candidate == "cp1252" and not encoding:
            candidate += f" (a guess: see {option('encoding')})"
        return text.replace("\x00", ""), candidate
    raise InputError(
        f"{name}, line {line}: not {' or '.join(candidates)} text. Give its {option('encoding')}. {FORMATS}"
    )


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError):
        raise InputError(f"{name} is a damaged or unfinished Parquet file. Copy or export it again.") from None


def _parquet(data: bytes, name: str) -> Sheet:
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
            columns[title] = pd.Series([cell_text(value) for value in column.to_pylist()], dtype=object)
    cells = pd.DataFrame(columns, index=range(len(table))).set_axis(range(1, len(table) + 1))
    padding: Padding = {}
    text = trimmed(cells, padding)
    return Sheet(name, "Parquet", text.reindex(cells.index, fill_value="") if raw else text, raw=raw, padding=padding)
