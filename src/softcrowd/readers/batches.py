"""Items from a file or from memory, a batch at a time, so that a large file is never all in memory."""

import codecs
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.columns import GOLD_LIKE, guessed
from softcrowd.readers.formats.archives import ZIP, Member
from softcrowd.readers.formats.frames import parquet_errors, read_frame, with_index_as_column
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import read_sheet
from softcrowd.readers.limits import unpacking
from softcrowd.readers.sheet import SPACES, Sheet, distinct_names

ROWS_A_BATCH = 4096
SMALL_BYTES = 4_000_000  # so much of a text file is loaded at once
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
    """Parquet streams, and so do large files of CSV or JSON Lines. Anything else is read whole, then cut."""
    if not isinstance(source, pd.DataFrame):
        if _is_parquet(source):
            return _parquet_batches(source, given)
        if _is_lined(Path(source)):
            return _text_batches(Path(source))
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


def _is_lined(path: Path) -> bool:
    """Whether it is a large text in which a line end outside quotes ends a row, as in CSV and JSON Lines."""
    if not path.is_file() or path.stat().st_size <= SMALL_BYTES:
        return False
    with unpacking(f"{path} is a damaged or unfinished compressed file"), xopen(path, "rb", threads=0) as content:
        first = content.readline(SMALL_BYTES).removeprefix(codecs.BOM_UTF8).strip()
    is_document = first.startswith((b"[", b"{")) and not (first.startswith(b"{") and first.endswith(b"}"))
    return not (is_document or first.startswith(ZIP) or b"\x00" in first or b"\r" in first)


def _text_batches(path: Path) -> Iterator[Batch]:
    """Each stretch of lines is loaded below the file's first rows, which show its header and its form."""
    top, lines_done = list[bytes](), 0
    with path.open("rb") as file, xopen(file, "rb", threads=0) as content:
        for lines in _stretches(content, str(path)):
            try:
                sheet = read_sheet(Member(str(path), PurePosixPath(path.name), b"".join(top + lines)))
            except InputError:
                read_sheet(path)  # to name the line as it is in the whole file
                raise
            table = sheet.table[sheet.table.index > len(top)]
            shift = lines_done - len(top)
            padding = {(line + shift, text): spaces for (line, text), spaces in sheet.padding.items()}
            for batch, _ in _cut(replace(sheet, table=table.set_axis(table.index + shift), padding=padding)):
                yield batch, file.tell() / path.stat().st_size
            lines_done += len(lines)
            top = top or lines[: table.index[:3][-1] - 1]


def _stretches(content: IO[bytes], name: str) -> Iterator[list[bytes]]:
    """Lines that hold whole rows. In CSV, the quote marks of those come in pairs."""
    with unpacking(f"{name} is a damaged or unfinished compressed file"):
        while lines := content.readlines(SMALL_BYTES) + list(islice(content, 3)):
            quotes = 0 if lines[-1].startswith(b'{"') else sum(line.count(b'"') for line in lines)
            while quotes % 2 and (line := content.readline()):
                lines.append(line)
                quotes += line.count(b'"')
            yield lines
