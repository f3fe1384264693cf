"""The default for numeric votes: a mean that allows for each annotator's offset and noise, and for outliers.

Nothing is assumed of the true values, so an offset can show only against others who rated the same items.
See docs/labels.md.
"""

from dataclasses import dataclass

import numpy as np

from softcrowd.labels.answers import Ratings
from softcrowd.labels.method import Method
from softcrowd.labels.methods.mean import mean
from softcrowd.labels.restraint import shared_bias

_ROUNDS = 15
_STEP = 0.7  # of an offset's update. With whole steps, a pair of annotators would overshoot in turn
_OUTLIER = 3.0  # standard deviations, beyond which a vote's weight falls with the square of its distance
_SD_PER_MEDIAN = 1.4826  # a normal distribution's sd over its median absolute deviation
_OWN_AFTER = 100  # votes after which an annotator's own noise counts as much as the crowd's
_POWER = 0.75  # a vote weighs its noise's variance to minus this. At 1, a bloc that errs together would take over
_POOLED = 4  # how many votes the usual noise is worth, beside a measured one
_OFFSET_SD = 0.5  # between annotators, in units of their noise. It starts here, and is then learnt
_SCALE_SD = 0.3
_LEVELS = 20  # at most, of the true values, each with a noise of its own
_LEAST = 0.01  # of the usual variance


@dataclass(frozen=True)
class Robust:
    """Each item's ``estimate`` and ``sd``. An annotator lies ``offset`` above the estimates of their items, spreads
    them ``scale`` times as widely, and has a ``noise`` beyond that."""

    estimate: np.ndarray
    sd: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    noise: np.ndarray


def robust(ratings: Ratings) -> np.ndarray:
    """The estimate and its sd, in two columns."""
    fit = fit_robust(ratings)
    return np.c_[fit.estimate, fit.sd]


def fit_robust(ratings: Ratings) -> Robust:
    known, people = ~np.isnan(ratings.gold), len(ratings.annotator_votes)
    middle = ratings.medians(ratings.value)
    apart = ratings.value - middle[ratings.item]
    gaps = (ratings.gold - middle)[known]
    if not (unit := _clipped_sd(apart[ratings.item_votes[ratings.item] > 1]) or _clipped_sd(gaps)):
        estimate, sd = mean(ratings).T  # nobody disagrees, so nothing can be learnt of the annotators
        return Robust(estimate, sd, np.zeros(people), np.ones(people), np.full(people, sd[0]))

    # The model works on the crowd's own scale.
    centre = middle[known].mean() if known.any() else 0.0
    shift, stretch = shared_bias(middle, ratings.gold, unit)
    start = np.where(known, ratings.gold - shift - stretch * (middle - centre), middle)
    model = _Model(ratings, (ratings.value - start[ratings.item]) / unit, start / unit)
    for _ in range(_ROUNDS):
        model.update()

    first, is_lone = np.cumsum(ratings.item_votes) - ratings.item_votes, ratings.item_votes == 1
    estimate = start + unit * model.change
    in_range = estimate.clip(np.minimum.reduceat(ratings.value, first), np.maximum.reduceat(ratings.value, first))
    estimate = np.where(is_lone, estimate.clip(ratings.value.min(), ratings.value.max()), in_range)
    estimate = np.where(known, ratings.gold, estimate + shift + stretch * (estimate - centre))
    scale, noise = model.scales()
    return Robust(estimate, unit * abs(1 + stretch) * model.sd(), unit * model.offset - shift, scale, unit * noise)


def _clipped_sd(values: np.ndarray) -> float:
    """About 0, with outliers clipped. It is 0 only if all values are."""
    sizes = np.abs(values)
    if not sizes.any():
        return 0.0
    limit = _OUTLIER * _SD_PER_MEDIAN * np.median(sizes[sizes > 0])
    return float(np.sqrt(np.square(np.minimum(sizes, limit)).mean()))


