"""What a new round changed, since an earlier audit of the same question."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit
from softcrowd.curation.since.annotators import changed_annotators
from softcrowd.curation.since.items import FLIPPED, changed_items
from softcrowd.curation.since.rounds import Rounds
from softcrowd.errors import InputError, quoted
from softcrowd.notes import Note

ROSE, FELL, OVERLAP = "rose", "fell", "the intervals overlap"
# Labels of other items under the same ids agree only by chance. So can those of a few disputed items.
_UNRELATED_KAPPA, _UNRELATED_FLIPS, _UNRELATED_ITEMS, _UNRELATED_SHARE = 0.15, 0.25, 50, 0.8


@dataclass(frozen=True)
class Changes:
    """``items`` has those that flipped, came or went, ``annotators`` everyone, and ``agreement`` a row a measure.

    ``since`` names the earlier audit, with which this one has ``shared_items``. See docs/audit.md.
    """

    since: str
    items: pd.DataFrame
    annotators: pd.DataFrame
    agreement: pd.DataFrame
    votes_before: int
    shared_items: int
    relabelled_items: int
    notes: Sequence[str]


def find_changes(old: Audit, new: Audit, name: str, unknowable: Collection[str] = ()) -> Changes:
    """``old``, which is called ``name``, spells its ids and labels as ``new`` does.

    The ``unknowable`` ids were left out of both, since a spreadsheet had made them alike.
    """
    rounds = Rounds(old, new)
    _check_related(old, new, name)
    items = changed_items(rounds)
    _check_same_items(rounds, items, name)
    notes = [Note("alike_ids", earlier=name, ids=unknowable)] if unknowable else []
    if old.votes.empty and len(old.annotators) and len(new.annotators):
        notes.append(Note("no_earlier_votes", earlier=name))
    if old.scheme is not new.scheme:
        notes.append(Note("other_scheme", scheme=old.scheme.name))
    sizes = int(old.items["votes"].sum()), len(rounds.shared), int(rounds.has_other_votes.sum())
    return Changes(name, items, changed_annotators(rounds), _agreement(rounds), *sizes, tuple(notes))


def _check_related(old: Audit, new: Audit, name: str) -> None:
    fix, scheme = f"Give {option('since')} an earlier audit of the same work.", new.scheme
    shares_items = old.items["item"].isin(new.items["item"]).any()
    if not (shares_items or old.annotators["annotator"].isin(new.annotators["annotator"]).any()):
        raise InputError(
            f"{name} has no item and no annotator in common with these votes. Its items are like "
            f"{quoted(old.items['item'].iloc[:3])}, and theirs like {quoted(new.items['item'].iloc[:3])}. {fix}"
        )
    if not scheme.of_tokens:
        used = scheme.all_names(old.items["label"].unique().tolist())
        if used and not set(used) & set(new.classes):
            raise InputError(f"{name} has the labels {quoted(used)}, and these votes {quoted(new.classes)}. {fix}")


def _check_same_items(rounds: Rounds, changed: pd.DataFrame, name: str) -> None:
    old, new, shared = rounds.old, rounds.new, rounds.shared
    is_most = len(shared) >= max(_UNRELATED_ITEMS, _UNRELATED_SHARE * len(old.items))
    if not (is_most and new.scheme.picks_one) or rounds.keeps_earlier_votes:
        return
    before, after = (one.items.set_index("item")["label"][shared].value_counts(normalize=True) for one in (old, new))
    flips, by_chance = (changed["change"] == FLIPPED).sum() / len(shared), 1 - (before * after).sum()
    if flips >= _UNRELATED_FLIPS and abs(by_chance - flips) < _UNRELATED_KAPPA * by_chance:
        raise InputError(
            f"{name} seems to be about other items with the same ids: {flips:.0%} of the {len(shared):,} labels "
            f"differ, and chance gives {by_chance:.0%}. Give {option('since')} an earlier audit of the same work. "
            "If this round numbers its items anew, give them ids of their own."
        )


def _agreement(rounds: Rounds) -> pd.DataFrame:
    table = rounds.old.agreement.add_suffix("_before").join(rounds.new.agreement, how="right")
    table = table.dropna(subset=["value_before", "value"])
    cases = [table["low"] > table["high_before"], table["high"] < table["low_before"], table["low"].notna()]
    return table.assign(change=np.select(cases, [ROSE, FELL, OVERLAP], "")).rename_axis("measure").reset_index()
