"""A held-out model as the second opinion, for annotators whose votes nobody else checked."""

from dataclasses import replace

import numpy as np
from scipy import special

from softcrowd.curation import flags
from softcrowd.curation.advice import ENOUGH_GOLD, ENOUGH_VOTES
from softcrowd.curation.annotators import BALANCED, QUALITY, Judged
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.registry import run
from softcrowd.labels.weighing import scores_of, usefulness, weigh
from softcrowd.notes import Note

# Lone votes show a model's sharpness only roughly, and every skill scales with it: this is the relative error.
_SCALE_ERROR = 0.12
_FALSE_ALARMS = 0.05  # the chance of flagging anyone in the crowd, were all half as skilled as the better ones
_NEAR_CHANCE, _WEAK, _HALF = 0.2, 1 / 3, 0.5
_WITNESSES = 2  # others who surely agree with the model, so that a low score is not the model's fault
_ONE_ANSWER = 0.95
_Z = 1.96
_BY_MODEL = "judged against the model, as few of the votes have another annotator or gold"
_UNSURE = "against the model, the votes fit a weak annotator as well as a good one"


def against_model(crowd: Crowd, judged: Judged, seed: int) -> Judged:
    """Judge those who have enough votes, but too few that others or the gold can check."""
    table = judged.table.copy()
    unjudged = (table["judged_votes"] < ENOUGH_VOTES).to_numpy() & (crowd.annotator_votes >= ENOUGH_VOTES)
    if crowd.probs is None or not unjudged.any() or len(crowd.classes) < 2:
        return judged
    by_votes, scores = run(crowd, "calibrated", seed=seed), scores_of(crowd.probs)
    if usefulness(crowd, by_votes, scores) < 1:
        return replace(judged, notes=[*judged.notes, Note("poor_model")])
    prior = weigh(crowd, by_votes, scores).link(scores)
    skill, error = _skill(crowd, prior)
    reach = _Z * np.hypot(error, _SCALE_ERROR * skill)
    ends = [_accuracy(crowd, prior, value) for value in (skill, skill - reach, skill + reach)]
    table.loc[unjudged, QUALITY] = np.transpose(ends)[unjudged]
    table.loc[unjudged, BALANCED] = np.nan

    tested, right = flags.gold_scores(crowd)
    useful = (skill - reach > _WEAK) & ((tested < ENOUGH_GOLD) | (right >= flags.gold_bar(crowd) * tested))
    open_case = unjudged & (table["flag"] == "").to_numpy()
    table.loc[open_case, "advice"] = np.where(useful, "keep", "unclear")[open_case]
    table.loc[open_case, "caveat"] = np.where(useful, _BY_MODEL, _UNSURE)[open_case]
    for j in np.flatnonzero(open_case & _surely_poor(crowd, skill, error) & ~flags.proven_on_gold(crowd)).tolist():
        flag, reason = _accusation(crowd, prior, j, contrary=skill[j] + _Z * error[j] < -_NEAR_CHANCE)
        table.loc[j, ["flag", "reason", "advice", "caveat"]] = [flag, reason, "review", _BY_MODEL]
    return replace(judged, table=table, notes=[*judged.notes, Note("judged_by_model", annotators=unjudged.sum())])


def model_agreement(crowd: Crowd) -> np.ndarray:
    """The share of each annotator's votes that are the model's likeliest class."""
    assert crowd.probs is not None
    return _means(crowd, crowd.label == crowd.probs.argmax(axis=1)[crowd.item])


def _means(crowd: Crowd, values: np.ndarray) -> np.ndarray:
    return np.bincount(crowd.annotator, values) / crowd.annotator_votes


def _skill(crowd: Crowd, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's skill, from 0 for answers that ignore the item to 1 for right ones, and its standard error.

    A vote earns its class's probability, less that class's share. The skill is what the votes earn over what right
    ones would earn on the same items, so a batch that the model is unsure of costs its annotator nothing.
    """
    excess = prior - prior.mean(axis=0)
    earned, due = excess[crowd.item, crowd.label], (prior * excess).sum(axis=1)[crowd.item]
    mean_due = np.maximum(_means(crowd, due), 1e-9)
    skill = _means(crowd, earned) / mean_due
    seen = _means(crowd, np.square(earned - skill[crowd.annotator] * due))
    # Someone who never gave a rare class shows too little spread, so a right annotator's is the least that counts.
    expected = _means(crowd, (prior * np.square(excess)).sum(axis=1)[crowd.item] - np.square(due))
    return skill, np.sqrt(np.maximum(seen, expected) / crowd.annotator_votes) / mean_due + 1e-9


def _accuracy(crowd: Crowd, prior: np.ndarray, skill: np.ndarray) -> np.ndarray:
    shares = prior.mean(axis=0)
    return (_means(crowd, shares[crowd.label]) + skill * (1 - shares @ shares)).clip(0, 1)


def _surely_poor(crowd: Crowd, skill: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Near chance, and surely not half as skilled as the better annotators."""
    enough = crowd.annotator_votes >= ENOUGH_VOTES
    witness = enough & (skill > 3 * error)
    if witness.sum() < _WITNESSES:
        return np.zeros(len(skill), bool)
    better = min(1.0, np.quantile(skill[enough], 0.75), np.median(skill[witness]))
    innocent = special.ndtr((skill - _HALF * better) / error)
    return (skill < _NEAR_CHANCE * better) & (innocent * enough.sum() < _FALSE_ALARMS) & ~witness


def _accusation(crowd: Crowd, prior: np.ndarray, j: int, *, contrary: bool) -> tuple[str, str]:
    """The flag and its reason."""
    own = crowd.annotator == j
    agrees = crowd.label == prior.argmax(axis=1)[crowd.item]
    record = (
        f"agrees with the model on {agrees[own].mean():.0%} of {own.sum():,} votes, "
        f"where the others do on {agrees[~own].mean():.0%}"
    )
    given = np.bincount(crowd.label[own])
    if given.max() >= _ONE_ANSWER * own.sum():
        return "always one answer", f"answers '{crowd.classes[given.argmax()]}' on {given.max():,} items, and {record}"
    return "swaps classes" if contrary else "near chance", record
