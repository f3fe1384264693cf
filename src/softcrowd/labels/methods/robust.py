"""The default for numeric votes: each annotator has an offset, a scale and a noise, and outliers count for little.

It is fitted by variational EM. See docs/schemes.md.
"""

from dataclasses import dataclass

import numpy as np

from softcrowd.labels.answers import Ratings
from softcrowd.labels.method import Method
from softcrowd.labels.methods.mean import mean

_ROUNDS = 30
_OUTLIER = 3.0  # standard deviations, beyond which a vote's weight falls with the square of its distance
_SD_PER_MEDIAN = 1.4826  # a normal distribution's sd over its median absolute deviation
_OWN_AFTER = 10  # votes after which an annotator's own noise counts as much as the crowd's
_LEAST_NOISE = 0.15  # of the crowd's variance. Otherwise one annotator could become the truth, and then look perfect
_FAR = 5.0  # standard deviations of the true values
_FINEST = 1e-10  # a smaller variance of the noise would be lost in rounding
_TAIL = 4  # degrees of freedom of the t distributions of the true values, and of the items' noise
# Priors, in standard deviations of the true values. The spread between annotators starts here, and is then learnt.
_OFFSET_SD, _SCALE_SD = 0.3, 0.15
_CROWD_OFFSET_SD, _CROWD_SCALE_SD = 1.0, 0.3


@dataclass(frozen=True)
class Robust:
    """Each item's ``estimate`` and ``sd``. An annotator gives about ``scale`` times its distance from the typical item,
    plus their ``offset``, give or take their ``noise``."""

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
    middle = np.where(known, ratings.gold, ratings.medians(ratings.value))
    apart = ratings.value - middle[ratings.item]
    if not apart.any():  # nobody disagrees, so nothing can be learnt of the annotators
        estimate, sd = mean(ratings).T
        return Robust(estimate, sd, np.zeros(people), np.ones(people), np.full(people, sd[0]))
    centre = np.median(middle)
    unit = np.hypot(_clipped_sd(middle - centre), _clipped_sd(apart) / 2)
    model = _Model(ratings, (ratings.value - centre) / unit, (middle - centre) / unit)
    for _ in range(_ROUNDS):
        model.update_annotators()
        model.update_items()
    estimate = centre + unit * model.truth
    if not known.any():  # the votes alone give no ground to go beyond their range, which may be the scale's
        estimate = estimate.clip(ratings.value.min(), ratings.value.max())
    offset, scale = model.lines().T
    return Robust(estimate, unit * model.sd(), unit * offset, scale, unit * np.sqrt(model.noise))


def _clipped_sd(values: np.ndarray) -> float:
    """About 0, with outliers clipped. It is 0 only if all values are."""
    sizes = np.abs(values)
    if not sizes.any():
        return 0.0
    limit = _OUTLIER * _SD_PER_MEDIAN * np.median(sizes[sizes > 0])
    return float(np.sqrt(np.square(np.minimum(sizes, limit)).mean()))


