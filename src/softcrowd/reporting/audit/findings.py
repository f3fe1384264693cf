"""An audit's findings, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from softcrowd.curation.advice import REVIEW
from softcrowd.curation.audit import Audit
from softcrowd.errors import counted, quoted
from softcrowd.question import OPINIONS
from softcrowd.reporting.audit.additions import Finding
from softcrowd.reporting.audit.panel import panel_findings
from softcrowd.reporting.audit.viewpoints import view_findings
from softcrowd.reporting.audit.views import view_of

_NAMED = 5
_DOUBTFUL = 0.7


def findings(audit: Audit) -> list[Finding]:
    own = view_of(audit).findings(audit) if len(audit.agreement) else ()
    people = (*_to_review(audit), *view_findings(audit), *panel_findings(audit), *_annotators(audit))
    return [*people, Finding(_items(audit), "queue"), *own, *map(Finding, audit.notes)]


def _to_review(audit: Audit) -> Iterator[Finding]:
    people = audit.annotators
    if people.empty:
        return
    flagged = people[people["advice"] == REVIEW].sort_values("votes", ascending=False, kind="stable")
    if len(flagged):
        kinds = flagged["flag"].str.split("; ").explode().value_counts()
        yield Finding(
            f"Review {len(flagged):,} of {counted(len(people), 'annotator')}, who cast "
            f"{flagged['votes'].sum() / people['votes'].sum():.0%} of the votes: "
            f"{quoted(flagged['annotator'], _NAMED)}. "
            f"The flags: {', '.join(f'{name} ({times:,})' for name, times in kinds.items())}.",
            "flagged",
        )
        changed, lost = audit.without_flagged()
        yield Finding(
            f"Leaving them {'all ' * (len(flagged) > 1)}out would change {counted(changed.sum(), 'label')}, "
            f"and leave {counted(lost.sum(), audit.scheme.subject)} "
            f"without a vote. {_leave_out(audit, flagged)}".strip(),
            "changes",
        )
    else:
        yield Finding(f"No annotator {'needs review' if people['flag'].any() else 'is flagged'}.", "annotators")


def _annotators(audit: Audit) -> Iterator[Finding]:
    people = audit.annotators
    if unsure := (people["advice"] == "too few votes").sum():
        yield Finding(f"Too few votes to say for {counted(unsure, 'annotator')}. {view_of(audit).enough}", "annotators")
    unclear = people[people["advice"] == "unclear"]
    if len(unclear):
        helps = "shared items" if audit.target == OPINIONS else "gold, of every class,"
        yield Finding(
            f"It is unclear whether to keep {counted(len(unclear), 'annotator')}: "
            f"{quoted(unclear['annotator'], _NAMED)}. "
            f"The commonest cause: {unclear['caveat'].mode()[0]}. More {helps} would help.",
            "annotators",
        )
    if "self_consistency" in people:
        again = people.dropna(subset="self_consistency")
        same = again["self_consistency"] @ again["repeated_items"] / again["repeated_items"].sum()
        yield Finding(
            f"{counted(len(again), 'annotator')} labelled an item more than once, "
            f"on {counted(again['repeated_items'].sum(), 'item')} in all, "
            f"and gave the same answer {same:.0%} of the time.",
            "annotators" if "peer_agreement" in people else "measures",
        )
    if "gold_accuracy" in people:
        right = (people["gold_accuracy"] * people["gold_votes"]).sum() / people["gold_votes"].sum()
        yield Finding(
            f"Of {counted(people['gold_votes'].sum(), 'vote')} on items with gold, {right:.0%} are right.", "annotators"
        )


def _leave_out(audit: Audit, flagged: pd.DataFrame) -> str:
    """In the shell's terms, also on a study's page: only the commands have this option."""
    if "exclude" not in flagged:  # an earlier release made no check
        return ""
    said, out, kept = [], flagged[flagged["exclude"]], flagged[~flagged["exclude"]]
    if len(out):
        if not out["flag"].str.contains("copying|poor on gold").all():
            said.append("Held-out votes are predicted better without " + ("them." if kept.empty else "the noisy ones."))
        whom = "them" if kept.empty else quoted(out["annotator"], _NAMED)
        method = "" if audit.method in ("", OPINIONS, audit.scheme.default_method) else f" with --method {audit.method}"
        said.append(f"To leave {whom} out, give the names to --exclude of `softcrowd labels` or `fit`{method}.")
    for because, names in kept.groupby("kept_because")["annotator"]:
        said.append(f"Keep the votes of {quoted(names, _NAMED)}: {because}.")
    return " ".join(filter(None, said))


def _items(audit: Audit) -> str:
    items, subject = audit.items, audit.scheme.subject
    first = quoted(items.nsmallest(_NAMED, "relabel_rank")["item"])
    said = f"Opinion is most divided on {first}. " if audit.target == OPINIONS else f"Relabel these first: {first}. "
    if audit.target == OPINIONS and "confidence" in items:
        divided = counted((items["confidence"] < _DOUBTFUL).sum(), subject)
        said += f"On {divided} of {len(items):,}, under {_DOUBTFUL:.0%} of people would give the commonest answer."
    elif audit.scheme.sureness == "sd":
        known = items["sd"].dropna()
        said += f"The median sd of a label is {known.median():.2g}." if len(known) else "No label's sd is known."
    else:
        doubtful = (items["confidence"] < _DOUBTFUL).sum()
        said += f"Confidence is under {_DOUBTFUL:.0%} on {doubtful:,} of {counted(len(items), subject)}."
    if single := ((items["votes"] == 1) & ~items["control"]).sum():
        said += f" Only one vote was cast on {counted(single, subject)}."
    if "tie_majority" in items and (items["tie_majority"] | items["tie"]).any():
        tied = counted(items["tie_majority"].sum(), subject)
        said += f" The votes tie on {tied}, and the labels on {items['tie'].sum():,}."
    return said
