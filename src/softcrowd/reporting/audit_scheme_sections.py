"""The tables on the audit's page for ratings, numbers, ticks and spans."""

from typing import Any

from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.reporting.audit_schemes import View, changes
from softcrowd.reporting.audit_sections import (
    CHANGES,
    MEASURES,
    MOST_ROWS,
    NOT_PROOF,
    PAIRS,
    queue_section,
    section,
)


def scheme_sections(audit: SchemeAudit, view: View) -> list[dict[str, Any]]:
    people = audit.annotators.sort_values("peer_agreement", kind="stable")
    people = people.sort_values("advice", key=lambda advice: advice == "too few votes", kind="stable")
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    unshown = ["reason", "judged_votes", "quality_low", "quality_high", "repeated_items"]
    people = people.drop(columns=unshown if people["caveat"].any() else [*unshown, "caveat"], errors="ignore")
    people.insert(2, "advice", people.pop("advice"))
    people.insert(3, "flag", people.pop("flag"))
    by_class = audit.annotator_classes.sort_values("recall", kind="stable")
    items = audit.items.filter(regex="^(item|label|confidence|sd|mean|least_sure_.*|votes)$")
    if items["label"].dtype.kind == "f":
        items = items.rename(columns={"label": "estimate"})
    items.insert(0, "relabel_rank", audit.items["relabel_rank"])
    changed, lost = changes(audit)
    moved = audit.items[["item", "label", "label_without_flagged"]][changed | lost]
    moved = moved.map(lambda label: f"{label:.4g}" if isinstance(label, float) else label, na_action="ignore")
    pairs = audit.pair_agreement.sort_values("items", ascending=False, kind="stable")
    measures = audit.agreement.dropna(subset="value").rename(index=MEASURES).reset_index()
    return [
        section(
            "flagged",
            "Annotators to review",
            NOT_PROOF,
            flagged[["annotator", "votes", "flag", "reason"]],
            file="annotators.csv",
        ),
        section("annotators", "All annotators", view.annotators, people, file="annotators.csv"),
        section(
            "classes",
            "Annotators by class",
            f"{view.by_class} The lowest recall comes first.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
            file="annotator_classes.csv",
            most=MOST_ROWS,
        ),
        queue_section(items, audit.items["label"]),
        section(
            "changes",
            "Without the flagged annotators",
            CHANGES,
            moved.astype(object).fillna("(no vote left)"),
            file="items.csv",
        ),
        section(
            "agreement",
            "Agreement",
            f"With 95% intervals, from resampling the {view.unit}s.",
            measures,
            file="agreement.csv",
        ),
        section("by-class", "Agreement by class", view.classes, audit.class_agreement, file="class_agreement.csv"),
        section("by-pair", "Agreement by pair of annotators", PAIRS, pairs, file="pair_agreement.csv", most=MOST_ROWS),
    ]
