"""Open a file by its content, whatever its name: text in any encoding, JSON, xlsx or Parquet, gzipped or not."""

import codecs
import gzip
import io
import re
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.callers import option
from softcrowd.errors import InputError, unknown
from softcrowd.files import PathLike
from softcrowd.readers import limits
from softcrowd.readers.formats.delimited import read_delimited
from softcrowd.readers.formats.frames import read_frame
from softcrowd.readers.formats.records import read_json
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import SPACES, Sheet, cell_text, distinct_names, grid, trimmed

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]]|\[[^\n]*\]\s*\n\s*\[)')
_TITLED_JSON = re.compile(r'(?:[^\n"]*\n){1,5}?(?=\{\s*"[^"\n]*"\s*:|\[\s*\{\s*")')
_FORMATS = "Save it as CSV, TSV, xlsx, Parquet, JSON or JSON Lines."
_CHUNK = 1 << 24
Source: TypeAlias = PathLike | pd.DataFrame


def read_sheets(path: Source, options: ReadOptions) -> list[Sheet]:
    """The tables in a file: one, or a workbook's visible sheets. None is empty."""
    if isinstance(path, pd.DataFrame):
        return [read_frame(path)]
    name, data = str(path), _bytes(Path(path))
    if data.startswith(b"PAR1"):
        sheets = [_parquet(data, name)]
    elif data.startswith(b"PK\x03\x04"):
        sheets = _workbook(data, name, options.sheet)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old .xls workbook, or has a password. {_FORMATS}")
    else:
        text, encoding = decode(data, name, options.encoding)
        if not options.separator and _JSON_START.match(text[:10_000]):
            sheets = [read_json(text, name, encoding)]
        elif not options.separator and (title := _TITLED_JSON.match(text[:10_000])):
            body = "\n" * title[0].count("\n") + text[title.end() :].rstrip().removesuffix("```")
            sheets = [read_json(body, name, encoding)]
        else:
            sheets = [read_delimited(text, name, encoding, options.separator)]
    if not (sheets := [sheet for sheet in sheets if len(sheet.table)]):
        raise InputError(f"{name} is empty. Check that the export finished.")
    return sheets


def _bytes(path: Path) -> bytes:
    try:
        limits.check_bytes(path.stat().st_size, str(path))
        data = path.read_bytes()
        if not data.startswith(b"\x1f\x8b"):
            return data
        with gzip.open(io.BytesIO(data)) as packed:
            while packed.read(_CHUNK):  # measured before any of it is kept
                limits.check_bytes(packed.tell(), str(path))
        return gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Copy or export it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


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
            raise InputError(f"{name} is not a text file. {_FORMATS}")
        if candidate == "cp1252" and not encoding:
            candidate += f" (a guess: see {option('encoding')})"
        return text.replace("\x00", ""), candidate
    raise InputError(
        f"{name}, line {line}: not {' or '.join(candidates)} text. Give its {option('encoding')}. {_FORMATS}"
    )


def _parquet(data: bytes, name: str) -> Sheet:
    try:
        file = pq.ParquetFile(io.BytesIO(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns, name)
        limits.check_bytes(sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups)), name)
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError(f"{name} is a damaged or unfinished Parquet file. Copy or export it again.") from None
    columns, raw = {}, {}
    for title, column in zip(distinct_names(n.strip(SPACES) for n in table.column_names), table.columns, strict=True):
        kind = column.type
        if pa.types.is_nested(kind) or "binary" in str(kind):
            raw[title] = column.to_pylist()
        elif pa.types.is_integer(kind) or "string" in str(kind):
            columns[title] = column.cast(pa.large_string()).to_pandas()
        else:
            columns[title] = pd.Series([cell_text(value) for value in column.to_pylist()], dtype=object)
    cells = pd.DataFrame(columns, index=range(len(table))).set_axis(range(1, len(table) + 1))
    text = trimmed(cells)
    return Sheet(name, "Parquet", text.reindex(cells.index, fill_value="") if raw else text, raw=raw)


def _workbook(data: bytes, name: str, wanted: str | None) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()), name)
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            if wanted is not None and wanted not in book.sheetnames:
                raise InputError(f"{name}: {option('sheet')}: {unknown('sheet', wanted, book.sheetnames)}")
            sheets = []
            for page in [book[wanted]] if wanted else [p for p in book.worksheets if p.sheet_state == "visible"]:
                page.reset_dimensions()  # the stated size is often wrong
                rows, places, width = [], [], 0
                for place, row in enumerate(page.iter_rows(values_only=True), start=1):
                    limits.check_shape(place, width := max(width, len(row), 1), name)
                    if row:
                        rows.append([cell_text(value) for value in row])
                        places.append(place)
                sheets.append(grid(name, f"xlsx sheet {page.title!r}", rows, places, "row"))
            return sheets
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{name} is not a readable xlsx workbook ({error}). Unzip it if it is an archive. {_FORMATS}"
        ) from None
