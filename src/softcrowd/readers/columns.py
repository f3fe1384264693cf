"""Which columns of a table hold the items' inputs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.items import FORMS, InputColumns
from softcrowd.readers import names
from softcrowd.readers.cells import as_numbers
from softcrowd.readers.sheet import Sheet, bare

_USUAL = {
    "text": names.TEXT,
    "text_pair": names.TEXT_PAIR,
    "tokens": names.TOKENS,
    "word": names.WORD,
    "sentence": names.SENTENCE,
    "image": names.IMAGE,
    "features": names.FEATURES,
}
ROLES = ("item", "gold", *_USUAL)
GOLD_LIKE = (*names.GOLD, "label", "labels", "tags", "class", "target")
_SURE_IMAGE_NAMES = ("image", "img", "imagepath", "imagefile")


def check_roles(given: Mapping[str, Any]) -> None:
    for role in given:
        if role not in ROLES:
            raise InputError(f"{option('columns')}: {unknown('role', role, ROLES)}")


def named(sheet: Sheet, given: Mapping[str, Any]) -> dict[str, str]:
    """The column of each role that the user named one for."""
    return {role: sheet.find(name, option(f"columns.{role}")) for role, name in given.items() if isinstance(name, str)}


def guessed(columns: Sequence[str]) -> dict[str, str]:
    """The column of each role that bears a usual name."""
    by_name = {bare(column): column for column in columns}
    return {role: by_name[name] for role, usual in _USUAL.items() if (name := names.first(by_name, usual))}


def choose_columns(sheet: Sheet, given: Mapping[str, Any], taken: Sequence[str | None]) -> InputColumns:
    """``given`` names columns by role. Those ``taken`` hold something else."""
    free = [column for column in (*sheet.table, *sheet.raw) if column not in taken]
    roles, chosen = guessed(free) | named(sheet, given), given.keys() & _USUAL.keys()
    lead = next((role for role in ("tokens", "word", "image", "features", "text") if role in (chosen or roles)), None)
    if "text" in roles and chosen == {"text_pair"}:
        lead = "text"
    if (
        "text" in roles
        and not chosen
        and lead == "image"
        and names.plain(bare(roles["image"])) not in _SURE_IMAGE_NAMES
    ):
        lead = "text"  # a column called "file" beside a text says where the text came from
    if lead == "word" and "sentence" not in roles:
        raise InputError(f"{sheet.name} has a word a row, so it needs a sentence id. Set {option('columns.sentence')}.")
    if lead == "text":
        return _of_form("pair" if "text_pair" in roles else "text", roles)
    if lead in ("tokens", "word", "image"):
        return _of_form(lead, roles)
    if isinstance(given.get("features"), list):
        return InputColumns(
            "numbers", tuple(sheet.find(name, option("columns.features")) for name in given["features"])
        )
    if "features" in roles:
        return _of_form("vector", roles)
    if not (found := numeric_columns(sheet, free)):
        raise InputError(
            f"{sheet.name} has no text, tokens, image or numeric columns that we know, among "
            f"{quoted([*sheet.table, *sheet.raw], 30)}. Name one, as in {option('columns.text')}."
        )
    return InputColumns("numbers", found)


def _of_form(form: str, roles: Mapping[str, str]) -> InputColumns:
    return InputColumns(form, tuple(roles[role] for role in FORMS[form][1]))


def numeric_columns(sheet: Sheet, columns: Sequence[str]) -> tuple[str, ...]:
    """Those that are mostly numbers. A stray word among them is then reported, rather than the column dropped."""

    def is_numeric(column: str) -> bool:
        if column in sheet.raw:
            return isinstance(sheet.raw[column], np.ndarray)
        return as_numbers(sheet.table[column]).notna().mean() > 0.5

    return tuple(filter(is_numeric, columns))


def match_columns(sheet: Sheet, trained: InputColumns, given: Mapping[str, Any], item: str | None) -> InputColumns:
    """The columns of new items that stand for those that a model was ``trained`` on.

    A column that the user names comes first, then one of the same name as in training, then one of a usual name.
    """
    columns = [*sheet.table, *sheet.raw]
    same = _same_names(trained.names, columns)
    roles = guessed([column for column in columns if column != item])
    roles |= {
        role: same[name] for role, name in zip(FORMS[trained.form][1], trained.names, strict=False) if name in same
    }
    roles |= named(sheet, given)
    if trained.kind == "features":
        return _match_features(sheet, trained, given, roles, same, item)
    forms = [form for form, (kind, _) in FORMS.items() if kind == trained.kind]
    forms.sort(key=lambda form: (not given.keys() & set(FORMS[form][1]), form != trained.form))
    for form in forms:
        if all(role in roles for role in FORMS[form][1]) and len(set(_of_form(form, roles).names)) == len(
            FORMS[form][1]
        ):
            return _of_form(form, roles)
    needed = dict(zip(FORMS[trained.form][1], trained.names, strict=True))
    role = next((role for role in needed if needed[role] not in same), next(iter(needed)))
    raise InputError(
        f"{sheet.name} has no column {needed[role]!r}, which the model reads. It has {quoted(columns, 30)}. "
        f"Rename the column, or name it with {option(f'columns.{role}')}."
    )


def _same_names(wanted: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Each of ``wanted`` that is there: exactly, or else but for case, punctuation and a tool's prefix."""
    exact, left = set(columns), set(columns) - set(wanted)
    loose = {names.plain(bare(column)): column for column in columns if column in left}
    found = {name: name if name in exact else loose.pop(names.plain(bare(name)), None) for name in wanted}
    return {name: column for name, column in found.items() if column}


def _match_features(
    sheet: Sheet,
    trained: InputColumns,
    given: Mapping[str, Any],
    roles: Mapping[str, str],
    same: Mapping[str, str],
    item: str | None,
) -> InputColumns:
    columns = [*sheet.table, *sheet.raw]
    if "features" in given:
        return choose_columns(sheet, {"features": given["features"]}, [item])
    if trained.form == "numbers" and len(same) == len(trained.names):
        stems, used = {_stem(name) for name in trained.names if _stem(name) != name}, {*same.values(), item}
        if extra := [column for column in columns if column not in used and _stem(column) in stems - {column}]:
            raise InputError(
                f"{sheet.name} has {len(same) + len(extra):,} features, and the model takes {len(same):,}. It was not "
                f"trained on {quoted(extra)}. Remove those columns, or fit a model on them."
            )
        return InputColumns("numbers", tuple(same[name] for name in trained.names))
    if "features" in roles:
        return _of_form("vector", roles)
    others = [column for column in columns if column not in (item, names.first(columns, GOLD_LIKE))]
    if trained.form == "vector" and len(found := numeric_columns(sheet, others)) > 1:
        return InputColumns("numbers", found)
    missing = [name for name in trained.names if name not in same]
    raise InputError(
        f"{sheet.name} lacks {len(missing):,} of the model's {len(trained.names):,} feature columns: "
        f"{quoted(missing, 5)}. "
        f"It has {quoted(columns, 5)}. Add them, or name the features, in order, with {option('columns.features')}."
    )


def _stem(name: str) -> str:
    return re.sub(r"\d+$", "", name)
