"""The tables on the page of one question. One without rows is left out there."""

from typing import Any

import pandas as pd

from softcrowd.curation.advice import REVIEW
from softcrowd.curation.audit import Audit
from softcrowd.question import OPINIONS
from softcrowd.reporting.audit.panel import panel_sections
from softcrowd.reporting.audit.tables import MEASURES, MOST_ROWS, section
from softcrowd.reporting.audit.viewpoints import view_sections
from softcrowd.reporting.audit.views import view_of

_FIRST = ["annotator", "votes", "school", "advice", "flag"]
_ONLY_IN_THE_FILE = ["reason", "exclude", "kept_because", "judged_votes", "balanced_low", "balanced_high"]
# Beside an estimate of the audit's own, these get a table of their own.
_OTHER_MEASURES = "^(quality_(majority|ds|crowdlab)|model_agreement|median_seconds|repeated_items|self_consistency)$"
_QUEUE = "^(item|label|confidence|sd|mean|least_sure_.*|votes|label_majority)$"
_ON_OPENING = ["confidence_majority", "label_ds", "label_crowdlab", "label_plain"]
_MOST_CONFUSED = 200


def sections(audit: Audit) -> list[dict[str, Any]]:
    people = _annotators(audit)
    people[1:1] = [*view_sections(audit), *panel_sections(audit)]  # after those to review
    return [*people, _queue(audit), _without_flagged(audit), *_agreement(audit)]


def _annotators(audit: Audit) -> list[dict[str, Any]]:
    if audit.annotators.empty:
        return []
    view, people = view_of(audit), audit.annotators
    if view.across is None:
        people = people.sort_values("quality", kind="stable")
        others = people.filter(regex=_OTHER_MEASURES)
        unshown = list(others)
    else:
        people = people.sort_values("peer_agreement", kind="stable")
        people = people.sort_values("advice", key=lambda advice: advice == "too few votes", kind="stable")
        others, unshown = people.iloc[:0, :0], ["quality_low", "quality_high", "repeated_items"]
    unshown += [*_FIRST, *_ONLY_IN_THE_FILE, "caveat"]
    shown = [
        *people.filter(_FIRST),
        *(name for name in people if name not in unshown),
        *["caveat"] * bool(people["caveat"].any()),
    ]
    flagged = people[people["advice"] == REVIEW].sort_values("votes", ascending=False, kind="stable")
    if "exclude" in people:
        flagged["leave_out"] = ("no: " + flagged["kept_because"]).mask(flagged["exclude"], "yes")
    by_class = audit.annotator_classes.sort_values("recall", kind="stable")
    return [
        section(
            "flagged",
            "Annotators to review",
            "A flag is a reason to look, not proof. Open an annotator for the rule and the evidence.",
            flagged.filter(["annotator", "votes", "quality", "flag", "reason", "leave_out"]),
            file="annotators.csv",
        ),
        section(
            "annotators",
            "All annotators",
            view.annotators,
            people[shown].dropna(axis=1, how="all"),
            file="annotators.csv",
        ),
        section(
            "classes",
            "Annotators by class",
            f"{view.by_class} The lowest recall comes first.",
            by_class.assign(items=by_class["items"].astype(float).round().astype(int)),
            file="annotator_classes.csv",
            most=MOST_ROWS,
        ),
        section(
            "measures",
            "Other measures of the annotators",
            "The estimates from the literature are for comparison. They carry no interval, and no flag rests on them.",
            people[["annotator"]].join(others, how="inner"),
            file="annotators.csv",
        ),
    ]


def _queue(audit: Audit) -> dict[str, Any]:
    """Some columns show only in an item's own view. A download has the plain labels of items.csv."""
    items, labels = audit.items, audit.items["label"]
    table = pd.concat([items["relabel_rank"], items.filter(regex=_QUEUE), items.filter(_ON_OPENING)], axis=1)
    for ending in ("", "_majority"):
        if f"tied_classes{ending}" in items:
            tied = "tie: " + items[f"tied_classes{ending}"]
            table[f"label{ending}"] = table[f"label{ending}"].mask(items[f"tie{ending}"], tied)
    if audit.scheme.empty_is_vote:
        table["label"] = labels.replace("", "(none)")
    if labels.dtype.kind == "f":
        table, labels = table.rename(columns={"label": "estimate"}), labels.map("{:.10g}".format)
    title, text = "Relabel queue", "The first items are likeliest to have the wrong label."
    if audit.target == OPINIONS:
        title = "Items by how divided opinion is"
        text = "People differ most on the first items. Confidence is the chance that a new annotator gives the label."
    text += " Search for an id, some words, a voter or a flag."
    table = table.assign(label_plain=labels).sort_values("relabel_rank")
    found = section("queue", title, text, table, file="items.csv")
    for column in found["data"]["columns"]:
        column["hidden"] = column["name"] in _ON_OPENING
    return found


def _without_flagged(audit: Audit) -> dict[str, Any]:
    changed, lost = audit.without_flagged()
    moved = audit.items[["item", "label", "label_without_flagged"]][changed | lost]
    moved = moved.map(lambda label: f"{label:.4g}" if isinstance(label, float) else label, na_action="ignore")
    text = "The labels that would change, and the items that would lose every vote."
    table = moved.astype(object).fillna("(no vote left)")
    return section("changes", "Without the annotators to review", text, table, file="items.csv")


def _agreement(audit: Audit) -> list[dict[str, Any]]:
    view, by_class = view_of(audit), audit.class_agreement
    return [
        section(
            "agreement",
            "Agreement",
            f"On the {audit.scheme.subject}s with several votes, with 95% intervals. {view.measures}",
            audit.agreement.dropna(subset="value").rename(index=MEASURES).reset_index(),
            file="agreement.csv",
        ),
        section(
            "by-class",
            "Agreement by class",
            view.classes,
            by_class[by_class["votes"] > 0] if "votes" in by_class else by_class,
            file="class_agreement.csv",
        ),
        section(
            "by-pair",
            "Agreement by pair of annotators",
            "On the items that both labelled. The pairs that share most come first.",
            audit.pair_agreement.sort_values("items", ascending=False, kind="stable"),
            file="pair_agreement.csv",
            most=MOST_ROWS,
        ),
        section(
            "confused",
            "Confused classes",
            "Share is of all disagreement. Rate is how often a vote for one meets one for the other on the same item.",
            audit.confused_classes,
            most=_MOST_CONFUSED,
        ),
    ]
