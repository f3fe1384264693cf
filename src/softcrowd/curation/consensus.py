"""The items of single choices: a label by a method that holds up on these votes, and the relabel queue."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.curation import relabel_queue
from softcrowd.errors import held
from softcrowd.evaluation.ties import leaders, top_class
from softcrowd.ids import texts
from softcrowd.labels.averages import PAPER_METHODS, average
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab, fit_crowdlab
from softcrowd.labels.objections import averaged_in, contradicted_gold, objection
from softcrowd.labels.registry import run
from softcrowd.notes import Note

_MODELS = ("ds", "glad", "mace")


@dataclass(frozen=True)
class Consensus:
    """The ``soft`` labels of ``method``, the ``label`` taken from them, and each item's ``urgency``, lowest first.

    ``ds`` holds Dawid-Skene's soft labels, for comparison. They are ``ds_sound`` unless the votes or gold object.
    """

    method: str
    soft: np.ndarray
    label: np.ndarray
    urgency: np.ndarray
    ds: np.ndarray | None = None
    ds_sound: bool = True
    crowdlab: Crowdlab | None = None
    notes: Sequence[str] = ()


def find_consensus(crowd: Crowd, seed: int) -> Consensus:
    """``joint`` with the items' content, CROWDLAB with a model's probabilities, else ``agg``.

    If one of the last two fails on these votes, ``calibrated``.
    """
    if crowd.anonymous or len(crowd.classes) == 1:
        shares = run(crowd, "standard")
        return Consensus("standard", shares, top_class(shares), shares.max(axis=1), None if crowd.anonymous else shares)
    models = {name: run(crowd, name, seed=seed) for name in _MODELS}
    failures = {name: found for name, soft in models.items() if (found := objection(crowd, soft))}
    ds, sound, fit, notes = models["ds"], "ds" not in failures, None, list[str]()
    if crowd.probs is not None:
        with held() as notes:
            fit = fit_crowdlab(crowd)
        if crowd.has_content:  # CROWDLAB's labels are then only shown beside the others
            with held() as notes:
                soft = run(crowd, "joint", seed=seed)
            return Consensus("joint", soft, top_class(soft), soft.max(axis=1), ds, sound, fit, notes)
        if not (found := contradicted_gold(crowd, fit.soft)):
            return Consensus(
                "crowdlab", fit.soft, fit.label, relabel_queue.active_lab(crowd, fit), ds, sound, fit, notes
            )
        notes.append(Note("crowdlab_failed", found=found))
    else:
        agg = average(models[name] if name in models else run(crowd, name) for name in sorted(PAPER_METHODS))
        if not (found := objection(crowd, agg) or (averaged_in(failures) if failures else None)):
            return Consensus(
                "agg", agg, top_class(agg), relabel_queue.by_models(top_class(agg), list(models.values())), ds
            )
        notes.append(Note("agg_failed", found=found))
    soft = run(crowd, "calibrated", seed=seed)
    # As with agg, an item is urgent when other readings of its votes doubt the label.
    readings = [soft, run(crowd, "standard"), *(models[name] for name in _MODELS if name not in failures)]
    urgency = relabel_queue.by_models(top_class(soft), readings)
    return Consensus("calibrated", soft, top_class(soft), urgency, ds, sound, fit, notes)


def item_table(crowd: Crowd, consensus: Consensus) -> pd.DataFrame:
    def verdict(soft: np.ndarray, label: np.ndarray) -> tuple[pd.Index, np.ndarray]:
        return crowd.classes[label], soft[np.arange(len(label)), label]

    shares = run(crowd, "standard")
    others = {"majority": verdict(shares, top_class(shares))}
    if consensus.ds is not None:
        others["ds"] = verdict(consensus.ds, top_class(consensus.ds))
    if consensus.crowdlab:
        others["crowdlab"] = verdict(consensus.crowdlab.soft, consensus.crowdlab.label)
    label, confidence = verdict(consensus.soft, consensus.label)
    columns = {
        "item": crowd.items,
        "label": label,
        "confidence": confidence,
        "relabel_rank": relabel_queue.ranks(consensus.urgency, crowd.item_votes, crowd.has_gold),
        "votes": crowd.item_votes,
        "control": crowd.has_gold,
    }
    for name, (label, confidence) in others.items():
        columns |= {f"label_{name}": label, f"confidence_{name}": confidence}
    for suffix, soft in (("", consensus.soft), ("_majority", shares)):
        top = leaders(soft)
        tie, tied = top.sum(axis=1) > 1, np.full(len(top), "", object)
        names = np.array(texts(crowd.classes), object)
        tied[tie] = [" | ".join(names[row]) for row in top[tie]]
        columns |= {f"tie{suffix}": tie, f"tied_classes{suffix}": tied.astype(str)}
    return pd.DataFrame(columns)


def relabelled(crowd: Crowd, dropped: np.ndarray, method: str, seed: int) -> np.ndarray:
    """Each item's label without the ``dropped`` annotators, or None if it loses every vote."""
    labels, kept = np.full(len(crowd.items), None, dtype=object), ~dropped[crowd.annotator]
    if kept.any():
        rest, items, _ = crowd.only(kept)
        with held():
            label = fit_crowdlab(rest).label if method == "crowdlab" else top_class(run(rest, method, seed=seed))
        labels[items] = crowd.classes[label]
    return labels
