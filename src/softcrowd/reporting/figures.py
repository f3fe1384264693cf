"""The paper's figures, each from one task's summary table."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from softcrowd.reporting.captions import method_name
from softcrowd.reporting.style import BLUE, DARK, GREY, ORANGE, RED, canvas

_METRICS = {"f1": "Macro F1", "cll": "CLL (lower is better)"}
_OUTCOMES = {
    1: (BLUE, "▲ row is better"),
    -1: (ORANGE, "▼ row is worse"),
    0: (GREY, "no significant difference"),
}


def significance(table: pd.DataFrame, title: str, *, strict: bool = False) -> Figure:
    """Figures 1 to 4, and with ``strict`` 13 to 16."""
    table, ending = table[table["in_heatmap"]], "_strict" * strict
    tests, alpha, best_p = (table[name].iloc[0] for name in (f"tests{ending}", "alpha", "smallest_p"))
    note = f"Two-sided Mann-Whitney test over seeds at p < {alpha:g}, with the Bonferroni correction N = {tests}."
    if best_p * tests >= alpha:
        title += ". Too few seeds: no test can pass"
        note += f" With these seeds p is at least {best_p:.2g}, so grey does not mean that the methods are equal."
    figure, panels = canvas(title, note, 3.9, 1, 2)
    methods = list(table["method"].unique())
    names = [method_name(method) for method in methods]
    for axes, (metric, heading) in zip(panels, _METRICS.items(), strict=True):
        pairs = table[table["metric"] == metric].pivot(index="method", columns="against", values=f"outcome{ending}")
        grid = pairs.loc[methods, methods].to_numpy(float)
        edges = np.arange(len(methods) + 1) - 0.5
        colours = ListedColormap([ORANGE, GREY, BLUE])
        axes.pcolormesh(edges, edges, grid, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=1.5)
        for value, marker, colour in ((1, "^", "white"), (-1, "v", "black")):
            axes.scatter(*np.nonzero(grid == value)[::-1], marker=marker, color=colour, s=26, linewidths=0)
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.set(title=heading, ylim=(edges[-1], edges[0]), frame_on=False)
        axes.tick_params(length=0)
    keys = [Patch(color=colour, label=label) for colour, label in _OUTCOMES.values()]
    bottom = figure.get_layout_engine().get()["rect"][1]  # type: ignore[union-attr]
    figure.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, bottom - 0.01), ncols=3)
    figure.supxlabel(" ", fontsize=14)  # holds the legend's place
    return figure


def subsets(table: pd.DataFrame, title: str) -> Figure:
    """Figures 5 to 8."""
    note = (
        "Mean over all subsets of each size, with the 95% interval of the per-seed means. * better than one method; "
        f"+ better than the last size marked + (Mann-Whitney, Bonferroni N = {table['n_methods'].max()}). "
        "The pooled runs share seeds and methods, so they are not independent."
    )
    figure, panels = canvas(title, note, 2.9, 1, 2)
    for axes, metric, scale, colour in zip(panels, ("cll", "f1"), (1, 100), (BLUE, RED), strict=True):
        curve = table[table["metric"] == metric]
        mean, high = scale * curve["mean"], scale * curve["high"].fillna(curve["mean"])
        axes.errorbar(curve["n_methods"], mean, high - mean, color=colour, marker="o", markersize=4, capsize=3)
        for row, top in zip(curve.itertuples(), high, strict=True):
            if mark := "*" * row.beats_single + "+" * row.beats_previous:
                axes.annotate(mark, (row.n_methods, top), (0, 2), textcoords="offset points", ha="center", size=11)
        axes.set(
            xlabel="Methods averaged",
            ylabel=_METRICS[metric] + " (%)" * (scale > 1),
            xticks=curve["n_methods"],
        )
        axes.margins(x=0.08, y=0.15)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(axis="y", color=GREY)
    return figure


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


def reliability(table: pd.DataFrame, title: str) -> Figure:
    """Figures 9 to 11."""
    note = (
        "Dark bars: accuracy in each confidence bin. Hatched bars: the gap to the bin's mean confidence. Dots: the "
        "bin's share of the test set. From the mean logits of the seeds, without temperature scaling; ECE is x 100."
    )
    figure, panels = _by_method(table, title, note, 1.9, x="Confidence", y="Accuracy")
    for axes, row in panels:
        bins, used = len(row.bin_count), row.bin_count > 0
        centre = ((np.arange(bins) + 0.5) / bins)[used]
        accuracy, gap = row.bin_accuracy[used], (row.bin_confidence - row.bin_accuracy)[used]
        axes.bar(centre, accuracy, 1 / bins, color=DARK, edgecolor="white", linewidth=0.4)
        axes.bar(centre, gap, 1 / bins, accuracy, color=(RED, 0.35), edgecolor=RED, hatch="////", linewidth=0.4)
        axes.plot([0, 1], [0, 1], ":", color="#777777", linewidth=1)
        axes.plot(centre, row.bin_count[used] / row.bin_count.sum(), "o", ms=3, mfc="white", mec=DARK, mew=0.6)
        axes.set(ylim=(0, 1), title=f"{method_name(row.method)}, ECE {100 * row.ece:.1f}")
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


DRAW: dict[str, Callable[[pd.DataFrame, str], Figure]] = {
    "significance": significance,
    "significance_strict": partial(significance, strict=True),
    "subsets": subsets,
    "reliability": reliability,
    "tvd": tvd,
}
