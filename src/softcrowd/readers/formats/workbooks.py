"""The sheets of an xlsx workbook, as a person sees them."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, unknown
from softcrowd.readers import limits
from softcrowd.readers.sheet import Sheet, cell_text, grid

FORMATS = "Save it as CSV, TSV, xlsx, Parquet, JSON or JSON Lines."
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_NEARBY_ROWS = 200


def read_workbook(data: bytes, name: str, wanted: str | None) -> list[Sheet]:
    import openpyxl
    from openpyxl.utils import range_boundaries

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            limits.check_bytes(sum(member.file_size for member in archive.infolist()), name)
            with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
                if wanted is not None and wanted not in book.sheetnames:
                    raise InputError(f"{name}: {option('sheet')}: {unknown('sheet', wanted, book.sheetnames)}")
                sheets = []
                for page in [book[wanted]] if wanted else [p for p in book.worksheets if p.sheet_state == "visible"]:
                    rows = _filled_rows(page, name)
                    # openpyxl lists merged cells only in its slow mode, which keeps an object for every cell.
                    merged = _MERGED.findall(archive.read(page._worksheet_path))
                    _fill_merged(rows, (range_boundaries(span.decode()) for span in merged))
                    sheets.append(grid(name, f"xlsx sheet {page.title!r}", list(rows.values()), rows, "row"))
                    sheets[-1].title = page.title
                return sheets
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{name} is not a readable xlsx workbook or zip archive ({error}). {FORMATS}") from None


def _filled_rows(page: Any, name: str) -> dict[int, list[str]]:
    """Rows by their number. Cells that only carry a format do not count, however far away they are."""
    page.reset_dimensions()  # the stated size is often wrong
    rows, width = {}, 0
    for place, row in enumerate(page.iter_rows(values_only=True), start=1):
        end = len(row)
        if not end or row.count(None) == end:
            continue
        while row[end - 1] is None:
            end -= 1
        rows[place] = [cell_text(value) for value in row[:end]]
        limits.check_shape(len(rows), width := max(width, end), name)
    return rows


def _fill_merged(rows: dict[int, list[str]], spans: Iterable[tuple[int, int, int, int]]) -> None:
    """A merged cell holds for all its rows. It holds for all its columns too, unless it is a title over them."""
    places = list(rows)
    for left, top, right, bottom in spans:
        value = "".join(rows.get(top, [])[left - 1 : left])
        if not value:
            continue
        first, last = bisect_left(places, top), bisect_right(places, bottom)
        nearby = places[max(0, first - _NEARBY_ROWS) : last + _NEARBY_ROWS]
        if right > left and not any(value in rows[place][left:right] for place in nearby):
            right = left
        for place in places[first:last]:
            row = rows[place]
            row += [""] * (right - len(row))
            row[left - 1 : right] = [value] * (right - left + 1)
