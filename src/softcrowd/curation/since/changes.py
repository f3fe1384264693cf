"""What a new round changed, since an earlier audit of the same question."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit
from softcrowd.curation.ballots import text_votes
from softcrowd.curation.since.annotators import changed_annotators
from softcrowd.curation.since.earlier import matched, scheme_of, tables_of
from softcrowd.curation.since.earlier_votes import find_earlier_votes
from softcrowd.curation.since.items import FLIPPED, changed_items
from softcrowd.curation.since.rounds import Rounds
from softcrowd.errors import InputError, quoted
from softcrowd.ids import texts
from softcrowd.readers.earlier_audit import AGREEMENT, EarlierAudit

ROSE, FELL, OVERLAP = "rose", "fell", "the intervals overlap"
# Labels of other items under the same ids agree only by chance. So can those of a few disputed items.
_UNRELATED_KAPPA, _UNRELATED_FLIPS, _UNRELATED_ITEMS, _UNRELATED_SHARE = 0.15, 0.25, 50, 0.8


@dataclass(frozen=True)
class Changes:
    """``items`` has those that flipped, came or went, ``annotators`` everyone, and ``agreement`` a row a measure.

    ``since`` names the earlier audit, with which this one has ``shared_items``. See docs/rounds.md.
    """

    since: str
    items: pd.DataFrame
    annotators: pd.DataFrame
    agreement: pd.DataFrame
    votes_before: int
    shared_items: int
    relabelled_items: int
    notes: tuple[str, ...]


def find_changes(
    old: EarlierAudit, audit: Audit, cast: pd.DataFrame, audit_again: Callable[[pd.DataFrame], Audit]
) -> Changes:
    """``cast`` has the votes of the ``audit`` in their source's order. ``audit_again`` audits some of them."""
    scheme, classes, votes_before = scheme_of(audit), texts(audit.classes), int(old.items["votes"].sum())
    new = tables_of(audit, "")
    old, lost_items, lost_people = matched(old, new, classes)
    new = _without(new, lost_items, lost_people)
    replay = None
    if old.votes is None and new.votes is not None and not scheme.of_tokens:
        old = replace(old, votes=find_earlier_votes(old, cast))
        if old.is_first_release and old.votes is not None and len(old.votes) == votes_before:
            replay = new if len(cast) == votes_before else tables_of(audit_again(old.votes), "")
    rounds = Rounds(old, new, replay, scheme, classes, _gold(audit))
    items = changed_items(rounds)
    _check_same_items(rounds, items)
    people, by_estimates = changed_annotators(rounds)
    notes = _notes(rounds, [*lost_items, *lost_people], by_estimates=by_estimates)
    sizes = votes_before, len(rounds.shared), int(rounds.has_other_votes.sum())
    return Changes(old.name, items, people, _agreement(rounds), *sizes, tuple(notes))


def _without(new: EarlierAudit, items: list[str], annotators: list[str]) -> EarlierAudit:
    return replace(
        new,
        items=new.items[~new.items["item"].isin(items)],
        annotators=new.annotators[~new.annotators["annotator"].isin(annotators)],
        votes=None if new.votes is None else new.votes[~new.votes["item"].isin(items)],
    )


def _gold(audit: Audit) -> pd.Series:
    """By item, where the whole answer is known."""
    known = audit.gold[audit.gold["item"].isin(audit.items["item"][audit.items["control"]])]
    return text_votes(known.rename(columns={"gold": "label"}).assign(annotator="")).set_index("item")["label"]


def _check_same_items(rounds: Rounds, changed: pd.DataFrame) -> None:
    old, new, shared = rounds.old, rounds.new, rounds.shared
    is_most = len(shared) >= max(_UNRELATED_ITEMS, _UNRELATED_SHARE * len(old.items))
    if not (is_most and rounds.scheme.picks_one) or rounds.keeps_earlier_votes:
        return
    before, after = (one.items.set_index("item")["label"][shared].value_counts(normalize=True) for one in (old, new))
    flips, by_chance = (changed["change"] == FLIPPED).sum() / len(shared), 1 - (before * after).sum()
    if flips >= _UNRELATED_FLIPS and abs(by_chance - flips) < _UNRELATED_KAPPA * by_chance:
        raise InputError(
            f"{old.name} seems to be about other items with the same ids: {flips:.0%} of the {len(shared):,} labels "
            f"differ, and chance gives {by_chance:.0%}. Give {option('since')} an earlier audit of the same work. "
            "If this round numbers its items anew, give them ids of their own."
        )


def _agreement(rounds: Rounds) -> pd.DataFrame:
    before = rounds.old.agreement[AGREEMENT]
    if rounds.replay is not None:
        before = rounds.replay.agreement
    table = (
        before.add_suffix("_before").join(rounds.new.agreement, how="right").dropna(subset=["value_before", "value"])
    )
    cases = [table["low"] > table["high_before"], table["high"] < table["low_before"], table["low"].notna()]
    return table.assign(change=np.select(cases, [ROSE, FELL, OVERLAP], "")).rename_axis("measure").reset_index()


def _notes(rounds: Rounds, lost: list[str], *, by_estimates: bool) -> list[str]:
    old, notes = rounds.old, []
    if lost:
        notes.append(
            f"A spreadsheet has made some ids in {old.name} alike, so they are left out of the comparison: "
            f"{quoted(lost, 5)}."
        )
    if by_estimates:
        notes.append(
            f"{old.name} does not list its votes, and they cannot all be found among these. So annotators are compared "
            "by the two audits' estimates, which show only large changes. For a sharper comparison, audit the earlier "
            f"votes again, and give that folder to {option('since')}."
        )
    if old.is_first_release and rounds.replay is None:
        notes.append(
            "The earlier audit is by the first release, which had other rules for flags and labels. "
            "So a flag or a label can differ for that reason alone."
        )
    elif old.scheme not in (None, rounds.new.scheme) and rounds.replay is None:
        notes.append(
            f"The earlier audit read the votes as {old.scheme}, so flags and labels can differ for that alone."
        )
    return notes
