"""An audit's findings, in plain sentences."""

import math
from collections.abc import Iterator

import pandas as pd

from softcrowd.curation.agreement import RELIABLE, TENTATIVE, percent
from softcrowd.curation.audit import Audit
from softcrowd.curation.flags import ENOUGH_VOTES
from softcrowd.errors import quoted
from softcrowd.reporting.audit_additions import Finding
from softcrowd.schemes.single import SINGLE

_NAMED = 5
_DOUBTFUL = 0.7


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def changes(audit: Audit) -> tuple[pd.Series, pd.Series]:
    """Masks of the items whose label changes without the flagged annotators, and of those left without votes."""
    lost = audit.items["label_without_flagged"].isna()
    return ~lost & (audit.items["label_without_flagged"] != audit.items["label"]), lost


def findings(audit: Audit) -> list[Finding]:
    return [*_annotators(audit), Finding(_items(audit), "queue"), *_agreement(audit), *map(Finding, audit.notes)]


def interval(measure: pd.Series) -> str:
    return "" if math.isnan(measure["low"]) else f" (95% interval {measure['low']:.2f} to {measure['high']:.2f})"


def level(alpha: float) -> str:
    return "reliable" if alpha >= RELIABLE else "tentative" if alpha >= TENTATIVE else "low"


def flagged_findings(audit: Audit, moved: tuple[pd.Series, pd.Series], unit: str, enough: str) -> Iterator[Finding]:
    """What holds in any scheme. ``moved`` are the ``changes``, and ``enough`` says how many votes it takes."""
    people = audit.annotators
    if people.empty:
        return
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    if len(flagged):
        kinds = flagged["flag"].str.split("; ").explode().value_counts()
        yield Finding(
            f"Review {len(flagged):,} of {count(len(people), 'annotator')}, who cast "
            f"{flagged['votes'].sum() / people['votes'].sum():.0%} of the votes: "
            f"{quoted(flagged['annotator'], _NAMED)}. "
            f"The flags: {', '.join(f'{name} ({times:,})' for name, times in kinds.items())}.",
            "flagged",
        )
        changed, lost = moved
        yield Finding(
            f"Leaving them out would change {count(changed.sum(), 'label')}, and leave {count(lost.sum(), unit)} "
            f"without a vote. {_leave_out(audit)}",
            "changes",
        )
    else:
        yield Finding("No annotator is flagged.", "annotators")
    if unsure := (people["advice"] == "too few votes").sum():
        yield Finding(f"Too few votes to say for {count(unsure, 'annotator')}. {enough}", "annotators")
    unclear = people[people["advice"] == "unclear"]
    if len(unclear):
        yield Finding(
            f"It is unclear whether to keep {count(len(unclear), 'annotator')}: "
            f"{quoted(unclear['annotator'], _NAMED)}. "
            f"The commonest cause: {unclear['caveat'].mode()[0]}. More gold, of every class, would help.",
            "annotators",
        )
    if "self_consistency" in people:
        again = people.dropna(subset="self_consistency")
        same = again["self_consistency"] @ again["repeated_items"] / again["repeated_items"].sum()
        yield Finding(
            f"{count(len(again), 'annotator')} labelled an item more than once, "
            f"on {count(again['repeated_items'].sum(), 'item')} in all, "
            f"and gave the same answer {same:.0%} of the time.",
            "annotators" if "peer_agreement" in people else "measures",
        )


def _annotators(audit: Audit) -> Iterator[Finding]:
    enough = f"It takes at least {ENOUGH_VOTES} on items that others saw too, or that have gold."
    yield from flagged_findings(audit, changes(audit), "item", enough)
    people = audit.annotators
    if "gold_votes" in people:
        right = (people["gold_accuracy"] * people["gold_votes"]).sum() / people["gold_votes"].sum()
        yield Finding(
            f"Of {count(people['gold_votes'].sum(), 'vote')} on items with gold, {right:.0%} are right.", "annotators"
        )


def _leave_out(audit: Audit) -> str:
    """In the shell's terms, also on a study's page: only the commands have this option."""
    usual = getattr(audit, "scheme", SINGLE).labels_method
    method = "" if audit.method == usual else f" with --method {audit.method}"
    return f"To do that, give their names to --exclude of `softcrowd labels` or `fit`{method}."


def _items(audit: Audit) -> str:
    items = audit.items
    first = items.nsmallest(_NAMED, "relabel_rank")["item"]
    doubtful, single = (items["confidence"] < _DOUBTFUL).sum(), ((items["votes"] == 1) & ~items["control"]).sum()
    lone = f" Only one vote was cast on {count(single, 'item')}." if single else ""
    tied = ""
    if items["tie_majority"].any() or items["tie"].any():
        tied = (
            f" The votes tie on {count(items['tie_majority'].sum(), 'item')}, and the labels on {items['tie'].sum():,}."
        )
    return (
        f"Relabel these first: {quoted(first)}. Confidence is under {_DOUBTFUL:.0%} on {doubtful:,} of "
        f"{count(len(items), 'item')}.{lone}{tied}"
    )


def _agreement(audit: Audit) -> Iterator[Finding]:
    pairwise, alpha = audit.agreement.loc["pairwise", "value"], audit.agreement.loc["krippendorff_alpha"]
    if not math.isnan(alpha["value"]):
        yield Finding(
            f"Two annotators agree {percent(pairwise)} of the time. Krippendorff's alpha, which allows for chance, is "
            f"{alpha['value']:.2f}{interval(alpha)}: {level(alpha['value'])} "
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
