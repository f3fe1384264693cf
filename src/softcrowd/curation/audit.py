"""One audit of a crowd: its items, its annotators and their agreement."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from softcrowd.curation import flags, quality, queue
from softcrowd.curation.agreement import agreement, confused_classes
from softcrowd.curation.copying import copying
from softcrowd.errors import InputError, warn
from softcrowd.evaluation.ties import top_class
from softcrowd.ids import positions
from softcrowd.labels.averages import PAPER_METHODS, average
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab, fit_crowdlab
from softcrowd.labels.registry import estimate
from softcrowd.labels.shrunk import ShrunkModel


@dataclass(frozen=True)
class Audit:
    """The tables of an audit. docs/audit.md describes their columns.

    ``items`` and ``annotators`` have a row each; ``confusion`` holds the Dawid-Skene matrices in long form;
    ``agreement`` is indexed by measure; ``confused_classes`` ranks pairs of classes; ``notes`` are caveats.
    """

    items: pd.DataFrame
    annotators: pd.DataFrame
    confusion: pd.DataFrame
    agreement: pd.DataFrame
    confused_classes: pd.DataFrame
    notes: tuple[str, ...]


def audit_crowd(crowd: Crowd, votes: pd.DataFrame, *, seed: int = 0, checked: Crowd | None = None) -> Audit:
    """``checked`` is the same crowd with gold that is only scored against, and anchors nothing."""
    if len(crowd.classes) < 2:
        raise InputError(
            f"Every vote is '{crowd.classes[0]}', so there is nothing to audit. Declare the other classes."
        )
    soft = {method: estimate(crowd, method, seed=seed) for method in PAPER_METHODS}
    soft["agg"], fit, notes = average(soft[name] for name in sorted(PAPER_METHODS)), None, []
    if crowd.probs is not None:
        with warnings.catch_warnings(record=True, action="always") as caught:
            fit = fit_crowdlab(crowd)
        notes = [str(warning.message) for warning in caught or ()]
    if not (crowd.item_votes > 1).any():
        notes.append("No item has two votes, so annotators can be judged by gold alone.")
    for note in notes:
        warn(note)

    confusion = quality.confusion_matrices(crowd, soft["ds"])
    annotators = _annotators(crowd, soft, fit, confusion, checked or crowd)
    if "seconds" in votes and (seconds := pd.to_numeric(votes["seconds"], errors="coerce")).notna().any():
        medians = seconds.groupby(votes["annotator"].to_numpy()).median()
        annotators["median_seconds"] = np.append(medians, np.nan)[positions(crowd.annotators, medians.index)]
    items = _items(crowd, soft, fit)
    flagged = (annotators["flag"] != "").to_numpy()
    items["label_without_flagged"] = _relabelled(crowd, flagged, seed) if flagged.any() else items["label"]
    named = {name: crowd.classes[confusion[name]] for name in ("truth", "label")}
    confusion = confusion.assign(annotator=crowd.annotators[confusion["annotator"]], **named)
    return Audit(items, annotators, confusion, agreement(crowd, seed), confused_classes(crowd), tuple(notes))


def _items(crowd: Crowd, soft: dict[str, np.ndarray], fit: Crowdlab | None) -> pd.DataFrame:
    def verdict(probs: np.ndarray, label: np.ndarray | None = None) -> tuple[pd.Index, np.ndarray]:
        label = top_class(probs) if label is None else label
        return crowd.classes[label], probs[np.arange(len(label)), label]

    verdicts = {"majority": verdict(soft["standard"]), "ds": verdict(soft["ds"])}
    if fit:
        verdicts["crowdlab"], urgency = verdict(fit.soft, fit.label), queue.active_lab(crowd, fit)
    else:
        urgency = queue.by_models(top_class(soft["agg"]), [soft[name] for name in ("ds", "glad", "mace")])
    label, confidence = verdicts["crowdlab"] if fit else verdict(soft["agg"])
    columns = {
        "item": crowd.items,
        "label": label,
        "confidence": confidence,
        "relabel_rank": queue.ranks(crowd, urgency),
    }
    columns |= {"votes": crowd.item_votes, "control": crowd.has_gold}
    for name, (label, confidence) in verdicts.items():
        columns |= {f"label_{name}": label, f"confidence_{name}": confidence}
    return pd.DataFrame(columns)


def _gold_of_votes(crowd: Crowd) -> np.ndarray:
    gold = np.full(len(crowd.items), -1)
    gold[crowd.gold_items] = crowd.gold_labels
    return gold[crowd.item]


def _annotators(
    crowd: Crowd, soft: dict[str, np.ndarray], fit: Crowdlab | None, confusion: pd.DataFrame, checked: Crowd
) -> pd.DataFrame:
    gold, shared = _gold_of_votes(crowd), quality.shared_votes(crowd)
    counted, consensus = shared | (gold >= 0), top_class(soft["agg"])
    chances = np.where(gold >= 0, crowd.label == gold, ShrunkModel(crowd, soft["agg"], tether=0.1).vote_chances())
    counts = flags.tally(crowd, consensus, counted)
    found = {
        "always one answer": flags.one_answer(crowd, counts, counted),
        "swaps classes": flags.swapping(crowd, counts, consensus, counted),
        "near chance": flags.near_chance(counts),
        "copying": copying(crowd, consensus),
    }
    raised = [[name for name in found if number in found[name]] for number in range(len(crowd.annotators))]
    judged = counts.given.sum(axis=1).astype(int)
    table = pd.DataFrame({"annotator": crowd.annotators, "votes": crowd.annotator_votes})
    table = table.join(quality.accuracy(crowd, chances, counted))
    proven = (judged >= flags.ENOUGH_VOTES) & (table["quality_low"] > 1 / len(crowd.classes))
    table = table.assign(
        flag=["; ".join(names) for names in raised],
        advice=np.select([list(map(bool, raised)), proven], ["review", "keep"], "too few votes"),
        reason=["; ".join(found[name][number] for name in names) for number, names in enumerate(raised)],
        judged_votes=judged,
        quality_majority=quality.mean_by_annotator(
            crowd, crowd.label == top_class(soft["standard"])[crowd.item], shared
        ),
        quality_ds=quality.mean_diagonal(confusion, len(table)),
    )
    if fit:
        table["quality_crowdlab"] = quality.crowdlab_quality(crowd, fit)
    if len(checked.gold_items):
        known = _gold_of_votes(checked)
        table["gold_votes"] = np.bincount(crowd.annotator[known >= 0], minlength=len(table))
        table["gold_accuracy"] = quality.mean_by_annotator(crowd, crowd.label == known, known >= 0)
    return table


def _relabelled(crowd: Crowd, dropped: np.ndarray, seed: int) -> np.ndarray:
    """Each item's label without the ``dropped`` annotators, or None if it loses every vote."""
    labels, kept = np.full(len(crowd.items), None, dtype=object), ~dropped[crowd.annotator]
    if kept.any():
        items, item = np.unique(crowd.item[kept], return_inverse=True)
        annotators, annotator = np.unique(crowd.annotator[kept], return_inverse=True)
        known = np.isin(crowd.gold_items, items)
        rest = replace(
            crowd,
            item=item.astype(np.int32),
            annotator=annotator.astype(np.int32),
            label=crowd.label[kept],
            items=crowd.items[items],
            annotators=crowd.annotators[annotators],
            gold_items=np.searchsorted(items, crowd.gold_items[known]),
            gold_labels=crowd.gold_labels[known],
            probs=None if crowd.probs is None else crowd.probs[items],
        )
        with warnings.catch_warnings(action="ignore"):
            label = top_class(estimate(rest, "agg", seed=seed)) if rest.probs is None else fit_crowdlab(rest).label
        labels[items] = crowd.classes[label]
    return labels
