"""The examination of ratings, numbers, ticks and spans, which sets each annotator beside their peers."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.curation import distances, span_audit, tick_audit
from softcrowd.curation.advice import REVIEW
from softcrowd.curation.agreement import FEW_ITEMS
from softcrowd.curation.annotators import QUALITY
from softcrowd.curation.choice_audit import examine_choices
from softcrowd.curation.examined import Examined, with_seconds
from softcrowd.curation.peers import Seats
from softcrowd.curation.points import MIDDLE, fences
from softcrowd.curation.reliability import intraclass_correlations, weighted_kappas
from softcrowd.curation.scale_audit import judge_ratings
from softcrowd.evaluation.spans import span_types
from softcrowd.labels.answers import Ratings, Ticks
from softcrowd.labels.crowd import crowd_of
from softcrowd.labels.methods.robust import fit_robust
from softcrowd.notes import Note
from softcrowd.question import Question

_SLIPS = 0.1  # of an annotator's votes


def _seated(question: Question) -> tuple[Question, Seats, np.ndarray]:
    """Each annotator's last vote on an item: as a question, by their seats, and as labels."""
    once = question.last_votes()
    coded = once.coded
    return once, Seats(coded.item, coded.annotator, coded.annotators), coded.answers.to_numpy()[coded.answer]


def by_peers(question: Question, people: pd.DataFrame, notes: list[str], **tables: Any) -> Examined:
    """Put together what was found, with a note if the agreement means little."""
    votes = pd.Series(question.coded.item_votes).groupby(
        question.scheme.subjects(question.rows).array[question.voted_rows]
    )
    shared, doubts = (votes.max() > 1).sum(), list[str]()
    if not shared:
        doubts = [Note("no_shared_answer")]
    elif np.isnan(tables["agreement"]["value"].iloc[0]):
        doubts = [Note("one_answer")]
    elif shared < FEW_ITEMS:
        doubts = [Note("few_shared_answers", items=shared)]
    if question.anonymous:
        tables.pop("annotator_classes", None)
        return Examined(notes=doubts, **tables)
    return Examined(annotators=with_seconds(people, question), notes=[*notes, *doubts], **tables)


def examine_steps(question: Question, seed: int) -> Examined:
    """The tables by class and by pair, and the search for copies, are those of single choices."""
    as_classes, (once, seats, labels) = examine_choices(question, seed), _seated(question)
    values = question.scheme.places(pd.Index(question.classes), question.classes)
    measures = [
        distances.ordinal_agreement(crowd_of(once).counts, values, seed),
        *([] if question.anonymous else [weighted_kappas(seats.unit, seats.who, once.codes, len(values))]),
        intraclass_correlations(seats.unit, seats.who, values[once.codes], named=not question.anonymous),
    ]
    agreement = pd.concat([*measures, as_classes.agreement])
    # The classes may be listed from the highest number down, and strict is towards the first.
    values = values if values[-1] >= values[0] else -values
    gold = np.append(values, np.nan)[once.known][seats.unit]
    voices = np.array([as_classes.voices.get(name, name) == name for name in seats.names])
    people, notes = judge_ratings(seats, values[once.codes], labels, gold, voices, seed)
    if not question.anonymous:
        people = _with_copying(people, as_classes)
    names = ("confusion", "confused_classes", "annotator_classes", "class_agreement", "pair_agreement", "copiers")
    found = by_peers(question, people, notes, agreement=agreement, **{one: getattr(as_classes, one) for one in names})
    return found if question.probs is None else replace(found, readings=as_classes.readings)


def _with_copying(people: pd.DataFrame, as_classes: Examined) -> pd.DataFrame:
    """Its other flags count a near miss in full, so they do not apply to a scale."""
    people = people.join(as_classes.annotators.filter([*QUALITY, "repeated_items", "self_consistency"]))
    if "school" in people and "school" not in as_classes.annotators:  # its quality goes by one school's answers
        people.loc[people["school"] != "", QUALITY] = np.nan
    for row, reason in people["annotator"].map(as_classes.copying).dropna().items():
        for column, text in (("flag", "copying"), ("reason", reason)):
            people.loc[row, column] = "; ".join(filter(None, [people[column][row], text]))
        people.loc[row, ["advice", "caveat"]] = [REVIEW, ""]
    return people


