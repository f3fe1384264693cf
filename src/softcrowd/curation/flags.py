"""Annotators whose votes follow a suspect pattern. Each rule returns its reasons by annotator number.

People lose work over a flag. So every rule asks for a large effect, and limits its false alarms for the whole crowd.
"""

import numpy as np
from scipy import special

from softcrowd.curation.advice import ENOUGH_GOLD, ENOUGH_VOTES, FALSE_ALARMS
from softcrowd.curation.skill import Skill
from softcrowd.labels.crowd import Crowd

# Skills, from 0 for random answers to 1. On two even classes these are 62% and 70% right.
NEAR_CHANCE, GOOD = 0.25, 0.4
_FALSE_DISCOVERIES = 0.05
_SAME_ANSWER_SHARE = 0.95
_FAR_FEWER = 4  # someone who always gives one answer gives the others at most a quarter as often as is due
_SWAP_CHANCE = 1e-3
_LEANING = 0.45  # in Cohen's h, between two annotators' shares of a label: 20% against 40%, or 50% against 72%
_LOPSIDED, _USUALLY_LOPSIDED = 0.3, 0.15  # gaps between the recall on one class and on the rest
_POOR_GOLD, _BEHIND = 0.7, 0.1  # on gold, it is poor to be under 70% right and also ten points behind the best
_Z = 3.0


def near_chance(crowd: Crowd, skill: Skill) -> dict[int, str]:
    """The skill is near chance, well under that of the better annotators, and surely not good.

    It comes from the balanced accuracy. Where a rare class leaves that open, a blind guess's accuracy tells too.
    """
    balanced, accuracy = skill.above_chance(skill.balanced.mean), skill.above_blind(skill.accuracy.mean)
    bar = min(NEAR_CHANCE, np.quantile(balanced, 0.75) * 2 / 3)
    by_balanced = special.ndtr((balanced - GOOD) * (1 - skill.chance) / skill.balanced.sd)
    by_accuracy = special.ndtr((accuracy - GOOD) * (1 - skill.blind) / skill.accuracy.sd)
    by_balanced[balanced >= bar] = 1
    by_accuracy[(accuracy >= bar) | (skill.above_chance(skill.balanced.low) > bar)] = 1
    # Those far below chance are tested apart, or the certainty about them would lower the bar for everyone else.
    innocent, contrary = np.minimum(by_balanced, by_accuracy), np.minimum(balanced, accuracy) < -GOOD
    reasons = {}
    for j in _surest(crowd, np.where(contrary, innocent, 1)) + _surest(crowd, np.where(contrary, 1, innocent)):
        if by_accuracy[j] <= by_balanced[j]:
            score, luck = f"{skill.accuracy.mean[j]:.0%} of {crowd.annotator_votes[j]:,} votes", skill.blind
        else:
            score, luck = f"{skill.balanced.mean[j]:.0%} of the items of an average class", skill.chance[j]
        reasons[j] = f"is right on about {score}, where random answers get {luck:.0%}"
    return reasons


def one_answer(crowd: Crowd, skill: Skill) -> dict[int, str]:
    """Nearly every vote is one class, which neither the items' classes nor the other annotators' votes explain.

    Someone whose few other answers the others back only leans that way.
    """
    votes, given = crowd.annotator_votes, _given(crowd)
    favourite, times = given.argmax(axis=1), given.max(axis=1)
    rows = skill.shortlist
    due = np.bincount(rows.row_who, skill.met * (rows.row_truth == favourite[rows.row_who])) / votes
    gave, theirs = _peers_share(crowd, favourite, votes > 0)
    usual = np.maximum(due, share := _mean(crowd, theirs)).clip(0, 1)
    chance = special.bdtrc(times - 1, votes, usual)
    chance[(times < _SAME_ANSWER_SHARE * votes) | (_FAR_FEWER * (votes - times) > (1 - usual) * votes)] = 1
    elsewhere = np.where(gave, np.nan, 1 - theirs)
    backed, tries = (np.bincount(crowd.annotator, one) for one in (np.nan_to_num(elsewhere), ~np.isnan(elsewhere)))
    chance[_by_luck(backed, tries, 1 - share) < _FALSE_DISCOVERIES] = 1
    return {
        j: f"answers '{crowd.classes[favourite[j]]}' on {times[j]:,} of {votes[j]:,} items, "
        f"where the rest suggest {usual[j]:.0%}"
        for j in np.flatnonzero((chance * len(votes) < FALSE_ALARMS) & (votes >= ENOUGH_VOTES)).tolist()
    }


