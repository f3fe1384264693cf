"""Draws from the posterior of a Bayesian model of the annotators, by Markov chain Monte Carlo.

An annotator's recall on a class is drawn around sigmoid(ability + the class's easiness). Abilities have a
heavy-tailed spread that is learnt from the crowd. Each annotator either keeps close to that pattern or has a
profile of their own. Wrong labels follow the annotator's habit on that class, shrunk toward the crowd's.

A single best fit would hide how little three annotators, or a rare class, pin down. Draws show it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.labels.class_shares import local_shares
from softcrowd.labels.shortlist import Shortlist, softmax

# How many votes the pattern is worth on each class, for an annotator who strays far from it, somewhat, or hardly.
_STRENGTHS = np.array([2.0, 16.0, 256.0])
# These are on the log-odds scale.
_USUAL_ABILITY, _USUAL_ABILITY_SD = 1.5, 1.0  # before any vote, a crowd is taken to be about 80% right
_LEAST_SPREAD = 0.5  # annotators are never taken to be all alike
_EASINESS_SCALE = 0.4  # of a Laplace prior: classes are equally easy until the votes say otherwise
_TAIL = 4  # degrees of freedom of the abilities' t distribution
_EVEN_ERRORS = 20.0  # how many errors on a class the crowd's habit, and before it an even spread, are worth
_NO_FAVOUR = 5.0  # how many errors it is worth to assume that an annotator favours no label
_CLASS_PRIOR = 0.5  # Jeffreys' prior on the class shares


@dataclass(frozen=True)
class Draw:
    """``soft`` (items, width) holds the beliefs given this draw's parameters.

    For each row of the confusion matrices, ``recall`` is the chance of a right label and ``met`` the number of votes.
    """

    soft: np.ndarray
    recall: np.ndarray
    met: np.ndarray


def sample(shortlist: Shortlist, start: np.ndarray, tether: float, rng: np.random.Generator) -> Iterator[Draw]:
    """Endless draws, from the beliefs ``start`` of shape (items, width). The first ones still depend on it.

    Each draw's beliefs are pulled back to the start by ``tether``, from 0 to 1.
    """
    crowd, soft = shortlist.crowd, start
    (n, k), rows = crowd.shape, len(shortlist.row_who)
    skills, errors = _Skills(shortlist, start), _Errors(shortlist)
    items = np.arange(n)
    # How far an item's batch departs from the whole crowd's class shares. Votes cannot move it, so it is held fixed.
    batch = np.log(local_shares(shortlist, start, shortlist.count(start)))
    batch -= shortlist.log_prior(shortlist.class_sizes(start) + _CLASS_PRIOR)
    while True:
        place = _choose(soft, rng)
        entry = shortlist.entries(place)
        counts = np.bincount(entry, minlength=len(shortlist.who))
        met, hits = (np.bincount(shortlist.row, values, rows) for values in (counts, counts * shortlist.right))
        recall = skills.draw(hits, met - hits, rng)
        shares = rng.dirichlet(np.bincount(shortlist.classes[items, place], minlength=k) + _CLASS_PRIOR)

        chance = np.where(shortlist.right, recall[shortlist.row], 1 - recall[shortlist.row])
        if k == 2:
            scores = shortlist.add_up(np.log(chance))
        else:
            spread, correction = errors.spread(counts, met - hits, entry)
            scores = shortlist.add_up(np.log(chance * spread))
            scores[items, place] += correction
        soft = shortlist.anchor(softmax(scores + batch + shortlist.log_prior(shares)))
        soft += tether * (start - soft)
        yield Draw(soft, recall, met)


def _choose(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column for each row."""
    left, chosen = rng.random(len(chances)), np.zeros(len(chances), np.intp)
    for column in chances.T[:-1]:
        left -= column
        chosen += left > 0
    return chosen


