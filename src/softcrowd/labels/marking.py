"""A model of how annotators mark whole spans: they miss some, move edges, mistake the type, and invent others.

The true spans are sought among the *candidates*: the stretches that someone marked, or that the gold has.
"""

import numpy as np
from scipy import sparse, special

from softcrowd.evaluation.spans import spans_of
from softcrowd.labels.answers import Tags
from softcrowd.labels.intervals import Intervals

_ROUNDS = 8
_OWN_AFTER = 10  # spans after which an annotator's own record counts as much as the crowd's
# A true span explains a mark that lies mostly inside it. Of a longer mark it explains only this much, or cutting
# every span in two would pay.
_PARTLY = 0.7
_BINS_AN_OCTAVE = 1.5  # of lengths and distances
_CERTAIN = 1e3  # the score of a span that the gold has, and minus that of one that it rules out


class Marking:
    """Scores and beliefs have the shape (candidates, types). A *hit* is a candidate with the mark of one annotator
    that overlaps it most. ``density`` says for each token how many times as common as usual spans are there."""

    def __init__(self, tags: Tags, density: np.ndarray) -> None:
        self._tags, (marks, self._marker) = tags, tags.marks
        self._types, self._people = len(tags.classes) // 2, len(tags.annotator_votes)
        gold = spans_of(tags.gold, tags.classes, tags.sentence)
        found = [np.c_[spans.first, spans.last + 1] for spans in (marks, gold)]
        self._start, stop = np.unique(np.concatenate(found), axis=0).T
        self._length, self._intervals = stop - self._start, Intervals(self._start, stop)
        self._log_density = np.log(density[self._start])
        self._mark_length, self._mark_type = marks.last + 1 - marks.first, marks.type
        self._covers = _covers(self._start, self._length, len(tags.words))

        voted = sparse.csr_array(
            (np.ones(len(tags.item)), (tags.item, tags.annotator)), (len(tags.words), self._people)
        )
        self._saw = ((self._covers @ voted) > 0).astype(float)
        overlaps = (self._covers @ _covers(marks.first, self._mark_length, len(tags.words)).T).tocoo()
        order = np.lexsort((overlaps.col, -overlaps.data, self._marker[overlaps.col], overlaps.row))
        candidate, mark = overlaps.row[order].astype(np.int64), overlaps.col[order]
        inside = overlaps.data[order] / self._mark_length[mark]
        is_hit = np.diff(candidate * self._people + self._marker[mark], prepend=-1) != 0
        explained = np.where(is_hit, np.where(inside > 0.5, 1, _PARTLY), inside)
        self._explains = sparse.csr_array((explained, (candidate, mark)), overlaps.shape)

        self._hit, mark = candidate[is_hit], mark[is_hit]
        self._hitter, self._hit_type = self._marker[mark], marks.type[mark]
        self._moved = np.abs(np.c_[marks.first[mark] - self._start[self._hit], marks.last[mark] + 1 - stop[self._hit]])
        self._bin_widths = np.bincount(_bin(np.arange(1, 2 * self._length.max() + 1)))

    def tag_probabilities(self, by_words: np.ndarray | None, discount: float = 0.0) -> np.ndarray:
        """Of shape (tokens, tags). ``by_words`` has that shape, and holds what the words add to a tag's log-odds.

        In the end, the scores from n annotators are divided by n to the power ``discount``.
        """
        fixed, seen_by = self._by_gold(), np.maximum(self._saw.sum(axis=1), 1)[:, None]
        extra = 0.0 if by_words is None else self._along_candidates(by_words) / np.sqrt(self._length)[:, None]
        beliefs, exact = np.zeros(fixed.shape), ~self._moved.any(axis=1)
        np.add.at(beliefs, (self._hit[exact], self._hit_type[exact]), 1)
        beliefs /= seen_by
        # Two annotators cannot show whether one missed a span or the other invented it, and left free, the rates drift
        # until all such spans are invented. So the majority's spans count as much as one pair of annotators.
        majority, tether = beliefs >= 0.5, 1 / (1 + seen_by * (seen_by - 1) / 2)
        for _ in range(_ROUNDS):
            beliefs = tether * majority + (1 - tether) * beliefs
            scores = self._log_prior(beliefs) + self._evidence(beliefs) + extra
            beliefs = self._posterior(scores + fixed)
        beliefs = self._posterior(scores * seen_by**-discount + fixed)

        probs = np.zeros((len(self._tags.words), len(self._tags.classes)))
        np.add.at(probs[:, 1::2], self._start, beliefs)
        probs[:, 2::2] = (self._covers.T @ beliefs - probs[:, 1::2]).clip(0)
        probs[:, 0] = (1 - probs.sum(axis=1)).clip(0)
        return probs / probs.sum(axis=1, keepdims=True)

    def _along_candidates(self, by_tag: np.ndarray) -> np.ndarray:
        """Add up values of shape (tokens, tags) over the tags that each candidate and type would give."""
        begins, goes_on = by_tag[:, 1::2], by_tag[:, 2::2]
        return (begins - goes_on)[self._start] + self._covers @ goes_on

    def _by_gold(self) -> np.ndarray:
        gold = self._tags.gold[:, None]
        is_gold = gold == np.arange(len(self._tags.classes))
        clashes = self._along_candidates(((gold >= 0) & ~is_gold).astype(float))
        return _CERTAIN * np.where(clashes > 0, -1, self._along_candidates(is_gold.astype(float)))

    def _posterior(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores + self._intervals.log_room(special.logsumexp(scores, axis=1))[:, None])

    def _log_chance_of(self, sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of each size, by the weighted histogram of the ``sizes`` themselves."""
        bins = _bin(sizes)
        counts = np.bincount(bins, weights, len(self._bin_widths)) + 0.5
        return np.log(counts[bins] / counts.sum() / self._bin_widths[bins])

    def _log_prior(self, beliefs: np.ndarray) -> np.ndarray:
        by_type = np.log((beliefs.sum(axis=0) + 0.5) / np.count_nonzero(self._tags.item_votes))
        return by_type + (self._log_density + self._log_chance_of(self._length, beliefs.sum(axis=1)))[:, None]

    def _evidence(self, beliefs: np.ndarray) -> np.ndarray:
        """The log-likelihood of the marks if a candidate is true, less that if there is no span."""
        true = beliefs.sum(axis=1)
        hits = np.bincount(self._hitter, true[self._hit], self._people)
        recall = _shrunk(hits, self._saw.T @ true, _OWN_AFTER)
        by_hit = special.logit(recall)[self._hitter] + self._edge_evidence(true, hits)
        evidence = self._saw @ np.log1p(-recall) + self._explains @ self._cost_of_inventing(true)
        evidence = np.tile(evidence[:, None], self._types)
        np.add.at(evidence, self._hit, by_hit[:, None] + self._type_evidence(beliefs))
        return evidence

    def _edge_evidence(self, true: np.ndarray, hits: np.ndarray) -> np.ndarray:
        weights, is_moved = np.tile(true[self._hit, None], 2), self._moved > 0
        moves = np.bincount(self._hitter, (weights * is_moved).sum(axis=1), self._people)
        chance = _shrunk(moves, 2 * hits, 2 * _OWN_AFTER)[self._hitter, None]
        evidence = np.log(np.where(is_moved, chance / 2, 1 - chance))  # a move goes in one of two directions
        evidence[is_moved] += self._log_chance_of(self._moved[is_moved], weights[is_moved])
        return evidence.sum(axis=1)

    def _type_evidence(self, beliefs: np.ndarray) -> np.ndarray:
        counts = np.zeros((self._people, self._types, self._types))  # by annotator, type given and true type
        np.add.at(counts, (self._hitter, self._hit_type), beliefs[self._hit])
        crowd = counts.sum(axis=0) + 0.5 + np.eye(self._types)
        counts += _OWN_AFTER * crowd / crowd.sum(axis=0)
        return np.log(counts / counts.sum(axis=1, keepdims=True))[self._hitter, self._hit_type]

    def _cost_of_inventing(self, true: np.ndarray) -> np.ndarray:
        """For each mark, minus the log of the chance that its annotator makes it where there is no span."""
        invented = (1 - self._explains.T @ true).clip(0, 1)
        tokens_a_span = np.count_nonzero(self._tags.item_votes) / (true.sum() + 1)
        count = np.bincount(self._marker, invented, self._people)
        rate = _shrunk(count, self._tags.annotator_votes, _OWN_AFTER * tokens_a_span)
        types = np.bincount(self._mark_type, invented, self._types) + 1
        chance = rate[self._marker] * (types / types.sum())[self._mark_type]
        return -np.log(chance) - self._log_chance_of(self._mark_length, invented)


def _shrunk(events: np.ndarray, cases: np.ndarray, strength: float) -> np.ndarray:
    """Each annotator's rate, with the crowd's worth ``strength`` cases."""
    return (events + strength * (events.sum() + 0.5) / (cases.sum() + 1)) / (cases + strength)


def _bin(sizes: np.ndarray) -> np.ndarray:
    return np.round(_BINS_AN_OCTAVE * np.log2(sizes)).astype(int)


def _covers(start: np.ndarray, length: np.ndarray, tokens: int) -> sparse.csr_array:
    """Of shape (stretches, tokens), with a one where a stretch holds a token."""
    ends = np.cumsum(length)
    columns = np.arange(length.sum()) + np.repeat(start - (ends - length), length)
    return sparse.csr_array((np.ones(len(columns)), columns, np.append(0, ends)), (len(start), tokens))
