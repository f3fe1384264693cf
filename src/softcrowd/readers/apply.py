"""From a spec to votes. Nothing here guesses."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import limits
from softcrowd.readers.reading import Reading, item_as_input, per_item, said_of
from softcrowd.readers.selection import with_item_key
from softcrowd.readers.sheet import ROW
from softcrowd.readers.spec import Spec


def apply(spec: Spec) -> Reading:
    read = {"wide": _wide, "counts": _counts, "annotator-rows": _annotator_rows}.get(spec.layout, _long)
    reading = read(spec)
    reading.doubts, reading.keywords = spec.doubts, spec.as_keywords()
    reading.scheme = spec.scheme or reading.scheme
    if spec.traits and spec.annotator:
        reading.traits = per_item(spec.sheet.table, spec.annotator, spec.traits)
    return reading


def _inputs(spec: Spec, item: str) -> list[str]:
    return [*item_as_input(item), *(spec.item if len(spec.item) > 1 else []), *spec.inputs]


def _long(spec: Spec) -> Reading:
    sheet, item = with_item_key(spec.sheet, spec.item)
    given = {"item": item, "annotator": spec.annotator, "label": spec.label, "gold": spec.gold, "seconds": spec.seconds}
    roles, table, inputs = {role: column for role, column in given.items() if column}, sheet.table, _inputs(spec, item)
    if item in (spec.annotator, spec.label) or spec.annotator == spec.label:
        raise InputError(
            f"{sheet.name}: {option('item')}, {option('annotator')} and {option('label')} must be three columns, not "
            f"{quoted(filter(None, (item, spec.annotator, spec.label)))}."
        )
    items, left_out = per_item(table, item, inputs), Counter({"without any vote": spec.unvoted})
    rows, is_kept = table if spec.order is None else table.assign(_order=spec.order), np.ones(len(table), bool)
    for reason, unwanted in spec.dropped.items():
        left_out[reason], is_kept = int((is_kept & unwanted).sum()), is_kept & ~unwanted.to_numpy()
    rows = rows if is_kept.all() else rows[is_kept]
    if spec.order is not None and rows["_order"].notna().all() and rows.duplicated([item, spec.annotator]).any():
        rows = rows.sort_values("_order", kind="stable")
    columns = {"item": item, "annotator": None} | roles
    votes = pd.DataFrame({role: rows[name] if name else "?" for role, name in columns.items()}, copy=False)
    said = {role: said_of(role, column) for role, column in roles.items() if role != "seconds"}
    layout = "lists of votes" if sheet.inherited else "long table"
    layout = f"table of columns named {spec.keywords['pattern']}" if "pattern" in spec.keywords else layout
    reading = Reading(
        sheet, layout, said, votes, items, left_out, item != ROW, rows, roles, anonymous=not spec.annotator
    )
    reading.unread = [name for name in table if name not in {*roles.values(), *inputs, ROW}]
    return reading


def _filled_cells(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.api.extensions.ExtensionArray]:
    """The row, column and text of each, in reading order."""
    columns = [column.astype("str").array for _, column in table.items()]
    rows = [np.flatnonzero(column != "") for column in columns]
    texts = pd.concat([pd.Series(column.take(filled)) for column, filled in zip(columns, rows, strict=True)])
    row, column = np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
    order = row.argsort(kind="stable")
    return row[order], column[order], texts.array.take(order)


def _wide(spec: Spec) -> Reading:
    row, column, label = _filled_cells(spec.sheet.table[list(spec.columns)])
    votes = {"annotator": pd.array(_own_parts(list(spec.columns)), "str").take(column), "label": label}
    return _by_item(spec, "wide table", f"annotators={quoted(spec.columns)}", row, votes)


def _own_parts(columns: list[str]) -> list[str]:
    """Without the objects around them and the field after them: ``judges.gpt-4.1.verdict`` is ``gpt-4.1``."""
    parts = [name.split(".") for name in columns]
    for edge in (0, -1) if len(parts) > 1 and len({one[0] for one in parts}) == 1 and "@" not in columns[0] else ():
        while min(map(len, parts)) > 1 and len({one[edge] for one in parts}) == 1:
            parts = [one[1:] if edge == 0 else one[:-1] for one in parts]
    return columns if all(one[0].isdecimal() for one in parts) else [".".join(one) for one in parts]


def _counts(spec: Spec) -> Reading:
    sheet, table = spec.sheet, spec.sheet.table[list(spec.columns)]
    for name, column in table.items():
        if (wrong := ~column.str.fullmatch(r"(\d{1,9}(\.0+)?)?")).any():
            raise InputError(
                f"{sheet.place(wrong.idxmax())}: {name!r} is {column[wrong].iloc[0]!r}, not a count of "
                f"votes. Give whole numbers of 0 or more, or name the columns of counts with {option('classes')}."
            )
    values = table.replace("", "0").astype(float).to_numpy(np.int64)
    has_total = len(values) > 3 and (values[:-1].sum(axis=0) == values[-1]).all() and values[-1].any()
    if has_total:
        spec, values = replace(spec, sheet=replace(sheet, table=sheet.table.iloc[:-1])), values[:-1]
    limits.check_votes(int(values.sum()), sheet.name)
    row, column_of = np.nonzero(values)
    times, classes = values[row, column_of], list(spec.columns.values())
    votes = {"annotator": "?", "label": pd.array(classes, "str").take(column_of.repeat(times))}
    reading = _by_item(spec, "table of counts", f"counts={quoted(spec.columns)}", row.repeat(times), votes)
    reading.left_out["of totals"], reading.classes, reading.anonymous = int(has_total), classes, True
    return reading


def _by_item(spec: Spec, layout: str, words: str, row: np.ndarray, votes: dict) -> Reading:
    """For a table with a row an item. Each of the ``votes`` has the position of its ``row``."""
    sheet, item = with_item_key(spec.sheet, spec.item)
    table, roles = sheet.table, {"item": item} | ({"gold": spec.gold} if spec.gold else {})
    votes = {"item": table[item].array.take(row), **votes}
    said = {"item": said_of("item", item), "label": words}
    if spec.gold:
        votes["gold"], said["gold"] = table[spec.gold].array.take(row), said_of("gold", spec.gold)
    inputs = _inputs(spec, item)
    if others := inputs[len(item_as_input(item)) :]:
        said["others"] = f"not votes={quoted(others)}"
    layout = layout if sheet.headed else f"{layout} without a header"
    frame = pd.DataFrame(votes, index=table.index[row], dtype="str")
    reading = Reading(sheet, layout, said, frame, per_item(table, item, inputs), has_ids=item != ROW, roles=roles)
    reading.left_out["without any vote"] = len(table) - int(np.count_nonzero(np.bincount(row)))
    return reading


def _annotator_rows(spec: Spec) -> Reading:
    sheet, table, who, items = spec.sheet, spec.sheet.table, spec.annotator, list(spec.columns)
    people = table[who].array if who else pd.array([f"{sheet.unit} {place}" for place in table.index], "str")
    row, column, label = _filled_cells(table[items])
    votes = {"item": pd.array(items, "str").take(column), "annotator": people.take(row), "label": label}
    texts = {"text": [spec.texts.get(item, "") for item in items]} if spec.texts else {}
    said = {"annotator": f"annotator={who!r}" if who else f"annotators numbered by {sheet.unit}"}
    said["item"] = f"items={quoted(items, 4)}"
    if spec.inputs:
        said["others"] = f"not votes={quoted(spec.inputs)}"
    frame, inputs = pd.DataFrame(votes, table.index[row], dtype="str"), pd.DataFrame(texts, items, dtype="str")
    reading = Reading(
        sheet, "table with a row an annotator", said, frame, inputs, numbered_annotators=not who, unread=spec.inputs
    )
    reading.left_out["without any vote"] = len(table) - len(np.unique(row))
    return reading
