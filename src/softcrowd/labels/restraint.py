"""What keeps a scheme's model from going further than the votes support. See docs/labels.md."""

import numpy as np
from scipy import sparse, special

from softcrowd.labels.answers import Answers

_POOLED = 5  # answers of the whole crowd that are added to an annotator's batch
_TETHER = 0.3  # how far a batch's shares are pulled back to the baseline's. Left free, classes swallow each other
_PROVEN_AFTER = 5  # answers after which an annotator's record earns half of the trust
_MOST_TRUST = 0.9
_DISCOUNT = 0.4  # votes err together, so the log-odds from n votes are divided by n to this power
_RESCALINGS = 10
_LEAD = 1.5  # times what an answer lacks of the likeliest. At 1 they would tie
_SURE = 0.975


class Restraint:
    """Ties a model to the ``baseline``, which has shape (items, classes) as all arrays here do.

    A vote is ``worth`` so many answers: a token's tag says much less of its annotator than a rating does.
    """

    def __init__(self, votes: Answers, baseline: np.ndarray, has_gold: np.ndarray, worth: float = 1.0) -> None:
        starts = np.append(0, np.cumsum(votes.item_votes))
        self._baseline, self._voted, self._pooled = baseline, votes.item_votes > 0, _POOLED / worth
        self._saw = sparse.csr_array((np.ones(len(votes.item)), votes.annotator, starts))
        self._mean = sparse.csr_array((1 / votes.item_votes[votes.item], votes.annotator, starts))
        self._others = (votes.annotator_votes - 1 + self._pooled)[:, None]
        record = worth * (self._saw.T @ ((votes.item_votes > 1) | has_gold))
        self._trust = _MOST_TRUST * (self._mean @ (record / (record + _PROVEN_AFTER)))

    def prior(self, soft: np.ndarray) -> np.ndarray:
        """What to expect of an item before its votes are seen: that it is like its annotators' other items.

        A model that expects the same of all items has to blame the annotators when their batches differ.
        """
        soft = _TETHER * self._baseline + (1 - _TETHER) * soft
        overall = (self._voted @ soft + 0.5) / (self._voted.sum() + 1)
        batches = (self._saw.T @ soft + self._pooled * overall) / self._others
        return np.where(self._voted[:, None], self._mean @ batches - (self._mean @ (1 / self._others)) * soft, overall)

    def blend(self, soft: np.ndarray) -> np.ndarray:
        """The model's weight grows with the votes of an item's annotators that met a peer's or the gold."""
        return np.asarray(self._baseline + self._trust[:, None] * (soft - self._baseline))


def less_sure(soft: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Distributions along the last axis, flattened by their items' number of ``votes``.

    Each answer keeps its total over the items, or a rare one would swell.
    """
    totals, soft = soft.sum(axis=0), soft ** np.expand_dims(votes**-_DISCOUNT, tuple(range(1, soft.ndim)))
    for _ in range(_RESCALINGS):
        soft *= totals / soft.sum(axis=0).clip(1e-300)
        soft /= np.einsum("...k->...", soft)[..., None]
    return soft


def led_by(soft: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """Distributions along the last axis, moved just so far that the answer with the highest claim leads.

    So an item on which the model was overruled comes out as doubtful.
    """
    is_chosen = np.arange(soft.shape[-1]) == claims.argmax(axis=-1)[..., None]
    lift = _LEAD * (soft.max(axis=-1, keepdims=True) - (soft * is_chosen).sum(axis=-1, keepdims=True))
    return np.asarray((soft + lift * is_chosen) / (1 + lift))


def shared_bias(values: np.ndarray, gold: np.ndarray, noise: float) -> tuple[float, float]:
    """The shift and the stretch that take the crowd's ``values`` of the items to their ``gold``, which may be NaN.

    Only gold can show a bias that all annotators share, and only as far as it spreads over the scale: any crowd lies
    below a few controls from the very top. The stretch is about the mean of the gold items' values.
    """
    known = ~np.isnan(gold)
    if known.sum() < 2 or not values.var():
        return 0.0, 0.0
    gaps, reach = (gold - values)[known], min(1, gold[known].var() / values.var())
    shift = _proven_slope(np.ones(len(gaps)), gaps, noise)
    return reach * shift, reach * _proven_slope(values[known] - values[known].mean(), gaps - gaps.mean(), noise)


def _proven_slope(x: np.ndarray, y: np.ndarray, noise: float) -> float:
    """Of the line through 0, less what luck would explain. ``noise`` is a guess at the sd of ``y``, worth one point."""
    if not x @ y:
        return 0.0
    slope = x @ y / (x @ x)
    variance = (np.square(y - slope * x).sum() + noise**2) / len(x) / (x @ x)
    return float(slope * max(0, 1 - special.stdtrit(len(x) - 1, _SURE) ** 2 * variance / slope**2))
