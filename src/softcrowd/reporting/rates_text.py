"""Rates, as a terminal shows them."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from softcrowd.curation.rates import MEAN
from softcrowd.reporting.text_table import lines_of, number, with_interval

_MOST_DIFFERENCES = 40
_LEGEND = (
    "Each rate is among all the items, with its 95% interval. The votes alone may be biased, and have none.",
    "Worth is how many gold items would be needed without the votes.",
)


def rates_text(table: pd.DataFrame) -> str:
    names = [name for name in ("question", "slice", "class") if name in table]
    is_difference = table.get("difference", pd.Series(False, table.index))
    rows = [[*map(str.capitalize, names), "Rate", "The gold alone", "Gold", "Worth", "The votes alone"]]
    for row in table[~is_difference].to_dict("records"):
        form, gold = _form(row), f"{row['gold_items']:,} of {row['items']:,}"
        rest = [gold, number(row["effective_gold"], ",.0f"), number(row["voted"], form)]
        rows.append([*(row[name] for name in names), *_intervals(row, form), *rest])
    lines = [*_LEGEND, "", *lines_of(rows)]
    if len(gaps := table[is_difference & table["rate"].notna()]):
        rows = [[*map(str.capitalize, names), "Difference", "The gold alone"]]
        for row in gaps[:_MOST_DIFFERENCES].to_dict("records"):
            rows.append([*(row[name] for name in names), *_intervals(row, f"+{_form(row)}")])
        lines += ["", *lines_of(rows)]
        if len(gaps) > _MOST_DIFFERENCES:
            lines.append(f"{len(gaps) - _MOST_DIFFERENCES:,} more differences are in the file of --out.")
    return "\n".join(lines)


def _form(row: Mapping[Hashable, Any]) -> str:
    """A mean gets two digits of its interval's width."""
    if row["class"] != MEAN:
        return "z.1%"
    width = row["high"] - row["low"]
    return f"z,.{max(0, 1 - math.floor(math.log10(width)))}f" if width > 0 else "z,.4g"


def _intervals(row: Mapping[Hashable, Any], form: str) -> list[str]:
    alone = "-" if math.isnan(row["gold_low"]) else f"{row['gold_low']:{form}} to {row['gold_high']:{form}}"
    return [with_interval(row["rate"], row["low"], row["high"], form), alone]
