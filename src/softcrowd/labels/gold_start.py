"""Where a fit starts: from the vote shares, unless the gold shows that most annotators mix the classes up."""

from dataclasses import dataclass

import numpy as np

from softcrowd.labels.candidates import Candidates, softmax
from softcrowd.labels.shrunk import fit_shrunk

_DOUBT = 0.5  # votes added to each item, by the crowd's class shares, so that a lone vote does not start out certain
# The gold is tried as a start when the votes get this many of one class's gold items wrong, and this share of them.
_FEWEST_MISSES, _MISSED_SHARE = 3, 1 / 3


@dataclass(frozen=True)
class Start:
    """The beliefs to start from, and the ``shrunk`` model's from there. If ``by_gold``, the majority is misled."""

    soft: np.ndarray
    shrunk: np.ndarray
    by_gold: bool


def find_start(candidates: Candidates) -> Start:
    """Votes alone fit just as well with the classes swapped, and a few gold items cannot drag a fit across."""
    crowd, k = candidates.crowd, candidates.crowd.shape[1]
    usual = (np.bincount(crowd.label, minlength=k) + 1 / k) / (len(crowd.label) + 1)
    soft = candidates.anchor(candidates.narrow(crowd.counts + _DOUBT * usual))
    by_votes = Start(soft, fit_shrunk(candidates, soft), by_gold=False)
    missed = _missed_gold(candidates, by_votes)
    misses, sizes = np.bincount(crowd.gold_labels[missed], minlength=k), np.bincount(crowd.gold_labels, minlength=k)
    if not (misses >= np.maximum(_FEWEST_MISSES, _MISSED_SHARE * sizes)).any():
        return by_votes
    # A little gold makes a rough start, so a first fit only provides a better one.
    soft = candidates.anchor(fit_shrunk(candidates, _from_gold(candidates)))
    by_gold = Start(soft, fit_shrunk(candidates, soft), by_gold=True)
    return by_gold if 2 * _missed_gold(candidates, by_gold).sum() < missed.sum() else by_votes


def _missed_gold(candidates: Candidates, start: Start) -> np.ndarray:
    items = candidates.crowd.gold_items
    return candidates.classes[items, start.shrunk[items].argmax(axis=1)] != candidates.crowd.gold_labels


def _from_gold(candidates: Candidates) -> np.ndarray:
    """Beliefs under matrices that are counted on the gold alone, with one vote a row spread over the labels."""
    k = candidates.crowd.shape[1]
    counts = candidates.count(candidates.anchor(np.zeros(candidates.classes.shape, np.float32)))
    prior = np.where(candidates.right, 0.5, 0.5 / (k - 1))
    chance = (counts + prior) / (np.bincount(candidates.row, counts)[candidates.row] + 1)
    shares = np.bincount(candidates.crowd.gold_labels, minlength=k) + 1.0
    return candidates.anchor(softmax(candidates.add_up(np.log(chance)) + candidates.log_prior(shares)))
