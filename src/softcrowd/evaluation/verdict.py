"""Each method against a baseline, by a paired bootstrap over seeds and test units."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.evaluation.f1 import f1_from_counts
from softcrowd.evaluation.metrics import STUDY_METRICS
from softcrowd.evaluation.predictions import Predictions

_RESAMPLES, _BLOCKS = 1000, 1000
_METRICS = [metric.name for metric in STUDY_METRICS]
_SIGNS = [metric.sign for metric in STUDY_METRICS]
_TINY = 1e-12  # keeps a quotient finite where two methods predict alike
_FEW_UNITS = 20
_LEAST_FREEDOM = 0.5  # when one unit is nearly the whole test set

Scores = Mapping[int, np.ndarray]  # a method's ``Bootstrap.scores``, by the seeds that did not diverge


class Bootstrap:
    """Resamples the test set, in the same way for every run. A unit, such as a group or a sentence, stays whole.

    Many units are first dealt at random into blocks, which gives the same spread for less work. ``freedom`` is the
    degrees of freedom of that spread. Units of unequal size count as fewer (Kish's effective number).
    """

    def __init__(self, units: np.ndarray, halves: np.ndarray) -> None:
        found, unit = np.unique(units, return_inverse=True)
        rng, self._count = np.random.default_rng(0), min(len(found), _BLOCKS)
        self._block = rng.permutation(len(found))[unit] % self._count
        drawn = rng.multinomial(self._count, np.full(self._count, 1 / self._count), _RESAMPLES)
        self._weights = np.vstack([np.ones(self._count), drawn]).astype(np.float32)
        self._held = 1 / (~halves).sum(axis=1)
        in_cll = np.bincount(self._block, self._held @ ~halves)
        self._scored = self._weights @ in_cll
        effective = min(sizes.sum() ** 2 / np.square(sizes).sum() for sizes in (in_cll, np.bincount(self._block)))
        self.freedom = max(float(effective) - 1, _LEAST_FREEDOM)

    def scores(self, made: Predictions) -> np.ndarray:
        """Shape (1 + resamples, metrics): the run's scores on the test set itself, then on each resample."""
        hits, sizes = (self._weights @ counts.astype(np.float32) for counts in made.matches(self._block, self._count))
        resampled = {"f1": f1_from_counts(hits, sizes), "cll": self._mean(made.losses())}
        return np.stack([resampled[name] for name in _METRICS], axis=1)

    def both_scores(self, made: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """Those, and the same with an offset for each class beside the CLL's temperature."""
        with_offsets = (plain := self.scores(made)).copy()
        with_offsets[:, _METRICS.index("cll")] = self._mean(made.losses_with_offsets())
        return plain, with_offsets

    def _mean(self, losses: np.ndarray) -> np.ndarray:
        loss = np.bincount(self._block, self._held @ losses).astype(np.float32)
        return np.asarray(self._weights @ loss / self._scored.clip(_TINY))


def compare(scores: Mapping[str, Scores], baseline: Scores, freedom: float, alpha: float = 0.05) -> pd.DataFrame:
    """Each method's gain over the ``baseline``: more F1, or less CLL. ``freedom`` is the bootstrap's.

    The intervals hold for all methods and both metrics at once, so picking the best does not flatter it.
    """
    gains, spreads, freedoms = np.full((3, len(scores), len(_METRICS)), np.nan)
    seeds, deviations = [], []
    for row, own in enumerate(scores.values()):
        paired = np.array([(own[seed] - baseline[seed]) * _SIGNS for seed in sorted(own.keys() & baseline.keys())])
        seeds.append(len(paired))
        if len(paired):
            gains[row] = paired[:, 0].mean(axis=0)
        if len(paired) > 1:
            draws, spreads[row], freedoms[row] = _spread(paired, freedom)
            deviations.append(np.abs(draws - draws.mean(axis=0)) / (draws.std(axis=0) + _TINY))
    margins = spreads * special.stdtrit(freedoms, special.ndtr(_critical_value(deviations, freedom, alpha)))
    table = pd.DataFrame({"method": list(scores), "seeds": seeds})
    for name, gain, margin in zip(_METRICS, gains.T, margins.T, strict=True):
        table[f"{name}_gain"], table[f"{name}_low"], table[f"{name}_high"] = gain, gain - margin, gain + margin
    return table.assign(alpha=alpha)


def _spread(gains: np.ndarray, unit_freedom: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draws of the mean gain, its standard error and that error's degrees of freedom (Satterthwaite's).

    A bootstrap of few seeds or few units is too narrow, so each part is widened as a sample variance is.
    """
    seeds = len(gains)
    times = np.random.default_rng(1).multinomial(seeds, [1 / seeds] * seeds, _RESAMPLES)
    draws = np.einsum("rs,srm->rm", times / seeds, gains[:, 1:])
    of_seeds = gains[:, 0].var(axis=0, ddof=1) / seeds
    of_units = gains[:, 1:].mean(axis=0).var(axis=0) * (1 + 1 / unit_freedom)
    variance = draws.var(axis=0) + of_seeds / seeds + of_units / (1 + unit_freedom)
    seed_share, unit_share = (part / (variance + _TINY**2) for part in (of_seeds, of_units))
    freedom = 1 / (seed_share**2 / (seeds - 1) + unit_share**2 / unit_freedom + _TINY)
    return draws, np.sqrt(variance), freedom


def _critical_value(deviations: list[np.ndarray], freedom: float, alpha: float) -> float:
    """How many standard errors the largest of all deviations stays within, on the normal scale.

    Resamples of few units move all methods together, and would hide how many were tried. Then it is Bonferroni's.
    """
    if deviations and freedom < _FEW_UNITS:
        return special.ndtri(1 - alpha / (2 * len(deviations) * len(_METRICS)))
    largest = np.quantile(np.hstack(deviations).max(axis=1), 1 - alpha) if deviations else 0
    return max(largest, special.ndtri(1 - alpha / 2))
