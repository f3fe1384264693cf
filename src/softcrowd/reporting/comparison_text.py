"""A comparison of methods, as a terminal shows it."""

import math

import pandas as pd

from softcrowd.labels.comparison import Comparison

# A title, a factor and the decimals for each score.
_SHOWN = {"accuracy": ("Accuracy %", 100, 1), "f1": ("Macro F1 %", 100, 1), "nll": ("NLL", 1, 3), "ece": ("ECE", 1, 3)}
_GAP = "   "


def comparison_text(found: Comparison) -> str:
    table = found.table
    names = [f"{'*' if name == found.recommended else ' '} {name}" for name in table.index]
    columns = [_padded(["  Method", *names]), *(_padded(_column(table, score, found.baseline)) for score in _SHOWN)]
    rows = [_GAP.join(cells).rstrip() for cells in zip(*columns, strict=True)]
    legend = [
        f"Scores on {found.gold_items:,} gold items, whose gold no method saw.",
        f"Beside each: its difference from {found.baseline}, and the 95% interval of that.",
        "Lower is better for the negative log-likelihood (NLL) and the expected calibration error (ECE).",
    ]
    return "\n".join([*legend, "", *rows, "", *found.notes])


def _column(table: pd.DataFrame, score: str, baseline: str) -> list[str]:
    title, factor, digits = _SHOWN[score]
    values = table[[score + part for part in ("", "_difference", "_low", "_high")]] * factor
    cells = [title]
    for name, (value, difference, low, high) in values.iterrows():
        cell = f"{value:.{digits}f}"
        if name != baseline:
            cell += f" {difference:+z.{digits}f}"
            if not math.isnan(low):
                cell += f" ({low:+z.{digits}f}, {high:+z.{digits}f})"
        cells.append(cell)
    return cells


def _padded(cells: list[str]) -> list[str]:
    width = max(map(len, cells))
    return [cell.ljust(width) for cell in cells]
