"""Which of the flags' suspicions the votes can prove. Where another reading fits as well, nobody is accused."""

from dataclasses import dataclass

import numpy as np

from softcrowd.curation import flags
from softcrowd.curation.advice import ENOUGH_GOLD
from softcrowd.curation.copying import Verdict
from softcrowd.curation.pairs import count_pairs
from softcrowd.curation.points import Points
from softcrowd.curation.schools import Schools, find_schools
from softcrowd.curation.skill import Skill
from softcrowd.curation.voices import Panel

_WITNESSES = 2
_SWAYS = 0.2  # a school with this share of the votes puts the truth in doubt for everyone


@dataclass(frozen=True)
class Verdicts:
    """``reasons`` go by flag, then by place in the panel, as do the masks.

    The truth is ``disputed`` for those whom ``schools``, or a bloc of one mind, put in doubt. Those who are
    ``overshadowed`` are in, or mostly compared with, a bloc that may be right or copying.
    """

    reasons: dict[str, dict[int, str]]
    schools: Schools
    disputed: np.ndarray
    overshadowed: np.ndarray


def judge(panel: Panel, skill: Skill, seed: int) -> Verdicts:
    crowd, people = panel.crowd, len(panel.crowd.annotators)
    swaps, constant = flags.swapping(crowd, skill), flags.one_answer(crowd, skill)
    guessing = flags.near_chance(crowd, skill)
    swapper, noisy = (np.isin(range(people), list(found)) for found in (swaps, guessing | constant))
    (leanings, favoured), overshadowed = flags.leaning(crowd, skill, noisy), _overshadowed(panel)
    leans = np.isin(range(people), list(leanings))
    sides = (leans & (favoured == label) for label in np.unique(favoured[leans]))
    schools = find_schools(Points.of_choices(crowd), swapper, sides, noisy, seed)

    for j, share in schools.strays.items():
        guessing.setdefault(j, f"follows no school more than {share:.0%} as well as its members do")

    # An accusation takes two others who are surely better than a blind guess, or the gold.
    witness = (skill.accuracy.low > skill.blind) & (np.bincount(crowd.answers[1]) > 1)
    backed = (np.bincount(panel.circle, witness)[panel.circle] - witness >= _WITNESSES) & ~panel.paired
    tested, right = flags.gold_scores(crowd)
    # One answer to everything can pass a skewed gold.
    by_gold = (tested >= ENOUGH_GOLD) & ((right < flags.gold_bar(crowd) * tested) | np.isin(range(people), [*constant]))
    accusable = (backed | by_gold) & (~schools.followers | (by_gold & swapper))
    accusable &= ~flags.proven_on_gold(crowd) & ~flags.abstaining(crowd, skill)
    found = {
        "always one answer": constant,
        "swaps classes": swaps,
        "near chance": {j: why for j, why in guessing.items() if j not in swaps},
        "strict or lenient": {j: why for j, why in leanings.items() if j not in constant and not overshadowed[j]},
    }
    reasons = {flag: {j: why for j, why in whom.items() if accusable[j]} for flag, whom in found.items()}
    return Verdicts(reasons, schools, _disputed(panel, schools), overshadowed)


def _disputed(panel: Panel, schools: Schools) -> np.ndarray:
    votes, apart = panel.crowd.annotator_votes, schools.member > 0
    for bloc in panel.blocs:
        apart[panel.seat[bloc.members]] |= bloc.verdict is Verdict.DEPENDENT
    unplaced = schools.followers & (schools.member < 0)
    return apart | (votes @ apart >= _SWAYS * (votes @ ~unplaced))


def _overshadowed(panel: Panel) -> np.ndarray:
    people = len(panel.crowd.annotators)
    inside = np.zeros(people, bool)
    for bloc in panel.blocs:
        if bloc.verdict is Verdict.UNDECIDED and not bloc.merged:
            inside[panel.seat[bloc.members]] = True
    if not inside.any():
        return inside
    pairs = count_pairs(panel.crowd)
    shared = pairs.matrix(pairs.shared, people)
    return inside | (2 * (shared @ inside.astype(int)) > shared.sum(axis=1))
