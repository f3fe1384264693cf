"""Fit the annotators and a model's scores together: how reliable each annotator is, and how sharp the model."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads its slow optimiser only when that is used
from scipy import special

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.shortlist import WIDTH, Shortlist, softmax
from softcrowd.labels.shrunk import other_votes

_ROUNDS = 3
DISCOUNT = 0.3  # errors are shared, so the evidence of n votes is divided by n to this power
_STRENGTH = 16  # how many votes the crowd's confusion matrix is worth, for each class of an annotator's
# Each round is pulled this far back to the start, or the classes drift from what the annotators meant. A lone vote's
# start only guesses at its annotator's skill, so that is left free.
_TETHER = 0.6
_PENALTY = 0.05  # keeps the sharpness finite when the scores separate the classes, and the bias of an absent class
_STEADY_PENALTY = 1.0
_STEPS = 25
_TINY = 1e-30
_CLUSTERED = (1.5, 2.0)  # in ``_separation``, which is at most about 1.3 for scores that form one cloud
_LONE_SHARE = 0.8  # with this many items on one vote, the votes alone say little of how good the crowd is
_SKILLS = (0.98, 0.94, 0.89, 0.82, 0.74, 0.65, 0.55, 0.45, 0.35, 0.25)  # from 0 for random answers to 1
_FLOOR = 1e-6  # of a model's probabilities, so that a 0 can be outvoted
# A model gets its say gradually. It must raise the votes' log-likelihood beyond luck, and by a share of the classes'
# entropy that is worth leaving a votes-only method for.
_SURE_GAIN, _WORTHY_SHARE = (5.0, 12.0), (0.01, 0.04)


@dataclass(frozen=True)
class Link:
    """Turns scores into probabilities: the softmax of ``sharpness`` times the scores, plus a ``bias`` a class."""

    sharpness: float
    bias: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * scores + self.bias)


@dataclass(frozen=True)
class Weighed:
    """``likelihood`` (items, classes) is how well each class explains an item's votes, after the discount."""

    likelihood: np.ndarray
    link: Link


def fit_link(
    scores: np.ndarray, likelihood: np.ndarray, start: Link | None = None, *, blind: bool = False, steady: bool = False
) -> Link:
    """The link under which the votes are likeliest. A ``blind`` one ignores the scores.

    It is fitted to the votes' ``likelihood``, not to labels, so that noisy votes do not blunt a good model.
    A ``steady`` one keeps its biases near the votes' class shares: with many classes, free ones would fit the slips.
    """
    spread = max(float(scores.std(axis=0).mean()), 1e-9)
    standard, k = scores / spread, scores.shape[1]
    centre, penalty = np.zeros(k + 1), np.full(k + 1, _PENALTY)
    if steady:
        centre[1:], penalty[1:] = np.log(k * likelihood.mean(axis=0) + _FLOOR), _STEADY_PENALTY

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        prior = softmax(point[0] * standard + point[1:])
        joint = prior * likelihood
        chance = np.einsum("ik->i", joint) + _TINY
        slope = prior - joint / chance[:, None]
        gradient = np.append(np.vdot(slope, standard), np.einsum("ik->k", slope)) + 2 * penalty * (point - centre)
        loss = penalty @ np.square(point - centre) - np.log(chance).sum()
        return loss / len(scores), gradient / len(scores)

    first = np.zeros(scores.shape[1] + 1) if start is None else np.append(start.sharpness * spread, start.bias)
    bounds = [(0, 0 if blind else None)] + [(None, None)] * scores.shape[1]
    found = scipy.optimize.minimize(
        objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS}
    )
    return Link(found.x[0] / spread, found.x[1:])


def scores_of(probs: np.ndarray) -> np.ndarray:
    """A model's log probabilities, less each class's and each item's mean."""
    logs = np.log(probs + _FLOOR)
    logs -= logs.mean(axis=0)
    return logs - logs.mean(axis=1, keepdims=True)


def usefulness(crowd: Crowd, by_votes: np.ndarray, scores: np.ndarray) -> float:
    """From 0, if the held-out ``scores`` predict the votes no better than the class shares do, to 1."""
    likelihood = crowd.anchor(likelihood_of(by_votes))
    seeing, blind = (fit_link(scores, likelihood, blind=blind)(scores) for blind in (False, True))
    gain = np.log((seeing * likelihood).sum(axis=1) / (blind * likelihood).sum(axis=1)).sum()
    share = gain / max(special.entr(blind).sum(), _TINY)
    return float(min(np.interp(gain, _SURE_GAIN, (0, 1)), np.interp(share, _WORTHY_SHARE, (0, 1))))


def likelihood_of(soft: np.ndarray) -> np.ndarray:
    """The votes' evidence in the labels of a votes-only method: those without the class shares."""
    return normalised(soft / (soft.mean(axis=0) + 1 / len(soft)))


def normalised(weights: np.ndarray) -> np.ndarray:
    weights = weights + _TINY
    return weights / weights.sum(axis=1, keepdims=True)


