"""How good each annotator is. An item with a single vote never counts, as it would agree with itself."""

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab

_LEVELS, _GRID, _ANNOTATORS_AT_ONCE = 201, 1000, 2000


def shared_votes(crowd: Crowd) -> np.ndarray:
    return crowd.item_votes[crowd.item] > 1


def mean_by_annotator(crowd: Crowd, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The mean of each annotator's ``counted`` votes' values, or NaN without any."""
    sums, counts = (np.bincount(crowd.annotator, v * counted, len(crowd.annotators)) for v in (values, 1.0))
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def accuracy(crowd: Crowd, chances: np.ndarray, counted: np.ndarray) -> pd.DataFrame:
    """Each annotator's estimated share of right votes, with a 95% credible interval.

    ``chances`` is each vote's chance of being right by other evidence than itself. An annotator of
    accuracy a casts it with probability a r + (1 - a)(1 - r)/(K - 1). Unlike agreement with a consensus,
    that neither credits a vote to itself nor blames it for the others' errors.
    """
    grid, r = (np.arange(_GRID) + 0.5) / _GRID, np.linspace(0, 1, _LEVELS)[:, None]
    log_likelihood = np.log(grid * r + (1 - grid) * (1 - r) / max(1, len(crowd.classes) - 1) + 1e-300)
    place = (crowd.annotator[counted], np.rint(chances[counted] * (_LEVELS - 1)).astype(int))
    levels = sparse.csr_array((np.ones(counted.sum()), place), (len(crowd.annotators), _LEVELS))
    parts = []
    for start in range(0, levels.shape[0], _ANNOTATORS_AT_ONCE):
        scores = levels[start : start + _ANNOTATORS_AT_ONCE] @ log_likelihood
        posterior = np.exp(scores - scores.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        below = posterior.cumsum(axis=1)
        parts.append(
            np.c_[posterior @ grid, (below < 0.025).sum(axis=1) / _GRID, ((below < 0.975).sum(axis=1) + 1) / _GRID]
        )
    table = pd.DataFrame(np.concatenate(parts), columns=["quality", "quality_low", "quality_high"])
    return table.where(pd.Series(levels.sum(axis=1) > 0), axis=0)


def confusion_matrices(crowd: Crowd, soft: np.ndarray) -> pd.DataFrame:
    """Dawid-Skene's matrices for the posterior ``soft``, by number: annotator, truth, label, probability.

    Rows for a class that an annotator met with a weight under 0.01 are left out, as are empty cells.
    """
    answer, who, said = crowd.answers
    counts = crowd.by_item(answer, len(who)).T @ (soft * (crowd.item_votes[:, None] > 1))
    met = crowd.sum_answers(counts)[who]
    pair, truth = np.nonzero((met > 0.01) & (counts > 1e-6 * met))
    columns = {"annotator": who[pair], "truth": truth, "label": said[pair]}
    table = pd.DataFrame(
        columns | {"probability": counts[pair, truth] / met[pair, truth], "votes": counts[pair, truth]}
    )
    return table.sort_values(list(columns), ignore_index=True)


def mean_diagonal(confusion: pd.DataFrame, annotators: int) -> np.ndarray:
    """The lecture's trace, over the number of classes that the annotator met, so that 1 is perfect."""
    by_annotator = confusion.assign(
        right=confusion["probability"] * (confusion["truth"] == confusion["label"])
    ).groupby("annotator")
    return (by_annotator["right"].sum() / by_annotator["truth"].nunique()).reindex(range(annotators)).to_numpy(float)


def crowdlab_quality(crowd: Crowd, fit: Crowdlab) -> np.ndarray:
    share = fit.model_weight / (fit.model_weight + fit.annotator_weights.mean() * crowd.item_votes.mean())
    scores = share * fit.soft[crowd.item, crowd.label] + (1 - share) * (crowd.label == fit.label[crowd.item])
    return mean_by_annotator(crowd, scores, shared_votes(crowd))
