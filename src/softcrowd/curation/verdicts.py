"""Which of the flags' suspicions the votes can prove. Where another reading fits as well, nobody is accused."""

from dataclasses import dataclass

import numpy as np

from softcrowd.curation import flags
from softcrowd.curation.copying import Verdict
from softcrowd.curation.panel import Panel
from softcrowd.curation.schools import Schools, described, find_schools
from softcrowd.curation.skill import Skill

_WITNESSES = 2
_NO_MINORITY = 0.45  # annotators who swap classes and cast this share of the votes may as well be the right ones
_SCHOOL = 1 / 3  # annotators who lean one way and are this share of the panel are a school
_SWAYS = 0.2  # a school with this share of the votes puts the truth in doubt for everyone


@dataclass(frozen=True)
class Verdicts:
    """``reasons`` go by flag, then by place in the panel, as do the masks.

    The truth is ``disputed`` for those whom ``schools``, or a bloc of one mind, put in doubt.
    Those who are ``overshadowed`` are in, or mostly compared
    with, a bloc that may be right or copying.
    """

    reasons: dict[str, dict[int, str]]
    schools: Schools | None
    disputed: np.ndarray
    overshadowed: np.ndarray


def judge(panel: Panel, skill: Skill, seed: int) -> Verdicts:
    crowd, people = panel.crowd, len(panel.crowd.annotators)
    tested, right = flags.gold_scores(crowd)
    has_gold = tested >= flags.ENOUGH_GOLD
    swaps, constant = flags.swapping(crowd, skill), flags.one_answer(crowd, skill)
    witness = _witnesses(panel, skill)

    swapper = _mask(swaps, people)
    votes = crowd.annotator_votes
    if len(swaps) > 1 and not has_gold[swapper].any() and votes @ swapper >= _NO_MINORITY * votes @ (swapper | witness):
        schools: Schools | None = described(crowd, np.where(swapper, -1, witness))
        doubted = swapper
    else:
        # Random answers belong to no school, and a group of them would only add noise to the test.
        skilled = skill.above_chance(skill.balanced.mean) > flags.NEAR_CHANCE / 2
        schools = find_schools(crowd, skilled & ~swapper & ~_mask(constant, people), seed)
        doubted = np.zeros(people, bool)
    leanings, favoured = flags.leaning(crowd, skill, schools.side if schools else np.zeros(people))
    leans = _mask(leanings, people) & ~_mask(constant, people)
    for label in np.unique(favoured[leans]):
        school = leans & (favoured == label)
        if school.sum() >= max(2, _SCHOOL * people) and not has_gold[school].all():
            leanings = {j: reason for j, reason in leanings.items() if not school[j]}
            schools = schools or described(crowd, np.where(school, -1, 1))
            doubted = doubted | school

    disputed, overshadowed = _disputed(panel, schools), _overshadowed(panel)
    # Against a truth that may be only one side's, someone must show no sign of skill at all.
    bar = np.where(disputed | overshadowed, flags.NEAR_CHANCE / 2, flags.NEAR_CHANCE)
    bar[swapper] = -np.inf  # that flag says more
    found = {
        "always one answer": constant,
        "swaps classes": swaps,
        "near chance": flags.near_chance(crowd, skill, bar, ~overshadowed),
        "strict or lenient": {j: why for j, why in leanings.items() if j not in constant and not overshadowed[j]},
    }
    backed = np.bincount(panel.circle, witness)[panel.circle] - witness >= _WITNESSES
    # Without witnesses, the gold itself must speak against someone. One answer to everything can pass a skewed gold.
    by_gold = has_gold & ((right < flags.gold_bar(crowd) * tested) | _mask(constant, people))
    accusable = ((backed & ~panel.paired) | by_gold) & ~doubted & ~flags.proven_on_gold(crowd)
    accusable &= ~flags.abstaining(crowd, skill)
    reasons = {flag: {j: why for j, why in whom.items() if accusable[j]} for flag, whom in found.items()}
    return Verdicts(reasons, schools, disputed, overshadowed)


def _mask(reasons: dict[int, str], people: int) -> np.ndarray:
    return np.isin(np.arange(people), list(reasons))


def _witnesses(panel: Panel, skill: Skill) -> np.ndarray:
    """Those who are surely better than a blind guess, and do not give one answer to everything."""
    return (skill.accuracy.low > skill.blind) & (np.bincount(panel.crowd.answers[1]) > 1)


def _disputed(panel: Panel, schools: Schools | None) -> np.ndarray:
    votes = panel.crowd.annotator_votes
    sides = [
        np.isin(np.arange(len(votes)), panel.seat[b.members]) for b in panel.blocs if b.verdict is Verdict.DEPENDENT
    ]
    if schools:
        sides.append(min((schools.side > 0, schools.side < 0), key=lambda members: votes @ members))
    apart = np.any([np.zeros(len(votes), bool), *sides], axis=0)
    return apart | (votes @ apart >= _SWAYS * votes.sum())


def _overshadowed(panel: Panel) -> np.ndarray:
    people, pairs = len(panel.crowd.annotators), panel.pairs
    inside = np.zeros(people, bool)
    for bloc in panel.blocs:
        if bloc.verdict is Verdict.UNDECIDED and not bloc.merged:
            inside[panel.seat[bloc.members]] = True
    shared = pairs.matrix(pairs.shared, people)
    return inside | (2 * (shared @ inside.astype(int)) > shared.sum(axis=1))
