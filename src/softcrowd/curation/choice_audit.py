"""The examination of single choices, by a model of the annotators."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.curation import flags, quality
from softcrowd.curation.against_model import against_model, model_agreement
from softcrowd.curation.agreement import agreement, agreement_notes, class_agreement, confused_classes
from softcrowd.curation.annotators import BALANCED, QUALITY, Judged, judge_annotators
from softcrowd.curation.choice_items import other_readings
from softcrowd.curation.copying import Verdict, counted_once, find_blocs
from softcrowd.curation.examined import PAIRS, Examined, no_rows, with_seconds
from softcrowd.curation.pairs import FEWEST_SHARED, cohen_kappa, count_pairs
from softcrowd.curation.reliability import KAPPAS, step_distances
from softcrowd.curation.repeats import one_vote_each, self_consistency
from softcrowd.errors import held
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.methods.crowdlab import Crowdlab, fit_crowdlab
from softcrowd.labels.registry import run
from softcrowd.question import Question

_ANNOTATOR_COLUMNS = ["annotator", "votes", *QUALITY, "flag", "advice", "reason", "judged_votes"]


def examine_choices(question: Question, seed: int, checked: Question | None = None) -> Examined:
    """``checked`` is the same question with gold that is only scored against, and anchors nothing."""
    crowd = crowd_of(question)
    if crowd.anonymous:
        return _without_annotators(crowd, other_readings(crowd), seed, [])
    once = one_vote_each(crowd, seed)
    judged, pairs = judge_choices(once, seed)
    voices, voice = counted_once(crowd, judged.blocs)
    ds, crowdlab = run(voices, "ds"), None
    if crowd.probs is not None and len(crowd.classes) > 1:
        with held():  # if it gives the labels, those have its warnings
            crowdlab = fit_crowdlab(voices)
    found = _without_annotators(once, other_readings(crowd, ds, crowdlab), seed, judged.notes)
    confusion = quality.confusion_matrices(crowd, judged.soft)
    annotators = _annotator_table(crowd, judged, ds, crowdlab, crowd_of(checked) if checked else crowd)
    annotators = (
        with_seconds(annotators, question)
        .join(self_consistency(once, question.with_repeats))
        .join(judged.table.filter([*BALANCED, "school"]))
    )
    peer_kappa = quality.peer_kappa(counted_once(once, judged.blocs)[0])[voice]
    merged = [crowd.annotators[bloc.members] for bloc in judged.blocs if bloc.merged]
    named = {name: crowd.classes[confusion[name]] for name in ("truth", "label")}
    return replace(
        found,
        annotators=annotators.assign(peer_kappa=peer_kappa, caveat=judged.table["caveat"]),
        confusion=confusion.assign(annotator=crowd.annotators[confusion["annotator"]], **named),
        annotator_classes=judged.by_class,
        pair_agreement=pairs,
        copiers=tuple(tuple(crowd.annotators[one.members]) for one in judged.blocs if one.verdict is Verdict.COPYING),
        voices={name: names[0] for names in merged for name in names},
        copying={crowd.annotators[who]: reason for who, reason in judged.copying.items()},
    )


def judge_choices(once: Crowd, seed: int) -> tuple[Judged, pd.DataFrame]:
    """The annotators of a crowd without repeats, and the agreement of their pairs."""
    everyone = count_pairs(once)
    pairs = everyone.where(everyone.shared >= FEWEST_SHARED)
    kappa = cohen_kappa(once, pairs)
    judged = against_model(once, judge_annotators(once, find_blocs(once, everyone, pairs, kappa), seed), seed)
    by_pair = once.annotators[pairs.one], once.annotators[pairs.other], pairs.shared, pairs.agreed / pairs.shared, kappa
    table = pd.DataFrame(dict(zip(PAIRS, by_pair, strict=True)))
    for name, power in KAPPAS.items() if once.scheme.is_scale else ():
        table[name] = cohen_kappa(once, pairs, step_distances(len(once.classes), power))
    return judged, table


def _without_annotators(once: Crowd, readings: pd.DataFrame, seed: int, notes: list[str]) -> Examined:
    """The agreement. ``once`` is the crowd without repeats."""
    measures = agreement(once, seed)
    return Examined(
        readings=readings,
        annotators=no_rows(*_ANNOTATOR_COLUMNS),
        agreement=measures,
        confused_classes=confused_classes(once),
        class_agreement=class_agreement(once),
        notes=[*notes, *agreement_notes(once, measures)],
    )


def _annotator_table(
    crowd: Crowd, judged: Judged, ds: np.ndarray, crowdlab: Crowdlab | None, checked: Crowd
) -> pd.DataFrame:
    table = judged.table.assign(annotator=crowd.annotators, votes=crowd.annotator_votes)[_ANNOTATOR_COLUMNS]
    majority = top_class(crowd.anchor(crowd.counts.copy()))[crowd.item]
    table["quality_majority"] = quality.mean_by_annotator(crowd, crowd.label == majority, quality.shared_votes(crowd))
    table["quality_ds"] = quality.mean_diagonal(crowd, ds)
    if crowdlab:
        table["quality_crowdlab"] = quality.crowdlab_quality(crowd, crowdlab)
    if crowd.probs is not None:
        table["model_agreement"] = model_agreement(crowd)
    if len(checked.gold_items):
        tested, right = flags.gold_scores(checked)
        table["gold_votes"], table["gold_accuracy"] = tested, right / np.where(tested > 0, tested, np.nan)
    return table
