"""Where the votes stand in nested records. Each list of objects is weighed as a table of its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from softcrowd.readers import choices, names, reshape
from softcrowd.readers.formats.records import KEY, Record, Records, all_of
from softcrowd.readers.infer.layouts import proposals
from softcrowd.readers.infer.proposals import CERTAIN, STRONG, Proposal, choose, most_support
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import SeveralQuestions
from softcrowd.readers.sheet import Sheet, UnknownColumn

_RECORDS_TRIED = 200
_MANY_KEYS = 5  # so many keys with objects of one kind under them are data, not the names of fields
Path = tuple[str, ...]


def with_path(records: Records, sheet: Sheet, options: ReadOptions) -> ReadOptions:
    """With ``records``, unless the votes are in the flat ``sheet`` of the records themselves."""
    top = replace(records, values=records.values[:_RECORDS_TRIED], places=records.places[:_RECORDS_TRIED])
    ways: dict[Path, dict[str, Any]] = {path: {} for path in _paths(top)}
    for name in [] if options.annotator else _by_class(top):
        ways[name, "*", "*"] = {"annotator": name, "label": "key 2" if KEY in sheet.table else KEY}
    ways = {path: {"records": reshape.path_of([*records.root, *path]), **way} for path, way in ways.items()}
    question, _, field = (options.label or "").partition(".")
    for path, way in ways.items():
        if question and names.plain(_title(path)) == names.plain(question):
            return replace(replace(options, label=field or None), **way)
    found, labelled = [], {}
    for path, way in ways.items():
        with suppress(UnknownColumn):
            inner = reshape.at_path(top, way["records"])
            support = most_support(proposals(inner, replace(options, **way)))
            found.append(Proposal(f"{_title(path)!r} holds the votes", way, support))
            if support >= STRONG and ("label" in way or names.matching(inner.own, names.LABEL, names.leaf)):
                labelled[_title(path)] = {"label": _title(path)}
    if len(labelled) > 1:
        raise SeveralQuestions(sheet, labelled)
    flat: list[Proposal] = []
    with suppress(UnknownColumn):
        flat = proposals(sheet, options) if found else []
    if not found or most_support(flat) >= (CERTAIN if most_support(found) else 1):
        return options
    best = choose(sheet, found + flat, is_told=bool(options.layout) and most_support(found) > 0)
    return replace(options, **best.options) if best in found else options


def _title(path: Path) -> str:
    return next((step for step in reversed(path) if step != "*"), "*")


def _lists(record: Record, path: Path) -> Iterator[Path]:
    """The path of each collection of objects, at any depth, and of pairs such as ["a", "cat"]."""
    values: list[Any] = [value for key, value in record.items() if key != KEY]
    are_alike = len(values) >= _MANY_KEYS and all_of(values, dict) and len(set(map(frozenset, values))) == 1
    if are_alike and not path and not any(isinstance(inner, list) for inner in values[0].values()):
        yield (*path, "*")
        return
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _lists(value, (*path, key))
        elif all_of(value, dict) and value[0].keys().isdisjoint(choices.STARTS):
            yield (*path, key, "*")
            yield from _lists(value[0], (*path, key, "*"))
        elif all_of(value, list) and set(map(len, value)) == {2} and len({str(one[0]) for one in value}) > 1:
            yield (*path, key, "*")


def _paths(records: Records) -> list[Path]:
    """Lists of one name under several keys have one path."""
    found: dict[tuple[str, int], dict[Path, None]] = {}
    for path in chain.from_iterable(_lists(record, ()) for record in records.values):
        found.setdefault((_title(path), len(path)), {})[path] = None
    steps = (zip(*alike, strict=True) for alike in found.values())
    return [tuple(own[0] if len(set(own)) == 1 else "*" for own in alike) for alike in steps]


def _by_class(records: Records) -> list[str]:
    """The fields that map each class to those who chose it. Nobody is in two of an item's lists."""

    def lists_people(name: str) -> bool:
        maps = [record[name] for record in records.values if record.get(name)]
        if len(maps) < 5 or not all(isinstance(one, dict) and all_of([*one.values()], list) for one in maps):
            return False
        rows = [list(chain(*one.values())) for one in maps]
        if not all(all_of(row, str) and len(set(row)) == len(row) for row in rows if row):
            return False
        return sum(map(len, rows)) >= 2 * max(len(rows), len(set(chain(*rows))) / 1.5)

    return [name for name in records.values[0] if lists_people(name)]
