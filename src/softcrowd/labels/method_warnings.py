"""What to tell a user of a method's labels: too few votes to go by, or a result against the votes or the gold."""

import numpy as np
from scipy import special

from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd
from softcrowd.notes import Note
from softcrowd.question import Question

_FEWEST_ITEMS = 10  # a pattern on fewer items may be luck
_STRAY = 0.35  # in Cohen's h: from 1% to 7%, from 10% to 23%, or from 33% to 50%
_CLEAR_MAJORITY = 0.75
_GOLD_GAP, _GOLD_CHANCE = 0.3, 1e-3
_LONE_SHARE = 0.9


def lone_votes(question: Question) -> Note | None:
    """Nearly all items without gold have a single vote."""
    votes, scheme = question.coded.item_votes, question.scheme
    checked = scheme.is_known(question.known[question.voted_rows])
    lone = (votes[~checked] == 1).sum()
    if not lone or lone < _LONE_SHARE * (~checked).sum() or (scheme.picks_one and len(question.classes) == 1):
        return None
    kind = "lone_answers" if not scheme.picks_one else "lone_votes_with_gold" if checked.any() else "lone_votes"
    return Note(kind, lone=lone, items=len(votes))


def fault(crowd: Crowd, soft: np.ndarray) -> Note | None:
    """How the labels of a method that the user named go wrong, if the votes or the gold show that they do."""
    if _against_gold(crowd, crowd.counts):  # the gold shows that the votes should be overruled
        return _against_gold(crowd, soft)
    return _against_gold(crowd, soft) or _inflated_class(crowd, soft) or _overruled_class(crowd, soft)


def _inflated_class(crowd: Crowd, soft: np.ndarray) -> Note | None:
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


def _overruled_class(crowd: Crowd, soft: np.ndarray) -> Note | None:
    """Most of the clear majorities for one class lose."""
    majority = crowd.counts.argmax(axis=1)
    clear = (crowd.counts.max(axis=1) >= _CLEAR_MAJORITY * crowd.item_votes) & (crowd.item_votes > 2) & ~crowd.has_gold
    overruled = clear & (top_class(soft) != majority)
    lost, held = (np.bincount(majority[mask], minlength=len(crowd.classes)) for mask in (overruled, clear))
    lost[2 * lost <= held] = 0
    if lost[worst := lost.argmax()] >= _FEWEST_ITEMS:
        return Note("overruled_class", lost=lost[worst], held=held[worst], name=crowd.classes[worst])
    return None


def _against_gold(crowd: Crowd, soft: np.ndarray) -> Note | None:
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
