"""What the cells of a column look like: times, prose, lists or numbers."""

import ast
import json
import re
import warnings
from typing import Any, TypeAlias

import pandas as pd

NO_VALUE = {"NA", "NaN", "nan", "NAN", "null", "NULL", "Null", "#N/A", "<NA>"}
OFTEN_MISSING = {*map(str.casefold, NO_VALUE), "n/a", "none", "-", "--", "?", "skip", "skipped", "missing", "(blank)"}
FILE = re.compile(r"(?i)\.(png|jpe?g|gif|webp|tiff?|wav|mp[34])$|^https?://")
Cells: TypeAlias = pd.Series | list[str]  # a column, or a sample of one
_SAMPLE = 300
_TIME = re.compile(
    r"(\d{4}[-/.] ?\d\d?[-/.] ?\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T,].*)?"
    r"|\d\d?[-/.]\d\d?[-/.]\d\d \d\d?:\d\d.*|\d\d?:\d\d:\d\d.*|\w{3} \w{3} +\d\d? \d\d:\d\d.*"
)
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
# NumPy prints a list without commas, and pandas writes that into CSV files.
_BARE_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+\.?\d*|None|True|False"""
_BARE_LIST = re.compile(rf"\[\s*(?:{_BARE_VALUE})(?:\s+(?:{_BARE_VALUE}))+\s*\]")


def sample(cells: Cells) -> list[str]:
    """Some filled cells, from all over the column."""
    if isinstance(cells, list):
        return cells
    step = max(1, len(cells) // _SAMPLE)
    some = [cell for cell in cells.iloc[::step].tolist() if cell]
    return some if len(some) >= _SAMPLE // 10 or step == 1 else cells[cells != ""].iloc[:_SAMPLE].tolist()


def _mostly(pattern: re.Pattern[str], values: list[str]) -> bool:
    return bool(values) and sum(pattern.fullmatch(value) is not None for value in values) >= 0.8 * len(values)


def are_times(cells: Cells) -> bool:
    return _mostly(_TIME, sample(cells))


def are_numbers(cells: Cells) -> bool:
    return _mostly(_NUMBER, sample(cells))


def are_prose(cells: pd.Series) -> bool:
    """Free text hardly ever repeats, and classes do."""
    values = [value for value in sample(cells) if not value.startswith(("[", "{"))]
    distinct = set(values)
    spaces = sum(value.count(" ") for value in distinct)
    if len(values) >= 10:
        return len(distinct) > 0.7 * len(values) and 2 * spaces >= len(distinct)
    return len(distinct) == len(values) > 0 and spaces >= 3 * len(values)


def may_be_classes(cells: pd.Series) -> bool:
    values = sample(cells)
    recur = len(values) < 20 or len(set(values)) <= 0.7 * len(values)
    return bool(values) and recur and not are_times(cells) and not are_prose(cells)


def values_in(table: pd.DataFrame) -> set[str]:
    return {value for _, column in table.items() for value in column.unique().tolist()}


def folded(value: str) -> str:
    """Without the differences of case and number format that do not make a class."""
    return re.sub(r"\.0+$", "", value.casefold())


def nested(cell: str) -> Any:
    """The list or object that a cell spells in JSON or in Python. Any other cell stays as it is."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        pass
    code = f"[{','.join(re.findall(_BARE_VALUE, cell))}]" if _BARE_LIST.fullmatch(cell) else cell
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(re.sub(r"(?<=\})\s+(?=\{')", ",", code))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell
    return value if isinstance(value, list | dict) else cell


def holds(cells: Cells, kind: type) -> bool:
    """Whether the filled cells spell lists, or objects."""
    values = sample(cells)[:20]
    return bool(values) and all(isinstance(nested(value), kind) for value in values)


def as_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)


def as_times(cells: pd.Series, form: str = "ISO8601") -> pd.Series:
    return pd.to_datetime(cells.str.upper().str.removesuffix(" UTC"), errors="coerce", format=form, utc=True)
