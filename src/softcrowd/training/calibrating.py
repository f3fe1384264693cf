"""A model's temperature and scores, from predictions on items that it did not learn from."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from softcrowd.evaluation.against_votes import cross_entropies, temperature_for_shares
from softcrowd.evaluation.by_class import by_class, from_counts
from softcrowd.evaluation.metrics import CLL, ECE, LEAST_PROBABILITY, METRICS, NLL, Predictions
from softcrowd.evaluation.predictions import SpanPredictions
from softcrowd.evaluation.spans import matched, span_types, spans_of
from softcrowd.evaluation.temperature import fit_temperature
from softcrowd.notes import Note
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.task import Task, vote_shares
from softcrowd.training.description import Against, Description, Scores
from softcrowd.training.judges import prior_logits
from softcrowd.training.losses import soft_choices
from softcrowd.training.runs import Run

_CLEAR = 2.0  # standard errors. More than a 5% test's, as the same items chose the penalty and the temperature
_FEW_ITEMS = 50


@dataclass(frozen=True)
class HeldOut:
    """For each item: its id, its ``logits``, its vote shares or given ``soft`` label, its label by the ``votes`` and by
    ``gold`` in the scheme's codes, the unit that it is sampled with, and its sentence.

    ``blind`` has the logits of always predicting the class shares. The gold may be known to be ``easy``.
    """

    ids: np.ndarray
    logits: np.ndarray
    soft: np.ndarray
    votes: np.ndarray
    gold: np.ndarray
    units: np.ndarray
    sentences: np.ndarray
    blind: np.ndarray
    easy: bool = False


def held_out_of_run(task: Task, run: Run) -> HeldOut:
    """A study's run is calibrated on its validation items. Another pool's gold would leak the shift, so not on that."""
    scheme, majority, rows = task.scheme, task.majority(task.votes, task.voted), task.voted[run.validation_rows]
    gold = np.full_like(task.gold[rows], -1) if task.shift == "annotators" else task.gold[rows]
    return HeldOut(
        nameless_ids(task, rows),
        run.validation_logits,
        vote_shares(task.votes, task.ids(rows), task.classes, scheme),
        majority[run.validation_rows],
        gold,
        task.units[rows],
        task.sentences[rows],
        scheme.logits(scheme.shares(majority, len(task.classes))),
    )


def nameless_ids(task: Task, rows: np.ndarray) -> np.ndarray:
    """The items' ids, or their numbers where the ids are the texts themselves, which a model's folder must not hold."""
    ids = task.ids(rows).astype("str")
    are_texts = any(ids.isin(task.items[name]).mean() > 0.5 for name in task.kind.readable if name in task.items)
    return (rows + 1).astype(str) if are_texts or ids.str.contains(r"\s\S+\s").any() else ids.to_numpy()


def blind_logits(description: Description, soft: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Of the constant that does best on these labels."""
    scheme = SCHEMES[description.scheme]
    if not scheme.has_classes:
        return np.nanmean(codes, keepdims=True)
    if description.is_soft:
        return prior_logits(soft[scheme.has_label(soft)], scheme)
    return scheme.logits(scheme.shares(codes, len(description.classes)))


def calibrated(description: Description, held: HeldOut) -> Description:
    """The description with its temperature, its scores beside those of the class shares, and its caveats."""
    scheme, classes = SCHEMES[description.scheme], description.classes
    if not scheme.has_classes:
        return _for_numbers(description, held)
    temperature, on_gold = _temperature(description, held)
    logits, blind = held.logits / temperature, np.tile(held.blind, (len(held.logits), 1))
    known, scores = scheme.is_known(held.gold), []
    without_gold = held.votes.copy()
    without_gold[known] = -1
    for against, codes in (("gold", held.gold), (description.labels_are, without_gold)):
        is_soft = description.is_soft and against != "gold"
        rows = scheme.has_label(held.soft) & ~known if is_soft else scheme.is_known(codes)
        if not rows.any():
            continue
        found: dict[str, dict] = {"model": {}, "class_shares": {}}
        if is_soft:
            for name, one in zip(found, (logits, blind), strict=True):
                found[name]["cross_entropy"] = cross_entropies(*soft_choices(scheme, one[rows], held.soft[rows])).mean()
        if scheme.is_known(codes).any():
            # The NLL at this temperature stands for the CLL. Beside soft labels, one against their top class misleads.
            unfit = [metric.name for metric in ((CLL, NLL, ECE) if is_soft else (CLL,))]
            made = [scheme.known_predictions(one, codes, classes, held.sentences) for one in (logits, blind)]
            for values, one in zip(found.values(), made, strict=True):
                values |= {name: METRICS[name].function(one) for name in scheme.metrics if name not in unfit}
            found["by_class"] = _class_scores(scheme, made[0], classes)
        scores.append(Scores.model_validate({"against": against, "items": rows.sum(), **found}))
    update = {
        "temperature": temperature,
        "calibrated_on": ("gold" if on_gold else description.labels_are) if scores else None,
        "scores": scores,
        "caveats": [Note("easy_gold")] * bool(held.easy and known.any()) + _caveats(description, logits, blind, held),
    }
    return description.model_copy(update=update)


