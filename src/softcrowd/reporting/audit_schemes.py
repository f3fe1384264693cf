"""What the audit of ratings, numbers, ticks or spans says and shows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from softcrowd.curation.agreement import RELIABLE, TENTATIVE
from softcrowd.curation.flags import ENOUGH_VOTES
from softcrowd.curation.scheme_audits import SchemeAudit
from softcrowd.errors import quoted
from softcrowd.reporting.audit_additions import Finding
from softcrowd.reporting.audit_findings import count, flagged_findings, interval, level

_NAMED = 5
_DOUBTFUL = 0.7
_FEWEST_TICKS = 10  # for a class's alpha to be worth a mention
_OFFSETS = (
    "Agreement is the correlation with the others' mean on the same items. Offset is how much higher than the typical "
    "annotator they answer, between Low and High with 95% confidence. Strict is low, and lenient is high."
)


@dataclass(frozen=True)
class View:
    """``across`` is the annotators' column that the figure sets against their agreement, and is ``usual`` for most.

    The texts explain the tables of ``annotators``, of annotators ``by_class``, and of agreement by class.
    """

    findings: Callable[[SchemeAudit], Iterator[Finding]]
    across: str
    axis: str
    usual: float | None
    agreement: str
    annotators: str
    by_class: str = ""
    classes: str = ""
    unit: str = "item"


def scheme_findings(audit: SchemeAudit) -> list[Finding]:
    view = VIEWS[audit.scheme.name]
    checked = "spans" if audit.scheme.of_tokens else "votes"
    few = f"It takes at least {ENOUGH_VOTES} {checked} that other annotators or gold can check."
    people = flagged_findings(audit, changes(audit), view.unit, few)
    return [*people, Finding(_items(audit, view.unit), "queue"), *view.findings(audit), *map(Finding, audit.notes)]


def changes(audit: SchemeAudit) -> tuple[pd.Series, pd.Series]:
    """Masks of the items whose label changes without the flagged, a number by more than its sd, and of those lost."""
    items = audit.items
    lost = items["label_without_flagged"].isna()
    if "sd" in items:
        return (items["label_without_flagged"] - items["label"]).abs() > items["sd"], lost
    return ~lost & (items["label_without_flagged"] != items["label"]), lost


def _items(audit: SchemeAudit, unit: str) -> str:
    items = audit.items
    said = f"Relabel these first: {quoted(items.nsmallest(_NAMED, 'relabel_rank')['item'])}. "
    if "sd" in items:
        known = items["sd"].dropna()
        said += f"The median sd of a label is {known.median():.2g}." if len(known) else "No label's sd is known."
    else:
        doubtful = (items["confidence"] < _DOUBTFUL).sum()
        said += f"Confidence is under {_DOUBTFUL:.0%} on {doubtful:,} of {count(len(items), unit)}."
    if single := ((items["votes"] == 1) & ~items["control"]).sum():
        said += f" Only one vote was cast on {count(single, unit)}."
    return said


def _alpha(audit: SchemeAudit, measure: str, name: str) -> Iterator[str]:
    alpha = audit.agreement.loc[measure]
    if not math.isnan(alpha["value"]):
        yield (
            f"Krippendorff's {name} is {alpha['value']:.2f}{interval(alpha)}: "
            f"{level(alpha['value'])} by the usual bars of {TENTATIVE} and {RELIABLE}."
        )


def _offsets(audit: SchemeAudit) -> Iterator[Finding]:
    people = audit.annotators[audit.annotators["judged_votes"] >= ENOUGH_VOTES]
    if len(people) > 1 and (offsets := people.set_index("annotator")["offset"].dropna()).any():
        yield Finding(
            f"Offsets from the typical annotator run from {offsets.min():+.2g} for {quoted([offsets.idxmin()])} "
            f"to {offsets.max():+.2g} for {quoted([offsets.idxmax()])}. "
            "The default method allows for offsets, so one alone is no reason to leave somebody out.",
            "annotators",
        )


def _ordinal(audit: SchemeAudit) -> Iterator[Finding]:
    value = audit.agreement["value"]
    for said in _alpha(audit, "ordinal_alpha", "ordinal alpha"):
        yield Finding(
            f"{said} The interval alpha, which takes the steps as numbers, is {value['interval_alpha']:.2f}. "
            f"Two annotators choose the very same step {value['pairwise']:.0%} of the time.",
            "agreement",
        )
    yield from _offsets(audit)


def _numeric(audit: SchemeAudit) -> Iterator[Finding]:
    for said in _alpha(audit, "interval_alpha", "interval alpha"):
        yield Finding(said, "agreement")
    yield from _offsets(audit)


def _ticks(audit: SchemeAudit) -> Iterator[Finding]:
    matched = audit.agreement.loc["tick_agreement", "value"]
    for said in _alpha(audit, "krippendorff_alpha", "alpha over all classes"):
        yield Finding(f"Another annotator matches a tick {matched:.0%} of the time. {said}", "agreement")
    classes = audit.class_agreement
    yield from _range(classes[classes["votes"] >= _FEWEST_TICKS], "alpha", "By class, alpha")


def _spans(audit: SchemeAudit) -> Iterator[Finding]:
    exact, overlap = audit.agreement.loc["span_f1"], audit.agreement.loc["overlap_f1", "value"]
    if not math.isnan(exact["value"]):
        yield Finding(
            f"The span F1 between two annotators is {exact['value']:.2f}{interval(exact)}. "
            f"If spans of one type need only overlap, it is {overlap:.2f}.",
            "agreement",
        )
    classes = audit.class_agreement
    yield from _range(classes[classes["spans"] >= _FEWEST_TICKS], "span_f1", "By type, the span F1")


def _range(classes: pd.DataFrame, column: str, subject: str) -> Iterator[Finding]:
    if len(values := classes.set_index("class")[column].dropna()) > 1:
        yield Finding(
            f"{subject} runs from {values.min():.2f} for {quoted([values.idxmin()])} "
            f"to {values.max():.2f} for {quoted([values.idxmax()])}.",
            "by-class",
        )


VIEWS = {
    "ordinal": View(
        _ordinal,
        "offset",
        "Offset from the typical annotator",
        0,
        "Correlation with the others",
        f"{_OFFSETS} Noise is the standard deviation of their gaps to the others. Quality is the estimated share of "
        "exactly right votes.",
        "Of the estimated items on a step that an annotator met, Recall is the share that they put there. Of their "
        "votes for the step, Precision is the share that is right. A near miss counts as wrong.",
        "Agreement is how often a vote for the step meets another on the same item. Alpha is for the step against "
        "all the rest.",
    ),
    "numeric": View(
        _numeric,
        "offset",
        "Offset from the typical annotator",
        0,
        "Correlation with the others",
        f"{_OFFSETS} The labelling method takes a vote to be Scale times the truth, plus its Model offset, give or "
        "take Noise.",
    ),
    "multilabel": View(
        _ticks,
        "tick_ratio",
        "Ticks, over the typical number",
        1,
        "Correlation with the others",
        "Agreement is the correlation of their ticks with the others' on the same items. Ticks is their mean number an "
        "answer. Tick ratio sets that against the typical annotator on the same items.",
        "Against the gold, or else the majority of the other annotators. Recall is the share of a class's items that "
        "they ticked, and Precision the share of their ticks that are backed.",
        "Agreement is how often a tick meets another on the same item. Alpha takes each class as a yes or no.",
    ),
    "spans": View(
        _spans,
        "found",
        "Share of the others' spans that they find",
        None,
        "Span F1 with the others",
        "Votes are sentences, and Agreement is the span F1 with the others. Found is the share of the others' spans "
        "that one of theirs overlaps, and Confirmed the reverse. Of the found spans, Same edges is the share that "
        "start and end alike, and Extra tokens is how much longer theirs are.",
        "Exact spans against the others. Items are the spans that another marked on average, and Votes their own.",
        "Span F1 needs the same type and edges. Overlap F1 needs the same type and one shared token.",
        "sentence",
    ),
}
