"""The look that all figures share. Colours are Okabe and Ito's, and none carries meaning alone."""

import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

BLUE, ORANGE, RED, GREEN, GREY, DARK = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#E4E4E4", "#22303C"
WIDTH = 7.2  # inches: two columns of a paper

mpl.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.titley": 1.0,  # or each drawing would measure all ticks again, to keep the title clear of them
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a "$" in a user's name is a dollar sign
    }
)


def canvas(
    title: str, footnote: str, height: float, rows: int = 1, columns: int = 1, **grid: Any
) -> tuple[Figure, np.ndarray]:
    """A titled figure with a footnote, and its axes as a flat array."""
    lines = textwrap.wrap(footnote, 135)
    foot = 0.13 * len(lines) + 0.08
    figure = Figure((WIDTH, height + foot))
    share = foot / (height + foot)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    figure.suptitle(textwrap.fill(title, 95), fontsize=9.5, fontweight="bold")
    figure.text(0.01, share / 2, "\n".join(lines), va="center", fontsize=7, color="#444444")
    return figure, figure.subplots(rows, columns, squeeze=False, **grid).ravel()
