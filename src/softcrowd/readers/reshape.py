"""The primitives that turn any shape into a row a vote: records at a path, names by a pattern, and lists."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.readers import cells, ticks
from softcrowd.readers.formats.records import KEY, Record, Records, flat, flattened
from softcrowd.readers.limits import check_shape
from softcrowd.readers.sheet import ROW, SPACES, Sheet, cell_text

ROLES = ("annotator", "question", "item", "class")
AROUND_A_NUMBER = "{question}{annotator}{question}"  # as in label1 and worker1_id
VALUE = "value"  # the column of votes that have no name of their own
_JOINERS = ",;|#"
Roles = dict[str, dict[str, str]]  # by column, the part of its name that fills each role


def path_of(steps: Sequence[str]) -> str:
    return ".".join(f'"{step}"' if "." in step else step for step in steps)


def at_path(records: Records, path: str) -> Sheet:
    """A row for each record at the ``path``, where ``*`` is every member of a list or an object.

    A record inherits its parents' fields and keys. ``ROW`` numbers the parents.
    """
    steps, root = next(csv.reader([" ".join(path.splitlines())], delimiter="."), []), list(records.root)
    starts: list[tuple[Any, Any]] = list(zip(records.places, records.values, strict=True))
    if steps[: len(root)] == root:
        steps = steps[len(root) :]
    elif isinstance(records.document, dict) and (steps[:1] == ["*"] or steps[0] in records.document):
        starts = [(1, records.document)]
    values, places, inherited, parents = [], [], set[str](), Counter[str]()
    for place, record in starts:
        keys = {KEY: record[KEY]} if KEY in record else {}
        fields = {name: value for name, value in record.items() if name != KEY}
        for outer, own in _walk(fields, steps, keys, "", "", parents):
            inherited.update(outer)
            values.append(outer | own)
            places.append(place)
    if not values:
        known = quoted(flat(records.values[0]), 20)
        raise InputError(f"{records.name} has no records at {option('records', path)}. Its first has {known}.")
    sheet = flattened(replace(records, values=values, places=places, files=[records.name] * len(values)))
    return replace(sheet, inherited=frozenset(inherited), headed=True)


def _walk(
    node: Any, steps: Sequence[str], outer: Record, holder: str, prefix: str, parents: Counter[str]
) -> Iterator[tuple[Record, Record]]:
    """What each record inherits, and its own fields. One whose name is taken goes by its ``holder``'s too."""

    def apart(fields: Record) -> Record:
        return {f"{holder or VALUE}.{name}" if name in outer else name: value for name, value in flat(fields).items()}

    if not steps:
        yield (
            outer,
            apart(node if isinstance(node, dict) else {holder if holder and holder not in outer else VALUE: node}),
        )
    elif steps[0] != "*":
        if isinstance(node, dict) and steps[0] in node:
            others = apart({prefix + name: value for name, value in node.items() if name != steps[0]})
            yield from _walk(node[steps[0]], steps[1:], outer | others, steps[0], f"{prefix}{steps[0]}.", parents)
    elif isinstance(node, list | dict):
        if "*" not in steps[1:]:
            parents[ROW] += 1
            outer = outer | {ROW: str(parents[ROW])}
        name = next(name for number in range(1, len(outer) + 2) if (name := f"key {number}") not in outer)
        for key, member in node.items() if isinstance(node, dict) else ((None, _as_fields(one, steps)) for one in node):
            yield from _walk(member, steps[1:], outer if key is None else outer | {name: key}, holder, "", parents)


def _as_fields(member: Any, steps: Sequence[str]) -> Any:
    """A vote such as ["a", "cat"] has numbered fields."""
    is_last = isinstance(member, list) and len(steps) == 1
    return {f"field {number}": one for number, one in enumerate(member, start=1)} if is_last else member


def split_names(columns: Sequence[str], pattern: str) -> Roles:
    """The roles in the names that fit the ``pattern``. With several roles, each part must recur in other names."""
    pieces = re.split(r"\{(\w*)\}", pattern)
    has_tail = pattern == AROUND_A_NUMBER
    roles = pieces[1 : -2 if has_tail else None : 2]
    if strays := [role for role in roles if role not in ROLES]:
        raise InputError(f"{option('pattern')}: {unknown('role', strays[0], ROLES)}")
    if not roles or len(set(roles)) < len(roles):
        raise InputError(
            f"{option('pattern')} names each role once, as in {option('pattern', '{annotator}.{question}')}."
        )
    # Two roles with nothing between them part where letters meet digits.
    signs = [re.escape(sign) or r"(?:^|$|(?<=\D)(?=\d)|(?<=\d)(?=\D))" for sign in pieces[::2]]

    def fitting(part: str) -> Roles:
        form = re.compile(r"(\D+)(\d+)(\D*)" if has_tail else part.join(signs), re.DOTALL)
        fits = {name: fit.groups() for name in columns if (fit := form.fullmatch(name))}
        if has_tail:
            fits = {name: (head + tail, number) for name, (head, number, tail) in fits.items()}
        found = {name: dict(zip(roles, parts, strict=True)) for name, parts in fits.items()}
        for parts in found.values() if "question" in roles else ():
            parts["question"] = parts["question"].strip("._- ") or parts["question"]
        while len(roles) > 1:
            uses = Counter(part for parts in found.values() for part in parts.items())
            kept = {name: parts for name, parts in found.items() if min(uses[part] for part in parts.items()) > 1}
            if len(kept) in (0, len(found)):
                return kept or found
            found = kept
        return found

    return max(fitting("(.+?)"), fitting("(.+)"), key=len)