def _temperature(description: Description, held: HeldOut) -> tuple[float, bool]:
    """And whether gold set it. Easy gold may make a model less sure, but never more.

    For the true answer, the votes count by their top class: fitted to soft labels, a model would stay as unsure as
    the annotators.
    """
    scheme, temperature = SCHEMES[description.scheme], 1.0
    voted, known = scheme.is_known(held.votes), scheme.is_known(held.gold)
    if description.is_soft and scheme.has_label(held.soft).any():
        temperature = temperature_for_shares(*soft_choices(scheme, held.logits, held.soft))
    elif voted.any():
        temperature = fit_temperature(*scheme.choices(held.logits[voted], held.votes[voted]))
    if not known.any():
        return temperature, False
    by_gold = fit_temperature(*scheme.choices(held.logits[known], held.gold[known]), near=temperature)
    return (temperature, False) if held.easy and by_gold < temperature else (by_gold, True)


def _class_scores(scheme: Scheme, made: Predictions, classes: list[str]) -> dict[str, dict[str, float]]:
    """Spans count whole, by their type. A figure that has no items is left out."""
    names, own = classes, scheme.class_scores(made, classes)
    if isinstance(made, SpanPredictions):
        names = span_types(classes)
        ours, theirs = (spans_of(tags, classes, made.sentences) for tags in (made.tags, made.gold))
        types = ours.type[matched(ours, theirs)], ours.type, theirs.type
        found = from_counts(*(np.bincount(one, minlength=len(names)) for one in types))
    else:
        found = by_class(made.labels, made.gold, len(classes))
    return {
        name: {key: float(value) for key, value in zip(found._fields, row, strict=True) if np.isfinite(value)}
        | own.get(name, {})
        for name, *row in zip(names, *found, strict=True)
    }


def _caveats(description: Description, logits: np.ndarray, blind: np.ndarray, held: HeldOut) -> list[str]:
    scheme, classes = SCHEMES[description.scheme], description.classes
    labels = np.where(held.gold >= 0, held.gold, held.votes)
    rows = scheme.has_label(held.soft) if description.is_soft else scheme.is_known(labels)
    if not rows.any():
        return [Note("all_tied")]
    wanted = held.soft[rows] if description.is_soft else scheme.targets(labels[rows], len(classes))

    def losses(outputs: np.ndarray) -> np.ndarray:
        scores, shares = soft_choices(scheme, outputs[rows], wanted)
        chances = special.softmax(scores.astype(float), axis=1).clip(LEAST_PROBABILITY)
        return -(shares * np.log(chances)).reshape(rows.sum(), -1).sum(axis=1)

    caveats = _weakness(losses(blind) - losses(logits), held.units[rows], "no_better_than_shares")
    if Note("no_better_than_shares") not in caveats and not description.is_soft:
        made = scheme.known_predictions(logits, labels, classes, held.sentences)
        true, said = (scheme.targets(one.astype(int), len(classes)).any(axis=0) for one in (made.gold, made.labels))
        if len(never := np.flatnonzero(true & ~said)):
            caveats.append(Note("never_predicted", names=[classes[number] for number in never]))
    return caveats


def _weakness(gains: np.ndarray, units: np.ndarray, no_better: str) -> list[str]:
    """From each item's gain over the constant."""
    caveats: list[str] = [Note("few_held_out", items=len(gains))] if len(gains) < _FEW_ITEMS else []
    gains = np.bincount(np.unique(units, return_inverse=True)[1], gains)
    if len(gains) < 2 or gains.mean() <= _CLEAR * gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-9:
        caveats.append(Note(no_better))
    return caveats


def _for_numbers(description: Description, held: HeldOut) -> Description:
    """They have no temperature. A prediction's standard deviation is the held-out error."""
    ours, theirs = description.outputs(held.logits)[:, 0] - held.votes, held.blind - held.votes
    labelled, known = ~np.isnan(ours), ~np.isnan(held.gold)

    def scored(errors: np.ndarray) -> dict[str, float]:
        return {"rmse": np.sqrt(np.square(errors).mean()), "mae": np.abs(errors).mean()}

    parts: dict[Against, np.ndarray] = {"gold": known, description.labels_are: labelled & ~known}
    scores = [
        Scores(against=against, items=rows.sum(), model=scored(ours[rows]), class_shares=scored(theirs[rows]))
        for against, rows in parts.items()
        if rows.any()
    ]
    gains = (theirs**2 - ours**2)[labelled] / description.spread**2
    caveats = _weakness(gains, held.units[labelled], "no_better_than_mean")
    return description.model_copy(update={"sd": scored(ours[labelled])["rmse"], "scores": scores, "caveats": caveats})
