"""An audit's files: report.html, and the tables as CSV."""

import io
import json
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit_findings import changes, count, findings
from softcrowd.reporting.export import export
from softcrowd.reporting.pages import data_uri, write_page
from softcrowd.reporting.style import BLUE, RED, canvas

FILES = ("report.html", "items.csv", "annotators.csv", "confusion.csv")
_PREVIEW = 160
_TITLES = {
    "relabel_rank": "Rank",
    "quality_low": "Low",
    "quality_high": "High",
    "quality_majority": "Majority agreement",
    "quality_ds": "Dawid-Skene",
    "quality_crowdlab": "CROWDLAB",
    "label_majority": "Majority",
    "confidence_majority": "Vote share",
    "label_ds": "Dawid-Skene",
}
_MEASURES = {"pairwise": "Pairwise", "fleiss_kappa": "Fleiss' kappa", "krippendorff_alpha": "Krippendorff's alpha"}


def write_audit(audit: Audit, folder: Path, subject: str, inputs: pd.DataFrame | None = None) -> None:
    """``inputs`` holds more columns for the items, row for row."""
    items = audit.items if inputs is None else audit.items.join(inputs)
    for name, table in zip(FILES[1:], (items, audit.annotators, audit.confusion), strict=True):
        export(table, folder / name)
    people = audit.annotators
    sizes = ((people["votes"].sum(), "vote"), (len(items), "item"), (len(people), "annotator"))
    write_page(
        folder / FILES[0],
        "audit.html",
        title=f"Audit of {subject}",
        counts=", ".join(count(*size) for size in sizes)
        + f". Labels are {'CROWDLAB' if 'label_crowdlab' in items else 'agg'}'s.",
        findings=findings(audit),
        plot=_plot(audit),
        sections=[section for section in _sections(audit, inputs) if section["data"]["rows"]],
    )


def _sections(audit: Audit, inputs: pd.DataFrame | None) -> list[dict[str, Any]]:
    people = audit.annotators.sort_values("quality", kind="stable")
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    items = audit.items[
        ["relabel_rank", "item", "label", "confidence", "votes", "label_majority", "confidence_majority", "label_ds"]
    ]
    if inputs is not None and inputs.shape[1]:
        longest = inputs[max(inputs, key=lambda name: inputs[name].str.len().mean())]
        items = items.assign(input=longest.where(longest.str.len() <= _PREVIEW, longest.str[:_PREVIEW] + "…"))
    changed, lost = changes(audit)
    moved = audit.items.loc[changed | lost, ["item", "label", "label_without_flagged"]]
    return [
        _section(
            "flagged",
            "Annotators to review",
            "A flag is a reason to look, not proof.",
            flagged[["annotator", "votes", "quality", "flag", "reason"]],
        ),
        _section(
            "annotators",
            "All annotators",
            "Quality is the estimated share of right votes, between Low and High with 95% "
            "confidence. The columns after it "
            "give other estimates. Click a heading to sort.",
            people.drop(columns=["reason", "judged_votes", "flag"]),
        ),
        _section(
            "queue",
            "Relabel queue",
            "The first items are likeliest to have the wrong label.",
            items.sort_values("relabel_rank"),
        ),
        _section(
            "changes",
            "Without the flagged annotators",
            "The labels that would change, and the items that would lose every vote.",
            moved.fillna({"label_without_flagged": "(no vote left)"}),
        ),
        _section(
            "agreement",
            "Agreement",
            "With 95% intervals, from resampling the items that have two or more votes.",
            audit.agreement.dropna().rename(index=_MEASURES).reset_index(),
        ),
        _section(
            "confused",
            "Confused classes",
            "Share is of all disagreement. Rate is how often a vote for one meets a vote for the "
            "other on the same item.",
            audit.confused_classes.head(200),
        ),
    ]


def _section(name: str, title: str, text: str, table: pd.DataFrame) -> dict[str, Any]:
    ids = [column for column in table if column in ("item", "annotator", "one", "other") or column.startswith("label")]
    table = table.assign(**{column: pd.Series(texts(table[column]), table.index, "str") for column in ids})
    columns = [
        {"title": _TITLES.get(column, column.replace("_", " ").capitalize()), "digits": {"i": 0, "f": 2}.get(kind.kind)}
        for column, kind in table.dtypes.items()
    ]
    rows = json.loads(table.to_json(orient="values", double_precision=4))
    return {"id": name, "title": title, "text": text, "data": {"columns": columns, "rows": rows}}


def _plot(audit: Audit) -> str:
    figure, (left, right) = canvas("", "", 2.8, 1, 2)
    people = audit.annotators.dropna(subset="quality")
    faint = min(0.4, 40 / max(1, len(people)))
    for flagged, colour, marker, label in ((False, BLUE, "o", "not flagged"), (True, RED, "X", "flagged")):
        part = people[(people["flag"] != "") == flagged]
        left.vlines(
            part["votes"], part["quality_low"], part["quality_high"], colour, alpha=0.5 if flagged else faint, lw=0.8
        )
        left.scatter(
            part["votes"], part["quality"], 30 if flagged else 12, colour, marker=marker, lw=0, label=label, zorder=3
        )
    left.set(xscale="log", xlabel="Votes", ylabel="Quality", ylim=(0, 1.02))
    left.set_xlim(audit.annotators["votes"].min() / 3.2, audit.annotators["votes"].max() * 3.2)
    left.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    left.yaxis.set_major_formatter(PercentFormatter(1))
    left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
    right.hist(audit.items["confidence"].clip(0, 1), bins=20, range=(0, 1), color=BLUE, edgecolor="white")
    right.set(xlabel="Confidence in the label", ylabel="Items", xlim=(0, 1))
    right.xaxis.set_major_formatter(PercentFormatter(1))
    figure.savefig(png := io.BytesIO(), format="png", dpi=170)
    return data_uri(png.getvalue())
