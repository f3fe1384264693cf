"""The published measures of an annotator. An item with a single vote never counts, as it would agree with itself."""

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab

_MET = 0.01


def shared_votes(crowd: Crowd) -> np.ndarray:
    return crowd.item_votes[crowd.item] > 1


def mean_by_annotator(crowd: Crowd, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The mean of each annotator's ``counted`` votes' values, or NaN without any."""
    sums, counts = (np.bincount(crowd.annotator, v * counted, len(crowd.annotators)) for v in (values, 1.0))
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def peer_kappa(crowd: Crowd) -> np.ndarray:
    """Cohen's kappa between each annotator and the other votes on their items. It rests on no model."""
    shared, people, k = shared_votes(crowd), len(crowd.annotators), len(crowd.classes)
    weight = shared / np.maximum(crowd.item_votes[crowd.item] - 1, 1)
    agreed = mean_by_annotator(crowd, (crowd.counts[crowd.item, crowd.label] - 1) * weight, shared)

    def table(values: np.ndarray, column: np.ndarray, width: int) -> sparse.csr_array:
        return sparse.csr_array((values, (crowd.annotator, column)), (people, width))

    own = table(shared.astype(float), crowd.label, k)
    others = table(weight, crowd.item, len(crowd.items)) @ sparse.csr_array(crowd.counts) - table(
        weight, crowd.label, k
    )
    chance = (own * others).sum(axis=1) / np.maximum(own.sum(axis=1), 1) ** 2
    return (agreed - chance) / np.where(chance < 1 - 1e-12, 1 - chance, np.nan)


def confusion_matrices(crowd: Crowd, soft: np.ndarray) -> pd.DataFrame:
    """The confusion matrices for the posterior ``soft``, by number: annotator, truth, label, probability.

    Rows for a class that an annotator met with a weight under 0.01 are left out, as are empty cells.
    """
    answer, who, said = crowd.answers
    counts = crowd.by_item(answer, len(who)).T @ (soft * (crowd.item_votes[:, None] > 1))
    met = crowd.sum_answers(counts)[who]
    pair, truth = np.nonzero((met > _MET) & (counts > 1e-6 * met))
    columns = {"annotator": who[pair], "truth": truth, "label": said[pair]}
    table = pd.DataFrame(
        columns | {"probability": counts[pair, truth] / met[pair, truth], "votes": counts[pair, truth]}
    )
    return table.sort_values(list(columns), ignore_index=True)


def mean_diagonal(crowd: Crowd, soft: np.ndarray) -> np.ndarray:
    """The trace of each of those matrices, over the number of classes that the annotator met, so that 1 is perfect."""
    shared, people = soft * (crowd.item_votes[:, None] > 1), len(crowd.annotators)
    met = crowd.by_item(crowd.annotator, people).T @ shared
    cell = crowd.annotator.astype(np.int64) * soft.shape[1] + crowd.label
    right = np.bincount(cell, shared[crowd.item, crowd.label], met.size).reshape(met.shape)
    classes = (met > _MET).sum(axis=1)
    return (right / np.where(met > _MET, met, np.inf)).sum(axis=1) / np.where(classes > 0, classes, np.nan)


def crowdlab_quality(crowd: Crowd, fit: Crowdlab) -> np.ndarray:
    share = fit.model_weight / (fit.model_weight + fit.annotator_weights.mean() * crowd.item_votes.mean())
    scores = share * fit.soft[crowd.item, crowd.label] + (1 - share) * (crowd.label == fit.label[crowd.item])
    return mean_by_annotator(crowd, scores, shared_votes(crowd))
