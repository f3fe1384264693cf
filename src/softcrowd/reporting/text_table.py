"""Tables as a terminal shows them."""

import math
from collections.abc import Iterable, Sequence

_GAP = "   "


def lines_of(rows: Iterable[Sequence[str]]) -> list[str]:
    """With each column as wide as its longest cell."""
    columns = [[cell.ljust(max(map(len, column))) for cell in column] for column in zip(*rows, strict=True)]
    return [_GAP.join(cells).rstrip() for cells in zip(*columns, strict=True)]


def number(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def with_interval(value: float, low: float, high: float, form: str) -> str:
    return number(value, form) + ("" if math.isnan(low) else f" ({low:{form}} to {high:{form}})")
