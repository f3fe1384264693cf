"""Cells that hold JSON: one choice, several, or spans of a text."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.ids import distinct
from softcrowd.readers.cells import nested
from softcrowd.readers.formats.studio_json import chosen
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import SPANS

NOTHING = "[]"  # an answer that marks nothing
STARTS = ("start", "start_offset", "startOffset", "begin")
ENDS = ("end", "end_offset", "endOffset")
_TYPES = ("labels", "label", "type", "tag", "entity", "choices")
_UNTYPED = "span"
_FEWEST_RANKINGS = 5  # fewer answers may all have the same ticks by chance


class Span(NamedTuple):
    """``text`` is the tool's own copy of what was marked, if it keeps one."""

    start: int
    end: int
    kind: str
    text: str | None = None


def picks(cell: str) -> list[Any]:
    """What a cell chooses or marks. A span or a region stays a list or a dict."""
    return [pick for part in _parts(cell) for pick in (chosen(part) if isinstance(part, dict) else [part])]


def _parts(cell: str) -> list[Any]:
    try:
        value = json.loads(cell) if cell[:1] in ("[", "{") else cell
    except (ValueError, RecursionError):
        value = nested(cell)
    return value if isinstance(value, list) else [value]


def spans_in(cell: str) -> list[Span]:
    """A ValueError says what else the cell holds."""
    return [span for pick in (picks(cell) if cell else []) for span in _spans(pick)]


def _spans(pick: Any) -> Iterator[Span]:
    if isinstance(pick, list | tuple) and len(pick) in (2, 3):
        pick = dict(zip(("start", "end", "label"), pick, strict=False))
    if not isinstance(pick, dict):
        raise ValueError(f"{pick!r}, which is no span with a start and an end")
    start, end = (str(next((pick[key] for key in keys if key in pick), "")) for keys in (STARTS, ENDS))
    # Label Studio counts seconds in a sound's channel, and paragraphs in a dialogue.
    is_other = "channel" in pick or {"start", "startOffset"} <= pick.keys()
    start, end = start.removesuffix(".0"), end.removesuffix(".0")
    if is_other or not (start.isdecimal() and end.isdecimal()):
        raise ValueError("regions or relations that are not spans of one text")
    kinds = next((pick[key] for key in _TYPES if pick.get(key) not in (None, "", [])), _UNTYPED)
    text = pick.get("text")
    for kind in kinds if isinstance(kinds, list) else [kinds]:
        yield Span(int(start), int(end), str(kind), text if isinstance(text, str) else None)


def problem(cells: pd.Series) -> tuple[object, str] | None:
    """The place of the first cell that is no single choice, and what it holds."""
    for place, cell in _listed(cells).items():
        try:
            SINGLE.parse(picks(cell))
        except ValueError as found:
            return place, str(found)
    return None


def unreadable(cells: pd.Series) -> tuple[object, str] | None:
    """The place of the first cell that no scheme can hold, and what it holds."""
    listed = _listed(cells)
    for place, cell in listed.items():
        try:
            if any(isinstance(pick, dict | list | tuple) for pick in picks(cell)):
                spans_in(cell)
        except ValueError as found:
            return place, str(found)
    answers = {frozenset(map(str, picks(cell))) for cell in listed}
    is_reordered = len(answers) == 1 and len({tuple(map(str, picks(cell))) for cell in listed}) > 1
    if is_reordered and cells.isin(listed).sum() >= _FEWEST_RANKINGS:
        return listed.index[0], "rankings, which list the same options in different orders"
    return None


def stated_scheme(cells: pd.Series) -> Scheme | None:
    """The scheme that the cells' form shows, unless that is a single choice."""
    listed = _listed(cells).tolist()
    answers = [picks(cell) for cell in listed]
    if any(isinstance(pick, dict | list | tuple) for answer in answers for pick in answer):
        return SPANS
    if any(len(answer) > 1 for answer in answers):
        return MULTILABEL
    keys = {key for cell in listed for part in _parts(cell) if isinstance(part, dict) for key in part}
    return ORDINAL if "rating" in keys else NUMERIC if "number" in keys else None


def _listed(cells: pd.Series) -> pd.Series:
    if not distinct(cells).str.startswith(("[", "{")).any():
        return cells.iloc[:0]
    return cells[cells.str.startswith(("[", "{"))].drop_duplicates()


def refusal(place: str, found: str) -> InputError:
    return InputError(
        f"{place}: {found}. softcrowd takes choices, ratings, numbers and spans of text. "
        f"Export such a question, or pick one with {option('label')}."
    )


def for_several_labels() -> str:
    return f"For multi-label data, pass {option('scheme', 'multilabel')}."