def by_pattern(sheet: Sheet, roles: Roles) -> Sheet:
    """The annotators and items in the names become rows, and the questions columns. Classes are their ticks.

    The new columns are called ``{annotator}`` and ``{item}``.
    """
    table = sheet.table
    slots: dict[tuple[tuple[str, str], ...], dict[str, dict[str, str]]] = {}
    for column, parts in roles.items():
        slot = tuple((f"{{{role}}}", parts[role]) for role in ("annotator", "item") if role in parts)
        slots.setdefault(slot, {}).setdefault(parts.get("question", VALUE), {})[column] = parts.get("class", "")
    blocks, options = [], {}
    for slot, questions in slots.items():
        block = table[[column for classes in questions.values() for column in classes]].reset_index(drop=True)
        block = block[(block != "").any(axis=1)]
        for question, classes in questions.items():
            if all(classes.values()):
                block, options[question] = ticks.joined(block, question, classes), list(classes.values())
            else:
                block = block.rename(columns=dict.fromkeys(classes, question))
        blocks.append(block.assign(**dict(slot)))
    inner = pd.concat(blocks).sort_index(kind="stable").fillna("")
    return replace(_repeated(sheet, list(roles), inner.index.to_numpy(), inner), options=options)


def joiner_of(column: pd.Series) -> str | None:
    """The sign between the members of the cells' lists, or "" for lists in brackets."""
    if cells.holds(column, list):
        return ""
    values = cells.sample(column)

    def reuse(sign: str) -> float:  # cut at the right sign, the members recur most
        members = [member.strip() for value in values for member in value.split(sign)]
        return len(members) / len(set(members))

    used = {sign: sum(sign in value for value in values) for sign in _JOINERS}
    usual = [sign for sign, count in used.items() if count and 2 * count >= max(used.values())]
    if not usual and 0 < len({word for value in values for word in value.split()}) < len(set(values)) / 2:
        return " "  # names of classes have more words than there are names
    return max(usual, key=reuse, default=None)


def lists_in(column: pd.Series) -> list[list[str]]:
    joiner = " " if (sign := joiner_of(column)) is None and column.str.contains(" ").mean() > 0.9 else sign

    def members(cell: str) -> list[str]:
        value = cell.split(joiner) if joiner else cells.nested(cell)
        return [cell_text(one).strip(SPACES) for one in (value if isinstance(value, list) else [value])] if cell else []

    parsed = {cell: members(cell) for cell in column.unique().tolist()}
    return [parsed[cell] for cell in column.tolist()]


def by_members(sheet: Sheet, lists: Mapping[str, list[list[str]]]) -> Sheet:
    """A row for each member of the columns' ``lists``, which in one row are all of one length."""
    lengths = [len(members) for members in next(iter(lists.values()))]
    inner = {name: [one for members in rows for one in members] for name, rows in lists.items()}
    return _repeated(sheet, list(lists), np.arange(len(lengths)).repeat(lengths), pd.DataFrame(inner, dtype="str"))


def uncrossed(sheet: Sheet) -> Sheet:
    """A row for each cell of a cross table, with the class of its row, that of its column, and its count."""
    table = sheet.table.rename(columns={sheet.table.columns[0]: "rows"})
    cells = table.melt("rows", var_name="columns", value_name="count", ignore_index=False)
    return replace(sheet, table=cells.replace({"count": {"": "0"}}).astype("str"))


def by_frequency(sheet: Sheet, weight: str, columns: list[str]) -> Sheet:
    """Each row's ``columns``, as many times as its ``weight`` says."""
    times = sheet.table[weight].astype(float).astype(int)
    check_shape(times.sum(), len(columns), sheet.name)
    return replace(sheet, table=sheet.table[columns].iloc[np.arange(len(times)).repeat(times)])


def _repeated(sheet: Sheet, used: list[str], rows: np.ndarray, inner: pd.DataFrame) -> Sheet:
    """Each row of ``inner`` beside the one of the sheet's ``rows`` that it came from, less the columns ``used``."""
    outer = sheet.table.drop(columns=[*used, ROW], errors="ignore")
    outer = outer.rename(columns={name: f"input_{name}" for name in inner})
    outer[ROW] = replace(sheet, table=outer).cells(ROW)
    check_shape(len(rows), outer.shape[1], sheet.name)
    table = pd.concat([outer.iloc[rows].reset_index(drop=True), inner.reset_index(drop=True)], axis=1)
    return replace(sheet, table=table.set_axis(outer.index[rows]), inherited=frozenset(outer), headed=True)
