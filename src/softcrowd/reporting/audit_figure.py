"""The figure of an audit's report."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.pages import data_uri
from softcrowd.reporting.style import BLUE, RED, canvas

_SIDE_BY_SIDE = 20
_NAME = 12  # characters


def plot(audit: Audit) -> str:
    """The annotators' quality, where it is known, and the items' confidence, as a data URI."""
    people = audit.annotators.dropna(subset="quality")
    figure, axes = canvas("", "", 2.8, 1, 2 if len(people) else 1)
    if len(people):
        _plot_quality(axes[0], people)
    axes[-1].hist(audit.items["confidence"].clip(0, 1), bins=20, range=(0, 1), color=BLUE, edgecolor="white")
    axes[-1].set(xlabel="Confidence in the label", ylabel="Items", xlim=(0, 1))
    axes[-1].xaxis.set_major_formatter(PercentFormatter(1))
    figure.savefig(png := io.BytesIO(), format="png", dpi=170)
    return data_uri(png.getvalue())


def _plot_quality(axes: Axes, people: pd.DataFrame) -> None:
    """A few annotators stand side by side, since they often have the same number of votes. Many go by their votes."""
    few = len(people) <= _SIDE_BY_SIDE
    people = people.sort_values("quality", kind="stable")
    people = people.assign(x=range(len(people)) if few else people["votes"])
    faint = min(0.5, 40 / len(people))
    for flagged, colour, marker, label in ((False, BLUE, "o", "not flagged"), (True, RED, "X", "flagged")):
        part = people[(people["flag"] != "") == flagged]
        axes.vlines(part["x"], part["quality_low"], part["quality_high"], colour, alpha=0.5 if flagged else faint, lw=1)
        axes.scatter(
            part["x"], part["quality"], 30 if flagged else 14, colour, marker=marker, lw=0, label=label, zorder=3
        )
    if few:
        names = [name if len(name) <= _NAME else name[: _NAME - 1] + "…" for name in texts(people["annotator"])]
        # The figure's font lacks most scripts, so such names are left to the table.
        names = [name if name.rstrip("…").isascii() else "" for name in names]
        axes.set_xticks(people["x"], names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set(xlabel="Annotator", xlim=(-0.7, len(people) - 0.3))
    else:
        axes.set(xscale="log", xlabel="Votes", xlim=(people["votes"].min() / 3.2, people["votes"].max() * 3.2))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    axes.set(ylabel="Quality", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