def weigh(crowd: Crowd, by_votes: np.ndarray, scores: np.ndarray) -> Weighed:
    """EM, from the soft labels ``by_votes``. An item's ``scores`` must not have seen its votes."""
    shortlist, likelihood = Shortlist(crowd), _first_likelihood(crowd, by_votes, scores)
    by_item = crowd.by_item(np.arange(len(crowd.item)), len(crowd.item), np.float32)
    votes = crowd.item_votes[:, None]
    discount, tether = votes**-DISCOUNT, _TETHER * (1 - 1 / votes)
    many = len(crowd.classes) > WIDTH
    link = fit_link(scores, likelihood, steady=many)
    soft = start = crowd.anchor(normalised(likelihood * link(scores)))
    for _ in range(_ROUNDS):
        seen, total, expected = other_votes(shortlist, _narrowed(shortlist, soft))
        chance = (seen + _STRENGTH * expected) / (total + _STRENGTH)
        if many:  # most slips are then never seen twice, which must not make them seem impossible
            chance = np.maximum(chance, (1 - soft[crowd.item, crowd.label].mean()) / (len(crowd.classes) - 1))
        evidence = by_item @ np.log(chance)
        likelihood = crowd.anchor(shortlist.widen(softmax(discount * evidence) * shortlist.weight))
        link = fit_link(scores, likelihood, link, steady=many)
        soft = (1 - tether) * crowd.anchor(normalised(likelihood * link(scores))) + tether * start
    return Weighed(likelihood, link)


def _first_likelihood(crowd: Crowd, by_votes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """With lone votes, a good crowd and a blunt model look much like a poor crowd and a sharp one.

    EM hardly moves between the two. So it starts from the crowd's posterior mean skill. If the scores fall into clear
    clusters, the model is sharp and a cluster's stray votes are slips: it then starts from their share.
    """
    likelihood, lone, k = crowd.anchor(likelihood_of(by_votes)), crowd.item_votes == 1, len(crowd.classes)
    if lone.mean() < _LONE_SHARE:
        return likelihood
    link = fit_link(scores, likelihood)
    relative = _relative_skill(crowd, link(scores))[crowd.annotator]
    guessed, tested = (lone & ~crowd.has_gold)[crowd.item], crowd.gold_of_votes >= 0
    right, items = crowd.label[tested] == crowd.gold_of_votes[tested], crowd.item[guessed]

    def at(mean_skill: float) -> tuple[np.ndarray, float]:
        """The items' likelihood, and the log-likelihood of the votes on gold."""
        skill = (mean_skill * relative).clip(0, _SKILLS[0])
        tried = likelihood.copy()
        tried[items] = skill[guessed, None] * crowd.counts[items] + (1 - skill[guessed, None]) / k
        return tried, np.log(skill[tested] * right + (1 - skill[tested]) / k).sum()

    fits = []
    for mean_skill in _SKILLS:
        tried, on_gold = at(mean_skill)
        link = fit_link(scores, tried, link)
        fits.append(np.log((link(scores) * tried).sum(axis=1)).sum() + on_gold)
    skills, support = np.array(_SKILLS), np.array(fits) - max(fits)
    weights = np.exp(support) * skills * np.abs(np.gradient(skills))  # beforehand, a better crowd is a likelier one
    likely, agreement = np.average(skills, weights=weights), (crowd.label == scores.argmax(axis=1)[crowd.item]).mean()
    ends = likely, min(likely, (k * agreement - 1) / (k - 1))
    return at(float(np.interp(_separation(scores), _CLUSTERED, ends)))[0]


def _separation(scores: np.ndarray) -> float:
    """The mean lead of an item's top class, in standard deviations of that lead."""
    second, top = np.partition(scores, -2, axis=1)[:, -2:].T
    return float((top - second).mean() / ((top - second).std() + _TINY))


def _relative_skill(crowd: Crowd, prior: np.ndarray) -> np.ndarray:
    """How well each annotator agrees with the model, as a multiple of the average, less what luck explains."""
    agreement = (prior - prior.mean(axis=0))[crowd.item, crowd.label]
    usual, noise, votes = agreement.mean(), agreement.var(), crowd.annotator_votes
    if usual <= 1e-6:
        return np.ones(len(votes))
    gap = np.bincount(crowd.annotator, agreement) / votes - usual
    spread = max(votes @ np.square(gap) - noise * (len(votes) - 1), 0) / votes.sum()
    return 1 + gap / usual * spread / (spread + noise / votes + _TINY)


def _narrowed(shortlist: Shortlist, soft: np.ndarray) -> np.ndarray:
    """Beliefs over the shortlist. The model may favour another class, so the sampled ones share all the rest."""
    chosen = np.take_along_axis(soft, shortlist.classes, axis=1)
    sampled = np.broadcast_to(shortlist.weight > 1, chosen.shape)
    rest = (1 - (chosen * ~sampled).sum(axis=1, keepdims=True)).clip(0)
    each = rest / np.maximum(sampled.sum(axis=1, keepdims=True), 1)
    return normalised(np.where(sampled, each, chosen)).astype(np.float32)