class _Model:
    """In units of the usual noise. A vote lies ``apart`` from its item's ``start``, and the estimate by ``change``.

    A vote's variance is its annotator's noise times that of its item's level. Its *share* is its part in the estimate.
    """

    def __init__(self, ratings: Ratings, apart: np.ndarray, start: np.ndarray) -> None:
        self._item, self._who, self._apart, self._start = ratings.item, ratings.annotator, apart, start
        self._free, people = np.isnan(ratings.gold), len(ratings.annotator_votes)
        self._freedom = ratings.item_votes - self._free
        self._is_checked = self._freedom[self._item] > 0
        self._record = np.bincount(self._who, self._is_checked)
        self.change: np.ndarray = np.zeros(len(start))
        self.offset = np.zeros(people)
        self._noise, self._level_noise = np.ones(people), np.ones(len(start))
        self._spread, self._unsure = _OFFSET_SD**2, np.zeros(people)
        self._variance = self._free / ratings.item_votes
        self._share = self._variance[self._item]
        # Where an item's votes are all far apart, none of them is an outlier.
        self._item_noise = np.square(_SD_PER_MEDIAN * ratings.medians(np.abs(apart)))[self._item]

    def _errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each vote's error, and the part of its weight that it keeps as an outlier."""
        errors = self._apart - self.offset[self._who] - self.change[self._item]
        usual = np.maximum(self._noise, np.median(self._noise))[self._who] * self._level_noise.clip(1)[self._item]
        limit = _OUTLIER**2 * np.maximum(usual, self._item_noise)
        return errors, limit / np.maximum(np.square(errors), limit)

    def _vote_noise(self) -> np.ndarray:
        return np.asarray(self._noise[self._who] * self._level_noise[self._item])

    def _hidden(self) -> np.ndarray:
        """What a squared error lacks of the vote's variance, since the estimate leans towards the vote."""
        return np.asarray(2 * self._share * self._vote_noise() - self._variance[self._item])

    def update(self) -> None:
        item, who = self._item, self._who
        errors, kept = self._errors()
        squares = np.square(kept * errors)
        sums = np.bincount(who, self._is_checked * (squares + self._hidden()) / self._level_noise[item]).clip(0)
        usual = max(sums.sum() / self._record.sum(), _LEAST)
        self._noise = (sums + _OWN_AFTER * usual) / (self._record + _OWN_AFTER)
        self._level_noise = _by_level(self._start, np.bincount(item, squares / self._noise[who]), self._freedom)

        weight = kept * (usual / self._noise[who]) ** _POWER
        self._share = weight * (self._free / np.bincount(item, weight))[item]
        precision = weight / (usual * self._level_noise[item])
        information = np.bincount(who, precision * (1 - self._share))
        self._unsure = 1 / (information + 1 / self._spread)
        self.offset += _STEP * self._unsure * (np.bincount(who, precision * errors) - self.offset / self._spread)
        proven = information * self._unsure
        self.offset -= proven * (proven @ self.offset) / (proven @ proven)  # the typical annotator has none
        self._spread = (proven @ (np.square(self.offset) + self._unsure) + _OFFSET_SD**2) / (proven.sum() + 1)

        self.change = np.bincount(item, self._share * (self._apart - self.offset[who]))
        self._variance = np.bincount(item, np.square(self._share) * self._vote_noise())

    def sd(self) -> np.ndarray:
        """Wider where an item's votes are further apart than is usual, or its annotators are little known."""
        errors, kept = self._errors()
        surprise = np.bincount(self._item, np.square(kept * errors) / self._vote_noise())
        variance = self._variance * np.maximum(1, (_POOLED + surprise) / (_POOLED + self._freedom))
        return np.sqrt(variance + np.bincount(self._item, np.square(self._share) * self._unsure[self._who]))

    def scales(self) -> tuple[np.ndarray, np.ndarray]:
        """Each annotator's scale, and the sd of the noise that it leaves. They describe, and change no estimate."""
        (errors, kept), who, noise = self._errors(), self._who, self._vote_noise()
        weight = self._is_checked * kept / noise
        level = (self._start + self.change)[self._item]
        level -= (np.bincount(who, weight * level) / np.bincount(who, weight).clip(1e-300))[who]
        by_chance = self._share * noise - self._variance[self._item]  # a vote's noise is in the level too
        spread = np.bincount(who, weight * np.square(level))
        slope = np.bincount(who, weight * (errors * level - by_chance)) / (spread + _SCALE_SD**-2)
        left = self._is_checked * (np.square(kept * (errors - slope[who] * level)) + self._hidden())
        return 1 + slope, np.sqrt((np.bincount(who, left).clip(0) + _POOLED * self._noise) / (self._record + _POOLED))


def _by_level(level: np.ndarray, squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Each item's variance over the usual one, from the ``squares`` of the items at about its level."""
    if not squares.any():
        return np.ones(len(level))
    groups = min(_LEVELS, 1 + int(np.sqrt(freedom.sum()) / 2))
    group = np.searchsorted(np.quantile(level[freedom > 0], np.arange(1, groups) / groups), level)
    counts, places, sums = (np.bincount(group, values) for values in (freedom, freedom * level, squares))
    counts, places, sums = (values[counts > 0] for values in (counts, places, sums * counts.sum() / sums.sum()))
    sd = np.sqrt(((sums + _POOLED * np.median(sums / counts)) / (counts + _POOLED)).clip(_LEAST))
    places /= counts
    found = np.interp(level, places, sd)
    if len(places) > 1:  # noise that grows with the value goes on growing beyond the last group
        growth = max(0, (sd[-1] - sd[0]) / (places[-1] - places[0]))
        found += growth * (level - places[-1]).clip(0)
    return np.square(found)


METHOD = Method(robust, "Robust", revision=2, schemes=("numeric",), view=Ratings.of)
