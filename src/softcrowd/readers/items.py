"""A user's items: texts, pairs, words, images or numeric features, perhaps with gold."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.ids import among
from softcrowd.readers import cells, names
from softcrowd.readers.columns import FORMS, GOLD_LIKE, InputColumns, choose_columns, named
from softcrowd.readers.keyed import item_ids, numbers
from softcrowd.readers.sheet import Sheet, cell_text


@dataclass
class ItemTable:
    """``table`` has item, gold (blank for none) and the inputs, under their standard names.

    ``source`` gives each item's position in ``sheet.table``: a sentence's words share one.
    """

    table: pd.DataFrame
    sheet: Sheet
    source: np.ndarray
    columns: InputColumns
    gold_column: str | None
    image_files: list[Path]

    @property
    def kind(self) -> str:
        return self.columns.kind

    @property
    def summary(self) -> str:
        gold = f", gold from {self.gold_column!r}" if self.gold_column else ""
        return f"Read {self.sheet.name}: {len(self.table):,} items; {self.columns}{gold}."

    def column(self, name: str, setting: str) -> pd.Series:
        """Another column of the file, with a value an item, indexed by place."""
        return self.sheet.table[self.sheet.find(name, setting)].iloc[self.source]


def check_known(voted: pd.Series, items: pd.Series, votes_file: str, items_file: str) -> None:
    if len(strays := voted[~among(voted, items)].unique()):
        raise InputError(
            f"{votes_file} has votes on {len(strays):,} items that {items_file} lacks: {quoted(strays, 5)}. Its own "
            f"ids look like {quoted(items.iloc[:3])}. Add the items, or set {option('columns.item')}."
        )


def item_column(sheet: Sheet, given: Mapping[str, Any]) -> str | None:
    return named(sheet, given).get("item") or names.first(sheet.table, names.ITEM)


def read_items(
    sheet: Sheet, given: Mapping[str, Any], *, ignore: Sequence[str] = (), numbered: bool = False
) -> ItemTable:
    """``given`` names columns by role. With ``numbered``, a file without ids is numbered by row."""
    item, columns = item_column(sheet, given), [*sheet.table, *sheet.raw]
    if not (item or numbered):
        raise InputError(
            f"{sheet.name} has no item column that we know, among {quoted(columns, 30)}. Set {option('columns.item')}."
        )
    ids = item_ids(sheet, item).tolist() if item else [f"row-{n + 1}" for n in range(len(sheet.table))]
    gold = named(sheet, given).get("gold") or names.first(columns, GOLD_LIKE)
    chosen = choose_columns(sheet, given, [item, gold])
    if chosen.form == "numbers" and "features" not in given:
        chosen = choose_columns(
            sheet, given, [item, gold, *(sheet.find(name, option("test.column")) for name in ignore)]
        )
    return read_inputs(sheet, ids, chosen, gold)


def read_inputs(
    sheet: Sheet, ids: Sequence[str], columns: InputColumns, gold: str | None = None, *, is_new: bool = False
) -> ItemTable:
    """The items of a sheet, which has one of the ``ids`` a row. If it ``is_new``, a text may be empty."""
    table = pd.DataFrame({"item": ids, "gold": sheet.table[gold].to_numpy() if gold in sheet.table else ""})
    source, files, first = np.arange(len(table)), list[Path](), columns.names[0]
    if columns.form == "tokens":
        table, source = _words(sheet, ids, first, gold)
    elif columns.form == "word":
        table["word"], table["sentence"] = sheet.table[first].to_numpy(), _filled(sheet, columns.names[1])
    elif columns.form == "image":
        table["image"], files = _images(sheet, first)
    elif columns.form == "vector":
        table["features"] = _vectors(sheet, first)
    elif columns.form == "numbers":
        table["features"] = list(_matrix(sheet, columns.names)[:, by_name(columns.names)])
    else:
        for role, name in zip(FORMS[columns.form][1], columns.names, strict=True):
            table[role] = _filled(sheet, name, may_be_empty=is_new)
    return ItemTable(table, sheet, source, columns, gold, files)


def by_name(columns: Sequence[str]) -> list[int]:
    """The order in which feature columns are kept, so that two files may order theirs differently."""
    return sorted(range(len(columns)), key=columns.__getitem__)


def _matrix(sheet: Sheet, columns: Sequence[str]) -> np.ndarray:
    written = [name for name in columns if name not in sheet.raw]
    parsed = numbers(sheet, written) if written else {}
    matrix = np.empty((len(sheet.table), len(columns)))
    for place, name in enumerate(columns):
        values = sheet.raw[name] if name in sheet.raw else parsed[name].to_numpy()
        matrix[:, place] = values if isinstance(values, np.ndarray) else np.nan
    if not np.isfinite(matrix).all():
        row, place = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(
            f"{sheet.place(sheet.table.index[row])}: {columns[place]!r} is not a finite number. "
            "Correct it, or leave the column out."
        )
    return matrix


def _filled(sheet: Sheet, column: str, *, may_be_empty: bool = False) -> np.ndarray:
    if column in sheet.raw:
        raise InputError(f"{sheet.name}: column {column!r} does not hold text. Name another with {option('columns')}.")
    if not may_be_empty and (blank := sheet.table[column] == "").any():
        raise InputError(f"{sheet.place(blank.idxmax())}: {column!r} is empty. Fill it in, or delete the item.")
    return sheet.table[column].to_numpy()


def _lists(sheet: Sheet, column: str) -> list[list[Any]]:
    """Parquet lists, JSON lists, or values with spaces between them."""
    if column in sheet.raw:
        return [value if isinstance(value, list) else [] for value in sheet.raw[column]]
    return [value if isinstance(value := cells.nested(cell), list) else cell.split() for cell in sheet.table[column]]


def _words(sheet: Sheet, ids: Sequence[str], tokens: str, gold: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    """A sentence a row becomes a word a row. The third word of sentence s1 is the item ``s1:2``."""
    rows, source = [], []
    all_tags = _lists(sheet, gold) if gold else [[]] * len(ids)
    for number, (sentence, words, tags) in enumerate(zip(ids, _lists(sheet, tokens), all_tags, strict=True)):
        if not words or len(tags) not in (0, len(words)):
            place = sheet.place(sheet.table.index[number])
            raise InputError(
                f"{place} has {len(words)} tokens and {len(tags)} gold tags. Give tokens, and a tag for each."
            )
        rows += [
            (f"{sentence}:{at}", cell_text(tags[at]) if tags else "", cell_text(w), sentence)
            for at, w in enumerate(words)
        ]
        source += [number] * len(words)
    return pd.DataFrame(rows, columns=["item", "gold", "word", "sentence"]), np.array(source)


def _vectors(sheet: Sheet, column: str) -> list[np.ndarray]:
    vectors: list[np.ndarray] = []
    for place, values in zip(sheet.table.index, _lists(sheet, column), strict=True):
        try:
            vector = np.array(values, dtype=float)
        except (TypeError, ValueError):
            vector = np.empty(0)
        if (
            vector.ndim != 1
            or not len(vector)
            or not np.isfinite(vector).all()
            or (vectors and len(vector) != len(vectors[0]))
        ):
            raise InputError(
                f"{sheet.place(place)}: {column!r} must be a list of finite numbers, of one length in all rows."
            )
        vectors.append(vector)
    return vectors


def _images(sheet: Sheet, column: str) -> tuple[list[bytes], list[Path]]:
    """Each image's file content, checked by decoding it. Paths start from the items file's folder."""
    from PIL import Image

    contents, files = [], []
    values = sheet.raw[column] if column in sheet.raw else _filled(sheet, column)
    for place, value in zip(sheet.table.index, values, strict=True):
        image: Any = (value.get("bytes") or value.get("path")) if isinstance(value, dict) else value
        what = repr(image) if isinstance(image, str) else "the image"
        try:
            if isinstance(image, str):
                files.append(Path(sheet.name).parent / image)
                image = files[-1].read_bytes()
            with Image.open(io.BytesIO(image)) as opened:
                opened.draft("RGB", (32, 32))
                opened.load()
        except (OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            reason = getattr(error, "strerror", None) or "it is not a readable image"
            raise InputError(
                f"{sheet.place(place)}: cannot open {what}: {reason}. Give image bytes, or a path "
                "from this file's folder. Addresses on the web are not fetched."
            ) from None
        contents.append(image)
    return contents, files
