"""Which method to train on: each against a baseline, by a paired bootstrap over seeds and test items."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from softcrowd.evaluation.calibration import held_out_losses
from softcrowd.evaluation.f1 import f1_from_counts
from softcrowd.evaluation.metrics import STUDY_METRICS

_RESAMPLES, _BLOCKS = 1000, 1000
_METRICS = [metric.name for metric in STUDY_METRICS]
_SIGNS = [metric.sign for metric in STUDY_METRICS]


class Bootstrap:
    """Resamples the test set, in the same way for every run. A unit, such as a sentence, stays whole.

    Many units are first dealt at random into blocks, which gives the same spread for less work.
    """

    def __init__(self, gold: np.ndarray, units: np.ndarray, halves: np.ndarray) -> None:
        found, unit = np.unique(units, return_inverse=True)
        rng, self._count = np.random.default_rng(0), min(len(found), _BLOCKS)
        self._gold, self._halves, self._block = gold, halves, rng.permutation(len(found))[unit] % self._count
        drawn = rng.multinomial(self._count, np.full(self._count, 1 / self._count), _RESAMPLES)
        self._weights = np.vstack([np.ones(self._count), drawn]).astype(np.float32)
        self._held = 1 / (~halves).sum(axis=1)
        self._scored = self._weights @ np.bincount(self._block, self._held @ ~halves)

    def scores(self, logits: np.ndarray) -> np.ndarray:
        """Shape (1 + resamples, metrics): the run's scores on the test set itself, then on each resample."""
        k, predicted = logits.shape[1], logits.argmax(axis=1)

        def by_class(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(self._block * k + labels, weights, self._count * k).reshape(-1, k).astype(np.float32)

        hits, sizes = by_class(self._gold, predicted == self._gold), by_class(self._gold) + by_class(predicted)
        loss = np.bincount(self._block, self._held @ held_out_losses(logits, self._gold, self._halves))
        f1 = f1_from_counts(self._weights @ hits, self._weights @ sizes)
        resampled = {"f1": f1, "cll": self._weights @ loss.astype(np.float32) / self._scored.clip(1e-12)}
        return np.stack([resampled[name] for name in _METRICS], axis=1)


def compare(scores: Mapping[str, Mapping[int, np.ndarray]], baseline: str, alpha: float = 0.05) -> pd.DataFrame:
    """``scores`` has each method's ``Bootstrap.scores`` by seed. A gain is more F1, or less CLL.

    The intervals hold for all methods and both metrics at once, so picking the best does not flatter it.
    """
    rows, spreads, freedoms, deviations = [], [], [], []
    unknown = np.full(len(_METRICS), np.nan)
    for method in (name for name in scores if name != baseline):
        paired = sorted(scores[method].keys() & scores[baseline].keys())
        gains = np.array([(scores[method][seed] - scores[baseline][seed]) * _SIGNS for seed in paired])
        rows.append((method, len(paired), *(gains[:, 0].mean(axis=0) if paired else unknown)))
        spread = freedom = unknown
        if len(paired) > 1:
            times = np.random.default_rng(1).multinomial(len(paired), [1 / len(paired)] * len(paired), _RESAMPLES)
            draws = np.einsum("rs,srm->rm", times / len(paired), gains[:, 1:])
            # A bootstrap of few seeds is too narrow, so widen it as Student's t does, by their share of it.
            of_seeds = gains[:, 0].var(axis=0, ddof=1) / len(paired)
            variance = draws.var(axis=0) + of_seeds / len(paired)
            spread, freedom = (
                np.sqrt(variance),
                (len(paired) - 1) * ((variance + 1e-30) / (of_seeds + 1e-30)).clip(1, 100) ** 2,
            )
            deviations.append(np.abs(draws - draws.mean(axis=0)) / (draws.std(axis=0) + 1e-12))
        spreads.append(spread)
        freedoms.append(freedom)
    z = (
        max(np.quantile(np.hstack(deviations).max(axis=1), 1 - alpha), special.ndtri(1 - alpha / 2))
        if deviations
        else np.nan
    )
    margins = np.array(spreads) * special.stdtrit(np.array(freedoms), special.ndtr(z))
    table = pd.DataFrame(rows, columns=["method", "seeds", *(f"{name}_gain" for name in _METRICS)]).assign(
        baseline=baseline, alpha=alpha
    )
    for metric, margin in zip(_METRICS, margins.T, strict=True):
        table[f"{metric}_low"], table[f"{metric}_high"] = (
            table[f"{metric}_gain"] - margin,
            table[f"{metric}_gain"] + margin,
        )
    return table.assign(recommended=table["method"] == recommend(table))


def recommend(table: pd.DataFrame) -> str | None:
    """A method that is clearly better on one metric and not clearly worse on the other. CLL comes first."""
    for metric, other in (("cll", "f1"), ("f1", "cll")):
        able = table[(table[f"{metric}_low"] > 0) & (table[f"{other}_high"] >= 0)]
        if len(able):
            return str(able["method"][able[f"{metric}_gain"].idxmax()])
    return None
