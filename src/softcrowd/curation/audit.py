"""One audit of a crowd: its items, its annotators and their agreement."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from softcrowd.curation import cast, flags, quality
from softcrowd.curation.agreement import agreement, agreement_notes, class_agreement, confused_classes
from softcrowd.curation.annotators import BALANCED, BY_CLASS, QUALITY, Judged, judge_annotators
from softcrowd.curation.copying import Verdict, counted_once, find_blocs
from softcrowd.curation.items import Consensus, find_consensus, item_table, relabelled
from softcrowd.curation.pairs import FEWEST_SHARED, cohen_kappa, count_pairs
from softcrowd.curation.repeats import one_vote_each, self_consistency
from softcrowd.curation.witness import model_agreement, with_witness
from softcrowd.errors import warn
from softcrowd.evaluation.ties import top_class
from softcrowd.ids import positions
from softcrowd.labels.crowd import COLUMNS, Crowd
from softcrowd.labels.objections import lone_votes

if TYPE_CHECKING:
    from softcrowd.curation.candidates.replacement import Replacement
    from softcrowd.curation.since.changes import Changes

_ANNOTATOR_COLUMNS = ["annotator", "votes", *QUALITY, "flag", "advice", "reason", "judged_votes"]
_CONFUSION_COLUMNS = ["annotator", "truth", "label", "probability", "votes"]
_PAIR_COLUMNS = ["one", "other", "items", "agreement", "cohen_kappa"]


@dataclass(frozen=True)
class Audit:
    """The tables of an audit. docs/audit.md describes their columns.

    ``items`` and ``annotators`` have a row each; ``confusion`` holds the Dawid-Skene matrices in long form;
    ``agreement`` is indexed by measure; ``confused_classes`` ranks pairs of classes; ``notes`` are caveats.
    ``annotator_classes`` has recall and precision, and ``class_agreement`` and ``pair_agreement`` break agreement
    down. ``method`` names the source of the items' labels.

    ``votes`` has the votes that count, ``replaced`` those that a repeat overruled, and ``gold`` the known labels.
    ``classes`` are in order, and ``copiers`` has each group of annotators who are flagged for copying.

    ``replacement`` holds the test of any candidates, and ``changes`` the comparison with any earlier audit.
    """

    items: pd.DataFrame
    annotators: pd.DataFrame
    confusion: pd.DataFrame
    agreement: pd.DataFrame
    confused_classes: pd.DataFrame
    notes: tuple[str, ...]
    annotator_classes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=BY_CLASS))
    class_agreement: pd.DataFrame = field(default_factory=pd.DataFrame)
    pair_agreement: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_PAIR_COLUMNS))
    method: str = "agg"
    votes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(COLUMNS)), repr=False)
    replaced: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(COLUMNS)), repr=False)
    gold: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["item", "gold"]), repr=False)
    classes: tuple[object, ...] = ()
    copiers: tuple[tuple[object, ...], ...] = ()
    replacement: "Replacement | None" = field(default=None, repr=False)
    changes: "Changes | None" = field(default=None, repr=False)

    @property
    def candidates(self) -> pd.DataFrame:
        """A row for each candidate to replace the annotators."""
        if self.replacement is None:
            return pd.DataFrame(columns=["candidate", "winning_rate", "advantage", "passes"])
        return self.replacement.candidates


def audit_crowd(crowd: Crowd, votes: pd.DataFrame, *, seed: int = 0, checked: Crowd | None = None) -> Audit:
    """``votes`` may hold times, and repeats that the crowd has dropped.

    ``checked`` is the same crowd with gold that is only scored against, and anchors nothing.
    """
    evidence = cast.of_crowd(crowd, votes, checked or crowd)
    if crowd.anonymous:
        note = "The votes do not say who cast them, so only the items and their agreement are audited."
        return replace(_without_annotators(crowd, crowd, find_consensus(crowd, seed), seed, [note]), **evidence)
    once = one_vote_each(crowd, seed)
    everyone = count_pairs(once)
    pairs = everyone.where(everyone.shared >= FEWEST_SHARED)
    kappa = cohen_kappa(once, pairs)
    blocs = find_blocs(once, everyone, pairs, kappa)
    judged = with_witness(once, judge_annotators(once, blocs, seed), seed)

    voices, voice = counted_once(crowd, judged.blocs)
    consensus = find_consensus(voices, seed)
    audit = _without_annotators(crowd, once, consensus, seed, judged.notes)

    assert consensus.ds is not None
    confusion = quality.confusion_matrices(crowd, consensus.ds if consensus.ds_sound else judged.soft)
    annotators = _annotator_table(crowd, judged, confusion, consensus, checked or crowd)
    annotators = annotators.join(_from_the_table(once, votes)).join(judged.table[BALANCED])
    peer_kappa = quality.peer_kappa(counted_once(once, judged.blocs)[0])[voice]
    annotators = annotators.assign(peer_kappa=peer_kappa, caveat=judged.table["caveat"])
    if (flagged := (annotators["flag"] != "").to_numpy()).any():
        dropped = np.bincount(voice, flagged) > 0
        audit.items["label_without_flagged"] = relabelled(voices, dropped, consensus.method, seed)
    named = {name: crowd.classes[confusion[name]] for name in ("truth", "label")}
    names = crowd.annotators[pairs.one], crowd.annotators[pairs.other]
    by_pair = (*names, pairs.shared, pairs.agreed / pairs.shared, kappa)
    return replace(
        audit,
        annotators=annotators,
        confusion=confusion.assign(annotator=crowd.annotators[confusion["annotator"]], **named),
        annotator_classes=judged.by_class,
        pair_agreement=pd.DataFrame(dict(zip(_PAIR_COLUMNS, by_pair, strict=True))),
        copiers=tuple(tuple(crowd.annotators[one.members]) for one in judged.blocs if one.verdict is Verdict.COPYING),
        **evidence,
    )


def _without_annotators(crowd: Crowd, once: Crowd, consensus: Consensus, seed: int, notes: list[str]) -> Audit:
    """The items and the agreement. ``once`` is the crowd without repeats."""
    warnings = [*consensus.notes, *filter(None, [lone_votes(once)])]
    for text in warnings:
        warn(text)
    items, measures = item_table(crowd, consensus), agreement(once, seed)
    items.insert(items.columns.get_loc("tie"), "label_without_flagged", items["label"])
    return Audit(
        items,
        pd.DataFrame(columns=_ANNOTATOR_COLUMNS),
        pd.DataFrame(columns=_CONFUSION_COLUMNS),
        measures,
        confused_classes(once),
        (*warnings, *notes, *agreement_notes(once, measures)),
        class_agreement=class_agreement(once),
        method=consensus.method,
    )


def _annotator_table(
    crowd: Crowd, judged: Judged, confusion: pd.DataFrame, consensus: Consensus, checked: Crowd
) -> pd.DataFrame:
    table = judged.table.assign(annotator=crowd.annotators, votes=crowd.annotator_votes)[_ANNOTATOR_COLUMNS]
    majority = top_class(crowd.anchor(crowd.counts.copy()))[crowd.item]
    table["quality_majority"] = quality.mean_by_annotator(crowd, crowd.label == majority, quality.shared_votes(crowd))
    table["quality_ds"] = quality.mean_diagonal(confusion, len(table))
    if consensus.crowdlab:
        table["quality_crowdlab"] = quality.crowdlab_quality(crowd, consensus.crowdlab)
    if crowd.probs is not None:
        table["model_agreement"] = model_agreement(crowd)
    if len(checked.gold_items):
        tested, right = flags.gold_scores(checked)
        table["gold_votes"], table["gold_accuracy"] = tested, right / np.where(tested > 0, tested, np.nan)
    return table


def _from_the_table(crowd: Crowd, votes: pd.DataFrame) -> pd.DataFrame:
    """The annotators' columns that need more than the crowd holds: their times, and their repeated votes."""
    table = self_consistency(crowd, votes)
    if "seconds" in votes and (seconds := pd.to_numeric(votes["seconds"], errors="coerce")).notna().any():
        medians = seconds.groupby(votes["annotator"].to_numpy()).median()
        table.insert(0, "median_seconds", np.append(medians, np.nan)[positions(crowd.annotators, medians.index)])
    return table
