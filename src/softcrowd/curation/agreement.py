"""Agreement between annotators, for any numbers of votes. Items with a single vote say nothing about it."""

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.curation.distances import distinct_rows, ordinal_alpha, with_intervals
from softcrowd.labels.crowd import Crowd
from softcrowd.notes import Note

MEASURES = ("pairwise", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's bars for alpha
FEW_ITEMS = 20
_PARADOX = 0.2  # AC1 is this far above alpha only where one class dominates


def agreement(crowd: Crowd, seed: int = 0) -> pd.DataFrame:
    """Each measure's value, with a 95% interval from resampling the items. NaN where it is undefined."""
    counts, k = crowd.counts[crowd.item_votes > 1], len(crowd.classes)
    patterns, repeats = distinct_rows(counts)
    votes, by_class = patterns.sum(axis=1), sparse.csr_array(patterns.T)
    agreeing = (patterns * (patterns - 1)).sum(axis=1) / (votes * (votes - 1))

    def measures(weights: np.ndarray) -> list[float]:
        pairwise, total = weights @ agreeing / len(counts), weights @ votes
        # Kappa weighs every item alike (Gwet's form for unequal votes), and alpha every vote.
        chance = np.square(by_class @ (weights / votes) / len(counts)).sum()
        expected = (total**2 - np.square(by_class @ weights).sum()) / (total - 1)
        # Gwet takes chance agreement to come only from the hard items, which are few when one class dominates.
        guessed = (1 - chance) / (k - 1) if k > 1 else np.nan
        ac1 = (pairwise - guessed) / (1 - guessed)
        if chance > 1 - 1e-12:
            return [pairwise, np.nan, np.nan, ac1]
        return [pairwise, (pairwise - chance) / (1 - chance), 1 - weights @ (votes * (1 - agreeing)) / expected, ac1]

    return with_intervals(repeats, MEASURES, measures, seed)


def class_agreement(crowd: Crowd) -> pd.DataFrame:
    """For each class, its ``votes`` on items with several, and their ``share`` of those.

    ``agreement`` is how often another vote on the same item is for the class too. ``alpha`` is Krippendorff's, for
    the class against all the rest.
    """
    counts = crowd.counts[crowd.item_votes > 1]
    item, label = np.nonzero(counts)
    given, votes, total = counts[item, label], counts.sum(axis=0), max(1, counts.sum())
    matched = np.bincount(label, given * (given - 1) / (counts.sum(axis=1) - 1)[item], len(votes))
    agreeing = matched / np.where(votes > 0, votes, np.nan)
    alpha = 1 - (1 - agreeing) * (total - 1) / np.where(votes < total, total - votes, np.nan)
    columns = {"class": crowd.classes, "votes": votes, "share": votes / total, "agreement": agreeing, "alpha": alpha}
    return pd.DataFrame(columns)


def agreement_notes(crowd: Crowd, measures: pd.DataFrame) -> list[str]:
    """Why agreement is undefined, or does not mean what it seems to."""
    counts, value = crowd.counts[crowd.item_votes > 1], measures["value"]
    if not len(counts):
        return [Note("no_shared_choice")]
    votes = counts.sum(axis=0)
    commonest = crowd.classes[votes.argmax()]
    if np.isnan(value["krippendorff_alpha"]):
        return [Note("one_class", items=len(counts), name=commonest)]
    notes: list[str] = [Note("few_shared_choices", items=len(counts))] if len(counts) < FEW_ITEMS else []
    if value["krippendorff_alpha"] < TENTATIVE and value["gwet_ac1"] - value["krippendorff_alpha"] > _PARADOX:
        rest = class_agreement(crowd).drop(votes.argmax()).dropna(subset="agreement")
        skew = {"name": commonest, "share": votes.max() / votes.sum()}
        matched = rest["agreement"] @ rest["votes"] / rest["votes"].sum()
        notes.append(Note("skewed_alpha", pairwise=value["pairwise"], ac1=value["gwet_ac1"], matched=matched, **skew))
    levels = pd.to_numeric(pd.Series(crowd.classes, dtype=object), errors="coerce").to_numpy(float)
    if np.count_nonzero(votes) > 2 and not np.isnan(levels).any():
        ordinal = ordinal_alpha(counts[:, np.argsort(levels)], np.ones(len(counts)))
        if ordinal - value["krippendorff_alpha"] > _PARADOX:
            notes.append(Note("near_misses", alpha=ordinal))
    return notes


def confused_classes(crowd: Crowd) -> pd.DataFrame:
    """Pairs of classes by their ``share`` of all disagreement.

    ``rate`` is how often a vote for one of the two meets a vote for the other on the same item.
    """
    counts = sparse.csr_array(crowd.counts[crowd.item_votes > 1].astype(float))
    meetings = sparse.triu(counts.T @ (sparse.diags_array(1 / (counts.sum(axis=1) - 1)) @ counts), k=1).tocoo()
    votes = counts.sum(axis=0)
    columns = {
        "one": crowd.classes[meetings.row],
        "other": crowd.classes[meetings.col],
        "share": meetings.data / (meetings.data.sum() or 1),
        "rate": 2 * meetings.data / (votes[meetings.row] + votes[meetings.col]),
    }
    return pd.DataFrame(columns).sort_values("share", ascending=False, kind="stable", ignore_index=True)
