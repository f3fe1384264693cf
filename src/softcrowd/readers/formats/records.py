"""JSON and JSON Lines as records, and records as a table. Numbers stay as they were written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from types import NoneType
from typing import Any

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.formats import studio_json
from softcrowd.readers.limits import MAX_DEPTH, check_shape, too_deep
from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, trimmed

KEY = "key 1"  # the column of the keys that records stand under
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ONE_RECORD = {"data_row", "humanAnswers", "_task_hash", "datasetObjectId", "instance_id_to_label_to_value"}
Record = dict[str, Any]
RowsOf = Callable[[Record, str], Iterable[Record]]  # from a record and the name of its file


class Malformed(ValueError):
    """A record cannot be turned into rows. The caller adds its place to the message."""


@dataclass
class Records:
    """Objects that are still nested. ``places`` says where each is, in ``unit``s, and ``files`` in which file.

    They stand at the path ``root`` of the ``document``, if the file is one.
    """

    name: str
    form: str
    unit: str
    values: list[Record]
    places: list[Any]
    files: list[str]
    headed: bool = True
    padding: Padding = field(default_factory=dict)
    root: tuple[str, ...] = ("*",)
    document: Any = None


def parse_json(text: str, name: str, encoding: str) -> Records:
    values, places = _values(text, name)
    form, unit, root, document = "JSON Lines", "line", ["*"], None
    if len(values) == 1:
        form, document = "JSON", values[0]
        root, values = _records_of(document)
    if document is not None or len(set(places)) < len(values):
        unit, places = "record", list(range(1, len(values) + 1))
    headed = not (values and isinstance(values[0], list))
    if set(map(type, values)) != {dict}:
        values = [_as_record(value, f"{name}, {unit} {place}") for place, value in zip(places, values, strict=True)]
    files = [name] * len(values)
    return Records(name, f"{form} in {encoding}", unit, values, places, files, headed, {}, tuple(root), document)


def _as_record(value: Any, place: str) -> Record:
    if isinstance(value, list):
        return {str(number): one for number, one in enumerate(value, start=1)}
    if not isinstance(value, dict):
        raise InputError(f'{place}: expected an object such as {{"item": ..., "label": ...}}.')
    return value


def as_sheet(records: Records) -> Sheet:
    """For items and gold: a row a record, or a row a vote where records list their votes."""
    sheet = flattened(records, lambda one, _: studio_json.rows_of(one) if studio_json.is_task(one) else _exploded(one))
    if KEY in sheet.table and "item" not in sheet.table:
        sheet.table = sheet.table.rename(columns={KEY: "item"})
    return sheet


def flattened(records: Records, rows_of: RowsOf | None = None) -> Sheet:
    """Nested objects become columns with dotted names, and lists become JSON text."""
    cells, padding = None, dict(records.padding)
    if not rows_of and set(map(type, chain.from_iterable(map(dict.values, records.values)))) <= {str, NoneType}:
        keys = dict.fromkeys(chain.from_iterable(records.values))
        check_shape(len(records.values), len(keys), records.name)
        with suppress(UnicodeEncodeError):  # flat already, so a column at a time
            columns = {key.strip(SPACES): pd.array([one.get(key) for one in records.values], "str") for key in keys}
            cells = pd.DataFrame(columns, records.places) if list(flat(keys)) == list(keys) else None
    table = trimmed(_flat_rows(records, rows_of) if cells is None else cells, padding)
    parents = {name.rpartition(".")[0] for name in table}  # null or "" stands for an object without fields too
    table = table.drop(columns=[name for name in table if name in parents and not (table[name] != "").any()])
    return Sheet(records.name, records.form, table, records.unit, headed=records.headed, padding=padding)


def _flat_rows(records: Records, rows_of: RowsOf | None) -> pd.DataFrame:
    rows, index = [], []
    for place, file, record in zip(records.places, records.files, records.values, strict=True):
        try:
            found = [flat(row) for row in rows_of(record, file)] if rows_of else [flat(record)]
        except Malformed as error:
            raise InputError(f"{records.name}, {records.unit} {place}: {error}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(
                f"{records.name}, {records.unit} {place} is not built like the rest of this tool's export. "
                "Correct it, or export the file again."
            ) from None
        rows += found
        index += [place] * len(found)
    check_shape(len(rows), len({key for row in rows for key in row}), records.name)
    return pd.DataFrame(rows, index=index, dtype=object)


def flat(record: Record) -> dict[str, str]:
    return dict(_flat(record))


def _values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Every top-level value, and the line that it starts on."""
    count = text.rstrip().count("\n") + 1
    if count > 1 and text.count("{") == count == text.count("}\n{") + text.count("}\r\n{") + 1 and "[" not in text:
        with suppress(json.JSONDecodeError):  # a flat object a line, all in one call
            return _DECODER.decode("[" + text.rstrip().replace("\n", ",") + "]"), list(range(1, count + 1))
    values, lines, line, last, at = [], [], 1, 0, 0
    while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, last = line + text.count("\n", last, at), at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
                "Correct it, or export the file again if it was cut short."
            ) from None
        except RecursionError:
            raise too_deep(f"{name}, line {line}") from None
        if text.count("[", last, at) + text.count("{", last, at) > MAX_DEPTH and _depth(value) > MAX_DEPTH:
            raise too_deep(f"{name}, line {line}")
        values.append(value)
        lines.append(line)
    return values, lines


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [v for v in level if isinstance(v, list | dict)]:
        depth, level = depth + 1, [child for v in level for child in (v.values() if isinstance(v, dict) else v)]
    return depth


