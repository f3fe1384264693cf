"""Items that are only shown to a person. Unlike a model's inputs, some may be missing or unreadable."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.items import ImageSource, Shown
from softcrowd.readers import names
from softcrowd.readers.batches import whole_sheet
from softcrowd.readers.columns import check_roles, named
from softcrowd.readers.items import item_column
from softcrowd.readers.sheet import Sheet, cell_text
from softcrowd.readers.tidy import tidy_ids

_IMAGE_NAME = r"(?is)[^\n]+\.(?:png|jpe?g|gif|bmp|webp|tiff?|avif)(?:\?\S*)?|data:image/.*"
_SAMPLE = 1000  # rows, to tell what a column holds


def read_shown(path: str, given: Mapping[str, Any]) -> Shown:
    """Every column of the file, or those that ``given`` names by role. Of an id's rows, the first counts."""
    check_roles(given)
    sheet = whole_sheet(path, given)
    item = item_column(sheet, given) or next(iter(_image_columns(sheet.table)), None)
    if item is None:
        raise InputError(
            f"{sheet.name} has no item column that we know, among {quoted([*sheet.table, *sheet.raw], 30)}. "
            f"Set {option('columns.item')}."
        )
    roles = named(sheet, given)
    chosen = [column for role, column in roles.items() if role != "item"]
    ids = tidy_ids(sheet.table[item])
    table = sheet.table.assign(**_lists_of_words(sheet))
    table = table[[column for column in table if column in (chosen or table)]]
    embedded = [column for column in sheet.raw if column in (chosen or sheet.raw) and _holds_images(sheet.raw[column])]
    by_name = _image_columns(table) if "image" not in roles else [roles["image"]]
    columns = [sheet.raw[column] for column in embedded]
    columns += [table[column] for column in by_name if column in table and column not in embedded]
    texts = table.drop(columns=[item, *embedded], errors="ignore").rename(columns={"item": "input_item"})
    texts = texts.assign(item=ids).drop_duplicates("item")
    return Shown(sheet.name, texts, _by_item(ids, columns, Path(sheet.name).parent))


def has_bytes(path: str) -> bool:
    """Whether this is a Parquet file with a column of bytes, which the reader of votes leaves out."""
    if not Path(path).is_file():
        return False
    try:
        return any("binary" in str(field.type) for field in pq.read_schema(path))
    except pa.ArrowInvalid:
        return False


def carried_images(items: pd.DataFrame, folder: Path, column: str | None = None) -> dict[str, list[ImageSource]]:
    """The images that an export's own ``items`` name, in that ``column`` or in any. Paths start from ``folder``."""
    found = names.matching(items, [names.plain(column)]) if column else _image_columns(items)
    if len(found) > 1 and "item" in found:
        found.remove("item")
    return _by_item(items["item"], [items[name] for name in found], folder)


def _image_columns(table: pd.DataFrame) -> list[str]:
    """Those in which most filled cells are an image's name or address."""
    found = []
    for name, cells in table.head(_SAMPLE).astype("str").items():
        filled = cells[cells.fillna("") != ""]
        if len(filled) and filled.str.fullmatch(_IMAGE_NAME).mean() > 0.5:
            found.append(str(name))
    return found


def _holds_images(values: Iterable[Any]) -> bool:
    first = next((value for value in values if value is not None), None)
    return isinstance(first, bytes) or (isinstance(first, dict) and bool(first.keys() & {"bytes", "path"}))


def _lists_of_words(sheet: Sheet) -> dict[str, list[str]]:
    return {
        column: [" ".join(map(cell_text, words)) if isinstance(words, list) else "" for words in sheet.raw[column]]
        for column in names.matching(sheet.raw, names.TOKENS)
    }


def _by_item(ids: pd.Series, columns: list[Any], folder: Path) -> dict[str, list[ImageSource]]:
    images: dict[str, list[ImageSource]] = {}
    if columns:
        for item, *cells in zip(ids, *columns, strict=True):
            images.setdefault(item, [source for cell in cells if (source := _source(cell, folder))])
    return images


def _source(cell: Any, folder: Path) -> ImageSource | None:
    if isinstance(cell, dict):
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytes):
        return cell
    if not isinstance(cell, str) or not cell:
        return None
    # A path that starts with two slashes leads to another computer.
    is_address = "://" in cell or cell.replace("\\", "/").startswith(("//", "data:"))
    return cell if is_address else folder / cell
