"""Signs that a method's soft labels contradict the votes or the gold. Each check returns a note, or None."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd
from softcrowd.notes import Note
from softcrowd.question import Question

_FEWEST_ITEMS = 10  # a pattern on fewer items may be luck
_STRAY = 0.35  # in Cohen's h: from 1% to 7%, from 10% to 23%, or from 33% to 50%
_CLEAR_MAJORITY = 0.75
_OVERRULED, _OVERRULED_IN_A_CLASS = 0.1, 0.5
_GOLD_GAP, _GOLD_CHANCE = 0.3, 1e-3
_LONE_SHARE = 0.9


def warning(crowd: Crowd, name: str, soft: np.ndarray, collapsed: Mapping[str, Note]) -> Note | None:
    """What to tell the user of the method ``name``. ``collapsed`` has the objections to the methods it averages."""
    if len(crowd.classes) == 1:
        return None
    if lone := lone_votes(crowd):
        return lone
    found = objection(crowd, soft)
    if not found and collapsed and not contradicted_gold(crowd, crowd.counts):
        found = averaged_in(collapsed)
    if not found:
        return None
    if name == "calibrated":
        return Note("objection_to_calibrated", method=name, found=found)
    return Note("objection", method=name, found=found, better="standard" if crowd.anonymous else "calibrated")


def averaged_in(objections: Mapping[str, Note]) -> Note:
    part, found = next(iter(objections.items()))
    return Note("averages_in", part=part, found=found)


def objection(crowd: Crowd, soft: np.ndarray) -> Note | None:
    if found := contradicted_gold(crowd, soft):
        return found
    if contradicted_gold(crowd, crowd.counts):  # the gold shows that the votes should be overruled
        return None
    return inflated_class(crowd, soft) or overruled_majorities(crowd, soft)


def lone_votes(crowd: Crowd) -> Note | None:
    votes = crowd.item_votes[~crowd.has_gold]
    if not len(votes) or (votes == 1).mean() < _LONE_SHARE:
        return None
    kind = "lone_votes_with_gold" if len(crowd.gold_items) else "lone_votes"
    return Note(kind, lone=(votes == 1).sum(), items=len(crowd.items))


def lone_answers(question: Question) -> Note | None:
    """The same for a scheme's own method."""
    votes = question.coded.item_votes
    return (
        Note("lone_answers", lone=(votes == 1).sum(), items=len(votes)) if (votes == 1).mean() >= _LONE_SHARE else None
    )


def inflated_class(crowd: Crowd, soft: np.ndarray) -> Note | None:
    """A class gets far more than its share of the votes.

    The commonest class may: errors fall mostly on the other classes, and a good method takes them back.
    """
    free = ~crowd.has_gold
    if free.sum() < _FEWEST_ITEMS:
        return None
    mass, voted = free @ soft / free.sum(), (free / crowd.item_votes) @ crowd.counts / free.sum()
    excess = 2 * (np.arcsin(np.sqrt(mass.clip(0, 1))) - np.arcsin(np.sqrt(voted.clip(0, 1))))
    excess[(voted == voted.max()) | ((mass - voted) * free.sum() < _FEWEST_ITEMS)] = 0
    if excess[worst := excess.argmax()] < _STRAY:
        return None
    return Note("inflated_class", name=crowd.classes[worst], mass=mass[worst], voted=voted[worst])


def overruled_majorities(crowd: Crowd, soft: np.ndarray) -> Note | None:
    majority = crowd.counts.argmax(axis=1)
    clear = (crowd.counts.max(axis=1) >= _CLEAR_MAJORITY * crowd.item_votes) & (crowd.item_votes > 2) & ~crowd.has_gold
    overruled = clear & (top_class(soft) != majority)
    if overruled.sum() >= max(_FEWEST_ITEMS, _OVERRULED * clear.sum()):
        return Note("overruled", lost=overruled.sum(), held=clear.sum())
    lost, held = (np.bincount(majority[mask], minlength=len(crowd.classes)) for mask in (overruled, clear))
    lost[lost <= _OVERRULED_IN_A_CLASS * held] = 0
    if lost[worst := lost.argmax()] >= _FEWEST_ITEMS:
        return Note("overruled_class", lost=lost[worst], held=held[worst], name=crowd.classes[worst])
    return None


def contradicted_gold(crowd: Crowd, soft: np.ndarray) -> Note | None:
    """The labels follow an annotator who is mostly wrong on the gold. The gold items' own labels are always right."""
    if crowd.anonymous or not len(crowd.gold_items):
        return None
    known = crowd.gold_of_votes >= 0
    masks = known, crowd.label == crowd.gold_of_votes, ~known, ~known & (crowd.label == top_class(soft)[crowd.item])
    tested, right, others, followed = (np.bincount(crowd.annotator[m], minlength=len(crowd.annotators)) for m in masks)
    # With one or two votes on an item, any method must follow them often, whoever cast them.
    shared = np.bincount(crowd.annotator, ~known & (crowd.item_votes[crowd.item] > 2))
    trust, score = followed / np.maximum(others, 1), right / np.maximum(tested, 1)
    chance = special.bdtr(right, tested, trust.clip(0, 0.95)) * (tested > 0).sum()
    chance[(shared < np.maximum(_FEWEST_ITEMS, others / 2)) | (score > 0.5) | (trust - score < _GOLD_GAP)] = 1
    if chance[worst := chance.argmin()] >= _GOLD_CHANCE:
        return None
    record = {"trust": trust[worst], "right": right[worst], "tested": tested[worst]}
    return Note("against_gold", annotator=crowd.annotators[worst], **record)
