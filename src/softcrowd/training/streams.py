"""The random streams of a run. Each use of a seed has its own, so that no two draw alike."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """The numbers are part of every stored result."""

    VALIDATION = 0
    BOOTSTRAP = 1
    HEADS = 2
    EPOCH = 3
    CURVE = 4
    FOLDS = 5

    def of(self, seed: int, *more: int) -> np.random.Generator:
        return np.random.default_rng([seed, int(self), *more])
