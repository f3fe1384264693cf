"""The items whose label flipped since an earlier audit, and why; and those that came or went."""

import numpy as np
import pandas as pd

from softcrowd.curation.since.rounds import OURS, Rounds
from softcrowd.readers.sheet import SPACES

FLIPPED, NEW, GONE = "flipped", "new", "gone"
OWN_VOTES, OTHER_VOTES, GOLD = "its votes", "other items' votes", "gold"
_ROUNDING = 1e-8  # a CSV file keeps ten digits


def changed_items(rounds: Rounds) -> pd.DataFrame:
    sureness = "confidence" if rounds.scheme.has_classes else "sd"
    before, after = (one.items.set_index("item") for one in (rounds.old, rounds.new))
    flipped = rounds.shared[_differs(before.loc[rounds.shared], after.loc[rounds.shared])]
    parts = flipped, after.index.difference(before.index, sort=False), before.index.difference(after.index, sort=False)
    ids = parts[0].append(list(parts[1:]))
    table = pd.DataFrame({"change": np.repeat([FLIPPED, NEW, GONE], [len(part) for part in parts])}, ids)
    for column in ("label", sureness, "votes"):
        table[f"{column}_before"], table[column] = before[column].reindex(ids), after[column].reindex(ids)
    table[["votes_before", "votes"]] = table[["votes_before", "votes"]].fillna(0).astype(int)
    table["cause"] = _causes(rounds, before.loc[flipped], after.loc[flipped]).reindex(ids, fill_value="")
    return table.rename_axis("item").reset_index()


def _differs(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """A number flips when it moves by more than its earlier standard deviation."""
    if "sd" not in after:
        return (before["label"].str.strip(SPACES) != after["label"].str.strip(SPACES)).to_numpy()
    one, other = before["label"].astype(float), after["label"]
    return ((other - one).abs() > before["sd"].fillna(0) + _ROUNDING * one.abs()).to_numpy()


def _causes(rounds: Rounds, before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    is_ours = np.full(len(after), rounds.has_same_votes)
    if rounds.replay is not None:
        is_ours |= ~_differs(rounds.replay.items.set_index("item").loc[after.index], after)
    is_gold = (before["control"] | after["control"]).to_numpy(bool)
    cases = [is_gold, is_ours, rounds.has_other_votes[after.index].to_numpy(bool)]
    return pd.Series(np.select(cases, [GOLD, OURS, OWN_VOTES], OTHER_VOTES), after.index, dtype="str")
