"""The paper's library, crowd-kit, shielded from the faults listed in docs/labels.md."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from crowdkit import aggregation
from scipy import special

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd


def run(crowd: Crowd, method: str, **settings: Any) -> np.ndarray:
    # Plain integers, in canonical order: ids, dtypes and row order never reach the library.
    votes = pd.DataFrame({"task": crowd.item, "worker": crowd.annotator, "label": crowd.label}, dtype=int)
    if votes["label"].nunique() == 1:
        return crowd.counts / crowd.item_votes[:, None]
    with warnings.catch_warnings(action="ignore"):  # thousands, about its use of pandas
        soft = _aligned(_METHODS[method](votes, **settings), *crowd.shape)
    if not np.allclose(soft.sum(axis=1), 1):
        raise _underflow(method)
    return soft


def _underflow(method: str) -> InputError:
    return InputError(
        f"crowd-kit's {method} gave no valid probabilities: its arithmetic underflows when an item has "
        f"very many votes. Use {option('engine', 'native')}."
    )


def _aligned(probas: pd.DataFrame, n: int, k: int) -> np.ndarray:
    return np.array(probas.reindex(index=range(n), columns=range(k), fill_value=0), dtype=float)


def _weighted(votes: pd.DataFrame, skills: pd.Series | None = None) -> pd.DataFrame:
    return aggregation.MajorityVote().fit_predict_proba(votes, skills)


def _wawa(votes: pd.DataFrame) -> pd.DataFrame:
    # Wawa.fit is these two steps, but it breaks the majority's ties by row order.
    shares = _aligned(_weighted(votes), votes["task"].max() + 1, votes["label"].max() + 1)
    return _weighted(votes, aggregation.utils.get_accuracy(votes, pd.Series(top_class(shares)), by="worker"))


def _zbs(votes: pd.DataFrame, *, rounds: int = 100) -> pd.DataFrame:
    return _weighted(votes, aggregation.ZeroBasedSkill(n_iter=rounds).fit(votes).skills_)


def _ds(votes: pd.DataFrame, *, rounds: int = 100, tolerance: float | None = 1e-5) -> pd.DataFrame:
    model = aggregation.DawidSkene(n_iter=rounds, tol=-np.inf if tolerance is None else tolerance)
    return model.fit_predict_proba(votes)


def _glad(votes: pd.DataFrame, *, rounds: int = 100, tolerance: float = 1e-5) -> pd.DataFrame:
    return aggregation.GLAD(n_iter=rounds, tol=tolerance).fit_predict_proba(votes)


def _mace(votes: pd.DataFrame, *, seed: int = 0, rounds: int = 50, starts: int = 10) -> pd.DataFrame:
    # MACE mixes up annotators unless they and the labels are numbered in order of first appearance.
    worker, _ = pd.factorize(votes["worker"])
    label, classes = pd.factorize(votes["label"])
    votes = votes.assign(worker=worker, label=label)

    def likelihood(model: Any) -> float:
        spam = model.spamming_[worker, 0] * model.thetas_[worker, label]
        scores = np.zeros(model.probas_.shape)
        np.add.at(scores, (votes["task"].to_numpy(), label), np.log1p(model.spamming_[worker, 1] / spam))
        return float(np.log(spam).sum() + special.logsumexp(scores, axis=1).sum())

    # Its own restarts all draw the same start, so each is a model of its own here.
    states = np.random.default_rng(seed).integers(2**31, size=starts).tolist()
    models = (aggregation.MACE(n_restarts=1, n_iter=rounds, random_state=s).fit(votes) for s in states)
    try:
        return max(models, key=likelihood).probas_.rename(columns=dict(enumerate(classes)))
    except (ValueError, UnboundLocalError):
        raise _underflow("mace") from None


_METHODS: dict[str, Callable[..., pd.DataFrame]] = {
    "standard": _weighted,
    "wawa": _wawa,
    "zbs": _zbs,
    "ds": _ds,
    "glad": _glad,
    "mace": _mace,
}
