"""Cells that hold JSON: one choice is a label, while several choices and spans are beyond this library."""

import json
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.formats.studio_json import chosen
from softcrowd.readers.sheet import SPACES, cell_text
from softcrowd.schemes.single import SINGLE

LIMIT = "softcrowd takes single-choice labels only, not multi-label or span data."


def _picks(cell: str) -> list[Any]:
    try:
        value = json.loads(cell) if cell[:1] in ("[", "{") else cell
    except (ValueError, RecursionError):
        value = cell
    parts = value if isinstance(value, list) else [value]
    return [pick for part in parts for pick in (chosen(part) if isinstance(part, dict) else [part])]


def problem(cells: pd.Series) -> tuple[object, str] | None:
    """The place of the first cell that is no single choice, and what it holds."""
    nested = cells[cells.str.startswith(("[", "{"))].drop_duplicates()
    for place, picks in zip(nested.index, map(_picks, nested), strict=True):
        try:
            SINGLE.parse(picks)
        except ValueError as found:
            return place, str(found)
    return None


def single(cell: str) -> str:
    """The label in a cell that has no ``problem``."""
    return cell_text(SINGLE.parse(_picks(cell))).strip(SPACES) if cell[:1] in ("[", "{") else cell


def refusal(place: str, found: str, fix: str = "") -> InputError:
    fix = fix or f"Export a single-choice question, or pick one with {option('label')}."
    return InputError(f"{place}: {found}. {LIMIT} {fix}")
