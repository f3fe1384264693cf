"""The figure of an audit's report."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from softcrowd.curation.audit import Audit
from softcrowd.curation.flags import ENOUGH_VOTES
from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.ids import texts
from softcrowd.reporting.audit_schemes import View
from softcrowd.reporting.pages import data_uri
from softcrowd.reporting.style import BLUE, GREY, RED, canvas

_SIDE_BY_SIDE = 20
_MARKS = ((False, BLUE, "o", "not flagged"), (True, RED, "X", "flagged"))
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
    return _as_uri(figure)


def scheme_plot(audit: SchemeAudit, view: View) -> tuple[str, str]:
    """The annotators' leaning against their agreement, and how sure the labels are: a data URI, and its caption."""
    people = audit.annotators.reindex(columns=["annotator", "flag", "judged_votes", "peer_agreement", view.across])
    people = people[people["judged_votes"] >= ENOUGH_VOTES].dropna()
    figure, axes = canvas("", "", 2.8, 1, 2 if len(people) else 1)
    if "sd" in audit.items:
        axes[-1].hist(audit.items["sd"].dropna(), bins=20, color=BLUE, edgecolor="white")
        axes[-1].set(xlabel="Standard deviation of the label", ylabel="Items")
    else:
        axes[-1].hist(audit.items["confidence"].clip(0, 1), bins=20, range=(0, 1), color=BLUE, edgecolor="white")
        axes[-1].set(xlabel="Confidence in the label", ylabel=f"{view.unit.capitalize()}s", xlim=(0, 1))
        axes[-1].xaxis.set_major_formatter(PercentFormatter(1))
    if not len(people):
        return _as_uri(figure), "How sure the labels are."
    if view.usual is not None:
        axes[0].axvline(view.usual, color=GREY, zorder=0)
    for flagged, colour, marker, label in _MARKS:
        part = people[(people["flag"] != "") == flagged]
        size = 30 if flagged else 14
        axes[0].scatter(part[view.across], part["peer_agreement"], size, colour, marker=marker, lw=0, label=label)
    axes[0].set(xlabel=view.axis, ylabel=view.agreement, ylim=(min(0, people["peer_agreement"].min()) - 0.04, 1.04))
    axes[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
    return _as_uri(
        figure
    ), "Left: a mark for each annotator with enough votes to judge. Right: how sure the labels are."


def _as_uri(figure: Figure) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=170)
    return data_uri(png.getvalue())


def _plot_quality(axes: Axes, people: pd.DataFrame) -> None:
    """A few annotators stand side by side, since they often have the same number of votes. Many go by their votes."""
    few = len(people) <= _SIDE_BY_SIDE
    people = people.sort_values("quality", kind="stable")
    people = people.assign(x=range(len(people)) if few else people["votes"])
    faint = min(0.5, 40 / len(people))
    for flagged, colour, marker, label in _MARKS:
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
