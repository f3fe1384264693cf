"""The figure of an audit's report."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter
from PIL import Image

from softcrowd.curation.advice import ENOUGH_VOTES
from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.question import OPINIONS
from softcrowd.reporting.audit.views import View, view_of
from softcrowd.reporting.pages import data_uri
from softcrowd.reporting.style import BLUE, GREY, RED, WIDTH

_SIDE_BY_SIDE = 20
_MARKS = ((False, BLUE, "o", "not flagged"), (True, RED, "X", "flagged"))
_NAME = 12  # characters
_HEIGHT, _DPI = 2.6, 200


@dataclass(frozen=True)
class Plot:
    """Its ``panels`` as data URIs: side by side if the screen is ``wide``, and one above the other if ``narrow``."""

    wide: str
    narrow: str
    panels: int
    caption: str


def plot(audit: Audit) -> Plot:
    """The annotators, where they can be judged, and how sure the labels are."""
    view, people, items = view_of(audit), audit.annotators, _plot_items(audit)
    shows = "how many people would agree with each label." if audit.target == OPINIONS else "how sure the labels are."
    if view.across is None:
        people = people.dropna(subset="quality")
    else:
        people = people.reindex(
            columns=[*dict.fromkeys(["annotator", "flag", "judged_votes", "peer_agreement", view.across])]
        )
        people = people[people["judged_votes"] >= ENOUGH_VOTES].dropna()
    if people.empty:
        return _joined([items], shows.capitalize())
    axes = _panel()
    caption = _plot_quality(axes, people) if view.across is None else _plot_agreement(axes, people, view)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
    return _joined([axes, items], f"{caption}, and {shows}")


def _plot_agreement(axes: Axes, people: pd.DataFrame, view: View) -> str:
    if view.usual is not None:
        axes.axvline(view.usual, color=GREY, zorder=0)
    for flagged, colour, marker, label in _MARKS:
        part = people[(people["flag"] != "") == flagged]
        size = 30 if flagged else 14
        axes.scatter(part[view.across], part["peer_agreement"], size, colour, marker=marker, lw=0, label=label)
    axes.set(xlabel=view.axis, ylabel=view.agreement, ylim=(min(0, people["peer_agreement"].min()) - 0.04, 1.04))
    return "A mark for each annotator with enough votes to judge"


def _panel() -> Axes:
    return Figure((WIDTH / 2, _HEIGHT), _DPI, layout="constrained").subplots()


def _joined(panels: list[Axes], caption: str) -> Plot:
    pixels = []
    for axes in panels:
        assert isinstance(axes.figure, Figure)
        drawn = FigureCanvasAgg(axes.figure)
        drawn.draw()
        pixels.append(np.asarray(drawn.buffer_rgba())[..., :3])
    return Plot(_as_uri(np.hstack(pixels)), _as_uri(np.vstack(pixels)), len(panels), caption)


def _as_uri(pixels: np.ndarray) -> str:
    Image.fromarray(pixels).save(png := io.BytesIO(), "png")
    return data_uri(png.getvalue())


def _plot_items(audit: Audit) -> Axes:
    axes = _panel()
    if audit.scheme.sureness == "sd":
        axes.hist(audit.items["sd"].dropna(), bins=20, color=BLUE, edgecolor="white")
        axes.set(xlabel="Standard deviation of the label")
    else:
        axes.hist(audit.items["confidence"].clip(0, 1), bins=20, range=(0, 1), color=BLUE, edgecolor="white")
        axes.set(xlabel="Share who would agree" if audit.target == OPINIONS else "Confidence in the label", xlim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel=f"{audit.scheme.subject.capitalize()}s")
    return axes


def _plot_quality(axes: Axes, people: pd.DataFrame) -> str:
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
    return "Each annotator's estimated share of right votes, with its 95% interval where the votes give one"
