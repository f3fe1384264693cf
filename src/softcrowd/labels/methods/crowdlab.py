"""CROWDLAB: a weighted mean of a model's probabilities and the votes (Goh, Tkachenko and Mueller 2022)."""

from dataclasses import dataclass

import numpy as np

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.method import Method
from softcrowd.notes import Note

_FLOOR = 1e-6
_SKEW = 0.8  # classes count as skewed when guessing the commonest errs under this share of a blind guess's errors


@dataclass(frozen=True)
class Crowdlab:
    """``label`` is the first pass's consensus, against which the second pass set ``soft`` and the weights."""

    soft: np.ndarray
    label: np.ndarray
    annotator_weights: np.ndarray
    model_weight: float
    fell_back: bool


def crowdlab(crowd: Crowd) -> np.ndarray:
    return fit_crowdlab(crowd).soft


def fit_crowdlab(crowd: Crowd) -> Crowdlab:
    if crowd.probs is None:
        raise InputError(
            f"Method 'crowdlab' needs a model's held-out probabilities. Pass them with {option('probs')}, or have a "
            f"model fitted on the items with {option('content', True)} or {option('items')}."
        )
    most_voted = crowd.counts == crowd.counts.max(axis=1, keepdims=True)
    majority = crowd.anchor(np.where(most_voted, crowd.probs, -1)).argmax(axis=1)
    first = _pass(crowd, crowd.probs, majority)
    second = _pass(crowd, crowd.probs, top_class(first.soft))
    if first.fell_back or second.fell_back:
        warn(Note("crowdlab_weights"))
        second = _pass(crowd, crowd.probs, top_class(first.soft), fall_back=True)
    return second


def _pass(crowd: Crowd, probs: np.ndarray, consensus: np.ndarray, *, fall_back: bool = False) -> Crowdlab:
    n, k = crowd.shape
    several, blind_error = crowd.item_votes > 1, 1 - 1 / k
    if several.any():
        likelihood = (crowd.counts[np.arange(n), consensus] / crowd.item_votes)[several].mean()
        baseline_error = max(_FLOOR, 1 - np.bincount(consensus[several]).max() / several.sum())
        disagreement = 1 - _agreement(crowd)
        model_error = (probs.argmax(axis=1) != consensus)[several].mean()
    else:  # only the model can say how good the annotators are, and they how good it is
        model_error = min((probs.argmax(axis=1) != consensus).mean(), blind_error / 2)
        likelihood, baseline_error, fall_back = 1 - model_error, blind_error, True
        disagreement = np.full(len(crowd.annotators), model_error)

    weights, blind_weights = (np.maximum(1 - disagreement / e, _FLOOR) for e in (baseline_error, blind_error))
    collapsed = weights @ crowd.annotator_votes < 0.5 * blind_weights @ crowd.annotator_votes
    if fall_back := bool(fall_back or (collapsed and baseline_error < _SKEW * blind_error)):
        weights = blind_weights
    model_weight = max(1 - model_error / baseline_error, _FLOOR) * np.sqrt(crowd.item_votes.mean())

    support = crowd.cells.dense(np.bincount(crowd.cells.of_vote, weights[crowd.annotator]))
    total, stray = support.sum(axis=1, keepdims=True), (1 - likelihood) / (k - 1)
    say = np.full((n, 1), model_weight)
    if fall_back:
        unanimous = several & (crowd.counts.max(axis=1) == crowd.item_votes)
        say[unanimous] = np.minimum(say, 0.9 * total * max(likelihood - stray, 0))[unanimous]
    soft = (say * probs + likelihood * support + stray * (total - support)) / (say + total)
    return Crowdlab(crowd.anchor(soft), consensus, weights, float(model_weight), fall_back)


def _agreement(crowd: Crowd) -> np.ndarray:
    """Each annotator's agreement with the others on shared items; the mean of those, if they share none."""
    agreeing = np.bincount(crowd.annotator, crowd.counts[crowd.item, crowd.label] - 1)
    pairs = np.bincount(crowd.annotator, crowd.item_votes[crowd.item] - 1)
    shares = agreeing / np.maximum(pairs, 1)
    return np.where(pairs > 0, shares, shares[pairs > 0].mean())


METHOD = Method(crowdlab, "CROWDLAB", needs_probs=True)
