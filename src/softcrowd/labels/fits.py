"""The shrunk and the plain model of one crowd, and how far the plain one can be trusted."""

from dataclasses import dataclass

import numpy as np

from softcrowd.labels.candidates import Candidates
from softcrowd.labels.orientation import orient
from softcrowd.labels.plain import fit_plain, residual_correlation

# The plain model cannot express strong biases or shared mistakes, and then leaves the votes correlated. Simulated
# independent crowds stay under the first value, and the public sets on which it fails are over the second.
_PLAIN_FITS, _PLAIN_FAILS = 0.03, 0.06


@dataclass(frozen=True)
class Fits:
    """Beliefs of shape (items, width). As ``trust`` falls from 1 to 0, ``plain`` turns into ``shrunk``.

    If ``by_gold``, the gold has shown that the majority is not to be believed.
    """

    shrunk: np.ndarray
    plain: np.ndarray
    trust: float
    by_gold: bool


def fit_models(candidates: Candidates) -> Fits:
    oriented = orient(candidates)
    shrunk, plain = candidates.anchor(oriented.fit.unanchored), fit_plain(candidates, oriented.start)
    trust = float(np.interp(residual_correlation(candidates, plain), (_PLAIN_FITS, _PLAIN_FAILS), (1, 0)))
    if oriented.by_gold:  # some annotators swap classes, which the plain model cannot express either
        trust = 0.0
    return Fits(shrunk, trust * plain + (1 - trust) * shrunk, trust, oriented.by_gold)
