"""The inputs that a model learns from or predicts on, from whatever a user has."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, counted, quoted, warn
from softcrowd.files import is_path
from softcrowd.ids import texts
from softcrowd.pictures import visible
from softcrowd.question import Question
from softcrowd.readers import names
from softcrowd.readers.batches import batches, whole_sheet
from softcrowd.readers.columns import (
    FORMS,
    GOLD_LIKE,
    InputColumns,
    check_roles,
    guessed,
    match_columns,
    numeric_columns,
)
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.items import ItemTable, by_name, item_column, read_inputs, read_items
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_ids

ItemsSource: TypeAlias = Source | pd.Series | np.ndarray | Sequence[Any] | Mapping[Any, Any]
_IMAGE_NAME = r"(?i).+\.(?:png|jpe?g|gif|bmp|webp|tiff?)"
_FEWEST_WORDS = 3  # in a typical cell of a column of prose
_ROW_NUMBERS = ("column1", "unnamed0")  # what a saved DataFrame's index is called when it is read


def training_items(source: ItemsSource | None, votes: Question, given: Mapping[str, Any]) -> ItemTable:
    """The items for `fit`: from ``source``, or else the inputs that the export carries."""
    check_roles(given)
    if source is None:
        sheet = carried_sheet(votes)
    else:
        table = source if _is_table(source) else _as_frame(source, None)
        if isinstance(table, pd.DataFrame) and not (names.first(map(str, table), names.ITEM) or "item" in given):
            table = table.rename_axis("item")
        sheet = whole_sheet(table, given)
    if not given.keys() - {"item", "gold"}:
        item = item_column(sheet, given)
        for role, column in _by_content(sheet, item).items():
            if column == item:  # under the ids' name, the model would take new items' ids for their input
                sheet, column = replace(sheet, table=sheet.table.assign(**{role: sheet.table[item]})), role
            given = {**given, role: column}
    ignore = names.matching(sheet.table, _ROW_NUMBERS)
    if source is None and len(sheet.table.columns) == 1 and not given:
        raise InputError(
            f"{sheet.name} has votes, but no texts, images or features to learn from. Give them with {option('items')}."
        )
    read = read_items(sheet, given, ignore=ignore)
    if source is None and read.columns.form == "numbers" and "features" not in given:
        warn(
            f"{sheet.name} has no texts or images, so the model learns from its numeric columns "
            f"{quoted(read.columns.names)}. If some only describe the votes, choose with {option('columns.features')}."
        )
    return read


def carried_sheet(votes: Question) -> Sheet:
    return Sheet(votes.names[0], "", votes.items.set_axis(votes.items["item"].rename(None)), "item")


def _by_content(sheet: Sheet, item: str | None) -> dict[str, str]:
    """Where no column has a usual name: the one column of image names or of prose. That may be the ids themselves."""
    if guessed([column for column in (*sheet.table, *sheet.raw) if column != item]).keys() - {"text_pair"}:
        return {}
    nested = {column.rpartition(".")[2]: column for column in sheet.table if "." in column}
    if "text" in (roles := guessed(list(nested))):  # such as example.premise and example.hypothesis
        return {role: nested[roles[role]] for role in FORMS["pair"][1] if role in roles}
    head = sheet.table.iloc[:1000]
    found = {}
    for column in head:
        if head[column].str.fullmatch(_IMAGE_NAME).all():
            found[column] = "image"
        elif head[column].str.split().str.len().median() >= _FEWEST_WORDS and head[column].nunique() > len(head) / 2:
            found[column] = "text"
    if item in found and (len(found) > 1 or _has_numbers(sheet, item)):
        del found[item]
    if len(found) > 1:
        first, role = next(iter(found.items()))
        raise InputError(
            f"{sheet.name}: any of {quoted(found)} could be the input. "
            f"Name it, as in {option(f'columns.{role}', first)}."
        )
    return {role: column for column, role in found.items()}


def _has_numbers(sheet: Sheet, item: str | None) -> bool:
    others = [
        column for column in (*sheet.table, *sheet.raw) if column != item and names.plain(column) not in GOLD_LIKE
    ]
    return len(numeric_columns(sheet, others)) > 1


def _is_table(source: object) -> bool:
    return is_path(source) or isinstance(source, pd.DataFrame)


def _as_frame(source: Any, trained: InputColumns | None) -> pd.DataFrame:
    """A list, array, Series or dict with an input an item, as a table with the usual column names."""
    if isinstance(source, Mapping):
        source = pd.Series(list(source.values()), list(source), dtype=object)
    if hasattr(source, "toarray"):
        source = source.toarray()
    if not isinstance(source, pd.Series | np.ndarray | Sequence) or isinstance(source, bytes) or not len(source):
        raise InputError("items must be a path, a DataFrame, or a list, Series or array that is not empty.")
    index = source.index if isinstance(source, pd.Series) else pd.RangeIndex(len(source))
    values = [_image_bytes(value) for value in source]
    kind = trained.kind if trained else _kind_of(values)
    if kind == "pair":
        if not all(isinstance(value, tuple | list | np.ndarray) and len(value) == 2 for value in values):
            raise InputError("The model reads pairs of texts, so each item must be a pair such as ('one', 'other').")
        return pd.DataFrame(values, index, list(FORMS["pair"][1]))
    return pd.DataFrame({kind: pd.Series(values, index, dtype=object)})


def _image_bytes(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not hasattr(value, "getbands"):  # not a Pillow image
        return value
    visible(value).save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def _kind_of(values: Sequence[Any]) -> str:
    first = values[0]
    if isinstance(first, str):
        return "image" if pd.Series(texts(values)).str.fullmatch(_IMAGE_NAME).all() else "text"
    if isinstance(first, bytes):
        return "image"
    if isinstance(first, tuple | list | np.ndarray) and len(first) and isinstance(first[0], str):
        return "pair" if isinstance(first, tuple) else "tokens"
    return "features"


def new_items(
    source: ItemsSource, trained: InputColumns, width: int | None, given: Mapping[str, Any]
) -> Iterator[tuple[pd.DataFrame, float]]:
    """Batches of item and inputs, in the source's order, each with the share of the source that has been read.

    Rows of a file without ids count from 1. In memory, the index gives the ids.
    """
    check_roles(given)
    table = as_table(source, trained)
    done, empty, columns, sentences = 0, 0, None, _Sentences()
    for sheet, share in batches(table, given):
        if columns is None:
            item = item_column(sheet, given)
            columns = match_columns(sheet, trained, given, item)
        sheet = _with_columns(sheet, [*columns.names, *([item] if item else [])])
        ids = batch_ids(table, sheet, item, done)
        done += len(ids)
        if columns.form == "tokens":  # ids may repeat, and sentences must not run together
            read = read_inputs(sheet, ids, columns)
            yield read.table.assign(sentence=read.source), share
        elif columns.form == "word":
            if len(whole := sentences.finished(read_inputs(sheet, ids, columns).table, sheet.name)):
                yield whole, share
        elif len(ids):
            read = read_inputs(sheet, ids, columns, is_new=True)
            empty += (read.table.filter(FORMS["pair"][1]) == "").any(axis=1).sum()
            yield _in_trained_order(read, trained, width), share
    if empty:
        warn(f"{sheet.name} has {counted(empty, 'item')} with an empty text. The model predicts on that as it is.")
    if sentences.waiting is not None:
        yield sentences.waiting, 1.0
    if not done:
        raise InputError(f"{'The DataFrame' if isinstance(table, pd.DataFrame) else table} has no items.")


def as_table(source: ItemsSource, trained: InputColumns | None) -> Any:
    return source if _is_table(source) else _as_frame(source, trained)


def batch_ids(table: Source, sheet: Sheet, item: str | None, before: int) -> list[str]:
    """Those of the ``sheet``, which is the batch of ``table`` after ``before`` rows."""
    if item:
        return tidy_ids(sheet.table[item]).tolist()
    rows = range(before, before + len(sheet.table))
    return texts(table.index[rows.start : rows.stop]) if isinstance(table, pd.DataFrame) else [str(n + 1) for n in rows]


def ids_as_given(source: ItemsSource, ids: pd.Series) -> pd.Index:
    """The text ``ids`` of ``new_items``, in the type that they had if the source is in memory."""
    candidates: list[Any] = [range(len(ids))] if isinstance(source, np.ndarray | list | tuple) else []
    if isinstance(source, pd.DataFrame | pd.Series):
        candidates.append(source.index)
    if isinstance(source, pd.DataFrame):
        candidates[:0] = [source[name] for name in source if names.plain(str(name)) in names.ITEM]
    return pd.Index(next((one for one in candidates if texts(one) == ids.tolist()), ids), name="item")


def _with_columns(sheet: Sheet, columns: Sequence[str]) -> Sheet:
    """A batch of JSON records may all lack a key. That reads as blanks."""
    lacking = {name: "" for name in columns if name not in sheet.table and name not in sheet.raw}
    return replace(sheet, table=sheet.table.assign(**lacking)) if lacking else sheet


def _in_trained_order(read: ItemTable, trained: InputColumns, width: int | None) -> pd.DataFrame:
    """The n-th feature of the new items stands for the n-th of the training file, whatever either is called."""
    if width is None:
        return read.table
    features = np.stack(read.table["features"])
    if features.shape[1] != width:
        raise InputError(
            f"{read.sheet.place(read.sheet.table.index[0])} has {features.shape[1]:,} features, and the model takes "
            f"{width:,}. Give it the same features as in training."
        )
    if read.columns.form == "numbers":
        features = features[:, np.argsort(by_name(read.columns.names))]
    if trained.form == "numbers":
        features = features[:, by_name(trained.names)]
    return read.table.assign(features=list(features))


class _Sentences:
    """With a word a row, holds each batch's last sentence back, as it may go on in the next."""

    def __init__(self) -> None:
        self.waiting: pd.DataFrame | None = None
        self._ended: set[str] = set()

    def finished(self, words: pd.DataFrame, name: str) -> pd.DataFrame:
        words = pd.concat([self.waiting, words], ignore_index=True)
        starts = words["sentence"][words["sentence"] != words["sentence"].shift()]
        if len(again := starts[starts.duplicated() | starts.map(self._ended.__contains__)]):
            raise InputError(f"{name}: the words of sentence {again.iloc[0]!r} are apart. Sort the rows by sentence.")
        self._ended.update(starts.iloc[:-1])
        self.waiting = words.iloc[starts.index[-1] :]
        return words.iloc[: starts.index[-1]]