def _records_of(document: Any) -> tuple[list[str], list[Any]]:
    """The path and the records of one document: a list, its longest list, pandas' layouts, or objects by key.

    Tools that write a file a task must not be taken apart like a table.
    """
    if not isinstance(document, dict):
        return ["*"], document if isinstance(document, list) else [document]
    values = list(document.values())
    if studio_json.is_task(document) or document.keys() & _ONE_RECORD:
        return [], [document]
    if isinstance(document.get("columns"), list) and all_of(document.get("data"), list):
        return ["*"], [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    are_columns = bool(names.matching(document, names.ITEM + names.ANNOTATOR + names.LABEL))
    if all_of(values, dict) and are_columns:
        rows = dict.fromkeys(key for column in values for key in column)
        return ["*"], [{name: column.get(row) for name, column in document.items()} for row in rows]
    if all_of(values, dict):
        return ["*"], [{KEY: key, **fields} for key, fields in document.items()]
    lists = [key for key, value in document.items() if all_of(value, dict)]
    if all_of(values, list) and len(values) > 1 and not are_columns:  # lists of one kind, so their keys are data
        if len(lists) == len(values) and len({frozenset(value[0]) for value in values}) == 1:
            return ["*", "*"], [{KEY: key} | one for key, value in document.items() for one in value]
        if not lists and len(values) > max(map(len, values)):
            return ["*"], [{KEY: key, "value": value} for key, value in document.items()]
    if lists and not names.matching(document, names.ITEM):
        longest = max(lists, key=lambda key: len(document[key]))
        return [longest, "*"], document[longest]
    keyed = [name for name, value in document.items() if isinstance(value, dict) and all_of([*value.values()], dict)]
    if len(keyed) == 1 and not lists and not are_columns:
        return [keyed[0], "*"], [{KEY: key, **fields} for key, fields in document[keyed[0]].items()]
    if all_of(values, list) and len(set(map(len, values))) == 1:
        return ["*"], [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [], [document]


def all_of(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _exploded(record: Record) -> list[Record]:
    """An item that lists its votes becomes a record a vote."""
    for key, value in record.items():
        if all_of(value, dict) and names.matching(value[0], names.ANNOTATOR):
            rest = {name: other for name, other in record.items() if name != key}
            return [{f"{key}.{k}" if k in rest else k: v for k, v in vote.items()} | rest for vote in value]
    return [record]


def _flat(record: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        name = prefix + str(key).strip(SPACES)
        if type(value) is dict:
            yield from _flat(value, f"{name}.")
        else:
            yield _valid(name), _valid(value if type(value) is str else cell_text(value))


def _valid(text: str) -> str:
    """Tools that cut a text short can leave half an emoji, which no encoding can store."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
