"""Probabilities for a choice among stretches that may not overlap."""

import numpy as np


class Intervals:
    """Stretches from ``start`` up to, but not including, ``stop``. A set of them weighs exp(the sum of its scores)."""

    def __init__(self, start: np.ndarray, stop: np.ndarray) -> None:
        self._forward, self._backward = _Sweep(start, stop), _Sweep(-stop, -start)

    def log_room(self, scores: np.ndarray) -> np.ndarray:
        """What to add to each stretch's score, to get the log-probability that it is chosen."""
        before, whole = self._forward.run(scores)
        return before + self._backward.run(scores)[0] - whole


class _Sweep:
    """The stretches in the order of their ends. Those that overlap make a cluster, and all clusters move in step."""

    def __init__(self, start: np.ndarray, stop: np.ndarray) -> None:
        self._order = np.lexsort((start, stop))
        start, stop, place = start[self._order], stop[self._order], np.arange(len(start))
        earliest_to_come = np.minimum.accumulate(start[::-1])[::-1]
        opens = np.append(True, earliest_to_come[1:] >= stop[:-1])
        firsts, cluster = np.flatnonzero(opens), np.cumsum(opens) - 1
        # Place -1 stands for no stretch at all.
        ended = np.searchsorted(stop, start, side="right") - 1
        self._last_clear = np.where(ended < firsts[cluster], -1, ended)
        self._previous = np.where(opens, -1, place - 1)
        self._last = np.append(firsts[1:] - 1, place[-1])[cluster]
        rank = place - firsts[cluster]
        self._steps = np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1])

    def run(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each stretch, the log-weight of all sets in its cluster that end before it, and of all sets there."""
        scores, total = scores[self._order], np.zeros(len(scores) + 1)
        for rows in self._steps:
            total[rows] = np.logaddexp(total[self._previous[rows]], scores[rows] + total[self._last_clear[rows]])
        back = np.argsort(self._order)
        return total[self._last_clear][back], total[self._last][back]
