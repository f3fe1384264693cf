"""A model's temperature and scores, from predictions on items that it did not learn from."""

from dataclasses import dataclass

import numpy as np

from softcrowd.datasets.task import Task, vote_counts
from softcrowd.errors import quoted
from softcrowd.evaluation.metrics import LEAST_PROBABILITY, METRICS, Predictions
from softcrowd.evaluation.temperature import fit_temperature
from softcrowd.evaluation.ties import leaders
from softcrowd.schemes.registry import SCHEMES
from softcrowd.training.description import Description, Scores
from softcrowd.training.runs import Run

_REPORTED = ("accuracy", "f1", "nll", "ece")
_CLEAR = 2.0  # standard errors. More than a 5% test's, as the same items chose the penalty and the temperature
_FEW_ITEMS = 50


@dataclass(frozen=True)
class HeldOut:
    """For each item: its ``logits``, its class by the ``votes`` and by ``gold`` (-1 for none), and its unit."""

    logits: np.ndarray
    votes: np.ndarray
    gold: np.ndarray
    units: np.ndarray


def clear_labels(support: np.ndarray) -> np.ndarray:
    """Each row's top class, or -1 for a tie."""
    top = leaders(support)
    return np.where(top.sum(axis=1) == 1, top.argmax(axis=1), -1)


def calibrated_run(description: Description, task: Task, run: Run) -> Description:
    """A study's run is calibrated on its validation items. Another pool's gold would leak the shift, so not on that."""
    majority = clear_labels(vote_counts(task.votes, task.ids(task.voted), task.classes))
    gold = np.full(len(task.voted), -1) if task.shift == "annotators" else task.gold[task.voted]
    rows = run.validation_rows
    held = HeldOut(run.validation_logits, majority[rows], gold[rows], task.units[task.voted[rows]])
    chosen = {"epoch": run.epoch} if run.epoch else {}
    return calibrated(
        description.model_copy(update={"chosen": chosen}), held, class_shares(majority, len(task.classes))
    )


def class_shares(labels: np.ndarray, classes: int) -> np.ndarray:
    """With half an item more for each class, so that none is impossible."""
    counts = np.bincount(labels[labels >= 0], minlength=classes) + 0.5
    return counts / counts.sum()


def calibrated(description: Description, held: HeldOut, shares: np.ndarray) -> Description:
    """The description with its temperature, its scores beside those of the class ``shares``, and its caveats.

    The votes count by their top class. Fitted to soft labels, a model would stay as unsure as the annotators.
    """
    voted, known = held.votes >= 0, held.gold >= 0
    temperature = fit_temperature(held.logits[voted], held.votes[voted]) if voted.any() else 1.0
    if known.any():
        temperature = fit_temperature(held.logits[known], held.gold[known], near=temperature)
    probs = SCHEMES[description.scheme].probabilities(held.logits / temperature)

    def scored(chances: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        made = Predictions.from_probabilities(chances, labels)
        return {name: METRICS[name].function(made) for name in _REPORTED}

    scores = []
    for against, rows, labels in (("gold", known, held.gold), ("votes", voted & ~known, held.votes)):
        if rows.any():
            blind = np.tile(shares, (rows.sum(), 1))
            both = {"model": scored(probs[rows], labels[rows]), "class_shares": scored(blind, labels[rows])}
            scores.append(Scores.model_validate({"against": against, "items": int(rows.sum()), **both}))
    found = {
        "temperature": temperature,
        "calibrated_on": scores[0].against if scores else None,
        "scores": scores,
        "caveats": _caveats(probs, held, shares, description.classes),
    }
    return description.model_copy(update=found)


def _caveats(probs: np.ndarray, held: HeldOut, shares: np.ndarray, classes: list[str]) -> list[str]:
    labels = np.where(held.gold >= 0, held.gold, held.votes)
    probs, units, labels = probs[labels >= 0], held.units[labels >= 0], labels[labels >= 0]
    if not len(labels):
        return ["The votes tie on every held-out item, so the model is neither calibrated nor scored."]
    caveats = []
    if len(labels) < _FEW_ITEMS:
        caveats.append(f"Only {len(labels)} items were held out, so the scores and the temperature are rough.")
    by_item = np.log(probs[np.arange(len(labels)), labels].clip(LEAST_PROBABILITY) / shares[labels])
    gains = np.bincount(np.unique(units, return_inverse=True)[1], by_item)
    if len(gains) < 2 or gains.mean() <= _CLEAR * gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-9:
        caveats.append(
            "The model is not clearly better than always predicting the class shares. Check that it reads the right "
            "input, or try more items, another pretrained model or fine-tuning."
        )
    elif len(never := np.setdiff1d(labels, probs.argmax(axis=1))):
        caveats.append(
            f"No held-out item was labelled {quoted(classes[number] for number in never)}. To find a rare class, rank "
            "items by its probability instead of taking the label."
        )
    return caveats
