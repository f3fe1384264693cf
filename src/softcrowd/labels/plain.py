"""A model with few parameters, which finds the class shares even where a class is rarer than the annotators' errors.

Each annotator has one ability and each class one easiness. All annotators share which wrong labels a class draws.
"""

import numpy as np

from softcrowd.labels.candidates import Candidates, softmax

# How many votes a prior is worth: the crowd's accuracy for an annotator's or a class's, and even errors for a label.
_ANNOTATOR_PRIOR = (2.0, 50.0)  # it is learnt, within these limits
_CLASS_PRIOR, _ERROR_PRIOR = 10.0, 2.0
_ROW_PRIOR = 4.0  # a class's recall, for one annotator's on it
_FEWEST_ROUNDS, _ROUNDS = 4, 200
_TOLERANCE = 1e-3  # a stage ends when no class's size moves by more than this share


def fit_plain(candidates: Candidates, start: np.ndarray) -> np.ndarray:
    """Beliefs of shape (items, width), by EM from ``start``.

    Classes are first held equally easy. Set free at once, a rare class drifts into meaning "the items with errors".
    """
    soft, k = start, candidates.crowd.shape[1]
    pairs, pair = candidates.pairs
    for by_class in (False, True):
        sizes = candidates.class_sizes(soft) + 0.5
        for done in range(_ROUNDS):
            counts = candidates.count(soft)
            recall = _recall(candidates, counts, by_class)
            errors = np.bincount(pair, counts * ~candidates.right) if by_class else np.zeros(len(pairs))
            spread = (errors + _ERROR_PRIOR) / (np.bincount(pairs // k, errors)[pairs // k] + _ERROR_PRIOR * (k - 1))
            chance = np.where(candidates.right, recall, (1 - recall) * spread[pair])
            soft = candidates.anchor(softmax(candidates.add_up(np.log(chance)) + candidates.log_prior(sizes)))
            previous, sizes = sizes, candidates.class_sizes(soft) + 0.5
            if done >= _FEWEST_ROUNDS and (np.abs(sizes - previous) < _TOLERANCE * (sizes + 10)).all():
                break
    return soft


def residual_correlation(candidates: Candidates, soft: np.ndarray) -> float:
    """How far an item's votes go right or wrong together, given the beliefs ``soft``, less one standard error.

    It is about 0 or less where the beliefs explain the votes.
    """
    votes, counts = candidates.crowd.item_votes, candidates.count(soft)
    hits = counts * candidates.right
    usual = (np.bincount(candidates.truth, hits) + 1) / (np.bincount(candidates.truth, counts) + 2)
    recall = np.bincount(candidates.row, hits) + _ROW_PRIOR * usual[candidates.row_truth]
    recall = (recall / (np.bincount(candidates.row, counts) + _ROW_PRIOR))[candidates.row]

    def over_pairs(values: np.ndarray) -> float:
        products = np.square(candidates.add_up(values)) - candidates.add_up(np.square(values))
        return float(np.einsum("ik,ik->i", soft, products) @ (1 / votes))

    pairs, most = (votes * (votes - 1.0)).sum() / 2, over_pairs(np.sqrt(recall * (1 - recall)))
    if not pairs or most <= 0:
        return 0.0
    return over_pairs(candidates.right - recall) / most - 1 / np.sqrt(pairs)


def _recall(candidates: Candidates, counts: np.ndarray, by_class: bool) -> np.ndarray:
    """For each entry, the chance that its annotator is right on its class."""
    crowd, hits = candidates.crowd, counts * candidates.right
    overall = (hits.sum() + 1) / (counts.sum() + 2)
    right, votes = np.bincount(candidates.who, hits), crowd.annotator_votes
    prior = _likeness(right, votes, overall)
    # A vote must not vouch for itself, so an average vote with its label is taken out of the annotator's record.
    own = np.bincount(candidates.answer, hits) / np.bincount(candidates.answer, counts)
    others = (right[candidates.who] - own[candidates.answer]).clip(0)
    recall = ((others + prior * overall) / (votes[candidates.who] - 1 + prior)).clip(1e-6, 1 - 1e-6)
    if not by_class:
        return recall
    usual = np.bincount(candidates.truth, hits) + _CLASS_PRIOR * overall
    usual /= np.bincount(candidates.truth, counts) + _CLASS_PRIOR
    odds = recall / (1 - recall) * (usual / (1 - usual) * (1 - overall) / overall)[candidates.truth]
    return odds / (1 + odds)


def _likeness(right: np.ndarray, votes: np.ndarray, overall: float) -> float:
    """How many votes the crowd's accuracy is worth for an annotator's, by how far their records spread beyond luck."""
    variance = overall * (1 - overall)
    beyond_luck = np.square(right - votes * overall).sum() - variance * votes.sum()
    most = variance * (votes * (votes - 1.0)).sum()
    return float(np.clip(most / max(beyond_luck, 1e-9) - 1, *_ANNOTATOR_PRIOR))
