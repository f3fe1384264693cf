"""The temperature that a shipped model divides its logits by (Guo et al. 2017)."""

import numpy as np
from scipy import special

_LOG_RANGE = (np.log(1e-3), np.log(1e4))
# How far gold's temperature usually lies from the votes', as the scale of a Cauchy prior on the logarithm.
# Its heavy tails let clear gold go much further.
_USUAL_GAP = 0.25
_STEPS = 41


def fit_temperature(logits: np.ndarray, labels: np.ndarray, near: float | None = None) -> float:
    """The temperature of least NLL for the ``labels``. Few labels stay ``near`` a temperature that is given.

    One more item, of no known class, is spread over the labels (as Platt 1999 does). Without it, a few
    items that are all right would make the model certain.
    """
    from scipy import optimize  # slow to import, and planning a study does not need it

    items, classes = logits.shape
    gaps = np.asarray(logits, float) - logits.max(axis=1, keepdims=True)
    doubt = 1 / (items + 1)
    wanted = (1 - doubt) * gaps[np.arange(items), labels].sum() + doubt * gaps.sum() / classes

    def loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        return float(special.logsumexp(gaps * sharpness, axis=1).sum() - wanted * sharpness)

    best = optimize.minimize_scalar(loss, bounds=_LOG_RANGE, method="bounded", options={"xatol": 1e-4}).x
    if near is not None:
        between = np.linspace(np.log(near), best, _STEPS)
        best = min(between, key=lambda point: loss(point) + np.log1p(((point - between[0]) / _USUAL_GAP) ** 2))
    return float(np.exp(best))
