"""A model's temperature and scores, from predictions on items that it did not learn from."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.evaluation.metrics import CLL, LEAST_PROBABILITY, METRICS, Predictions
from softcrowd.evaluation.temperature import fit_temperature
from softcrowd.notes import Note
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.task import Task
from softcrowd.training.description import Description, Scores
from softcrowd.training.runs import Run

_CLEAR = 2.0  # standard errors. More than a 5% test's, as the same items chose the penalty and the temperature
_FEW_ITEMS = 50


@dataclass(frozen=True)
class HeldOut:
    """For each item: its ``logits``, its label by the ``votes`` and by ``gold`` in the scheme's codes, the unit that
    it is sampled with, and its sentence."""

    logits: np.ndarray
    votes: np.ndarray
    gold: np.ndarray
    units: np.ndarray
    sentences: np.ndarray


def calibrated_run(description: Description, task: Task, run: Run) -> Description:
    """A study's run is calibrated on its validation items. Another pool's gold would leak the shift, so not on that."""
    majority, rows = task.majority(task.votes, task.voted), task.voted[run.validation_rows]
    gold = np.full_like(task.gold[rows], -1) if task.shift == "annotators" else task.gold[rows]
    held = HeldOut(run.validation_logits, majority[run.validation_rows], gold, task.units[rows], task.sentences[rows])
    chosen = {"epoch": run.epoch} if run.epoch else {}
    shares = task.scheme.shares(majority, len(task.classes))
    return calibrated(description.model_copy(update={"chosen": chosen}), held, shares)


def calibrated(description: Description, held: HeldOut, shares: np.ndarray) -> Description:
    """The description with its temperature, its scores beside those of the class ``shares``, and its caveats.

    The votes count by their top class. Fitted to soft labels, a model would stay as unsure as the annotators.
    """
    scheme, classes = SCHEMES[description.scheme], description.classes
    voted, known = scheme.is_known(held.votes), scheme.is_known(held.gold)
    temperature = fit_temperature(*scheme.choices(held.logits[voted], held.votes[voted])) if voted.any() else 1.0
    if known.any():
        temperature = fit_temperature(*scheme.choices(held.logits[known], held.gold[known]), near=temperature)
    logits, blind = held.logits / temperature, np.tile(scheme.logits(shares), (len(held.logits), 1))

    def scored(made: Predictions) -> dict[str, float]:
        """Without the CLL, which the NLL at this temperature stands for."""
        return {name: METRICS[name].function(made) for name in scheme.metrics if name != CLL.name}

    scores, without_gold = [], held.votes.copy()
    without_gold[known] = -1
    for against, codes in (("gold", held.gold), ("votes", without_gold)):
        if items := int(scheme.is_known(codes).sum()):
            ours, theirs = (scheme.known_predictions(one, codes, classes, held.sentences) for one in (logits, blind))
            both = {
                "model": scored(ours),
                "class_shares": scored(theirs),
                "by_class": scheme.class_scores(ours, classes),
            }
            scores.append(Scores.model_validate({"against": against, "items": items, **both}))
    found = {
        "temperature": temperature,
        "calibrated_on": scores[0].against if scores else None,
        "scores": scores,
        "caveats": _caveats(scheme, logits, blind, held, classes),
    }
    return description.model_copy(update=found)


def _caveats(scheme: Scheme, logits: np.ndarray, blind: np.ndarray, held: HeldOut, classes: list[str]) -> list[str]:
    labels = np.where(held.gold >= 0, held.gold, held.votes)
    rows = scheme.is_known(labels)
    if not rows.any():
        return [Note("all_tied")]
    caveats: list[str] = []
    if rows.sum() < _FEW_ITEMS:
        caveats.append(Note("few_held_out", items=rows.sum()))

    def log_likelihoods(outputs: np.ndarray) -> np.ndarray:
        scores, chosen = scheme.choices(outputs[rows], labels[rows])
        chances = special.softmax(scores.astype(float), axis=1)[np.arange(len(chosen)), chosen]
        return np.log(chances.clip(LEAST_PROBABILITY)).reshape(rows.sum(), -1).sum(axis=1)

    units = np.unique(held.units[rows], return_inverse=True)[1]
    gains = np.bincount(units, log_likelihoods(logits) - log_likelihoods(blind))
    made = scheme.known_predictions(logits, labels, classes, held.sentences)
    true, said = (scheme.targets(codes.astype(int), len(classes)).any(axis=0) for codes in (made.gold, made.labels))
    if len(gains) < 2 or gains.mean() <= _CLEAR * gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-9:
        caveats.append(Note("no_better_than_shares"))
    elif len(never := np.flatnonzero(true & ~said)):
        caveats.append(Note("never_predicted", names=[classes[number] for number in never]))
    return caveats
