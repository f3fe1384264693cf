"""The head of ``joint``: kernel ridge regression, which gives every item's leave-one-out prediction for free."""

import numpy as np
from scipy import linalg

LANDMARKS = 1000  # items are described by their likeness to this many, which keeps the cost linear in their number
# The Gaussian kernel's exponent at the mean squared distance. So wide a kernel loses nothing where a linear head is
# best, as on a text model's features, and gains several points on raw measurements.
_DECAY = 0.7
_PENALTIES = np.logspace(1.5, -1.5, 7)  # in units of an average item's squared length
_NEGLIGIBLE = 1e-5  # of the largest eigenvalue: float32 knows nothing of smaller ones
_ROWS_AT_ONCE = 8192


def kernel_basis(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Centred coordinates whose products are near the kernel (Nystroem's method). No label has a part in them."""
    landmarks = features[rng.permutation(len(features))[:LANDMARKS]].astype(np.float32)
    lengths = np.square(landmarks).sum(axis=1)
    typical = max(2 * float(features[: 10 * LANDMARKS].var(axis=0, dtype=float).sum()), 1e-12)

    def likeness(rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(np.float32)
        distances = np.square(rows).sum(axis=1, keepdims=True) + lengths - 2 * rows @ landmarks.T
        return np.exp(-np.minimum(_DECAY / typical * distances.clip(0), 30))

    values, vectors = linalg.eigh(likeness(landmarks).astype(float), driver="evd")
    used = values > _NEGLIGIBLE * values[-1]
    whitening = (vectors[:, used] / np.sqrt(values[used])).astype(np.float32)
    basis = np.empty((len(features), used.sum()), np.float32)
    for start in range(0, len(features), _ROWS_AT_ONCE):
        basis[start : start + _ROWS_AT_ONCE] = likeness(features[start : start + _ROWS_AT_ONCE]) @ whitening
    basis -= basis.mean(axis=0, dtype=float).astype(np.float32)
    return basis


class Ridge:
    """Regressions on the ``rows`` of a basis. All that does not depend on the targets is computed once."""

    def __init__(self, basis: np.ndarray, rows: np.ndarray) -> None:
        self._basis, self._rows = basis, rows
        parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        self._centre = sum(basis[part].sum(axis=0) for part in parts) / np.float32(len(rows))
        gram = sum(block.T @ block for block in (basis[part] - self._centre for part in parts))
        squares, self._axes = linalg.eigh(gram, driver="evd")
        squares = squares.clip(0)
        penalties = _PENALTIES * max(squares.sum() / len(rows), 1e-6)
        self._shrinkage = (1 / (squares + penalties[:, None])).astype(np.float32)
        leverage = [np.square((basis[part] - self._centre) @ self._axes) @ self._shrinkage.T for part in parts]
        self._freedom = (1 - 1 / len(rows) - np.concatenate(leverage).T).clip(1e-3)

    def scores(self, targets: np.ndarray) -> np.ndarray:
        """A row for every row of the basis: the prediction, less the targets' mean.

        ``targets`` has a row for each of the ``rows``. Those get their leave-one-out prediction, which also chooses
        the penalty.
        """
        centred = np.zeros((len(self._basis), targets.shape[1]), np.float32)
        centred[self._rows] = targets - targets.mean(axis=0)
        along_axes, wanted = self._axes.T @ (self._basis.T @ centred), centred[self._rows]
        best, least = centred, np.inf
        for shrinkage, freedom in zip(self._shrinkage, self._freedom, strict=True):
            weights = self._axes @ (shrinkage[:, None] * along_axes)
            scores = self._basis @ weights - self._centre @ weights
            errors = (wanted - scores[self._rows]) / freedom[:, None]
            scores[self._rows] = wanted - errors
            if (error := np.square(errors).sum(dtype=float)) < least:
                best, least = scores, error
        return best.astype(float)
