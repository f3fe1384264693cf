"""Kernel features, on which the linear head of ``joint`` can draw curved boundaries."""

import numpy as np
from scipy import linalg

LANDMARKS = 1000  # items are described by their likeness to this many, which keeps the cost linear in their number
# The Gaussian kernel's exponent at the mean squared distance. So wide a kernel loses nothing where a linear head is
# best, as on a text model's features, and gains several points on raw measurements.
_DECAY = 0.7
_VARIANCE = 300.0  # in all, as of an encoder's standardised features, which the head's penalties are made for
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
    return basis * np.float32(np.sqrt(_VARIANCE / max(np.square(basis).sum(dtype=float) / len(basis), 1e-12)))
