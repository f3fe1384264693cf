"""results/report.html: the verdict on each task, then its tables and figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.evaluation.metrics import CLL, F1, Metric
from softcrowd.files import PathLike
from softcrowd.reporting.captions import FIGURES, method_name
from softcrowd.reporting.pages import data_uri, write_page
from softcrowd.reporting.tables import lay_out


def _gain(row: pd.Series, metric: Metric) -> str:
    name, digits, unit = metric.title, metric.digits, " points" if metric.scale == 100 else ""
    gain, low, high = (metric.scale * row[f"{metric.name}_{part}"] for part in ("gain", "low", "high"))
    way = "better" if gain >= 0 else "worse"
    low, high = (low, high) if gain >= 0 else (-high, -low)
    unclear = ", so not clearly" if low <= 0 else ""
    interval = f"{100 * (1 - row['alpha']):g}% interval {low:.{digits}f} to {high:.{digits}f}{unclear}"
    return f"{name} is {abs(gain):.{digits}f}{unit} {way} ({interval})"


def verdict_words(table: pd.DataFrame) -> tuple[str, str]:
    """A headline and its reasons, from one task's comparisons."""
    baseline, tested = method_name(table["baseline"].iloc[0]), table.dropna(subset="cll_low")
    if tested.empty:
        return "no clear difference", f"A comparison with {baseline} needs two or more seeds that did not diverge."

    def against(row: pd.Series) -> str:
        return f"Against {baseline}, {method_name(row['method'])}'s {_gain(row, CLL)}, and its {_gain(row, F1)}."

    clear = tested[(tested["cll_low"] > 0) | (tested["f1_low"] > 0)]
    if table["recommended"].any():
        best, others = table[table["recommended"]].iloc[0], clear["method"][~clear["recommended"]].map(method_name)
        also = f" Also clearly ahead of {baseline} on F1 or CLL, and perhaps as good: {', '.join(others)}."
        return f"train on {method_name(best['method'])}", against(best) + also * bool(len(others))
    if len(clear):
        reason = "Whatever clearly beats the baseline on one metric clearly loses on the other."
        return "a trade-off", f"{reason} {against(clear.loc[clear['cll_gain'].idxmax()])}"
    nearest = against(tested.loc[tested["cll_gain"].idxmax()])
    if ((tested["cll_high"] < 0) | (tested["f1_high"] < 0)).all():
        return f"train on {baseline}", f"Every other method is clearly worse on F1 or CLL. {nearest}"
    return "no clear difference", f"No method clearly beats {baseline}. The best CLL is not far enough ahead. {nearest}"


def write_report(
    path: PathLike, subjects: Mapping[str, str], tables: Mapping[str, pd.DataFrame], figures: Sequence[str]
) -> None:
    """``tables`` holds the study's performance and verdict tables, and ``figures`` its PNG files."""
    tasks: list[dict[str, Any]] = []
    for task, subject in subjects.items():
        own = {name: table[table["task"] == task] for name, table in tables.items()}
        headline, verdict = verdict_words(own["verdict"])
        pictures = [file for file in map(Path, figures) if file.parent.name == task]
        tasks.append(
            {
                "name": task,
                "subject": subject,
                "headline": headline,
                "verdict": verdict,
                "tables": [next(lay_out(name, table, {task: ""})) for name, table in own.items()],
                "figures": [(data_uri(file.read_bytes()), FIGURES[file.stem].caption) for file in pictures],
            }
        )
    write_page(path, "study.html", title="Which labels to train on", tasks=tasks)
