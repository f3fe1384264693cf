"""An audit's findings, in plain sentences."""

from collections.abc import Iterator

from softcrowd.curation.audit import Audit
from softcrowd.errors import counted, quoted
from softcrowd.reporting.audit.additions import Finding
from softcrowd.reporting.audit.views import view_of

_NAMED = 5
_DOUBTFUL = 0.7


def findings(audit: Audit) -> list[Finding]:
    own = view_of(audit).findings(audit) if len(audit.agreement) else ()
    return [*_annotators(audit), Finding(_items(audit), "queue"), *own, *map(Finding, audit.notes)]


def _annotators(audit: Audit) -> Iterator[Finding]:
    people = audit.annotators
    if people.empty:
        return
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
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
            f"Leaving them out would change {counted(changed.sum(), 'label')}, "
            f"and leave {counted(lost.sum(), audit.scheme.subject)} "
            f"without a vote. {_leave_out(audit)}",
            "changes",
        )
    else:
        yield Finding("No annotator is flagged.", "annotators")
    if unsure := (people["advice"] == "too few votes").sum():
        yield Finding(f"Too few votes to say for {counted(unsure, 'annotator')}. {view_of(audit).enough}", "annotators")
    unclear = people[people["advice"] == "unclear"]
    if len(unclear):
        yield Finding(
            f"It is unclear whether to keep {counted(len(unclear), 'annotator')}: "
            f"{quoted(unclear['annotator'], _NAMED)}. "
            f"The commonest cause: {unclear['caveat'].mode()[0]}. More gold, of every class, would help.",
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


def _leave_out(audit: Audit) -> str:
    """In the shell's terms, also on a study's page: only the commands have this option."""
    method = "" if audit.method in ("", audit.scheme.default_method) else f" with --method {audit.method}"
    return f"To do that, give their names to --exclude of `softcrowd labels` or `fit`{method}."


def _items(audit: Audit) -> str:
    items, subject = audit.items, audit.scheme.subject
    said = f"Relabel these first: {quoted(items.nsmallest(_NAMED, 'relabel_rank')['item'])}. "
    if audit.scheme.sureness == "sd":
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
