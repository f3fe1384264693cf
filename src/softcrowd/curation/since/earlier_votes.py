"""Find an earlier audit's votes among today's, when its folder only counts them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from softcrowd.readers.earlier_audit import EarlierAudit

_PAIR = ["item", "annotator"]


def find_earlier_votes(old: EarlierAudit, cast: pd.DataFrame) -> pd.DataFrame | None:
    """``cast`` has today's votes in the order of their source, after any that they replaced.

    Exports list the earlier votes first, within an item or within an annotator. Each such guess is held against the
    folder's counts and majorities. The result lacks the votes of annotators who have since been left out.
    """
    by_item, by_annotator = old.items.set_index("item")["votes"], old.annotators.set_index("annotator")["votes"]
    cast = cast[cast["item"].isin(by_item.index) & cast["annotator"].isin(by_annotator.index)]
    if cast.empty:
        return None
    for table in _versions(cast):
        # Where an item or an annotator has no more votes than before, all are earlier ones.
        could_be_new = (_surplus(table, by_item) > 0) & (_surplus(table, by_annotator) > 0)
        table = table.iloc[np.argsort(could_be_new.to_numpy(), kind="stable")]
        for counts in (by_item, by_annotator):
            key = table[counts.index.name]
            guess = table[key.groupby(key).cumcount() < key.map(counts)]
            if _fits(old, guess, cast):
                return guess
    return None


def untouched_votes(old: EarlierAudit, votes: pd.DataFrame) -> pd.DataFrame:
    """Those on items that have as many votes as before, and the same majority, by annotators of that audit."""
    items = old.items.set_index("item")
    own = votes[votes["item"].isin(items.index) & votes["annotator"].isin(old.annotators["annotator"])]
    is_same = (_counts(own, items.index) == items["votes"]) & _majority_fits(items, own)
    return own[own["item"].isin(items.index[is_same])]


def _versions(cast: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A repeated vote may have been cast before the earlier audit or after it, or have counted twice."""
    if cast.duplicated(_PAIR).any():
        yield cast.drop_duplicates(_PAIR, keep="last")
        yield cast.drop_duplicates(_PAIR, keep="first")
    yield cast


def _counts(votes: pd.DataFrame, ids: pd.Index) -> pd.Series:
    return votes[ids.name].value_counts().reindex(ids, fill_value=0)


def _surplus(votes: pd.DataFrame, before: pd.Series) -> pd.Series:
    return votes[before.index.name].map(_counts(votes, before.index) - before)


def _fits(old: EarlierAudit, guess: pd.DataFrame, cast: pd.DataFrame) -> bool:
    items, people = old.items.set_index("item"), old.annotators.set_index("annotator")
    stayers = people[people.index.isin(cast["annotator"])]
    return bool(
        (_counts(guess, stayers.index) == stayers["votes"]).all()
        and (_counts(guess, items.index) <= items["votes"]).all()
        and _majority_fits(items, guess).all()
    )


def _majority_fits(items: pd.DataFrame, votes: pd.DataFrame) -> pd.Series:
    """For each item, whether these votes, with any that are missing, could give its majority. Gold hides that."""
    if "label_majority" not in items:
        return pd.Series(True, items.index)
    backers = _counts(votes[votes["label"] == items["label_majority"].reindex(votes["item"]).array], items.index)
    short = (items["confidence_majority"] * items["votes"]).round() - backers
    return short.between(0, items["votes"] - _counts(votes, items.index)) | short.isna() | items["control"]
