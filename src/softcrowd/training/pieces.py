"""Cut a batch into pieces of similar length, so that little work goes into padding."""

from collections.abc import Iterator

import numpy as np

# What one more pass through the model costs, in tokens. A GPU hides padding but not kernel launches.
_OVERHEAD = {"cpu": 64, "mps": 512, "cuda": 2048}
_SCORING_TOKENS = {"cpu": 512, "mps": 8192, "cuda": 32768}


def training_pieces(lengths: np.ndarray, device: str, limit: int | None = None) -> list[np.ndarray]:
    """The cheapest cut of the length-sorted batch, as positions, with at most ``limit`` in a piece."""
    order = np.argsort(lengths, kind="stable")
    cost, starts = [0], [0]
    for end, longest in enumerate(lengths[order].tolist(), start=1):
        options = range(max(0, end - (limit or end)), end)
        total, start = min((cost[start] + _OVERHEAD[device] + (end - start) * longest, start) for start in options)
        cost.append(total)
        starts.append(start)
    pieces, end = [], len(order)
    while end:
        pieces.append(order[starts[end] : end])
        end = starts[end]
    return pieces


def scoring_pieces(lengths: np.ndarray, device: str, limit: int | None = None) -> Iterator[np.ndarray]:
    """Positions, longest first, so that a shortage of memory shows at once."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = min(max(1, _SCORING_TOKENS[device] // lengths[order[0]]), limit or len(order))
        yield order[:size]
        order = order[size:]
