"""A vote a row."""

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import names
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading, from_rows, one_question, varying
from softcrowd.readers.sheet import Sheet


def read_long(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table
    flags = {"item": options.item, "annotator": options.annotator, "label": options.label}
    if not sheet.headed and not any(flags.values()):
        flags = {"item": "1", "annotator": "2", "label": "3"}
    given = {role: sheet.find(name, option(role)) for role, name in flags.items() if name}
    free = [column for column in table if column not in given.values()]
    annotator = given.get("annotator") or _annotator(sheet, free)
    item = given.get("item") or _item(table, free)
    if not (item and annotator):
        role = "annotator" if item else "item"
        raise InputError(
            f"{sheet.name} has no {role} column that we know, among {quoted(table, 40)}. Name it with {option(role)}, "
            f"or pass {option('layout', 'wide')} if each row is an item and each column an annotator."
        )
    roles = {"item": item, "annotator": annotator, "gold": gold_column(sheet, options)}
    roles["seconds"], status = names.first(free, names.SECONDS), names.first(free, names.STATUS)
    rest = [column for column in free if column not in (*roles.values(), status)]
    of_votes = varying(table, item, rest)
    usual = names.matching(rest, names.LABEL)
    differing = [column for column in usual if column in of_votes]
    candidates = names.matching(differing, ["label"]) or differing or usual[:1] or of_votes or rest
    label = given.get("label") or one_question(sheet, candidates)
    inputs = [column for column in rest if column not in (*of_votes, label)]
    reading = from_rows(sheet, "long table", {"item": item, "annotator": annotator, "label": label} | roles, inputs)
    if status:
        reading.leave_out(table[status].str.casefold().isin(["rejected", "skipped"]), "rejected or skipped")
    return reading


def _annotator(sheet: Sheet, columns: list[str]) -> str | None:
    found = names.matching(columns, names.ANNOTATOR)
    if len(found) > 1 and varying(sheet.table, found[0], found[1:]):
        raise InputError(
            f"{sheet.name}: any of {quoted(found)} could name the annotator. Pick one with {option('annotator')}."
        )
    return found[0] if found else None


def _item(table: pd.DataFrame, columns: list[str]) -> str | None:
    """An id that never repeats numbers the votes, if some other column does repeat."""
    found = names.matching(columns, names.ITEM + names.TEXT + names.IMAGE + ("url", "word", "token"))
    vague = [column for column in found[:1] if names.plain(column) in ("id", "idx", "index", "key", "uid", "uuid")]
    if vague and not table[vague[0]].duplicated().any():
        return next((column for column in found if table[column].duplicated().any()), found[0])
    return found[0] if found else None
