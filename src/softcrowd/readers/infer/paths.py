"""Where the votes stand in nested records."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from softcrowd.readers import choices, names
from softcrowd.readers.formats.records import KEY, Record, Records, all_of, flat
from softcrowd.readers.options import ReadOptions

_RECORDS_TRIED = 200
_MANY_KEYS = 5  # so many keys with objects of one kind under them are data, not the names of fields
Path = tuple[str, ...]


def _lists(record: Record, path: Path) -> Iterator[tuple[Path, list[Record]]]:
    """Each collection of objects, at any depth. Pairs such as ["a", "cat"] have no fields."""
    values: list[Any] = [value for key, value in record.items() if key != KEY]
    are_alike = len(values) >= _MANY_KEYS and all_of(values, dict) and len(set(map(frozenset, values))) == 1
    if are_alike and not any(isinstance(inner, list) for inner in values[0].values()):
        yield (*path, "*"), values
        return
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _lists(value, (*path, key))
        elif all_of(value, dict) and value[0].keys().isdisjoint(choices.STARTS):
            yield (*path, key, "*"), value
            yield from _lists(value[0], (*path, key, "*"))
        elif (
            all_of(value, list)
            and set(map(len, value)) == {2}
            and 1 < len(value) == len({str(one[0]) for one in value})
        ):
            yield (*path, key, "*"), []


def title(path: Path) -> str:
    return next((step for step in reversed(path) if step != "*"), "*")


def _collections(records: Records) -> dict[Path, list[list[Record]]]:
    """The first members of those at each path, made flat. Lists of one name under several keys have one path."""
    found: dict[tuple[str, int], dict[Path, list[list[Record]]]] = {}
    for record in records.values[:_RECORDS_TRIED]:
        for path, members in _lists(record, ()):
            found.setdefault((title(path), len(path)), {}).setdefault(path, []).append([*map(flat, members[:5])])
    return {
        tuple(steps[0] if len(set(steps)) == 1 else "*" for steps in zip(*alike, strict=True)): [
            *chain(*alike.values())
        ]
        for alike in found.values()
    }


def _agree(lists: list[list[Record]], fields: list[str]) -> bool:
    """Whether two members often have the same value in one of the ``fields``. Options and replies do not."""
    twins = [any(len({one.get(name) for one in members}) < len(members) for name in fields) for members in lists]
    return all(len(members) == 1 for members in lists) or 4 * sum(twins) > len(twins)


def vote_paths(records: Records, options: ReadOptions) -> tuple[dict[Path, bool], bool]:
    """The paths that may lead to votes, each with whether a field is named as a label. Also, whether that is sure."""
    found, outer = _collections(records), set(chain(*records.values[:_RECORDS_TRIED]))
    fields = {path: list(dict.fromkeys(chain(*chain(*lists)))) for path, lists in found.items()}
    labels = {path: names.matching(keys, names.LABEL, names.leaf) for path, keys in fields.items()}

    def names_annotator(path: Path, key: str) -> bool:
        if options.annotator in (key, f"{title(path)}.{key}"):
            return options.annotator not in outer
        return bool(names.matching([key, names.leaf(key)], names.ANNOTATOR))

    def deepest(paths: Collection[Path]) -> dict[Path, bool]:
        return {path: bool(labels[path]) for path in paths if not any(one != path == one[: len(path)] for one in paths)}

    if named := [path for path, keys in fields.items() if any(names_annotator(path, key) for key in keys)]:
        return {
            path: bool(labels[path]) for path in named if not any(path != one == path[: len(one)] for one in named)
        }, True
    if options.annotator in outer or options.annotator_from_file or names.matching(outer, names.ANNOTATOR):
        return {path: True for path in fields if labels[path]}, False
    usual = [path for path in deepest(fields) if names.has_word(title(path), names.VOTE_LISTS + names.ANNOTATOR_LISTS)]
    sure = [
        path
        for path in deepest(fields)
        if path == ("*",)
        or any(names.leaning(key) < 0 for key in fields[path])
        or (
            (path in usual or (labels[path] and max(map(len, found[path])) > 1))
            and _agree(found[path], labels[path] or fields[path])
        )
    ]
    return deepest(sure or usual or fields), bool(sure)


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
