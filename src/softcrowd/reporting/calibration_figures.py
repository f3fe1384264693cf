"""The figures with a panel a method: reliability, and the distance from the test votes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from softcrowd.reporting.captions import method_name
from softcrowd.reporting.style import BLUE, DARK, RED, canvas

_BIN_PARTS = ("count", "accuracy", "confidence")


def _by_method(
    table: pd.DataFrame, title: str, note: str, row_height: float, **labels: Any
) -> tuple[Figure, Iterator[tuple[Axes, Any]]]:
    """A panel a method. Methods whose runs all diverged get a notice, and are not yielded."""
    columns = min(len(table), 3 if len(table) <= 9 else 4)
    rows = math.ceil(len(table) / columns)
    figure, panels = canvas(title, note, 0.6 + row_height * rows, rows, columns, sharex=True, sharey=True)
    for axes in panels[len(table) :]:
        axes.set_visible(False)
    for place, (axes, row) in enumerate(zip(panels, table.itertuples(), strict=False)):
        axes.set(title=method_name(row.method), xlim=(0, 1), ylabel=labels["y"] * (place % columns == 0))
        if place + columns >= len(table):
            axes.set_xlabel(labels["x"])
            axes.tick_params(labelbottom=True)
        if row.bin_count is None:
            axes.text(0.5, 0.5, "every run diverged", ha="center", transform=axes.transAxes)
    return figure, ((a, row) for a, row in zip(panels, table.itertuples(), strict=False) if row.bin_count is not None)


def reliability(table: pd.DataFrame, title: str, *, scaled: bool = False) -> Figure:
    """Figures 9 to 11."""
    ending, state = ("_scaled", "after") if scaled else ("", "before")
    note = (
        "Bars: accuracy in each confidence bin. Red lines: the bin's mean confidence. Dots: the bin's share of the "
        f"test set. From the mean logits of the seeds, {state} temperature scaling; ECE is x 100."
    )
    if scaled:
        note += " Each half of the test set gets the temperature that suits the other."
    figure, panels = _by_method(table, f"{title}. {state.title()} scaling", note, 1.9, x="Confidence", y="Accuracy")
    for axes, row in panels:
        count, accuracy, confidence = (getattr(row, f"bin_{name}{ending}") for name in _BIN_PARTS)
        width, used = 1 / len(count), count > 0
        left = np.flatnonzero(used) * width
        axes.bar(left, accuracy[used], width, align="edge", color=(BLUE, 0.6), edgecolor="white", linewidth=0.4)
        axes.hlines(confidence[used], left, left + width, color=RED, linewidth=1.4)
        axes.plot([0, 1], [0, 1], ":", color="#777777", linewidth=1)
        axes.plot(left + width / 2, count[used] / count.sum(), "o", ms=3, mfc="white", mec=DARK, mew=0.6)
        axes.set(ylim=(0, 1), title=f"{method_name(row.method)}, ECE {100 * getattr(row, f'ece{ending}'):.1f}")
    return figure


def tvd(table: pd.DataFrame, title: str) -> Figure:
    """Figure 12."""
    note = (
        "Total variation distance between the model (mean logits of the seeds, unscaled) and the test annotators' "
        "vote shares: 0 is a perfect match. The dashed line is the mean, and K the excess kurtosis."
    )
    figure, panels = _by_method(table, title, note, 1.55, x="TVD", y="Test items (%)")
    for axes, row in panels:
        counts = row.tvd_histogram
        axes.stairs(100 * counts / counts.sum(), np.linspace(0, 1, len(counts) + 1), fill=True, color=BLUE)
        axes.axvline(row.tvd_mean, color=DARK, linestyle="--", linewidth=0.8)
        words = f"mean {row.tvd_mean:.3f}\nsd {row.tvd_sd:.3f}\nK {row.tvd_kurtosis:.2f}"
        axes.text(0.98, 0.96, words, ha="right", va="top", fontsize=7.5, transform=axes.transAxes)
    return figure
