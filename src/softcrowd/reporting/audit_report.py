"""An audit's files: report.html, and the tables as CSV."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.ids import texts
from softcrowd.readers.shown import ImageSource
from softcrowd.reporting import audit_schemes
from softcrowd.reporting.audit_additions import Addition
from softcrowd.reporting.audit_figure import plot, scheme_plot
from softcrowd.reporting.audit_findings import changes, count, findings
from softcrowd.reporting.audit_scheme_sections import scheme_sections
from softcrowd.reporting.audit_sections import (
    CHANGES,
    MEASURES,
    MOST_ROWS,
    NOT_PROOF,
    PAIRS,
    QUEUE,
    section,
    with_preview,
)
from softcrowd.reporting.audit_votes import COLUMN, votes_by_answer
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
    "agreement.csv",
)
_CAPTION = (
    "Left: each annotator's estimated share of right votes, with its 95% interval where the votes give one. "
    "Right: how sure the labels are."
)
_MAIN = ["annotator", "votes", "advice", "quality", "quality_low", "quality_high", "balanced_accuracy", "peer_kappa"]


def write_audit(
    audit: Audit,
    folder: Path,
    subject: str,
    inputs: pd.DataFrame | None = None,
    *,
    additions: Sequence[Addition] = (),
    images: Mapping[str, Sequence[ImageSource]] = {},
) -> None:
    """``inputs`` holds more columns for the items, row for row."""
    for name, table in tables(audit, inputs, additions).items():
        export(table, folder / name)
    write_page(folder / FILES[0], "audit.html", title=f"Audit of {subject}", part=page_part(audit, inputs, additions))


def tables(audit: Audit, inputs: pd.DataFrame | None, additions: Sequence[Addition]) -> dict[str, pd.DataFrame]:
    """By the name of their file."""
    items = audit.items.join(votes_by_answer(audit))
    if inputs is not None:
        items = items.join(inputs.rename(columns={COLUMN: f"input_{COLUMN}"}))
    by_class = audit.confusion, audit.annotator_classes, audit.class_agreement
    found = items, audit.annotators, *by_class, audit.pair_agreement, audit.agreement.reset_index()
    added = {name: table.rows for one in additions for name, table in one.files.items()}
    return dict(zip(FILES[1:], found, strict=True)) | added


def all_findings(audit: Audit) -> list[str]:
    return audit_schemes.scheme_findings(audit) if isinstance(audit, SchemeAudit) else findings(audit)


def page_part(
    audit: Audit, inputs: pd.DataFrame | None, additions: Sequence[Addition], prefix: str = ""
) -> dict[str, Any]:
    """What a page shows of one question. The ids of its tables start with ``prefix``."""
    unit, scheme = "item", ""
    if isinstance(audit, SchemeAudit):
        view = audit_schemes.VIEWS[audit.scheme.name]
        unit, scheme = view.unit, f" The scheme is {audit.scheme.name}."
        (image, caption), sections = scheme_plot(audit, view), scheme_sections(audit, view, inputs)
    else:
        image, caption = (
            plot(audit),
            _CAPTION if audit.annotators["quality"].notna().any() else "How sure the labels are.",
        )
        sections = [*_annotator_sections(audit), *_item_sections(audit, inputs), *_agreement_sections(audit)]
    sections = [*(one for addition in additions for one in addition.sections), *sections]
    sizes = ((audit.items["votes"].sum(), "vote"), (len(audit.items), unit), (len(audit.annotators), "annotator"))
    counts = ", ".join(count(*size) for size in sizes if size[0])
    return {
        "counts": f"{counts}.{scheme} Labels by the method {audit.method}.",
        "findings": [*all_findings(audit), *(text for one in additions for text in one.said)],
        "plot": image,
        "caption": caption,
        "sections": [one | {"id": prefix + one["id"]} for one in sections if one["data"]["rows"]],
    }


def _annotator_sections(audit: Audit) -> list[dict[str, Any]]:
    if audit.annotators.empty:
        return []
    people = audit.annotators.sort_values("quality", kind="stable")
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    main = [*_MAIN, *people.filter(["gold_votes", "gold_accuracy"])]
    if people["caveat"].any():
        main.append("caveat")
    by_class = audit.annotator_classes.sort_values("recall", kind="stable").head(MOST_ROWS)
    others = people.filter(
        regex="^(annotator|quality_(majority|ds|crowdlab)|model_.*|median_seconds|repeated_items|self_.*)$"
    )
    return [
        section(
            "flagged",
            "Annotators to review",
            NOT_PROOF,
            flagged[["annotator", "votes", "quality", "flag", "reason"]],
        ),
        section(
            "annotators",
            "All annotators",
            "Quality is the estimated share of right votes, between Low and High with 95% confidence. One common class "
            "flatters it. Balanced accuracy weighs every class alike, and kappa is agreement beyond chance. "
            "An empty cell is something that the votes cannot show. Click a heading to sort.",
            people[main],
        ),
        section(
            "classes",
            "Annotators by class",
            "Of the estimated items of a class that an annotator met, Recall is the share that they found. "
            "Of their votes for the class, Precision is the share that is right. The lowest recall comes first.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
        ),
        section(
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
    items = with_preview(items, inputs)
    changed, lost = changes(audit)
    moved = audit.items[["item", "label_without_flagged"]].join(items["label"])[changed | lost]
    return [
        section(
            "queue",
            "Relabel queue",
            QUEUE,
            items.sort_values("relabel_rank"),
        ),
        section(
            "changes",
            "Without the flagged annotators",
            CHANGES,
            moved[["item", "label", "label_without_flagged"]].fillna({"label_without_flagged": "(no vote left)"}),
        ),
    ]


def _agreement_sections(audit: Audit) -> list[dict[str, Any]]:
    pairs = audit.pair_agreement.sort_values("items", ascending=False, kind="stable")
    return [
        section(
            "agreement",
            "Agreement",
            "With 95% intervals, from resampling the items that have two or more votes. All but the first allow for "
            "chance. A rare class lowers kappa and alpha, but not AC1.",
            audit.agreement.dropna(subset="value").rename(index=MEASURES).reset_index(),
        ),
        section(
            "by-class",
            "Agreement by class",
            "Agreement is how often a vote for the class meets another on the same item. Alpha is for the class "
            "against all the rest.",
            audit.class_agreement[audit.class_agreement["votes"] > 0],
        ),
        section(
            "by-pair",
            "Agreement by pair of annotators",
            PAIRS,
            pairs.head(MOST_ROWS),
        ),
        section(
            "confused",
            "Confused classes",
            "Share is of all disagreement. Rate is how often a vote for one meets a vote for the "
            "other on the same item.",
            audit.confused_classes.head(200),
        ),
    ]
