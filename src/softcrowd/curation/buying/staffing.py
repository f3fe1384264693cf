"""Who casts each vote."""

import heapq

import numpy as np
from scipy import sparse

NOBODY = -1
# An annotator's share of the work goes with their skill to this power, within these multiples of a typical one's.
_PREFERENCE, _SHARES = 3, (0.1, 2.0)


def assign(rows: np.ndarray, seen: sparse.csr_array, skill: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """An annotator for each of the ``rows``, which are items, or NOBODY once all have seen it or reached their limit.

    ``seen`` has shape (items, annotators). Annotators take turns, and the more skilled take more of them.
    """
    pause = (1 / np.clip(np.maximum(skill, 0) ** _PREFERENCE, *_SHARES)).tolist()
    turns = [(pause[who], -skill[who], who) for who in range(len(skill))]
    heapq.heapify(turns)
    barred: dict[int, set[int]] = {}
    chosen, left = np.full(len(rows), NOBODY), limits.tolist()
    for row, item in enumerate(rows.tolist()):
        if item not in barred:
            barred[item] = set(seen.indices[seen.indptr[item] : seen.indptr[item + 1]].tolist())
        passed = []
        while turns and turns[0][2] in barred[item]:
            passed.append(heapq.heappop(turns))
        if turns:
            due, rank, who = heapq.heappop(turns)
            chosen[row], left[who] = who, left[who] - 1
            barred[item].add(who)
            passed += [(due + pause[who], rank, who)] * (left[who] > 0)
        for turn in passed:
            heapq.heappush(turns, turn)
    return chosen
