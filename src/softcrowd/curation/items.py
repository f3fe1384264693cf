"""The audit's table of items: a label by a method that holds up on these votes, and the relabel queue."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from softcrowd.curation import queue
from softcrowd.evaluation.ties import leaders, top_class
from softcrowd.ids import texts
from softcrowd.labels.averages import PAPER_METHODS, average
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.methods.crowdlab import Crowdlab, fit_crowdlab
from softcrowd.labels.objections import contradicted_gold, objection
from softcrowd.labels.registry import estimate_quietly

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
    notes: tuple[str, ...] = ()


def find_consensus(crowd: Crowd, seed: int) -> Consensus:
    """``joint`` with the items' content, CROWDLAB with a model's probabilities, else ``agg``.

    If one of the last two fails on these votes, ``calibrated``.
    """
    if crowd.anonymous or len(crowd.classes) == 1:
        shares = estimate_quietly(crowd, "standard")
        return Consensus("standard", shares, top_class(shares), shares.max(axis=1), None if crowd.anonymous else shares)
    models = {name: estimate_quietly(crowd, name, seed=seed) for name in _MODELS}
    failures = {name: found for name, soft in models.items() if (found := objection(crowd, soft))}
    ds, sound, notes = models["ds"], "ds" not in failures, []
    if crowd.content is not None:
        with warnings.catch_warnings(action="ignore"):  # its labels are only shown beside the others
            beside = fit_crowdlab(crowd)
        with warnings.catch_warnings(record=True, action="always") as caught:
            soft = estimate_quietly(crowd, "joint", seed=seed)
        notes = [str(warning.message) for warning in caught or ()]
        return Consensus("joint", soft, top_class(soft), soft.max(axis=1), ds, sound, beside, (*notes,))
    if crowd.probs is not None:
        with warnings.catch_warnings(record=True, action="always") as caught:
            fit = fit_crowdlab(crowd)
        notes = [str(warning.message) for warning in caught or ()]
        if not (found := contradicted_gold(crowd, fit.soft)):
            return Consensus("crowdlab", fit.soft, fit.label, queue.active_lab(crowd, fit), ds, sound, fit, (*notes,))
        failure = f"CROWDLAB {found}"
    else:
        fit = None
        agg = average(
            models[name] if name in models else estimate_quietly(crowd, name) for name in sorted(PAPER_METHODS)
        )
        if found := objection(crowd, agg):
            failure = f"the usual 'agg' {found}"
        elif failures:
            part = next(iter(failures))
            failure = f"the usual 'agg' averages in {part!r}, which {failures[part]}"
        else:
            return Consensus("agg", agg, top_class(agg), queue.by_models(top_class(agg), list(models.values())), ds)
    soft = estimate_quietly(crowd, "calibrated", seed=seed)
    notes.append(f"The labels come from the method 'calibrated', because {failure}.")
    # As with agg, an item is urgent when other readings of its votes doubt the label.
    readings = [soft, estimate_quietly(crowd, "standard"), *(models[name] for name in _MODELS if name not in failures)]
    urgency = queue.by_models(top_class(soft), readings)
    return Consensus("calibrated", soft, top_class(soft), urgency, ds, sound, fit, (*notes,))


def item_table(crowd: Crowd, consensus: Consensus) -> pd.DataFrame:
    def verdict(soft: np.ndarray, label: np.ndarray) -> tuple[pd.Index, np.ndarray]:
        return crowd.classes[label], soft[np.arange(len(label)), label]

    shares = estimate_quietly(crowd, "standard")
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
        "relabel_rank": queue.ranks(crowd, consensus.urgency),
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
        with warnings.catch_warnings(action="ignore"):
            if method == "crowdlab":
                label = fit_crowdlab(rest).label
            else:
                label = top_class(estimate_quietly(rest, method, seed=seed))
        labels[items] = crowd.classes[label]
    return labels
