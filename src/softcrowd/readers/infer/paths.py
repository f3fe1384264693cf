"""Where the votes stand in nested records."""

from collections.abc import Iterator
from itertools import chain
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
        elif (
            all_of(value, list)
            and len(value) > 1
            and set(map(len, value)) == {2}
            and not any(one[0] == value[0][0] for one in value[1:])
        ):
            yield (*path, key, "*"), {}


def title(path: Path) -> str:
    return next((step for step in reversed(path) if step != "*"), "*")


def _fields(records: Records) -> dict[Path, set[str]]:
    """Those of each path's members. Lists of one name under several keys are one path."""
    found: dict[tuple[str, int], dict[Path, set[str]]] = {}
    for record in records.values[:_RECORDS_TRIED]:
        for path, member in _lists(record, ()):
            found.setdefault((title(path), len(path)), {}).setdefault(path, set()).update(flat(member))
    return {
        tuple(steps[0] if len(set(steps)) == 1 else "*" for steps in zip(*alike, strict=True)): set().union(
            *alike.values()
        )
        for alike in found.values()
    }


def vote_paths(records: Records, options: ReadOptions) -> tuple[dict[Path, bool], bool]:
    """The paths that may lead to votes, each with whether a field is named as a label. Also, whether that is sure."""
    fields, outer = _fields(records), set(chain(*records.values[:_RECORDS_TRIED]))
    has_label = {path: bool(names.matching(map(names.leaf, keys), names.LABEL)) for path, keys in fields.items()}

    def names_annotator(path: Path, key: str) -> bool:
        if options.annotator in (key, f"{title(path)}.{key}"):
            return options.annotator not in outer
        return bool(names.matching([key, names.leaf(key)], names.ANNOTATOR))

    if named := [path for path, keys in fields.items() if any(names_annotator(path, key) for key in keys)]:
        return {
            path: has_label[path] for path in named if not any(path != one == path[: len(one)] for one in named)
        }, True
    if options.annotator in outer or options.annotator_from_file or names.matching(outer, names.ANNOTATOR):
        return {path: True for path in fields if has_label[path]}, False
    deepest = [path for path in fields if not any(one != path == one[: len(path)] for one in fields)]
    usual = [
        path
        for path in deepest
        if path == ("*",) or names.has_word(title(path), names.VOTE_LISTS + names.ANNOTATOR_LISTS)
    ]
    has_people = any(names.leaning(key) < 0 for path in usual for key in fields[path])
    is_sure = has_people or any(
        path == ("*",) or has_label[path] or (title(path).endswith("annotations") and fields[path]) for path in usual
    )
    return {path: has_label[path] for path in usual or deepest}, is_sure


def by_class(records: Records) -> list[str]:
    """The fields that map each class to those who chose it. Nobody is in two of an item's lists."""

    def lists_people(name: str) -> bool:
        maps = [record[name] for record in records.values[:_RECORDS_TRIED] if record.get(name)]
        if len(maps) < 5 or not all(isinstance(one, dict) and all_of([*one.values()], list) for one in maps):
            return False
        rows = [list(chain(*one.values())) for one in maps]
        if not all(all_of(row, str) and len(set(row)) == len(row) for row in rows if row):
            return False
        return sum(map(len, rows)) >= 2 * max(len(rows), len(set(chain(*rows))) / 1.5)

    return [name for name in records.values[0] if lists_people(name)]
