"""The tables on the audit's page for single choices."""

from typing import Any

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit_findings import changes
from softcrowd.reporting.audit_sections import CHANGES, MEASURES, MOST_ROWS, NOT_PROOF, PAIRS, queue_section, section

_MAIN = [
    "annotator",
    "votes",
    "advice",
    "flag",
    "quality",
    "quality_low",
    "quality_high",
    "balanced_accuracy",
    "peer_kappa",
]
_QUEUE = ["relabel_rank", "item", "label", "confidence", "votes", "label_majority"]
_ON_OPENING = ["confidence_majority", "label_ds", "label_crowdlab"]
_MOST_CONFUSED = 200


def choice_sections(audit: Audit) -> list[dict[str, Any]]:
    return [*_annotator_sections(audit), *_item_sections(audit), *_agreement_sections(audit)]


def _annotator_sections(audit: Audit) -> list[dict[str, Any]]:
    if audit.annotators.empty:
        return []
    people = audit.annotators.sort_values("quality", kind="stable")
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    main = [*_MAIN, *people.filter(["gold_votes", "gold_accuracy"])]
    if people["caveat"].any():
        main.append("caveat")
    by_class = audit.annotator_classes.sort_values("recall", kind="stable")
    others = people.filter(
        regex="^(annotator|quality_(majority|ds|crowdlab)|model_.*|median_seconds|repeated_items|self_.*)$"
    )
    return [
        section(
            "flagged",
            "Annotators to review",
            NOT_PROOF,
            flagged[["annotator", "votes", "quality", "flag", "reason"]],
            file="annotators.csv",
        ),
        section(
            "annotators",
            "All annotators",
            "Quality is the estimated share of right votes, between Low and High with 95% confidence. One common class "
            "flatters it. Balanced accuracy weighs every class alike, and kappa is agreement beyond chance. "
            "An empty cell is something that the votes cannot show.",
            people[main],
            file="annotators.csv",
        ),
        section(
            "classes",
            "Annotators by class",
            "Of the estimated items of a class that an annotator met, Recall is the share that they found. "
            "Of their votes for the class, Precision is the share that is right. The lowest recall comes first.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
            file="annotator_classes.csv",
            most=MOST_ROWS,
        ),
        section(
            "measures",
            "Other measures of the annotators",
            "The estimates from the literature are for comparison. They carry no interval, and no flag rests on them.",
            others,
            file="annotators.csv",
        ),
    ]


def _item_sections(audit: Audit) -> list[dict[str, Any]]:
    items = audit.items.filter([*_QUEUE, *_ON_OPENING])
    for suffix in ("", "_majority"):
        labels = pd.Series(texts(items[f"label{suffix}"]), items.index)
        items[f"label{suffix}"] = labels.mask(
            audit.items[f"tie{suffix}"], "tie: " + audit.items[f"tied_classes{suffix}"]
        )
    changed, lost = changes(audit)
    moved = audit.items[["item", "label_without_flagged"]].join(items["label"])[changed | lost]
    return [
        queue_section(items, audit.items["label"], _ON_OPENING),
        section(
            "changes",
            "Without the flagged annotators",
            CHANGES,
            moved[["item", "label", "label_without_flagged"]].fillna({"label_without_flagged": "(no vote left)"}),
            file="items.csv",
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
            file="agreement.csv",
        ),
        section(
            "by-class",
            "Agreement by class",
            "Agreement is how often a vote for the class meets another on the same item. Alpha is for the class "
            "against all the rest.",
            audit.class_agreement[audit.class_agreement["votes"] > 0],
            file="class_agreement.csv",
        ),
        section(
            "by-pair",
            "Agreement by pair of annotators",
            PAIRS,
            pairs,
            file="pair_agreement.csv",
            most=MOST_ROWS,
        ),
        section(
            "confused",
            "Confused classes",
            "Share is of all disagreement. Rate is how often a vote for one meets a vote for the "
            "other on the same item.",
            audit.confused_classes,
            most=_MOST_CONFUSED,
        ),
    ]
