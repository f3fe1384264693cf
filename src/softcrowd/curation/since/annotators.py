"""Each annotator since an earlier audit: better or worse, and the flags that they gained or lost."""

import numpy as np
import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.curation.ballots import comparable, last_of_each
from softcrowd.curation.since.drift import COLUMNS, drift
from softcrowd.curation.since.items import GONE, NEW
from softcrowd.curation.since.rounds import Rounds
from softcrowd.curation.since.shifts import BETTER, CANNOT_TELL, STEADY, WITH_THE_REST, WORSE
from softcrowd.question import COLUMNS as VOTE

IDLE = "no new votes"
ORDER = (WORSE, BETTER, WITH_THE_REST, STEADY, CANNOT_TELL, NEW, IDLE, GONE)
_REDONE = 0.05  # someone who changed this share of their earlier answers has gone over them all


def changed_annotators(rounds: Rounds) -> pd.DataFrame:
    """A row for each annotator of either audit."""
    before, after = (one.annotators.set_index("annotator") for one in (rounds.old, rounds.new))
    table = pd.DataFrame(index=after.index.append(before.index.difference(after.index, sort=False)))
    found = pd.DataFrame(columns=COLUMNS) if rounds.ledger is None else _by_votes(rounds, rounds.ledger)
    table = table.join(found.astype({"before": float, "after": float}))
    table["votes_before"], table["votes"] = (
        one["votes"].reindex(table.index).fillna(0).astype(int) for one in (before, after)
    )
    cases = [~table.index.isin(before.index), ~table.index.isin(after.index), _is_idle(rounds, table)]
    table["change"] = np.select(cases, [NEW, GONE, IDLE], table["change"].fillna(CANNOT_TELL).astype(object))
    table["measure"] = table["measure"].where(table["before"].notna() | table["after"].notna(), "")
    table = table.join(_flags(rounds, table.index)).rename_axis("annotator").reset_index()
    return table.sort_values("change", key=lambda change: change.map(ORDER.index), kind="stable", ignore_index=True)


def _is_idle(rounds: Rounds, table: pd.DataFrame) -> np.ndarray:
    if rounds.ledger is None:
        return np.zeros(len(table), bool)
    return ~table.index.isin(rounds.ledger["annotator"][~rounds.ledger["was"]])


def _by_votes(rounds: Rounds, ledger: pd.DataFrame) -> pd.DataFrame:
    before, after = ledger[ledger["was"]], ledger[ledger["is"]]
    scheme, classes = rounds.new.scheme, rounds.new.classes
    if scheme.is_scale and scheme.has_classes:
        before = before[before["label"].isin(classes)]  # a step that is gone has no place on the scale
    again = pd.MultiIndex.from_frame(after[["item", "annotator"]]).isin(
        pd.MultiIndex.from_frame(before[["item", "annotator"]])
    )
    # The answers that someone changed are no fair sample of their work, but all that they went over are.
    changed = (~after["was"])[again].groupby(after["annotator"]).mean()
    is_new = ~again | after["annotator"].isin(changed.index[changed >= _REDONE])
    votes = last_of_each(before[VOTE]), last_of_each(after[VOTE].assign(is_new=is_new))
    known = rounds.new.gold[rounds.new.gold["item"].isin(rounds.new.items["item"][rounds.new.items["control"]])]
    gold = comparable(known.rename(columns={"gold": "label"}).assign(annotator="")).set_index("item")["label"]
    return drift(*votes, gold, scheme, classes)


def _flags(rounds: Rounds, names: pd.Index) -> pd.DataFrame:
    """A flag is new or lifted only by votes. One that differs on the very same votes is apart."""

    def raised(audit: Audit) -> pd.Series:
        return audit.annotators.set_index("annotator")["flag"].reindex(names).fillna("").astype("str")

    before, after = raised(rounds.old), raised(rounds.new)
    same_rules = after if rounds.has_same_votes else before
    rows = []
    for is_here, *cells in zip(names.isin(rounds.new.annotators["annotator"]), before, same_rules, after, strict=True):
        old, again, new = (set(cell.split("; ")) - {""} for cell in cells)
        lifted = old - new if is_here else set()
        by_rules = ((new - old) & again) | (lifted - again)
        rows.append(["; ".join(sorted(flags)) for flags in (new - old - by_rules, lifted - by_rules, by_rules)])
    table = pd.DataFrame(rows, names, ["new_flags", "lifted_flags", "flags_by_version"], dtype="str")
    return pd.DataFrame({"flag_before": before, "flag": after}).join(table)
