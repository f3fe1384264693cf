"""Where a fit starts: from the vote shares, unless the gold shows that most annotators mix the classes up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from softcrowd.labels.shortlist import Shortlist, softmax
from softcrowd.labels.shrunk import fit_shrunk

_DOUBT = 0.5  # votes added to each item, by the crowd's class shares, so that a lone vote does not start out certain
# The gold is tried as a start when the votes get this many of one class's gold items wrong, and this share of them.
_FEWEST_MISSES, _MISSED_SHARE = 3, 1 / 3


@dataclass(frozen=True)
class Start:
    """``soft`` holds the beliefs to start from. If ``by_gold``, the majority is not to be believed."""

    shortlist: Shortlist
    soft: np.ndarray
    by_gold: bool

    @cached_property
    def shrunk(self) -> np.ndarray:
        """That model's beliefs from here."""
        return fit_shrunk(self.shortlist, self.soft)


def find_start(shortlist: Shortlist) -> Start:
    """Votes alone fit just as well with the classes swapped, and a few gold items cannot drag a fit across."""
    crowd, k = shortlist.crowd, shortlist.crowd.shape[1]
    usual = (np.bincount(crowd.label, minlength=k) + 1 / k) / (len(crowd.label) + 1)
    soft = shortlist.anchor(shortlist.narrow(crowd.counts + _DOUBT * usual))
    by_votes = Start(shortlist, soft, by_gold=False)
    if not len(crowd.gold_items):
        return by_votes
    missed = _missed_gold(shortlist, by_votes)
    misses, sizes = np.bincount(crowd.gold_labels[missed], minlength=k), np.bincount(crowd.gold_labels, minlength=k)
    if not (misses >= np.maximum(_FEWEST_MISSES, _MISSED_SHARE * sizes)).any():
        return by_votes
    # A little gold makes a rough start, so a first fit only provides a better one.
    soft = shortlist.anchor(fit_shrunk(shortlist, _from_gold(shortlist)))
    by_gold = Start(shortlist, soft, by_gold=True)
    return by_gold if 2 * _missed_gold(shortlist, by_gold).sum() < missed.sum() else by_votes


def _missed_gold(shortlist: Shortlist, start: Start) -> np.ndarray:
    items = shortlist.crowd.gold_items
    return shortlist.classes[items, start.shrunk[items].argmax(axis=1)] != shortlist.crowd.gold_labels


def _from_gold(shortlist: Shortlist) -> np.ndarray:
    """Beliefs under matrices that are counted on the gold alone, with one vote a row spread over the labels."""
    k = shortlist.crowd.shape[1]
    counts = shortlist.count(shortlist.anchor(np.zeros(shortlist.classes.shape, np.float32)))
    prior = np.where(shortlist.right, 0.5, 0.5 / (k - 1))
    chance = (counts + prior) / (np.bincount(shortlist.row, counts)[shortlist.row] + 1)
    shares = np.bincount(shortlist.crowd.gold_labels, minlength=k) + 1.0
    return shortlist.anchor(softmax(shortlist.add_up(np.log(chance)) + shortlist.log_prior(shares)))