class _Model:
    """In units that give the true values a spread of about 1. A line is an offset and a scale."""

    def __init__(self, ratings: Ratings, value: np.ndarray, start: np.ndarray) -> None:
        self._ratings, self._item, self._who, self._value = ratings, ratings.item, ratings.annotator, value
        self._known, people = ~np.isnan(ratings.gold), len(ratings.annotator_votes)
        usual = max(_clipped_sd(value - start[self._item]) ** 2, _FINEST)
        self._least = usual / 100
        self.truth, self.noise = start, np.full(people, usual)
        self._variance = np.where(self._known, 0, usual / ratings.item_votes)
        self._own, self._shared = np.zeros((people, 2)), np.array([0.0, 1.0])
        self._spread = np.square([_OFFSET_SD, _SCALE_SD])
        self._unsure = np.zeros((people, 2))
        # Where an item's votes are all far apart, as on large values, none of them is an outlier.
        apart = np.abs(value - ratings.medians(value)[self._item])
        self._item_noise = np.square(_SD_PER_MEDIAN * ratings.medians(apart))[self._item]

    def lines(self) -> np.ndarray:
        return self._shared + self._own

    def _errors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each vote's squared error, the limit beyond which that makes it an outlier, and its precision."""
        offset, scale = self.lines()[self._who].T
        squares, noise = np.square(self._value - offset - scale * self.truth[self._item]), self.noise[self._who]
        usual = np.maximum(noise, np.median(noise))
        limit = _OUTLIER**2 * np.maximum(usual, self._item_noise)
        return np.minimum(squares, limit), _OUTLIER**2 * usual, limit / np.maximum(squares, limit) / noise

    def update_annotators(self) -> None:
        who, votes = self._who, self._ratings.annotator_votes
        squares, limit, precision = self._errors()
        doubt = self.lines()[who, 1] ** 2 * self._variance[self._item]
        sums = np.bincount(who, np.minimum(squares, limit) + doubt)
        usual = max(sums.sum() / votes.sum(), self._least)
        self.noise = np.maximum((sums + _OWN_AFTER * usual) / (votes + _OWN_AFTER), _LEAST_NOISE * usual)

        # Items that are noisy or far out would otherwise decide the scales.
        precision /= np.maximum(1, self._item_noise / usual) * np.maximum(1, (self.truth[self._item] / _FAR) ** 2)
        self._own, self._unsure = self._regress(who, precision, self._shared, self._spread)
        # Votes cannot show an offset or a scale that all share. The typical annotator is taken to have none.
        weight = votes / (votes + _OWN_AFTER) / np.sqrt(self.noise)
        self._own -= np.average(self._own, axis=0, weights=weight)
        seen = np.square(self._own) + self._unsure
        self._spread = (seen.sum(axis=0) + np.square([_OFFSET_SD, _SCALE_SD])) / (len(votes) + 1)
        if self._known.any():  # gold can show them
            on_gold, prior = precision * self._known[self._item], np.square([_CROWD_OFFSET_SD, _CROWD_SCALE_SD])
            self._shared = self._regress(np.zeros_like(who), on_gold, self._own[who] + [0, 1], prior)[0][0] + [0, 1]

    def _regress(
        self, group: np.ndarray, precision: np.ndarray, base: np.ndarray, prior: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each ``group`` of votes adds to the lines ``base``, and the variances of that."""
        truth = self.truth[self._item]
        terms = (1, truth, truth, truth**2 + self._variance[self._item])
        moments = np.stack(np.broadcast_arrays(*terms), axis=1).reshape(-1, 2, 2)
        left = np.c_[self._value, self._value * truth] - (moments * base[..., None, :]).sum(axis=2)

        def add_up(values: np.ndarray) -> np.ndarray:
            return np.stack([np.bincount(group, precision * column) for column in values.T], axis=1)

        covariance = np.linalg.inv(add_up(moments.reshape(-1, 4)).reshape(-1, 2, 2) + np.diag(1 / prior))
        return np.einsum("gab,gb->ga", covariance, add_up(left)), np.einsum("gaa->ga", covariance)

    def update_items(self) -> None:
        (offset, scale), precision = self.lines()[self._who].T, self._errors()[2]
        centre = self.truth.mean()
        squares = np.square(self.truth - centre) + self._variance
        # A few items cannot show that the true values are all alike.
        spread = (squares.sum() + _OWN_AFTER * np.median(self.noise)) / len(squares)
        pull = (_TAIL + 1) / (_TAIL * spread + squares)
        total = np.bincount(self._item, precision * scale**2) + pull
        truth = (np.bincount(self._item, precision * scale * (self._value - offset)) + pull * centre) / total
        self.truth = np.where(self._known, self.truth, truth)
        self._variance = np.where(self._known, 0, 1 / total)

    def sd(self) -> np.ndarray:
        """Wider where an item's votes are further apart than is usual, or its annotators are little known."""
        squares, _, precision = self._errors()
        surprise = np.bincount(self._item, squares * precision)
        variance = self._variance * (_TAIL + surprise) / (_TAIL + self._ratings.item_votes - 1)
        share = precision * self.lines()[self._who, 1] * self._variance[self._item]
        unsure = self._unsure[self._who, 0] + self._unsure[self._who, 1] * self.truth[self._item] ** 2
        return np.sqrt(variance + np.bincount(self._item, share**2 * unsure))


METHOD = Method(robust, "Robust", schemes=("numeric",), view=Ratings.of)
