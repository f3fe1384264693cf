"""Cells that hold JSON: one choice is a label, while several choices and spans are beyond this library."""

import json
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.cells import nested
from softcrowd.readers.formats.studio_json import chosen
from softcrowd.schemes.single import SINGLE

LIMIT = "softcrowd takes single-choice labels only, not multi-label or span data."


def picks(cell: str) -> list[Any]:
    """What a cell chooses or marks. A span or a region stays a list or a dict."""
    try:
        value = json.loads(cell) if cell[:1] in ("[", "{") else cell
    except (ValueError, RecursionError):
        value = nested(cell)
    parts = value if isinstance(value, list) else [value]
    return [pick for part in parts for pick in (chosen(part) if isinstance(part, dict) else [part])]


def problem(cells: pd.Series) -> tuple[object, str] | None:
    """The place of the first cell that is no single choice, and what it holds."""
    listed = cells[cells.str.startswith(("[", "{"))].drop_duplicates()
    for place, picked in zip(listed.index, map(picks, listed), strict=True):
        try:
            SINGLE.parse(picked)
        except ValueError as found:
            return place, str(found)
    return None


def refusal(place: str, found: str, fix: str = "") -> InputError:
    fix = fix or f"Export a single-choice question, or pick one with {option('label')}."
    return InputError(f"{place}: {found}. {LIMIT} {fix}")