def examine_numbers(question: Question, seed: int) -> Examined:
    once, seats, labels = _seated(question)
    values, gold = once.codes, once.known
    # One slip of the finger would otherwise decide an annotator's offset. A large item is large for all who see it.
    middle = pd.Series(values).groupby(seats.unit).transform("median").to_numpy()
    low, high = fences(values)
    is_wild = ((values < low) | (values > high)) & (np.abs(values - middle) > (high - low) / 3)
    # Someone who is often far off may be using another scale, which the flags should show.
    is_slip = is_wild & (seats.total(is_wild) <= _SLIPS * np.bincount(seats.who))[seats.who]
    tamed = np.where(is_slip, middle.clip(*np.quantile(values, MIDDLE)), values.clip(low, high))
    people, notes = judge_ratings(seats, tamed, labels, gold.clip(low, high)[seats.unit], seats.everyone, seed)
    model = fit_robust(Ratings.of(once))
    is_known = people["judged_votes"] > 0
    people["noise"] = np.where(is_known, model.noise, np.nan)
    for name, column in (("model_offset", model.offset), ("scale", model.scale)):
        people.insert(list(people).index("noise"), name, np.where(is_known, column, np.nan))
    iccs = intraclass_correlations(seats.unit, seats.who, values, named=not question.anonymous)
    agreement = pd.concat([distances.interval_agreement(seats.unit, values, seed), iccs])
    if is_wild.any():
        alpha = distances.interval_agreement(seats.unit, tamed, seed)["value"].iloc[0]
        worst = np.where(is_wild, np.abs(values - middle), -1).argmax()
        where = {"annotator": [seats.names[seats.who[worst]]], "item": [once.coded.items[seats.unit[worst]]]}
        notes.append(Note("wild_votes", votes=is_wild.sum(), label=labels[worst], alpha=alpha, **where))
    return by_peers(question, people, notes, agreement=agreement)


def examine_ticks(question: Question, seed: int) -> Examined:
    once, seats, labels = _seated(question)
    votes, classes = Ticks.of(once), question.classes
    people, notes = tick_audit.judge_ticks(seats, votes.ticked, labels, votes.gold, seed)
    counts = votes.item_votes
    ticks = np.add.reduceat(votes.ticked, np.cumsum(counts) - counts, dtype=float)
    trusted = (people["advice"] != REVIEW).to_numpy()
    tables = {
        "agreement": distances.tick_agreement(counts, ticks, seed),
        "class_agreement": distances.tick_agreement_by_class(counts, ticks, classes),
        "annotator_classes": tick_audit.by_class(seats, votes.ticked, votes.gold, classes, trusted),
    }
    return by_peers(question, people, notes, **tables)


def examine_spans(question: Question, seed: int) -> Examined:
    once = question.last_votes()
    who, names, tag = once.coded.annotator, once.coded.annotators, once.codes
    token, sentence = once.voted_rows[once.coded.item], pd.factorize(once.rows["sentence"])[0]
    seen = np.unique(sentence[token].astype(np.int64) * len(names) + who)
    seats, known = Seats(seen // len(names), seen % len(names), names), np.flatnonzero(once.known >= 0)
    with_gold = np.r_[token, known], np.r_[who, np.full(len(known), len(names))], np.r_[tag, once.known[known]]
    met, types = span_audit.meetings(*with_gold, question.classes, sentence), span_types(question.classes)
    people, notes = span_audit.judge_spans(seats, met)
    begins = pd.Index(question.classes).str.startswith("B-")[tag]
    people.insert(2, "spans", np.bincount(who[begins], minlength=len(names)))
    met = met[(met["author"] < len(names)) & (met["reader"] < len(names))]
    tables = {
        "agreement": span_audit.span_agreement(met, seed),
        "class_agreement": span_audit.agreement_by_type(met, types),
        "pair_agreement": span_audit.agreement_by_pair(met, seats),
        "annotator_classes": span_audit.by_type(met, seats, types),
    }
    return by_peers(question, people, notes, **tables)
