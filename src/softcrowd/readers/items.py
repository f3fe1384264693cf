"""A user's items: texts, pairs, words, images or numeric features, perhaps with gold."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.keyed import item_ids, numbers
from softcrowd.readers.sheet import Sheet, bare, cell_text

_USUAL = {
    "text": names.TEXT,
    "text_pair": names.TEXT_PAIR,
    "tokens": names.TOKENS,
    "word": names.WORD,
    "sentence": names.SENTENCE,
    "image": names.IMAGE,
    "features": names.FEATURES,
}


@dataclass
class ItemTable:
    """``table`` has item, gold (blank for none) and the inputs of the ``kind``, under their standard names.

    ``source`` gives each item's position in ``sheet.table``: a sentence's words share one.
    """

    kind: str
    table: pd.DataFrame
    sheet: Sheet
    source: np.ndarray
    columns: str
    image_files: list[Path]

    def column(self, name: str, setting: str) -> pd.Series:
        """Another column of the file, with a value an item, indexed by place."""
        return self.sheet.table[self.sheet.find(name, setting)].iloc[self.source]


def read_items(
    sheet: Sheet, given: Mapping[str, Any], *, ignore: Sequence[str] = (), numbered: bool = False
) -> ItemTable:
    """``given`` names columns by role. With ``numbered``, a file without ids is numbered by row."""
    columns = [*sheet.table, *sheet.raw]
    found = {role: sheet.find(name, f"columns.{role}") for role, name in given.items() if isinstance(name, str)}
    item = found.get("item") or names.first(sheet.table, names.ITEM)
    if not (item or numbered):
        raise InputError(
            f"{sheet.name} has no item column that we know, among {quoted(columns, 30)}. Set columns.item."
        )
    ids = item_ids(sheet, item) if item else pd.Series([f"row-{n + 1}" for n in range(len(sheet.table))])
    gold = found.get("gold") or names.first(columns, (*names.GOLD, "label", "labels", "tags", "class", "target"))
    free = {bare(column): column for column in columns if column not in (item, gold)}
    guessed = {role: free[name] for role, usual in _USUAL.items() if (name := names.first(free, usual))}
    chosen = given.keys() & _USUAL.keys()
    roles = guessed | found
    kind = next((role for role in ("tokens", "word", "image", "features", "text") if role in (chosen or roles)), None)
    if not chosen and kind == "image" and "text" in roles and names.plain(roles["image"]) not in names.IMAGE[:4]:
        kind = "text"  # a column called "file" beside a text says where the text came from
    kind = kind or ("text" if chosen == {"text_pair"} and "text" in roles else "features")

    table = pd.DataFrame({"item": ids.to_numpy(), "gold": sheet.table[gold].to_numpy() if gold in sheet.table else ""})
    source, files, used = np.arange(len(table)), list[Path](), [roles.get(kind, "")]
    if kind == "text":
        for role in ("text", "text_pair")[: 1 + ("text_pair" in roles)]:
            table[role] = _filled(sheet, roles[role])
        kind, used = ("pair", [roles["text"], roles["text_pair"]]) if "text_pair" in roles else (kind, used)
    elif kind == "word":
        if "sentence" not in roles:
            raise InputError(f"{sheet.name} has a word a row, so it needs a sentence id. Set columns.sentence.")
        table["word"], table["sentence"], kind = (
            sheet.table[used[0]].to_numpy(),
            _filled(sheet, roles["sentence"]),
            "tokens",
        )
    elif kind == "tokens":
        table, source = _words(sheet, ids.tolist(), used[0], gold)
    elif kind == "image":
        table["image"], files = _images(sheet, used[0])
    elif isinstance(given.get("features"), list) or "features" not in roles:
        skipped = {sheet.find(name, "test.column") for name in ignore}
        listed = [sheet.find(name, "columns.features") for name in given.get("features", [])]
        used = listed or [
            c for c in free.values() if c in sheet.table and c not in skipped and _numeric(sheet.table[c])
        ]
        if not used:
            raise InputError(
                f"{sheet.name} has no text, tokens, image or numeric columns that we know, among "
                f"{quoted(columns, 30)}. "
                "Name one under `columns`."
            )
        used = sorted(used)  # so that a test file may order its columns differently
        table["features"] = list(numbers(sheet, used).to_numpy())
    else:
        table["features"] = _vectors(sheet, used[0])
    said = f"{kind} from {quoted(used)}" + f", gold from {gold!r}" * bool(gold)
    return ItemTable(kind, table, sheet, source, said, files)


def _numeric(cells: pd.Series) -> bool:
    """Mostly numbers. A stray word among them is then reported, rather than the column dropped."""
    return bool(pd.to_numeric(cells.str.replace(",", "."), errors="coerce").notna().mean() > 0.5)


def _filled(sheet: Sheet, column: str) -> np.ndarray:
    if column in sheet.raw:
        raise InputError(
            f"{sheet.name}: column {column!r} holds lists or bytes, not text. Name another under `columns`."
        )
    if (blank := sheet.table[column] == "").any():
        raise InputError(f"{sheet.place(blank.idxmax())}: {column!r} is empty. Fill it in, or delete the item.")
    return sheet.table[column].to_numpy()


def _lists(sheet: Sheet, column: str) -> list[list[Any]]:
    """Parquet lists, JSON lists, or values with spaces between them."""

    def parsed(cell: str) -> list[Any]:
        try:
            return value if cell.startswith("[") and isinstance(value := json.loads(cell), list) else cell.split()
        except (ValueError, RecursionError):
            return cell.split()

    if column in sheet.raw:
        return [value if isinstance(value, list) else [] for value in sheet.raw[column]]
    return [parsed(cell) for cell in sheet.table[column]]


def _words(sheet: Sheet, ids: list[str], tokens: str, gold: str | None) -> tuple[pd.DataFrame, np.ndarray]:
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
    for place, value in zip(sheet.table.index, sheet.raw.get(column) or _filled(sheet, column), strict=True):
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
                "from this file's folder."
            ) from None
        contents.append(image)
    return contents, files
