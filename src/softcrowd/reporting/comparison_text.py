"""A comparison of methods, as a terminal shows it."""

import math

import pandas as pd

from softcrowd.labels.comparison import Comparison
from softcrowd.question import OPINIONS, TRUTH
from softcrowd.reporting.text_table import lines_of

# A title, a factor and the decimals for each score.
_SHOWN = {"accuracy": ("Accuracy %", 100, 1), "f1": ("Macro F1 %", 100, 1), "nll": ("NLL", 1, 3), "ece": ("ECE", 1, 3)}
_SCORED_ON = {
    TRUTH: "Scores on {:,} gold items, whose gold no method saw.",
    OPINIONS: "Scores on {:,} held-out votes, one an item, which no method saw.",
}


def comparison_text(found: Comparison) -> str:
    table = found.table
    names = [f"{'*' if name == found.recommended else ' '} {name}" for name in table.index]
    columns = [["  Method", *names], *(_column(table, score, found.baseline) for score in _SHOWN)]
    rows = lines_of(zip(*columns, strict=True))
    legend = [
        _SCORED_ON[found.target].format(found.gold_items),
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
