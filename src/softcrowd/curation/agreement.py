"""Agreement between annotators, for any numbers of votes. Items with a single vote say nothing about it."""

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.callers import option
from softcrowd.curation.distances import ordinal_alpha
from softcrowd.labels.crowd import Crowd

MEASURES = ("pairwise", "fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's bars for alpha
_RESAMPLES = 1000
_FEW_ITEMS = 20
_PARADOX = 0.2  # AC1 is this far above alpha only where one class dominates


def agreement(crowd: Crowd, seed: int = 0) -> pd.DataFrame:
    """Each measure's value, with a 95% interval from resampling the items. NaN where it is undefined."""
    counts, k = crowd.counts[crowd.item_votes > 1], len(crowd.classes)
    table = pd.DataFrame(np.nan, pd.Index(MEASURES, name="measure"), ["value", "low", "high"])
    if not len(counts):
        return table
    # Items with the same counts are interchangeable, so only their multiplicities are resampled.
    pattern, _ = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(counts), index=False))
    repeats, patterns = np.bincount(pattern), counts[np.unique(pattern, return_index=True)[1]]
    votes, by_class = patterns.sum(axis=1), sparse.csr_array(patterns.T.astype(float))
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

    rng = np.random.default_rng(seed)
    draws = pd.DataFrame([measures(rng.multinomial(len(counts), repeats / len(counts))) for _ in range(_RESAMPLES)])
    table["value"], table[["low", "high"]] = measures(repeats), draws.quantile([0.025, 0.975]).to_numpy().T
    if len(counts) == 1:  # every resample is that item
        table[["low", "high"]] = np.nan
    return table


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
        judges = "only by gold, or by a model of the items"
        return [f"No item has two votes, so agreement is undefined, and annotators can be judged {judges}."]
    votes, items = counts.sum(axis=0), f"{len(counts):,} item{'s' if len(counts) > 1 else ''}"
    commonest = crowd.classes[votes.argmax()]
    if np.isnan(value["krippendorff_alpha"]):
        return [
            f"Krippendorff's alpha and kappa are undefined: on the {items} with several votes, every vote is "
            f"'{commonest}', so chance alone would agree as well. It takes shared items of at least two classes."
        ]
    notes = []
    if len(counts) < _FEW_ITEMS:
        notes.append(f"Agreement rests on only {items} with several votes, so it and its intervals are rough.")
    if value["krippendorff_alpha"] < TENTATIVE and value["gwet_ac1"] - value["krippendorff_alpha"] > _PARADOX:
        rest = class_agreement(crowd).drop(votes.argmax()).dropna(subset="agreement")
        notes.append(
            f"Alpha is low beside the {percent(value['pairwise'])} agreement because '{commonest}' has "
            f"{percent(votes.max() / votes.sum())} of the votes, so annotators would mostly agree by chance. "
            f"Gwet's AC1, which such a skew does not lower, is {value['gwet_ac1']:.2f}. "
            "The doubt is about the rarer votes: "
            f"another annotator matches {rest['agreement'] @ rest['votes'] / rest['votes'].sum():.0%} of them."
        )
    levels = pd.to_numeric(pd.Series(crowd.classes, dtype=object), errors="coerce").to_numpy(float)
    if np.count_nonzero(votes) > 2 and not np.isnan(levels).any():
        ordinal = ordinal_alpha(counts[:, np.argsort(levels)], np.ones(len(counts)))
        if ordinal - value["krippendorff_alpha"] > _PARADOX:
            notes.append(
                "The classes are numbers, and most disagreements are near misses, which these measures count in "
                f"full. If the classes form a scale, the ordinal alpha applies, and it is {ordinal:.2f}. "
                f"{option('scheme', 'ordinal')} reads them so."
            )
    return notes


def percent(share: float) -> str:
    """With as many decimals as it takes not to round up to 100%."""
    digits = next((digits for digits in range(4) if share == 1 or round(100 * share, digits) < 100), 4)
    return f"{share:.{digits}%}"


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
