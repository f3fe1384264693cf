"""What the votes and the gold show of each annotator's skill, and how surely."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from softcrowd.labels.confusion import fit_confusion
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gold_start import find_start
from softcrowd.labels.sampler import Draw, sample
from softcrowd.labels.shared_errors import error_correlation
from softcrowd.labels.shortlist import Shortlist

# Small crowds need the most draws, since their posterior is widest. A draw costs about its overhead plus its cells.
_FEWEST_DRAWS, _MOST_DRAWS, _WORK, _OVERHEAD = 100, 1000, 12_000_000, 10_000
_HUGE, _HUGE_DRAWS = 2_000_000, 40  # with so many cells, the intervals come from the spread of a few draws
_WARM_UP = 0.2
# Left free, the classes of a real crowd drift away from what the annotators meant. But a small panel's draws must
# roam, to show that the votes fit several ways. So it is tethered only when its votes are seen to be correlated.
_TETHER, _SMALL_PANEL = 0.3, 10
_CORRELATED = (0.03, 0.06)  # simulated independent crowds stay under the first
# Real errors are never quite independent, which no number of votes makes up for. So every estimate gets a further
# standard deviation, of this share of the chance that an item's label is wrong.
_MISFIT = 0.2
_SHARED_ERRORS = 0.1  # where they are seen to be correlated, this share of the annotator's error rate is added
_FEW_VOTES = 5  # a class with this many votes counts half in the balanced accuracy, so that a stray label hardly does
_TRACE = 0.1  # nor does a class with this much of an even share of the votes lower the bar of a blind guess
_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """A value for each annotator, with its standard deviation and 95% credible interval."""

    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Skill:
    """``accuracy`` is the share of right votes, and ``balanced`` the mean of the recalls on the classes.

    Answering at random gives an accuracy of ``blind``, and with each annotator's own habits a balanced accuracy of
    ``chance``. ``counts`` has the expected votes in each entry of the ``shortlist``. ``met``, ``recall`` and
    ``recall_sd`` have a value for each of their rows. ``soft`` has shape (items, width).
    """

    shortlist: Shortlist
    accuracy: Estimate
    balanced: Estimate
    blind: float
    chance: np.ndarray
    soft: np.ndarray
    counts: np.ndarray
    met: np.ndarray
    recall: np.ndarray
    recall_sd: np.ndarray

    def above_chance(self, balanced: np.ndarray) -> np.ndarray:
        """Balanced accuracies on a scale from 0, for random answers, to 1. For two classes this is Youden's J."""
        return (balanced - self.chance) / (1 - self.chance)

    def above_blind(self, accuracy: np.ndarray) -> np.ndarray:
        """Accuracies on that scale."""
        return (accuracy - self.blind) / (1 - self.blind)


def fit_skill(crowd: Crowd, seed: int) -> Skill:
    """Every item must have gold or several votes, and at least two classes must occur."""
    shortlist, k = Shortlist(crowd), len(crowd.classes)
    start, who = find_start(shortlist), shortlist.row_who
    free = fit_confusion(shortlist, start.soft, by_class=True)
    trust = 0.0 if start.by_gold else float(np.interp(error_correlation(shortlist, free), _CORRELATED, (1, 0)))
    tether = _TETHER if len(crowd.annotators) > _SMALL_PANEL else _TETHER * (1 - trust)
    if start.by_gold:  # the start is rough, and the gold holds the classes in place
        tether = 0.0
    cells = len(crowd.item) * free.shape[1]
    draws = int(np.clip(_WORK / (_OVERHEAD + cells), _FEWEST_DRAWS, _MOST_DRAWS)) if cells < _HUGE else _HUGE_DRAWS
    first = free if trust == 1 else trust * free + (1 - trust) * shortlist.anchor(start.shrunk)
    chain = sample(shortlist, first, tether, np.random.default_rng(seed))

    class_votes = np.bincount(crowd.label, minlength=k) + np.bincount(crowd.gold_labels, minlength=k)
    class_weight = class_votes / (class_votes + _FEW_VOTES)
    row_weight = class_weight[shortlist.row_truth]
    row_weight /= np.bincount(who, row_weight)[who]

    def measures(draw: Draw) -> list[np.ndarray]:
        return [
            np.bincount(who, draw.met * draw.recall) / crowd.annotator_votes,
            np.bincount(who, row_weight * draw.recall),
        ]

    kept, soft, recall, squares = [], np.zeros(first.shape), np.zeros(len(who)), np.zeros(len(who))
    for draw in islice(chain, int(_WARM_UP * draws), draws):
        kept.append(np.array(measures(draw), np.float32))
        soft += draw.soft
        recall += draw.recall
        squares += np.square(draw.recall)
    soft, recall, squares = (total / len(kept) for total in (soft, recall, squares))

    doubt = np.bincount(crowd.annotator, (1 - soft.max(axis=1))[crowd.item]) / crowd.annotator_votes
    accuracy, balanced = (
        _estimate(values, _MISFIT * doubt + _SHARED_ERRORS * (1 - trust) * (1 - values.mean(axis=0)))
        for values in np.swapaxes(kept, 0, 1)
    )
    counts = shortlist.count(soft)
    return Skill(
        shortlist,
        accuracy,
        balanced,
        blind=1 / max(2, (class_votes >= _TRACE * class_votes.mean()).sum()),
        chance=np.bincount(crowd.annotator, class_weight[crowd.label]) / crowd.annotator_votes / class_weight.sum(),
        soft=soft,
        counts=counts,
        met=np.bincount(shortlist.row, counts),
        recall=recall,
        recall_sd=np.sqrt(np.maximum(squares - np.square(recall), 0)),
    )


def _estimate(draws: np.ndarray, misfit: np.ndarray) -> Estimate:
    mean = draws.mean(axis=0, dtype=float)
    ends = np.quantile(draws, [0.025, 0.975], axis=0) - mean
    if len(draws) < _HUGE_DRAWS:  # too few to reach the tails
        ends = np.tile(_Z * draws.std(axis=0, ddof=1), (2, 1))
    below, above = np.hypot(ends, _Z * misfit)
    return Estimate(mean, np.hypot(draws.std(axis=0), misfit), (mean - below).clip(0, 1), (mean + above).clip(0, 1))
