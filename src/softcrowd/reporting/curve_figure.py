"""A task's learning curve, as a sentence and as a figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from softcrowd.curation.learning_curve import REACH, Curve
from softcrowd.reporting.style import BLUE, DARK, GREY, RED, canvas


def _size(items: float) -> str:
    return f"{float(f'{items:.2g}'):,.0f}" if items < 1e12 else "more than a trillion"


def outlook(curve: Curve) -> str:
    now, goal = f"Accuracy is {curve.accuracy:.1%} with {curve.size:,.0f} training items.", f"{100 * curve.target:g}%"
    return (
        now
        + {
            "reached": f" That reaches the target of {goal}.",
            "flat": " The curve is flat: more data of this kind does not clearly lower the error, so it will "
            f"not bring {goal}.",
            "cannot tell": f" We cannot tell whether more data would bring {goal}: the repeats differ too much. "
            "More repeats or a larger test set would help.",
            "out of reach": f" The target of {goal} is out of reach: the curve gets there only beyond {REACH} times "
            "as many.",
            "needs more": f" {goal} needs about {_size(curve.needed)} (95% interval {_size(curve.low)} to "
            f"{_size(curve.high)}).",
        }[curve.outlook]
    )


def draw_curve(points: pd.DataFrame, curve: Curve, title: str) -> Figure:
    note = (
        f"{outlook(curve)} The line is log(error) = -a log(n) + b, with a = {curve.a:.3f} ({curve.a_low:.3f} to "
        f"{curve.a_high:.3f}). It assumes no floor under the error, and the interval covers the repeats' spread only."
    )
    figure, (axes,) = canvas(title, note, 3.3)
    axes.scatter(points["size"], points["error"], 14, BLUE, alpha=0.6, lw=0, label="one model")
    ahead = curve.outlook == "needs more"
    sizes = np.array([points["size"].min(), max(curve.needed, curve.size) if ahead else 2 * curve.size])
    axes.plot(sizes, np.exp(curve.b) * sizes**-curve.a, color=DARK, label="fitted power law")
    axes.axhline(1 - curve.target, color=RED, linestyle="--", label="target")
    if ahead:
        span: Any = [[curve.needed - curve.low], [min(curve.high, 10 * REACH * curve.size) - curve.needed]]
        axes.errorbar(curve.needed, 1 - curve.target, xerr=span, color=RED, marker="D", capsize=3)
    axes.set(xscale="log", yscale="log", xlabel="Training items", ylabel="Test error")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5, 7)), major_formatter=PercentFormatter(1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_formatter(NullFormatter())
    axes.grid(color=GREY)
    axes.set_axisbelow(True)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
