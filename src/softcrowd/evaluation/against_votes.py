"""How well logits predict the spread of people's votes, or any other soft labels.

``shares`` has the shape of the ``logits``, and each row sums to 1. A tick is a row of its own, of no and yes.
"""

import numpy as np
from scipy import special

_LOG_RANGE = (np.log(1e-3), np.log(1e4))


def cross_entropies(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each row, the mean NLL of its votes."""
    return -(shares * special.log_softmax(np.asarray(logits, float), axis=1)).sum(axis=1)


def temperature_for_shares(logits: np.ndarray, shares: np.ndarray) -> float:
    """The temperature of least cross-entropy.

    One more item, of no known class, is spread over the rows (as Platt 1999 does). Without it, a few unanimous items
    that are all right would make the model certain.
    """
    from scipy import optimize  # slow to import, and planning a study does not need it

    doubt = 1 / (len(logits) + 1)
    wanted = (1 - doubt) * shares + doubt / shares.shape[1]

    def loss(log_temperature: float) -> float:
        return float(cross_entropies(logits * np.exp(-log_temperature), wanted).sum())

    found = optimize.minimize_scalar(loss, bounds=_LOG_RANGE, method="bounded", options={"xatol": 1e-4})
    return float(np.exp(found.x))
