"""Where the votes stand in nested records."""

from collections.abc import Iterator
from typing import Any

from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import KEY, Record, Records, all_of, flat
from softcrowd.readers.options import ReadOptions

_RECORDS_TRIED = 200
_MANY_KEYS = 5  # so many keys with objects of one kind under them are data, not the names of fields
Path = tuple[str, ...]


def _lists(record: Record, path: Path) -> Iterator[tuple[Path, Record]]:
    """The first member of each collection of objects, at any depth."""
    values: list[Any] = [value for key, value in record.items() if key != KEY]
    are_alike = len(values) >= _MANY_KEYS and all_of(values, dict) and len(set(map(frozenset, values))) == 1
    if are_alike and not any(isinstance(inner, list) for inner in values[0].values()):
        yield (*path, "*"), values[0]
        return
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _lists(value, (*path, key))
        elif all_of(value, dict) and value[0].keys().isdisjoint(choices.STARTS):
            yield (*path, key, "*"), value[0]
            yield from _lists(value[0], (*path, key, "*"))
        elif all_of(value, list) and len(value[0]) == 2:
            yield (*path, key, "*"), {}


def title(path: Path) -> str:
    return next((step for step in reversed(path) if step != "*"), "*")


def vote_paths(records: Records, options: ReadOptions) -> tuple[list[Path], bool]:
    """The paths below the records that may lead to votes, and whether their names make that sure."""
    fields: dict[Path, set[str]] = {}
    outer: set[str] = set()
    for record in records.values[:_RECORDS_TRIED]:
        outer.update(record)
        for path, member in _lists(record, ()):
            fields.setdefault(path, set()).update(flat(member))

    def names_annotator(path: Path, key: str) -> bool:
        if options.annotator in (key, f"{title(path)}.{key}"):
            return options.annotator not in outer
        return bool(names.matching([key, names.leaf(key)], names.ANNOTATOR))

    if named := [path for path, keys in fields.items() if any(names_annotator(path, key) for key in keys)]:
        return [path for path in named if not any(path != one == path[: len(one)] for one in named)], True
    if options.annotator in outer or options.annotator_from_file or names.matching(outer, names.ANNOTATOR):
        return [path for path, keys in fields.items() if names.matching(keys, names.LABEL)], False
    deepest = [path for path in fields if not any(one != path == one[: len(path)] for one in fields)]
    usual = [
        path
        for path in deepest
        if path == ("*",) or names.has_word(title(path), names.VOTE_LISTS + names.ANNOTATOR_LISTS)
    ]
    is_sure = any(path == ("*",) or names.matching(fields[path], names.LABEL) for path in usual)
    return usual or deepest, is_sure
