"""An audit's files: report.html, and the tables as CSV."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit_figure import plot
from softcrowd.reporting.audit_findings import changes, count, findings
from softcrowd.reporting.export import export
from softcrowd.reporting.pages import write_page

FILES = (
    "report.html",
    "items.csv",
    "annotators.csv",
    "confusion.csv",
    "annotator_classes.csv",
    "class_agreement.csv",
    "pair_agreement.csv",
)
_PREVIEW = 160
_MOST_ROWS = 5000  # of the tables that grow with pairs; their CSV files are whole
_TITLES = {
    "relabel_rank": "Rank",
    "quality_low": "Low",
    "quality_high": "High",
    "peer_kappa": "Kappa with peers",
    "cohen_kappa": "Cohen's kappa",
    "self_consistency": "Self-consistency",
    "quality_majority": "Majority agreement",
    "quality_ds": "Dawid-Skene",
    "quality_crowdlab": "CROWDLAB",
    "label_majority": "Majority",
    "confidence_majority": "Vote share",
    "label_ds": "Dawid-Skene",
}
_MEASURES = {
    "pairwise": "Pairwise",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
}
_IDS = ("item", "annotator", "class", "one", "other")
_MAIN = ["annotator", "votes", "advice", "quality", "quality_low", "quality_high", "balanced_accuracy", "peer_kappa"]


def write_audit(audit: Audit, folder: Path, subject: str, inputs: pd.DataFrame | None = None) -> None:
    """``inputs`` holds more columns for the items, row for row."""
    items = audit.items if inputs is None else audit.items.join(inputs)
    people = audit.annotators
    tables = items, people, audit.confusion, audit.annotator_classes, audit.class_agreement, audit.pair_agreement
    for name, table in zip(FILES[1:], tables, strict=True):
        export(table, folder / name)
    sizes = ((audit.items["votes"].sum(), "vote"), (len(items), "item"), (len(people), "annotator"))
    sections = [*_annotator_sections(audit), *_item_sections(audit, inputs), *_agreement_sections(audit)]
    write_page(
        folder / FILES[0],
        "audit.html",
        title=f"Audit of {subject}",
        counts=", ".join(count(*size) for size in sizes if size[0]) + f". Labels by the method {audit.method}.",
        findings=findings(audit),
        plot=plot(audit),
        has_estimates=people["quality"].notna().any(),
        sections=[section for section in sections if section["data"]["rows"]],
    )


def _annotator_sections(audit: Audit) -> list[dict[str, Any]]:
    if audit.annotators.empty:
        return []
    people = audit.annotators.sort_values("quality", kind="stable")
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    main = [*_MAIN, *people.filter(["gold_votes", "gold_accuracy"])]
    if people["caveat"].any():
        main.append("caveat")
    by_class = audit.annotator_classes.sort_values("recall", kind="stable").head(_MOST_ROWS)
    others = people.filter(regex="^(annotator|quality_(majority|ds|crowdlab)|median_seconds|repeated_items|self_.*)$")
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
            "Quality is the estimated share of right votes, between Low and High with 95% confidence. One common class "
            "flatters it. Balanced accuracy weighs every class alike, and kappa is agreement beyond chance. "
            "An empty cell is something that the votes cannot show. Click a heading to sort.",
            people[main],
        ),
        _section(
            "classes",
            "Annotators by class",
            "Of the estimated items of a class that an annotator met, Recall is the share that they found. "
            "Of their votes for the class, Precision is the share that is right. The lowest recall comes first.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
        ),
        _section(
            "measures",
            "Other measures of the annotators",
            "The estimates from the literature are for comparison. They carry no interval, and no flag rests on them.",
            others,
        ),
    ]


def _item_sections(audit: Audit, inputs: pd.DataFrame | None) -> list[dict[str, Any]]:
    shown = [
        "relabel_rank",
        "item",
        "label",
        "confidence",
        "votes",
        "label_majority",
        "confidence_majority",
        "label_ds",
    ]
    items = audit.items.filter(shown)
    for suffix in ("", "_majority"):
        labels = pd.Series(texts(items[f"label{suffix}"]), items.index)
        items[f"label{suffix}"] = labels.mask(
            audit.items[f"tie{suffix}"], "tie: " + audit.items[f"tied_classes{suffix}"]
        )
    if inputs is not None and inputs.shape[1]:
        longest = inputs[max(inputs, key=lambda name: inputs[name].str.len().mean())]
        items = items.assign(input=longest.where(longest.str.len() <= _PREVIEW, longest.str[:_PREVIEW] + "…"))
    changed, lost = changes(audit)
    moved = audit.items[["item", "label_without_flagged"]].join(items["label"])[changed | lost]
    return [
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
            moved[["item", "label", "label_without_flagged"]].fillna({"label_without_flagged": "(no vote left)"}),
        ),
    ]


def _agreement_sections(audit: Audit) -> list[dict[str, Any]]:
    pairs = audit.pair_agreement.sort_values("items", ascending=False, kind="stable")
    return [
        _section(
            "agreement",
            "Agreement",
            "With 95% intervals, from resampling the items that have two or more votes. All but the first allow for "
            "chance. A rare class lowers kappa and alpha, but not AC1.",
            audit.agreement.dropna(subset="value").rename(index=_MEASURES).reset_index(),
        ),
        _section(
            "by-class",
            "Agreement by class",
            "Agreement is how often a vote for the class meets another on the same item. Alpha is for the class "
            "against all the rest.",
            audit.class_agreement[audit.class_agreement["votes"] > 0],
        ),
        _section(
            "by-pair",
            "Agreement by pair of annotators",
            "On the items that both labelled. The pairs that share most come first.",
            pairs.head(_MOST_ROWS),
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
    ids = [column for column in table if column in _IDS or column.startswith("label")]
    table = table.assign(**{column: pd.Series(texts(table[column]), table.index, "str") for column in ids})
    columns = [
        {"title": _TITLES.get(column, column.replace("_", " ").capitalize()), "digits": {"i": 0, "f": 2}.get(kind.kind)}
        for column, kind in table.dtypes.items()
    ]
    rows = json.loads(table.to_json(orient="values", double_precision=4))
    return {"id": name, "title": title, "text": text, "data": {"columns": columns, "rows": rows}}
