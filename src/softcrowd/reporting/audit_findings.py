"""An audit's findings, in plain sentences."""

import math
from collections.abc import Iterator

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.curation.flags import ENOUGH_VOTES
from softcrowd.errors import quoted

_NAMED = 5


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def changes(audit: Audit) -> tuple[pd.Series, pd.Series]:
    """Masks of the items whose label changes without the flagged annotators, and of those left without votes."""
    lost = audit.items["label_without_flagged"].isna()
    return ~lost & (audit.items["label_without_flagged"] != audit.items["label"]), lost


def findings(audit: Audit) -> list[str]:
    return [*_annotators(audit), _items(audit), *_agreement(audit), *audit.notes]


def _annotators(audit: Audit) -> Iterator[str]:
    people = audit.annotators
    flagged = people[people["flag"] != ""].sort_values("votes", ascending=False, kind="stable")
    if len(flagged):
        kinds = flagged["flag"].str.split("; ").explode().value_counts()
        yield (
            f"Review {len(flagged):,} of {count(len(people), 'annotator')}, who cast "
            f"{flagged['votes'].sum() / people['votes'].sum():.0%} of the votes: "
            f"{quoted(flagged['annotator'], _NAMED)}. "
            f"The flags: {', '.join(f'{name} ({times:,})' for name, times in kinds.items())}."
        )
        changed, lost = changes(audit)
        yield (
            f"Leaving them out would change {count(changed.sum(), 'label')}, and leave {count(lost.sum(), 'item')} "
            "without a vote. `softcrowd labels --exclude` does that."
        )
    else:
        yield "No annotator is flagged."
    if unsure := (people["advice"] == "too few votes").sum():
        yield (
            f"Too few votes to say for {count(unsure, 'annotator')}. It takes at least {ENOUGH_VOTES} on items that "
            "others saw too, and a quality that is clearly above a blind guess."
        )
    if "gold_votes" in people:
        right = (people["gold_accuracy"] * people["gold_votes"]).sum() / people["gold_votes"].sum()
        yield f"Of {count(people['gold_votes'].sum(), 'vote')} on items with gold, {right:.0%} are right."


def _items(audit: Audit) -> str:
    items = audit.items
    first = items.nsmallest(_NAMED, "relabel_rank")["item"]
    doubtful, single = (items["confidence"] < 0.7).sum(), ((items["votes"] == 1) & ~items["control"]).sum()
    lone = f" Only one vote was cast on {count(single, 'item')}." if single else ""
    return (
        f"Relabel these first: {quoted(first)}. Confidence is under 70% on {doubtful:,} of "
        f"{count(len(items), 'item')}.{lone}"
    )


def _agreement(audit: Audit) -> Iterator[str]:
    pairwise, alpha = audit.agreement.loc["pairwise", "value"], audit.agreement.loc["krippendorff_alpha"]
    if not math.isnan(alpha["value"]):
        level = "reliable" if alpha["value"] >= 0.8 else "tentative" if alpha["value"] >= 0.667 else "unreliable"
        yield (
            f"Two annotators agree {pairwise:.0%} of the time. Krippendorff's alpha is "
            f"{alpha['value']:.2f} (95% interval "
            f"{alpha['low']:.2f} to {alpha['high']:.2f}), so by the usual bars of 0.667 and 0.8 a "
            f"single vote is {level}."
        )
    if len(audit.confused_classes) > 1:
        pair = audit.confused_classes.iloc[0]
        yield (
            f"The classes confused most are '{pair['one']}' and '{pair['other']}', with {pair['share']:.0%} of all "
            "disagreement. If that is far above the other pairs, check that the task tells them apart, or merge them."
        )
