"""JSON and JSON Lines as flat records. Numbers stay as they were written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import add, methodcaller
from types import NoneType
from typing import Any

import pandas as pd
import pyarrow as pa

from softcrowd.errors import InputError
from softcrowd.readers import names
from softcrowd.readers.formats import studio_json
from softcrowd.readers.limits import MAX_DEPTH, check_shape, too_deep
from softcrowd.readers.sheet import SPACES, Padding, Sheet, cell_text, trimmed

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_GAP = re.compile(r"[\s\ufeff]*")
_TWO_OBJECTS = re.compile(r"\{[^\n]*\}\r?\n\{")
_LINES_AT_ONCE = 300  # so few that they hardly ever set off the garbage collector
_SURROGATE = re.compile("[\ud800-\udfff]")
Record = dict[str, Any]
RowsOf = Callable[[Record, str], Iterable[Record]]  # from a record and the name of its file


class Malformed(ValueError):
    """A record cannot be turned into rows. The caller adds its place to the message."""


@dataclass
class Records:
    """Objects that are still nested. ``places`` says where each is, in ``unit``s, and ``files`` in which file."""

    name: str
    form: str
    unit: str
    values: list[Record]
    places: list[Any]
    files: list[str]
    headed: bool = True
    padding: Padding = field(default_factory=dict)


def read_json(text: str, name: str, encoding: str) -> Sheet:
    return as_sheet(parse_json(text, name, encoding))


def parse_json(text: str, name: str, encoding: str) -> Records:
    values, lines = _values(text, name)
    if len(set(lines)) < len(lines):
        form, unit, places = "JSON Lines", "record", list(range(1, len(values) + 1))
    elif len(values) > 1:
        form, unit, places = "JSON Lines", "line", lines
    else:
        form, unit, values = "JSON", "record", _records_of(values[0])
        places = list(range(1, len(values) + 1))
    records = values
    if set(map(type, values)) != {dict}:
        records = [_as_record(value, f"{name}, {unit} {place}") for place, value in zip(places, values, strict=True)]
    headed = not (values and isinstance(values[0], list))
    return Records(name, f"{form} in {encoding}", unit, records, places, [name] * len(records), headed)


def _as_record(value: Any, place: str) -> Record:
    if isinstance(value, list):
        return {str(number): one for number, one in enumerate(value, start=1)}
    if not isinstance(value, dict):
        raise InputError(f'{place}: expected an object such as {{"item": ..., "label": ...}}.')
    return value


def as_sheet(records: Records) -> Sheet:
    """A row a record, or a row a vote where records list their votes."""
    return flattened(records, lambda one, _: studio_json.rows_of(one) if studio_json.is_task(one) else _exploded(one))


def flattened(records: Records, rows_of: RowsOf | None = None) -> Sheet:
    """Nested objects become columns with dotted names, and lists become JSON text."""
    cells = None if rows_of else _already_flat(records)
    padding = dict(records.padding)
    table = trimmed(_flat_rows(records, rows_of) if cells is None else cells, padding)
    return Sheet(records.name, records.form, table, records.unit, headed=records.headed, padding=padding)


def _already_flat(records: Records) -> pd.DataFrame | None:
    """The cells, a column at a time, if every value is a text, a number or null under a key that needs no tidying."""
    keys = dict.fromkeys(chain.from_iterable(records.values))
    kinds = set(map(type, chain.from_iterable(map(dict.values, records.values))))
    if not keys or not kinds <= {str, NoneType} or list(flat(keys)) != list(keys):
        return None
    check_shape(len(records.values), len(keys), records.name)
    try:
        columns = {key: pa.array([one.get(key) for one in records.values], pa.large_string()) for key in keys}
    except UnicodeEncodeError:
        return None
    return pd.DataFrame({key: pd.array(cells, "str") for key, cells in columns.items()}, records.places)


def _flat_rows(records: Records, rows_of: RowsOf | None) -> pd.DataFrame:
    rows, index = [], []
    for place, file, record in zip(records.places, records.files, records.values, strict=True):
        try:
            found = [flat(row) for row in rows_of(record, file)] if rows_of else [flat(record)]
        except Malformed as error:
            raise InputError(f"{records.name}, {records.unit} {place}: {error}") from None
        except (AttributeError, LookupError, TypeError):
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
    if (by_line := _a_value_a_line(text)) is not None:
        return by_line, list(range(1, len(by_line) + 1))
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


def _a_value_a_line(text: str) -> list[Any] | None:
    """The quick way through JSON Lines. None if any line is not just one value, or might be nested too deep."""
    if not _TWO_OBJECTS.match(text):
        return None
    lines = list(map(str.rstrip, text.rstrip().split("\n")))
    brackets = map(add, map(methodcaller("count", "{"), lines), map(methodcaller("count", "["), lines))
    if max(map(len, lines)) > 2 * MAX_DEPTH and max(brackets) > MAX_DEPTH:
        return None
    values: list[Any] = []
    for start in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[start : start + _LINES_AT_ONCE]
        try:
            found, ends = zip(*map(_DECODER.raw_decode, some), strict=True)
        except (json.JSONDecodeError, RecursionError):
            return None
        if list(ends) != list(map(len, some)):
            return None
        values += found
    return values


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [v for v in level if isinstance(v, list | dict)]:
        depth, level = depth + 1, [child for v in level for child in (v.values() if isinstance(v, dict) else v)]
    return depth


def _records_of(document: Any) -> list[Any]:
    """The records of one document: a list, a list under a key, pandas' layouts, or objects by item id."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _is_one_record(document):
        return [document]
    values = list(document.values())
    if isinstance(document.get("columns"), list) and _all(document.get("data"), list):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    if _all(values, dict):
        if names.matching(document, names.ITEM + names.ANNOTATOR + names.LABEL):
            rows = dict.fromkeys(key for column in values for key in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        return [{"item": item, **fields} for item, fields in document.items()]
    lists = [value for value in values if _all(value, dict)]
    if len(lists) == 1 and not names.matching(document, names.ITEM):
        return lists[0]
    if _all(values, list) and len(set(map(len, values))) == 1 and not lists:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _is_one_record(document: Record) -> bool:
    """Tools that write a file a task, or an export of one line, must not be taken apart like a table."""
    keys = document.keys()
    return studio_json.is_task(document) or bool(keys & {"data_row", "humanAnswers", "_task_hash", "datasetObjectId"})


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _exploded(record: Record) -> list[Record]:
    """An item that lists its votes becomes a record a vote."""
    for key, value in record.items():
        if type(value) is list and _all(value, dict) and names.matching(value[0], names.ANNOTATOR):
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
