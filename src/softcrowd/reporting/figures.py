"""The figures that compare methods, each from one task's summary table, and all figures by name."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from softcrowd.evaluation.metrics import CLL, F1, STUDY_METRICS, Metric
from softcrowd.reporting.calibration_figures import reliability, tvd
from softcrowd.reporting.captions import method_name
from softcrowd.reporting.style import BLUE, DARK, GREY, ORANGE, RED, canvas

_OUTCOMES = {
    1: (BLUE, "row is significantly better (bold, +)"),
    -1: (ORANGE, "row is significantly worse (bold, -)"),
    0: (GREY, "no significant difference"),
}
_CELL_POINTS = 52  # the font's size, times the cells in a row


def _heading(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.scale == 100 else f"{metric.title} (lower is better)"


def gains(table: pd.DataFrame, title: str) -> Figure:
    """Every method against the baseline."""
    baseline, level = method_name(table["baseline"].iloc[0]), 100 * (1 - table["alpha"].iloc[0])
    note = (
        f"Right of the line is better than {baseline}. Bars are {level:g}% intervals over seeds and test items, for "
        "all rows at once. A filled dot is a clear difference: its bar does not cross the line."
    )
    if table["cll_low"].isna().any():
        note += " A bar needs two seeds that did not diverge."
    figure, panels = canvas(title, note, 1.05 + 0.22 * len(table), 1, 2)
    names = [method_name(row.method) + " (chosen)" * (row.method == row.choice) for row in table.itertuples()]
    for axes, metric in zip(panels, (CLL, F1), strict=True):
        parts = (metric.scale * table[f"{metric.name}_{part}"].round(6) for part in ("gain", "low", "high"))
        for place, (gain, low, high) in enumerate(zip(*parts, strict=True)):
            colour = BLUE if low > 0 else RED if high < 0 else DARK
            axes.hlines(place, low, high, color=colour, linewidth=1.3)
            axes.plot(gain, place, "o", ms=5, mec=colour, mfc="white" if colour == DARK else colour)
        axes.axvline(0, color=DARK, linewidth=0.8, zorder=1)
        axes.set(xlabel=f"{metric.title} gain over {baseline}{' (points)' if metric.scale == 100 else ''}")
        axes.locator_params(axis="x", nbins=6)
        axes.grid(axis="x", color=GREY)
        axes.set_axisbelow(True)
        axes.set_yticks(range(len(table)), names)  # on both halves, as a phone shows one at a time
        axes.set_ylim(len(table) - 0.4, -0.6)
    return figure


def significance(table: pd.DataFrame, title: str, *, strict: bool = False) -> Figure:
    """Figures 1 to 4, and with ``strict`` 13 to 16. Paired runs get a second row of panels."""
    table, ending = table[table["in_heatmap"]], "_strict" if strict else ""
    tests, alpha = table[f"tests{ending}"].iloc[0], table["alpha"].iloc[0]
    kinds = {"": "Mann-Whitney"} | ({"_paired": "Wilcoxon, paired by seed"} if table["p_paired"].notna().any() else {})
    note = (
        "Each cell is the row's gain over the column: more F1 (points), or less CLL. Two-sided tests over seeds at "
        f"p < {alpha:g}, with the Bonferroni correction N = {tests}."
    )
    powerless = [name for kind, name in kinds.items() if table[f"smallest_p{kind}"].iloc[0] * tests >= alpha]
    if powerless:
        note += " Where no test can pass, grey does not mean that the methods are equal."
    figure, panels = canvas(title, note, 0.6 + 3.2 * len(kinds), len(kinds), 2)
    for axes, (kind, metric) in zip(panels, product(kinds, STUDY_METRICS), strict=True):
        _heatmap(axes, table[table["metric"] == metric.name], metric, f"outcome{kind}{ending}")
        limit = "\nToo few seeds: no test can pass" if kinds[kind] in powerless else ""
        axes.set_title(f"{metric.title}: {kinds[kind]}{limit}")
    keys = [Patch(color=colour, label=label) for colour, label in _OUTCOMES.values()]
    bottom = figure.get_layout_engine().get()["rect"][1]  # type: ignore[union-attr]
    figure.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, bottom - 0.005), ncols=3, fontsize=8)
    figure.supxlabel(" ", fontsize=14)  # holds the legend's place
    return figure


def _heatmap(axes: Axes, pairs: pd.DataFrame, metric: Metric, outcome: str) -> None:
    methods = list(pairs["method"].unique())
    outcomes, differences = (
        pairs.pivot(index="method", columns="against", values=name).loc[methods, methods].to_numpy(float)
        for name in (outcome, "difference")
    )
    edges, colours = np.arange(len(methods) + 1) - 0.5, ListedColormap([ORANGE, GREY, BLUE])
    axes.pcolormesh(edges, edges, outcomes, cmap=colours, vmin=-1, vmax=1, edgecolors="white", linewidth=1.5)
    for row, column in np.argwhere(np.isfinite(differences)):
        gain = metric.sign * metric.scale * differences[row, column]
        text = f"{gain:+z.1f}" if metric.scale == 100 else f"{gain:+z.3f}".replace("0.", ".", 1)
        look: dict[str, Any] = {
            "color": "white" if outcomes[row, column] == 1 else "black",
            "weight": "bold" if outcomes[row, column] else "normal",
            "size": min(9, _CELL_POINTS / len(methods)),
        }
        axes.text(column, row, text, ha="center", va="center", in_layout=False, **look)
    names = [method_name(method) for method in methods]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(edges[-1], edges[0]), frame_on=False)
    axes.tick_params(length=0)


def subsets(table: pd.DataFrame, title: str) -> Figure:
    """Figures 5 to 8."""
    note = (
        f"Mean over all subsets of each size and the first {table['runs'].iloc[-1]} seeds, with the 95% interval of "
        "the per-seed means. * better than one method; "
        f"+ better than the last size marked + (Mann-Whitney, Bonferroni N = {table['n_methods'].max()}). "
        "The pooled runs share seeds and methods, so they are not independent."
    )
    figure, panels = canvas(title, note, 2.9, 1, 2)
    for axes, metric, colour in zip(panels, (CLL, F1), (BLUE, RED), strict=True):
        curve, scale = table[table["metric"] == metric.name], metric.scale
        mean, high = scale * curve["mean"], scale * curve["high"].fillna(curve["mean"])
        axes.errorbar(curve["n_methods"], mean, high - mean, color=colour, marker="o", markersize=4, capsize=3)
        for row, top in zip(curve.itertuples(), high, strict=True):
            if mark := "*" * row.beats_single + "+" * row.beats_previous:
                axes.annotate(mark, (row.n_methods, top), (0, 2), textcoords="offset points", ha="center", size=11)
        axes.set(xlabel="Methods averaged", ylabel=_heading(metric), xticks=curve["n_methods"])
        axes.margins(x=0.08, y=0.15)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid(axis="y", color=GREY)
    return figure


DRAW: dict[str, Callable[[pd.DataFrame, str], Figure]] = {
    "gains": gains,
    "significance": significance,
    "significance_strict": partial(significance, strict=True),
    "subsets": subsets,
    "reliability": reliability,
    "reliability_scaled": partial(reliability, scaled=True),
    "tvd": tvd,
}
