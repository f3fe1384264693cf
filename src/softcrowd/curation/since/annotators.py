"""Each annotator since an earlier audit: better or worse, and the flags that they gained or lost."""

import numpy as np
import pandas as pd

from softcrowd.curation.ballots import last_of_each
from softcrowd.curation.since.drift import COLUMNS, drift
from softcrowd.curation.since.earlier_votes import untouched_votes
from softcrowd.curation.since.estimate_drift import estimate_drift
from softcrowd.curation.since.items import GONE, NEW
from softcrowd.curation.since.rounds import Rounds
from softcrowd.curation.since.shifts import BETTER, CANNOT_TELL, STEADY, WITH_THE_REST, WORSE
from softcrowd.labels.crowd import COLUMNS as VOTE
from softcrowd.readers.earlier_audit import EarlierAudit

IDLE = "no new votes"
ORDER = (WORSE, BETTER, WITH_THE_REST, STEADY, CANNOT_TELL, NEW, IDLE, GONE)
_REDONE = 0.05  # someone who changed this share of their earlier answers has gone over them all
_FOUND = 0.5  # of the earlier votes; fewer may have matched by chance


def changed_annotators(rounds: Rounds) -> tuple[pd.DataFrame, bool]:
    """A row for each annotator of either audit, and whether the audits' estimates had to stand in for the votes."""
    before, after = (one.annotators.set_index("annotator") for one in (rounds.old, rounds.new))
    table = pd.DataFrame(index=after.index.append(before.index.difference(after.index, sort=False)))
    by_estimates = rounds.ledger is None and bool(len(before) and len(after)) and not rounds.has_same_votes
    if by_estimates:
        found = _without_earlier_votes(rounds)
    else:
        found = pd.DataFrame(columns=COLUMNS) if rounds.ledger is None else _by_votes(rounds, rounds.ledger)
    table = table.join(found.astype({"before": float, "after": float}))
    table["votes_before"], table["votes"] = (
        one["votes"].reindex(table.index).fillna(0).astype(int) for one in (before, after)
    )
    cases = [~table.index.isin(before.index), ~table.index.isin(after.index), _is_idle(rounds, table)]
    table["change"] = np.select(cases, [NEW, GONE, IDLE], table["change"].fillna(CANNOT_TELL).astype(object))
    table["measure"] = table["measure"].where(table["before"].notna() | table["after"].notna(), "")
    table = table.join(_flags(rounds, table.index)).rename_axis("annotator").reset_index()
    ranked = table.sort_values("change", key=lambda change: change.map(ORDER.index), kind="stable", ignore_index=True)
    return ranked, by_estimates


def _is_idle(rounds: Rounds, table: pd.DataFrame) -> np.ndarray:
    if rounds.ledger is not None:
        return ~table.index.isin(rounds.ledger["annotator"][~rounds.ledger["was"]])
    if rounds.new.votes is None:
        return np.zeros(len(table), bool)
    untouched = untouched_votes(rounds.old, rounds.new.votes)["annotator"].value_counts().reindex(table.index)
    return ((untouched == table["votes"]) & (untouched == table["votes_before"])).to_numpy()


def _by_votes(rounds: Rounds, ledger: pd.DataFrame) -> pd.DataFrame:
    before, after = ledger[ledger["was"]], ledger[ledger["is"]]
    if rounds.scheme.is_scale and rounds.scheme.has_classes:
        before = before[before["label"].isin(rounds.classes)]  # a step that is gone has no place on the scale
    again = pd.MultiIndex.from_frame(after[["item", "annotator"]]).isin(
        pd.MultiIndex.from_frame(before[["item", "annotator"]])
    )
    # The answers that someone changed are no fair sample of their work, but all that they went over are.
    changed = (~after["was"])[again].groupby(after["annotator"]).mean()
    is_new = ~again | after["annotator"].isin(changed.index[changed >= _REDONE])
    votes = last_of_each(before[list(VOTE)]), last_of_each(after[list(VOTE)].assign(is_new=is_new))
    return drift(*votes, rounds.gold, rounds.scheme, rounds.classes)


def _without_earlier_votes(rounds: Rounds) -> pd.DataFrame:
    """Votes on untouched items are surely old, and those on new items new. Failing those, the estimates may tell."""
    found, votes = estimate_drift(rounds.old, rounds.new, rounds.scheme), rounds.new.votes
    if votes is None or rounds.scheme.of_tokens:
        return found
    before, after = untouched_votes(rounds.old, votes), votes[~votes["item"].isin(rounds.shared)]
    if len(before) < _FOUND * rounds.old.items["votes"].sum() or after.empty:
        return found
    after = last_of_each(after).assign(is_new=True)
    sharper = drift(last_of_each(before), after, rounds.gold, rounds.scheme, rounds.classes).reindex(found.index)
    is_told = sharper["change"].notna() & (sharper["change"] != CANNOT_TELL)
    is_called = sharper["change"].isin([BETTER, WORSE])
    return found.mask(is_called | (is_told & ~found["change"].isin([BETTER, WORSE])), sharper, axis=0)


def _flags(rounds: Rounds, names: pd.Index) -> pd.DataFrame:
    """A flag is new or lifted only by votes. One that today's audit would have raised on the earlier ones is apart."""

    def raised(audit: EarlierAudit) -> pd.Series:
        return audit.annotators.set_index("annotator")["flag"].reindex(names).fillna("").astype("str")

    before, after = raised(rounds.old), raised(rounds.new)
    same_rules = after if rounds.has_same_votes else before if rounds.replay is None else raised(rounds.replay)
    rows = []
    for is_here, *cells in zip(names.isin(rounds.new.annotators["annotator"]), before, same_rules, after, strict=True):
        old, again, new = (set(cell.split("; ")) - {""} for cell in cells)
        lifted = old - new if is_here else set()
        by_rules = ((new - old) & again) | (lifted - again)
        rows.append(["; ".join(sorted(flags)) for flags in (new - old - by_rules, lifted - by_rules, by_rules)])
    table = pd.DataFrame(rows, names, ["new_flags", "lifted_flags", "flags_by_version"], dtype="str")
    return pd.DataFrame({"flag_before": before, "flag": after}).join(table)
