"""What differs between the schemes on an audit's page: the findings on agreement, and the words on its measures."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from softcrowd.curation.advice import ENOUGH_VOTES
from softcrowd.curation.agreement import RELIABLE, TENTATIVE
from softcrowd.curation.audit import Audit
from softcrowd.errors import percent, quoted
from softcrowd.reporting.audit.additions import Finding

_FEWEST_TICKS = 10  # for a class's alpha to be worth a mention
_OFFSETS = (
    "Agreement is the correlation with the others' mean on the same items. Offset is how much higher than the typical "
    "annotator they answer, between Low and High with 95% confidence. Strict is low, and lenient is high."
)
_ICCS = (
    "ICC(2,·) counts the annotators' offsets as disagreement, and ICC(3,·) does not. ICC(1,·) ignores who voted. "
    "Each is for one vote, or for the mean of an item's k."
)


@dataclass(frozen=True)
class View:
    """The texts explain the tables of ``annotators``, of annotators ``by_class``, and of agreement by ``classes``.

    The figure sets the annotators' column ``across``, which is ``usual`` for most, against their ``agreement``.
    Without one, it shows their quality. ``enough`` says how many votes it takes to judge someone.
    """

    findings: Callable[[Audit], Iterator[Finding]]
    annotators: str
    by_class: str = ""
    classes: str = ""
    measures: str = ""
    across: str | None = None
    axis: str = ""
    usual: float | None = None
    agreement: str = "Correlation with the others"
    enough: str = f"It takes at least {ENOUGH_VOTES} votes that other annotators or gold can check."


def view_of(audit: Audit) -> View:
    return _VIEWS.get(audit.scheme.name, _BY_GAPS)


def _interval(measure: pd.Series) -> str:
    return "" if math.isnan(measure["low"]) else f" (95% interval {measure['low']:z.2f} to {measure['high']:z.2f})"


def _level(alpha: float) -> str:
    return "reliable" if alpha >= RELIABLE else "tentative" if alpha >= TENTATIVE else "low"


def _choices(audit: Audit) -> Iterator[Finding]:
    pairwise, alpha = audit.agreement.loc["pairwise", "value"], audit.agreement.loc["krippendorff_alpha"]
    if not math.isnan(alpha["value"]):
        yield Finding(
            f"Two annotators agree {percent(pairwise)} of the time. Krippendorff's alpha, which allows for chance, is "
            f"{alpha['value']:z.2f}{_interval(alpha)}: {_level(alpha['value'])} "
            f"by the usual bars of {TENTATIVE} and {RELIABLE}.",
            "agreement",
        )
    elif not math.isnan(pairwise):
        yield Finding(f"Two annotators agree {percent(pairwise)} of the time.", "agreement")
    if len(audit.confused_classes) > 1:
        pair = audit.confused_classes.iloc[0]
        yield Finding(
            f"The classes confused most are '{pair['one']}' and '{pair['other']}', with {pair['share']:.0%} of all "
            "disagreement. If that is far above the other pairs, check that the task tells them apart, or merge them.",
            "confused",
        )


def _by_gaps(audit: Audit) -> Iterator[Finding]:
    found = audit.agreement.loc[audit.main_measure]
    if not math.isnan(found["value"]):
        yield Finding(
            f"Agreement is {found['value']:z.2f}{_interval(found)}, where 0 is chance and 1 is perfect.", "agreement"
        )


def _alpha(audit: Audit, measure: str, name: str) -> Iterator[str]:
    alpha = audit.agreement.loc[measure]
    if not math.isnan(alpha["value"]):
        yield (
            f"Krippendorff's {name} is {alpha['value']:z.2f}{_interval(alpha)}: "
            f"{_level(alpha['value'])} by the usual bars of {TENTATIVE} and {RELIABLE}."
        )


def _offsets(audit: Audit) -> Iterator[Finding]:
    people = audit.annotators[audit.annotators["judged_votes"] >= ENOUGH_VOTES]
    if len(people) > 1 and (offsets := people.set_index("annotator")["offset"].dropna()).any():
        yield Finding(
            f"Offsets from the typical annotator run from {offsets.min():+z.2g} for {quoted([offsets.idxmin()])} "
            f"to {offsets.max():+z.2g} for {quoted([offsets.idxmax()])}. "
            "The default method allows for offsets, so one alone is no reason to leave somebody out.",
            "annotators",
        )


def _for_papers(audit: Audit) -> Iterator[Finding]:
    names = {
        "quadratic_kappa": "quadratic weighted kappa",
        "icc2": "ICC(2,1), for one vote,",
        "icc2k": "ICC(2,k), for an item's mean,",
    }
    found = audit.agreement.filter(names, axis=0).dropna(subset="value")
    if len(found):
        said = "; ".join(f"the {names[name]} is {row['value']:z.2f}{_interval(row)}" for name, row in found.iterrows())
        yield Finding(f"T{said[1:]}.", "agreement")


def _ordinal(audit: Audit) -> Iterator[Finding]:
    value = audit.agreement["value"]
    for said in _alpha(audit, "ordinal_alpha", "ordinal alpha"):
        yield Finding(
            f"{said} The interval alpha, which takes the steps as numbers, is {value['interval_alpha']:z.2f}. "
            f"Two annotators choose the very same step {value['pairwise']:.0%} of the time.",
            "agreement",
        )
    yield from _for_papers(audit)
    yield from _offsets(audit)


def _numeric(audit: Audit) -> Iterator[Finding]:
    for said in _alpha(audit, "interval_alpha", "interval alpha"):
        yield Finding(said, "agreement")
    yield from _for_papers(audit)
    yield from _offsets(audit)


def _ticks(audit: Audit) -> Iterator[Finding]:
    matched = audit.agreement.loc["tick_agreement", "value"]
    for said in _alpha(audit, "krippendorff_alpha", "alpha over all classes"):
        yield Finding(f"Another annotator matches a tick {matched:.0%} of the time. {said}", "agreement")
    classes = audit.class_agreement
    yield from _range(classes[classes["votes"] >= _FEWEST_TICKS], "alpha", "By class, alpha")


def _spans(audit: Audit) -> Iterator[Finding]:
    exact, overlap = audit.agreement.loc["span_f1"], audit.agreement.loc["overlap_f1", "value"]
    if not math.isnan(exact["value"]):
        yield Finding(
            f"The span F1 between two annotators is {exact['value']:z.2f}{_interval(exact)}. "
            f"If spans of one type need only overlap, it is {overlap:z.2f}.",
            "agreement",
        )
    classes = audit.class_agreement
    yield from _range(classes[classes["spans"] >= _FEWEST_TICKS], "span_f1", "By type, the span F1")


def _range(classes: pd.DataFrame, column: str, subject: str) -> Iterator[Finding]:
    if len(values := classes.set_index("class")[column].dropna()) > 1:
        yield Finding(
            f"{subject} runs from {values.min():z.2f} for {quoted([values.idxmin()])} "
            f"to {values.max():z.2f} for {quoted([values.idxmax()])}.",
            "by-class",
        )


_BY_GAPS = View(
    _by_gaps,
    "Agreement is with the others on the same items: 0 for answers as far apart as random ones, and 1 for equal ones.",
    across="judged_votes",
    axis="Votes that others can check",
    agreement="Agreement with the others",
)
_VIEWS = {
    "single": View(
        _choices,
        "Quality is the estimated share of right votes, between Low and High with 95% confidence. One common class "
        "flatters it. Balanced accuracy weighs every class alike, and kappa is agreement beyond chance. "
        "An empty cell is something that the votes cannot show.",
        "Of the estimated items of a class that an annotator met, Recall is the share that they found. "
        "Of their votes for the class, Precision is the share that is right.",
        "Agreement is how often a vote for the class meets another on the same item. Alpha is for the class "
        "against all the rest.",
        "All but the first allow for chance. A rare class lowers kappa and alpha, but not AC1.",
        enough=f"It takes at least {ENOUGH_VOTES} on items that others saw too, or that have gold.",
    ),
    "ordinal": View(
        _ordinal,
        f"{_OFFSETS} Noise is the standard deviation of their gaps to the others. Quality is the estimated share of "
        "exactly right votes.",
        "Of the estimated items on a step that an annotator met, Recall is the share that they put there. Of their "
        "votes for the step, Precision is the share that is right. A near miss counts as wrong.",
        "Agreement is how often a vote for the step meets another on the same item. Alpha is for the step against "
        "all the rest.",
        measures=_ICCS,
        across="offset",
        axis="Offset from the typical annotator",
        usual=0,
    ),
    "numeric": View(
        _numeric,
        f"{_OFFSETS} The labelling method takes a vote to be Scale times the truth, plus its Model offset, give or "
        "take Noise.",
        measures=_ICCS,
        across="offset",
        axis="Offset from the typical annotator",
        usual=0,
    ),
    "multilabel": View(
        _ticks,
        "Agreement is the correlation of their ticks with the others' on the same items. Ticks is their mean number an "
        "answer. Tick ratio sets that against the typical annotator on the same items.",
        "Against the gold, or else the majority of the other annotators. Recall is the share of a class's items that "
        "they ticked, and Precision the share of their ticks that are backed.",
        "Agreement is how often a tick meets another on the same item. Alpha takes each class as a yes or no.",
        across="tick_ratio",
        axis="Ticks, over the typical number",
        usual=1,
    ),
    "spans": View(
        _spans,
        "Votes are sentences, and Agreement is the span F1 with the others. Found is the share of the others' spans "
        "that one of theirs overlaps, and Confirmed the reverse. Of the found spans, Same edges is the share that "
        "start and end alike, and Extra tokens is how much longer theirs are.",
        "Exact spans against the others. Items are the spans that another marked on average, and Votes their own.",
        "Span F1 needs the same type and edges. Overlap F1 needs the same type and one shared token.",
        across="found",
        axis="Share of the others' spans that they find",
        agreement="Span F1 with the others",
        enough=f"It takes at least {ENOUGH_VOTES} spans that other annotators or gold can check.",
    ),
}
