"""The items whose label flipped since an earlier audit, and why; and those that came or went."""

import numpy as np
import pandas as pd

from softcrowd.curation.since.rounds import OURS, Rounds

FLIPPED, NEW, GONE = "flipped", "new", "gone"
OWN_VOTES, OTHER_VOTES, GOLD = "its votes", "other items' votes", "gold"


def changed_items(rounds: Rounds) -> pd.DataFrame:
    scheme = rounds.new.scheme
    before, after = (one.items.set_index("item") for one in (rounds.old, rounds.new))
    flipped = rounds.shared[scheme.differs(before.loc[rounds.shared], after["label"][rounds.shared]).to_numpy()]
    parts = flipped, after.index.difference(before.index, sort=False), before.index.difference(after.index, sort=False)
    ids = parts[0].append(list(parts[1:]))
    table = pd.DataFrame({"change": np.repeat([FLIPPED, NEW, GONE], [len(part) for part in parts])}, ids)
    for column in ("label", scheme.sureness, "votes"):
        table[f"{column}_before"], table[column] = before[column].reindex(ids), after[column].reindex(ids)
    table[["votes_before", "votes"]] = table[["votes_before", "votes"]].fillna(0).astype(int)
    table["cause"] = _causes(rounds, before.loc[flipped], after.loc[flipped]).reindex(ids, fill_value="")
    return table.rename_axis("item").reset_index()


def _causes(rounds: Rounds, before: pd.DataFrame, after: pd.DataFrame) -> pd.Series:
    is_ours = np.full(len(after), rounds.has_same_votes)
    is_gold = (before["control"] | after["control"]).to_numpy(bool)
    cases = [is_gold, is_ours, rounds.has_other_votes[after.index].to_numpy(bool)]
    return pd.Series(np.select(cases, [GOLD, OURS, OWN_VOTES], OTHER_VOTES), after.index, dtype="str")