class _Skills:
    """Abilities, easiness and strengths. They move by Metropolis steps, with the recalls integrated out."""

    def __init__(self, shortlist: Shortlist, start: np.ndarray) -> None:
        self._who, self._truth = shortlist.row_who, shortlist.row_truth
        counts = shortlist.count(start)
        hits, overall = counts * shortlist.right, ((counts * shortlist.right).sum() + 1) / (counts.sum() + 2)
        votes = shortlist.crowd.annotator_votes
        self._ability = special.logit((np.bincount(shortlist.who, hits) + 4 * overall) / (votes + 4))
        self._easiness = np.zeros(shortlist.crowd.shape[1])
        self._kind = np.ones(len(votes), np.intp)
        self._centre, self._spread = float(np.median(self._ability)), 1.0

    def draw(self, hits: np.ndarray, misses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Move every parameter once, and draw a recall for each row."""
        seen = np.flatnonzero(hits + misses)
        self._move(self._who[seen], self._truth[seen], hits[seen], misses[seen], rng)
        self._move_population(rng)
        mean = special.expit(self._ability[self._who] + self._easiness[self._truth])
        strength = _STRENGTHS[self._kind[self._who]]
        return rng.beta(hits + strength * mean + 1e-9, misses + strength * (1 - mean) + 1e-9).clip(1e-6, 1 - 1e-6)

    def _move(
        self, who: np.ndarray, truth: np.ndarray, hits: np.ndarray, misses: np.ndarray, rng: np.random.Generator
    ) -> None:
        people, k, met = len(self._ability), len(self._easiness), hits + misses

        def fit(ability: np.ndarray, easiness: np.ndarray, strength: np.ndarray) -> np.ndarray:
            """Each row's beta-binomial log-likelihood."""
            right = strength * special.expit((ability[who] + easiness[truth]).clip(-15, 15))
            wrong = strength - right
            gains = special.gammaln(hits + right) + special.gammaln(misses + wrong) + special.gammaln(strength)
            return gains - special.gammaln(right) - special.gammaln(wrong) - special.gammaln(met + strength)

        fits = fit(self._ability, self._easiness, _STRENGTHS[:, None])
        popularity = rng.dirichlet(np.bincount(self._kind, minlength=len(_STRENGTHS)) + 1.0)
        scores = np.array([np.bincount(who, one, people) for one in fits]).T + np.log(popularity)
        self._kind = _choose(softmax(scores), rng)
        strength, current = _STRENGTHS[self._kind[who]], fits[self._kind[who], np.arange(len(who))]

        # Steps are about two standard deviations of what the votes leave open.
        information = 0.03 * met * strength / (met + strength)
        ability = self._ability + rng.normal(size=people) / np.sqrt(np.bincount(who, information, people) + 0.5)
        proposed = fit(ability, self._easiness, strength)
        gain = np.bincount(who, proposed - current, people) + self._log_prior(ability) - self._log_prior(self._ability)
        accepted = gain > -rng.standard_exponential(people)
        self._ability, current = np.where(accepted, ability, self._ability), np.where(accepted[who], proposed, current)

        easiness = self._easiness + rng.normal(size=k) / np.sqrt(np.bincount(truth, information, k) + 1)
        gain = np.bincount(truth, fit(self._ability, easiness, strength) - current, k)
        gain -= (np.abs(easiness) - np.abs(self._easiness)) / _EASINESS_SCALE
        self._easiness = np.where(gain > -rng.standard_exponential(k), easiness, self._easiness)

    def _log_prior(self, ability: np.ndarray) -> np.ndarray:
        return -(_TAIL + 1) / 2 * np.log1p(np.square((ability - self._centre) / self._spread) / _TAIL)

    def _move_population(self, rng: np.random.Generator) -> None:
        """The t distribution is a normal one with a random weight for each annotator, which makes these conjugate."""
        distance = np.square((self._ability - self._centre) / self._spread)
        weight = rng.chisquare(_TAIL + 1, len(distance)) / (_TAIL + distance)
        precision = weight.sum() / self._spread**2 + 1 / _USUAL_ABILITY_SD**2
        pull = weight @ self._ability / self._spread**2 + _USUAL_ABILITY / _USUAL_ABILITY_SD**2
        self._centre = pull / precision + rng.normal() / np.sqrt(precision)
        squares = weight @ np.square(self._ability - self._centre) + 2 * _LEAST_SPREAD**2
        self._spread = max(_LEAST_SPREAD, np.sqrt(squares / rng.chisquare(len(weight) + 2)))


class _Errors:
    """Which wrong label an annotator gives. It is counted from the other items rather than drawn."""

    def __init__(self, shortlist: Shortlist) -> None:
        self._shortlist, self._k = shortlist, shortlist.crowd.shape[1]
        self._pair = shortlist.pairs[1]

    def spread(self, counts: np.ndarray, misses: np.ndarray, entry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's share of its row's errors, or 1 for a right label. Also, for each item, what the log-score of
        its present class loses when its own votes, which count in ``entry``, are left out."""
        shortlist, crowd = self._shortlist, self._shortlist.crowd
        by_pair, by_class = np.bincount(self._pair, counts), np.bincount(shortlist.row_truth, misses)

        def crowds(at: np.ndarray | slice, own: int) -> np.ndarray:
            errors = by_pair[self._pair[at]] - own + _EVEN_ERRORS / (self._k - 1)
            return errors / (by_class[shortlist.truth[at]] - own + _EVEN_ERRORS)

        # An annotator may also favour a label whatever the class: they give it wrongly more often than is due.
        by_crowd = crowds(slice(None), 0) * ~shortlist.right
        given = np.bincount(shortlist.answer, counts * ~shortlist.right) + _NO_FAVOUR
        due = np.bincount(shortlist.answer, by_crowd * misses[shortlist.row]) + _NO_FAVOUR
        totals = 1 + np.bincount(shortlist.row, by_crowd * ((given / due)[shortlist.answer] - 1))

        def share(at: np.ndarray | slice, own: int) -> np.ndarray:
            answer = shortlist.answer[at]
            usual = crowds(at, own) * (given[answer] - own) / due[answer] / totals[shortlist.row[at]]
            return (counts[at] - own + _EVEN_ERRORS * usual) / (misses[shortlist.row[at]] - own + _EVEN_ERRORS)

        spread, given_wrongly = np.where(shortlist.right, 1, share(slice(None), 0)), (counts > 0) & ~shortlist.right
        loss = np.zeros(len(spread))
        loss[given_wrongly] = np.log(share(given_wrongly, 1) / spread[given_wrongly])
        return spread, np.bincount(crowd.item, loss.take(entry))
