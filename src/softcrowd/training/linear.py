"""One linear head, with the penalty that predicts held-out items best. It needs no torch."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from threadpoolctl import threadpool_limits

from softcrowd.progress import Progress, silent
from softcrowd.schemes.scheme import Scheme

# On the squared weights of standardised features, beside the mean loss. Strongest first, as each fit starts the next.
PENALTIES = np.logspace(2, -5, 22)
_PATIENCE = 3  # the search ends after this many penalties that do no better
_OPTIMISER = {"maxiter": 200, "gtol": 1e-6, "ftol": 1e-9}
_LEAST_GAIN = 1e-4  # in held-out loss, for a weaker penalty to be preferred
_LOG_SHARPNESS = (-3.0, 6.0)
_BIAS_PENALTY = 1e-8  # keeps the bias of a class without items finite


@dataclass(frozen=True)
class LinearFit:
    """``head`` has shape (classes, features + 1), with the bias last.

    ``held_out`` has each item's logits from the head that was fitted without its fold.
    """

    head: np.ndarray
    held_out: np.ndarray
    penalty: float


def fit_head(
    features: np.ndarray, targets: np.ndarray, folds: np.ndarray, scheme: Scheme, progress: Progress = silent
) -> LinearFit:
    """``features`` are standardised, ``targets`` are soft labels, and ``folds`` numbers each item's fold."""
    axes, variances = principal_axes(features)
    rotated = np.c_[features @ axes, np.ones(len(features), np.float32)]
    # NumPy's and SciPy's pools of threads take turns here, and waiting for each other makes them 50 times slower.
    with threadpool_limits(1, "blas"):
        head, held_out, penalty = _search(rotated, variances, targets, folds, scheme, progress)
    return LinearFit(np.vstack([axes @ head[:-1], head[-1]]).T.astype(np.float32), held_out, penalty)


def _search(
    rotated: np.ndarray,
    variances: np.ndarray,
    targets: np.ndarray,
    folds: np.ndarray,
    scheme: Scheme,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray, float]:
    heads = {fold: np.zeros((rotated.shape[1], targets.shape[1])) for fold in np.unique(folds)}
    best_loss, best_step = np.inf, 0
    for step, penalty in enumerate(PENALTIES):
        logits = np.empty(targets.shape)
        for fold, start in heads.items():
            held = folds == fold
            heads[fold] = _minimise(rotated[~held], targets[~held], start, penalty, variances, scheme)
            logits[held] = rotated[held] @ heads[fold]
        progress("penalties tried", step + 1, None)
        if (loss := _loss_once_scaled(logits, targets, scheme)) < best_loss - _LEAST_GAIN:
            best_loss, best_step, held_out, mean_head = loss, step, logits, np.mean(list(heads.values()), axis=0)
        elif step - best_step >= _PATIENCE and penalty < 1:
            break
    penalty = float(PENALTIES[best_step])
    return _minimise(rotated, targets, mean_head, penalty, variances, scheme), held_out, penalty


def principal_axes(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal columns that span the features, and the variance along each. The penalty is the same along them."""
    items, width = features.shape
    gram = features.T @ features if width <= items else features @ features.T
    squares, vectors = linalg.eigh(gram.astype(float))
    used = squares > 1e-7 * squares[-1]
    squares, vectors = squares[used], vectors[:, used].astype(np.float32)
    axes = vectors if width <= items else features.T @ (vectors / np.sqrt(squares, dtype=np.float32))
    return axes, squares / items


def _minimise(
    inputs: np.ndarray, targets: np.ndarray, start: np.ndarray, penalty: float, variances: np.ndarray, scheme: Scheme
) -> np.ndarray:
    """L-BFGS, in units that make the loss about equally curved in every direction."""
    penalties = np.append(np.full(len(variances), penalty), _BIAS_PENALTY)[:, None]
    chances = scheme.probabilities(inputs @ start.astype(np.float32))
    unit = ((chances * (1 - chances)).mean() * np.append(variances, 1)[:, None] + penalties) ** -0.5

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        head = point.reshape(start.shape) * unit
        loss, slope = scheme.loss((inputs @ head.astype(np.float32)).astype(float), targets)
        gradient = inputs.T @ slope.astype(np.float32) / len(inputs) + penalties * head
        return loss / len(inputs) + (penalties * head**2).sum() / 2, (gradient * unit).ravel()

    found = optimize.minimize(objective, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=_OPTIMISER)
    return found.x.reshape(start.shape) * unit


def _loss_once_scaled(logits: np.ndarray, targets: np.ndarray, scheme: Scheme) -> float:
    """The mean loss at the best temperature, since the model will get one."""

    def loss(log_sharpness: float) -> float:
        return scheme.loss(logits * np.exp(log_sharpness), targets)[0] / len(logits)

    return float(optimize.minimize_scalar(loss, bounds=_LOG_SHARPNESS, method="bounded", options={"xatol": 0.01}).fun)