def abstaining(crowd: Crowd, skill: Skill) -> np.ndarray:
    """A mask of those who give one label, and answer mostly where it is right, as a rule that abstains elsewhere does.

    Their skill lies in the items that they choose, which no rule on their answers can see.
    """
    given, met = _given(crowd), np.bincount(skill.shortlist.row_truth, skill.met, len(crowd.classes))
    share = (met / met.sum())[given.argmax(axis=1)]
    return (given.max(axis=1) == crowd.annotator_votes) & (skill.accuracy.low - share > GOOD * (1 - share))


def swapping(crowd: Crowd, skill: Skill) -> dict[int, str]:
    """Says b for most items of class a, yet not for most items of class b: a mere leaning to b does not count."""
    rows, (people, k) = skill.shortlist, (len(crowd.annotators), len(crowd.classes))
    met, hits = np.zeros((people, k)), np.zeros((people, k))
    met[rows.row_who, rows.row_truth] = skill.met
    hits[rows.who[rows.right], rows.truth[rows.right]] = skill.counts[rows.right]
    often = np.flatnonzero(~rows.right & (skill.counts > 1))
    who, meant, said, times = rows.who[often], rows.truth[often], rows.said[often], skill.counts[often]

    chances = _by_luck(times, met[who, meant]), _by_luck(met[who, said] - hits[who, said], met[who, said])
    found = np.flatnonzero((np.maximum(*chances) < 0.1) & (chances[0] * chances[1] < _SWAP_CHANCE))
    reasons = {}
    for i in found[np.argsort(times[found], kind="stable")]:  # an annotator's commonest swap comes last, and stays
        j, given, true = int(who[i]), crowd.classes[said[i]], crowd.classes[meant[i]]
        reasons[j] = (
            f"answers '{given}' on about {times[i]:,.0f} of {met[j, meant[i]]:,.0f} items of class '{true}', "
            f"but on {hits[j, said[i]]:,.0f} of {met[j, said[i]]:,.0f} that are '{given}'"
        )
    return reasons


def leaning(crowd: Crowd, skill: Skill, noisy: np.ndarray) -> tuple[dict[int, str], np.ndarray]:
    """Gives one class far more often than those on the same items who are not ``noisy``. Also returns that class.

    Someone who is merely careless gives a rare class too often as well, so the errors must also be one-sided.
    """
    rows, votes = skill.shortlist, crowd.annotator_votes
    expected = np.zeros((len(votes), len(crowd.classes)))
    expected[rows.row_who, rows.row_truth] = skill.met
    favoured = _cohen_h(_given(crowd) / votes[:, None], expected / votes[:, None]).argmax(axis=1)
    gave, theirs = _peers_share(crowd, favoured, ~noisy)
    own, peers = _mean(crowd, np.where(np.isnan(theirs), np.nan, gave)), _mean(crowd, theirs)
    compared = np.bincount(crowd.annotator, ~np.isnan(theirs))
    gap = _cohen_h(own, peers)

    # The recall on the favoured class less that on the rest, beyond the same gap in the crowd.
    on_class = rows.row_truth == favoured[rows.row_who]
    elsewhere = np.bincount(rows.row_who, skill.met * ~on_class) + 1e-9
    weight = np.where(on_class, 1, -skill.met / elsewhere[rows.row_who])
    usual = np.bincount(rows.row_truth, skill.recall) / np.maximum(np.bincount(rows.row_truth), 1)
    lopsided = np.bincount(rows.row_who, weight * skill.recall)
    lopsided -= np.maximum(np.bincount(rows.row_who, weight * usual[rows.row_truth]), 0)
    error = np.sqrt(np.bincount(rows.row_who, np.square(weight * skill.recall_sd))) + 1e-9
    chance = special.ndtr((_USUALLY_LOPSIDED - lopsided) / error)
    chance[(gap < _LEANING) | (gap * np.sqrt(compared) < _Z) | (lopsided < _LOPSIDED)] = 1
    reasons = {
        j: f"answers '{crowd.classes[favoured[j]]}' on {own[j]:.0%} of {compared[j]:,.0f} items, "
        f"where others on the same items do on {peers[j]:.0%}"
        for j in _surest(crowd, chance)
    }
    return reasons, favoured


