"""What an audit says and shows of viewpoints: schools, annotators who lean one way, and the roster's groups."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.advice import REVIEW
from softcrowd.curation.agreement import TENTATIVE
from softcrowd.curation.audit import Audit
from softcrowd.curation.groups import LEVEL
from softcrowd.curation.points import MEAN
from softcrowd.errors import counted, quoted
from softcrowd.question import OPINIONS
from softcrowd.reporting.audit.additions import Finding
from softcrowd.reporting.audit.tables import MOST_ROWS, section

_NAMED = 5
_FEW_VOICES = 3  # among whom no school can show


def leaning(audit: Audit) -> pd.DataFrame:
    """The annotators whose only flag is a view."""
    people = audit.annotators
    return people[(people["flag"] != "") & (people["advice"] != REVIEW)].sort_values(
        "votes", ascending=False, kind="stable"
    )


def view_findings(audit: Audit) -> Iterator[Finding]:
    people, leaners = audit.annotators, leaning(audit)
    if len(audit.schools):
        members = people[people["school"] != ""].sort_values("votes", ascending=False, kind="stable").groupby("school")
        named = "; ".join(f"{school} is {quoted(one['annotator'], _NAMED)}" for school, one in members)
        yield Finding(
            f"The annotators fall into schools of opinion: {named}. {_widest(audit, audit.schools)}", "schools"
        )
    if len(divided := audit.school_items):
        first = quoted(divided["item"][:_NAMED])
        yield Finding(
            f"The schools are divided on {counted(len(divided), 'item')}. Read these first: {first}.", "divided"
        )
    if len(leaners):
        yield Finding(
            f"{len(leaners):,} of {counted(len(people), 'annotator')} lean{'s' * (len(leaners) == 1)} one way: "
            f"{quoted(leaners['annotator'], _NAMED)}. That is a view, and no reason to leave them out.",
            "leaning",
        )
    is_split = 1 < len(people) <= _FEW_VOICES and len(audit.agreement) and _agreement(audit) < TENTATIVE
    is_open = audit.target != OPINIONS and audit.gold.empty and audit.scheme.has_classes and not audit.scheme.of_tokens
    if is_open and (len(audit.schools) or len(leaners) or is_split):
        yield Finding(
            f"If people may rightly differ on this question, pass {option('target', OPINIONS)} to the audit, the "
            "labels and the model. The labels then keep every view, in place of one true answer."
        )
    yield from _groups(audit)


def _agreement(audit: Audit) -> float:
    return float(audit.agreement["value"][audit.main_measure])


def _telling(audit: Audit, rates: pd.DataFrame) -> object:
    """The mean of a scale if it is among the ``rates``, or else the class whose rates differ most."""
    if audit.scheme.is_scale and rates["class"].iloc[0] == MEAN:
        return MEAN
    by_class = rates.groupby("class", sort=False)["rate"]
    return (by_class.max() - by_class.min()).round(9)[::-1].idxmax()


def _widest(audit: Audit, rates: pd.DataFrame) -> str:
    name = _telling(audit, rates)
    is_mean = audit.scheme.is_scale and name == MEAN
    own = rates[rates["class"] == name].sort_values("rate", kind="stable")
    ends = own.iloc[[0, -1]]
    who = [f"school {one}" for one in ends["school"]] if "school" in own else [quoted([one]) for one in ends["group"]]
    low, high = (f"{rate:z.3g}" if is_mean else f"{rate:.0%}" for rate in ends["rate"])
    subject = "the mean answer" if is_mean else f"the rate of {quoted([name])}"
    return f"On shared items, {subject} runs from {low} for {who[0]} to {high} for {who[1]}."


def _groups(audit: Audit) -> Iterator[Finding]:
    rates, pairs = audit.group_rates, audit.group_agreement
    if rates.empty:
        return
    if len(clear := rates[rates["p"] <= LEVEL]):
        rates = clear
    said, chance = _widest(audit, rates), rates["p"][rates["class"] == _telling(audit, rates)].iloc[0]
    yield Finding(f"{said} {_tested(chance)}", "group-rates")
    inside = pairs["group"] == pairs["other_group"]
    if inside.any() and pairs["alpha"].notna().all():
        within, across = (
            pairs["alpha"][one] @ pairs["items"][one] / pairs["items"][one].sum() for one in (inside, ~inside)
        )
        said = f"Alpha is {within:z.2f} within a group, and {across:z.2f} between groups."
        yield Finding(f"{said} {_tested(pairs['p'].iloc[0])}", "group-agreement")


def _tested(chance: float) -> str:
    if chance <= LEVEL:
        return f"That is more than random groups of these people differ (p = {chance:.2g})."
    return f"The test cannot rule out chance (p = {chance:.2f})."


def _sizes_last(rates: pd.DataFrame) -> pd.DataFrame:
    """A phone then shows the rates without scrolling."""
    return rates[[*rates.columns.drop(["annotators", "votes"]), "annotators", "votes"]]


def view_sections(audit: Audit) -> list[dict]:
    mean = f" The class {MEAN} has the mean answer." if audit.scheme.is_scale else ""
    people = "Low and High are a 95% interval for other such people on these items."
    return [
        section(
            "schools",
            "Schools of opinion",
            f"Each school's rate of each class, on the same items.{mean} The table of annotators has its members.",
            _sizes_last(audit.schools),
            file="schools.csv",
        ),
        section(
            "divided",
            "Items that divide the schools",
            "Each school's typical answer. Gap is how far apart their shares of a class are, or their means.",
            audit.school_items,
            file="school_items.csv",
            most=MOST_ROWS,
        ),
        section(
            "leaning",
            "Annotators who lean one way",
            "Their answers follow the items, from a view of their own. If the guidelines rule it out, tell them.",
            leaning(audit).filter(["annotator", "votes", "flag", "reason"]),
            file="annotators.csv",
        ),
        section(
            "group-rates",
            "Answers by group",
            f"Each group's rate of each class, on the items that groups share.{mean} {people} P is the chance "
            "that random groups of the same people differ as much on the class, allowing for all that was tested.",
            _sizes_last(audit.group_rates),
            file="group_rates.csv",
            most=MOST_ROWS,
        ),
        section(
            "group-agreement",
            "Agreement within and between groups",
            f"Alpha is 0 for chance and 1 for perfect agreement. {people} P is the chance that groups drawn at random "
            "agree as much more within than between.",
            audit.group_agreement,
            file="group_agreement.csv",
            most=MOST_ROWS,
        ),
    ]
