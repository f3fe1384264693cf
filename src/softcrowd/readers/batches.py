"""Items from a file or from memory, a batch at a time, so that a large file is never all in memory."""

import codecs
import csv
import gzip
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.columns import GOLD_LIKE, guessed
from softcrowd.readers.formats.delimited import numbered_rows, separator_of
from softcrowd.readers.formats.frames import parquet_errors, read_frame, with_index_as_column
from softcrowd.readers.formats.records import read_json
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import read_sheet
from softcrowd.readers.sheet import SPACES, Sheet, distinct_names, trimmed

ROWS_A_BATCH = 4096
SMALL_BYTES = 4_000_000  # a file this small is read whole, by the reader that forgives most
_HEAD_BYTES = 1 << 16
# A batch, and the share of its source that has been read with it.
Batch = tuple[Sheet, float]


def whole_sheet(source: Source, given: Mapping[str, Any]) -> Sheet:
    """All the items. ``given`` names columns by role."""
    if isinstance(source, pd.DataFrame):
        return _frame_sheet(source, "the item table", given)
    if _is_parquet(source):
        with parquet_errors(str(source)):
            return _frame_sheet(_to_frame(pq.read_table(source)), str(source), given)
    return read_sheet(source)


def batches(source: Source, given: Mapping[str, Any]) -> Iterator[Batch]:
    """Parquet streams, and so do large UTF-8 files of CSV or JSON Lines. Anything else is read whole, then cut."""
    if not isinstance(source, pd.DataFrame):
        if _is_parquet(source):
            return _parquet_batches(source, given)
        if Path(source).is_file() and Path(source).stat().st_size > SMALL_BYTES and (layout := _layout(Path(source))):
            return _text_batches(Path(source), layout)
    return _cut(whole_sheet(source, given))


def _cut(sheet: Sheet) -> Iterator[Batch]:
    for start in range(0, len(sheet.table), ROWS_A_BATCH):
        rows = slice(start, start + ROWS_A_BATCH)
        raw = {name: values[rows] for name, values in sheet.raw.items()}
        yield replace(sheet, table=sheet.table.iloc[rows], raw=raw), min(1, rows.stop / len(sheet.table))


def _frame_sheet(frame: pd.DataFrame, name: str, given: Mapping[str, Any], before: int = 0) -> Sheet:
    """Columns of numbers stay numbers, in ``raw``. No row is dropped, so that the result lines up with the input."""
    frame = with_index_as_column(frame)
    frame = frame.set_axis(distinct_names(str(title).strip(SPACES) for title in frame.columns), axis=1)
    textual = {names.first(frame, names.ITEM), names.first(frame, GOLD_LIKE), *guessed(list(frame)).values()}
    chosen = {names.plain(column) for role, column in given.items() if role != "features"}
    numeric = [
        title
        for title, kind in frame.dtypes.items()
        if kind.kind in "fiub" and title not in textual and names.plain(title) not in chosen
    ]
    sheet = read_frame(frame.drop(columns=numeric).reset_index(drop=True), name)
    table = sheet.table.reindex(range(1, len(frame) + 1), fill_value="")
    matrix = frame[numeric].to_numpy(float, na_value=np.nan)
    raw: dict[str, Any] = sheet.raw | dict(zip(numeric, matrix.T, strict=True))
    return replace(sheet, table=table.set_axis(table.index + before), raw=raw)


def _is_parquet(path: Source) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"PAR1"


def _to_frame(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    """The columns as they are stored, but for the row numbers that pandas stores with a filtered frame."""
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    if "__index_level_0__" in frame:
        return frame.set_index("__index_level_0__").rename_axis(None)
    return frame


def _parquet_batches(path: Source, given: Mapping[str, Any]) -> Iterator[Batch]:
    with parquet_errors(str(path)), pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        done = 0
        for batch in file.iter_batches(ROWS_A_BATCH):
            yield _frame_sheet(_to_frame(batch), str(path), given, done), (done + len(batch)) / file.metadata.num_rows
            done += len(batch)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], Any]]:
    """The file, and its content without gzip."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        yield file, gzip.GzipFile(fileobj=file) if packed else file


def _layout(path: Path) -> str | None:
    """ "jsonl", or the separator of a UTF-8 file whose first line is its header. None for any other file."""
    try:
        with _opened(path) as (_, content):
            decoder = codecs.getincrementaldecoder("utf-8-sig")()
            head = decoder.decode(content.read(_HEAD_BYTES))
            while chunk := content.read(SMALL_BYTES):
                decoder.decode(chunk)
    except (UnicodeError, OSError, EOFError):
        return None
    first = head.partition("\n")[0].strip()
    if first.startswith("{") and (first.endswith("}") or "\n" not in head):
        return "jsonl"
    if first.startswith(("{", "[")) or "\x00" in head:
        return None
    separator = separator_of(head)
    if separator in (None, " "):
        return None
    rows = [row for row in csv.reader(io.StringIO(head, newline=""), delimiter=separator or ",") if row][:-1]
    return separator if len({len(row) for row in rows}) == 1 and all(rows[0][1:]) else None


def _text_batches(path: Path, layout: str) -> Iterator[Batch]:
    with _opened(path) as (file, content):
        text = io.TextIOWrapper(content, "utf-8-sig", newline="")
        sheets = _json_sheets(text, str(path)) if layout == "jsonl" else _csv_sheets(text, str(path), layout)
        for sheet in sheets:
            yield sheet, file.tell() / path.stat().st_size


def _json_sheets(text: IO[str], name: str) -> Iterator[Sheet]:
    before, lines = 0, list(islice(text, ROWS_A_BATCH))
    while lines:
        following = list(islice(text, ROWS_A_BATCH))
        if sum(bool(line.strip()) for line in following) < 2:  # one record alone would be read as a document
            lines, following = lines + following, []
        # The blank lines give each record its true line number.
        yield read_json("\n" * before + "".join(lines), name, "utf-8")
        before, lines = before + len(lines), following


def _csv_sheets(text: IO[str], name: str, separator: str) -> Iterator[Sheet]:
    csv.field_size_limit(2**31 - 1)
    rows = numbered_rows(text, separator, name)
    header = next(rows)[1]
    titles = distinct_names(title.strip(SPACES) or f"column {n}" for n, title in enumerate(header, start=1))
    for first in rows:
        batch = dict(chain([first], islice(rows, ROWS_A_BATCH - 1)))
        cells = [_fitted(row, len(titles), f"{name}, line {line}") for line, row in batch.items()]
        yield Sheet(name, "CSV", trimmed(pd.DataFrame(cells, list(batch), titles, dtype=object)), "line")


def _fitted(row: list[str], width: int, place: str) -> Sequence[str]:
    if any(row[width:]):
        raise InputError(
            f"{place} has more fields than the header. Put quotes around a value that holds the separator."
        )
    return row[:width] + [""] * (width - len(row))