def poor_on_gold(crowd: Crowd) -> dict[int, str]:
    """Surely under the bar that ``gold_bar`` sets."""
    tested, right = gold_scores(crowd)
    chance = special.bdtr(right, tested, gold_bar(crowd)) * np.count_nonzero(tested)
    return {
        j: f"is right on {right[j]:,} of {tested[j]:,} gold items"
        for j in np.flatnonzero((tested > 0) & (chance < FALSE_ALARMS)).tolist()
    }


def proven_on_gold(crowd: Crowd) -> np.ndarray:
    """A mask of those whose gold score is surely good, and better than always giving the commonest gold class."""
    tested, right = gold_scores(crowd)
    if not tested.any():
        return np.zeros(len(tested), bool)
    bar = max(gold_bar(crowd), np.bincount(crowd.gold_labels).max() / len(crowd.gold_labels))
    return (tested >= ENOUGH_GOLD) & (special.bdtrc(right - 1, tested, bar) < 0.05)


def gold_scores(crowd: Crowd) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's votes on gold items, and how many of those are right."""
    tested, right = crowd.gold_of_votes >= 0, crowd.label == crowd.gold_of_votes
    people = len(crowd.annotators)
    return np.bincount(crowd.annotator[tested], minlength=people), np.bincount(crowd.annotator[right], minlength=people)


def gold_bar(crowd: Crowd) -> float:
    """The accuracy that a good annotator reaches on gold. On many classes it is lower if even the best do poorly."""
    tested, right = gold_scores(crowd)
    scores = right[tested >= ENOUGH_GOLD] / tested[tested >= ENOUGH_GOLD]
    best = np.quantile(scores, 0.9) if len(scores) else right.sum() / max(1, tested.sum())
    blind = 1 / max(2, len(crowd.classes))
    return float(max(blind + GOOD * (1 - blind), min(_POOR_GOLD, best - _BEHIND)))


def _surest(crowd: Crowd, innocent: np.ndarray) -> list[int]:
    """The annotators least likely to be ``innocent``, for as long as those chances add up to little.

    Someone in a large crowd always looks bad by luck, so they must also pass Benjamini and Hochberg's test.
    """
    order = np.argsort(innocent, kind="stable")
    order = order[crowd.annotator_votes[order] >= ENOUGH_VOTES]
    passed = innocent[order] <= _FALSE_DISCOVERIES * np.arange(1, len(order) + 1) / max(1, len(order))
    passed &= np.cumsum(innocent[order]) < FALSE_ALARMS
    return sorted(order[: np.flatnonzero(passed).max(initial=-1) + 1].tolist())


def _given(crowd: Crowd) -> np.ndarray:
    """Of shape (annotators, classes): how often each gave each label."""
    people, k = len(crowd.annotators), len(crowd.classes)
    return np.bincount(crowd.annotator.astype(np.int64) * k + crowd.label, minlength=people * k).reshape(people, k)


def _peers_share(crowd: Crowd, label: np.ndarray, trusted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vote, whether it is its annotator's ``label``, and the share of the ``trusted`` others who gave that."""
    wanted, counted, (n, k) = label[crowd.annotator], trusted[crowd.annotator], crowd.shape
    counts = np.bincount(crowd.item.astype(np.int64) * k + crowd.label, counted, n * k).reshape(n, k)
    gave, peers = crowd.label == wanted, counts.sum(axis=1)[crowd.item] - counted
    return gave, (counts[crowd.item, wanted] - (gave & counted)) / np.where(peers > 0, peers, np.nan)


def _mean(crowd: Crowd, values: np.ndarray) -> np.ndarray:
    """Each annotator's, over the votes that have a value."""
    return np.bincount(crowd.annotator, np.nan_to_num(values)) / np.bincount(crowd.annotator, ~np.isnan(values)).clip(1)


def _by_luck(count: np.ndarray, total: np.ndarray, rate: np.ndarray | float = 0.5) -> np.ndarray:
    """The chance of ``count`` or more heads in ``total`` tosses, for counts that need not be whole."""
    return special.betainc(np.maximum(count, 1e-9), np.maximum(total - count, 0) + 1, rate)


def _cohen_h(share: np.ndarray, other: np.ndarray) -> np.ndarray:
    return 2 * (np.arcsin(np.sqrt(share.clip(0, 1))) - np.arcsin(np.sqrt(other.clip(0, 1))))
