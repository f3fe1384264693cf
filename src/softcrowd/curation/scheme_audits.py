"""The audit of ratings, numbers, ticks and spans."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.curation import cast, distances, scheme_items, span_audit, tick_audit
from softcrowd.curation.annotators import QUALITY
from softcrowd.curation.audit import Audit, audit_crowd
from softcrowd.curation.items import relabelled
from softcrowd.curation.peers import Seats
from softcrowd.curation.scale_audit import MIDDLE, fences, judge_ratings
from softcrowd.errors import SoftcrowdWarning, quoted, warn
from softcrowd.evaluation.spans import span_types
from softcrowd.ids import encode
from softcrowd.labels.answers import Ratings
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.estimating import indexed
from softcrowd.labels.methods.robust import fit_robust
from softcrowd.readers.known import known_ticks
from softcrowd.readers.questions import held_warnings
from softcrowd.readers.votes import Votes
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.scheme import Scheme

_FEW_ITEMS = 20
_SLIPS = 0.1  # of an annotator's votes
_NOBODY = ["annotator", "votes", "peer_agreement", "flag", "advice", "reason", "judged_votes", "caveat"]
_MAY_BE_EMPTY = {
    "confusion": ["annotator", "truth", "label", "probability", "votes"],
    "confused_classes": ["one", "other", "share", "rate"],
    "class_agreement": ["class"],
}
_ANONYMOUS = "The votes do not say who cast them, so only the items and their agreement are audited."


@dataclass(frozen=True)
class SchemeAudit(Audit):
    """The audit of votes in another ``scheme`` than single choice. A table that does not apply to it is empty."""

    scheme: Scheme = field(kw_only=True)


def _seated(votes: Votes) -> tuple[Seats, pd.Series, pd.Index]:
    """An annotator's last vote on each item, its label, and the items. Agreeing with oneself is no second opinion."""
    answers, labels, items, names = indexed(votes.votes.drop_duplicates(["item", "annotator"], keep="last"))
    return Seats(answers.item, answers.annotator, names), labels, items


def _gold(known: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    return known.set_index("item").reindex(items)


def _assembled(
    votes: Votes,
    known: pd.DataFrame,
    summary: scheme_items.Summary,
    seed: int,
    people: pd.DataFrame,
    notes: list[str],
    **tables: Any,
) -> SchemeAudit:
    if votes.anonymous:
        people, notes = pd.DataFrame(columns=_NOBODY), [_ANONYMOUS]
        tables.pop("annotator_classes", None)
    elif "seconds" in votes.votes and "median_seconds" not in people:
        table = votes.votes
        if votes.scheme.of_tokens:  # each token has its sentence's time
            table = table[table["item"].isin(votes.items.drop_duplicates("sentence")["item"])]
        people = people.assign(median_seconds=people["annotator"].map(table.groupby("annotator")["seconds"].median()))
    with held_warnings() as said:
        items = scheme_items.item_table(votes, known, summary, people["annotator"][people["flag"] != ""], seed)
    for message in said:
        warn(message)
    notes = [*said, *notes, *_agreement_notes(items, tables["agreement"])]
    tables = {name: pd.DataFrame(columns=columns) for name, columns in _MAY_BE_EMPTY.items()} | tables
    method, evidence = scheme_items.method_of(votes), cast.of_votes(votes, known)
    return SchemeAudit(items, people, notes=tuple(notes), method=method, scheme=votes.scheme, **tables, **evidence)


def _agreement_notes(items: pd.DataFrame, agreement: pd.DataFrame) -> list[str]:
    shared = (items["votes"] > 1).sum()
    if not shared:
        return ["No item has two votes, so agreement is undefined, and annotators can be judged by gold alone."]
    if np.isnan(agreement["value"].iloc[0]):
        return ["Agreement beyond chance is undefined: the items with several votes all have one and the same answer."]
    if shared < _FEW_ITEMS:
        return [f"Agreement rests on only {shared} of the items, so it and its intervals are rough."]
    return []


def audit_steps(votes: Votes, known: pd.DataFrame, crowd: Crowd, seed: int) -> SchemeAudit:
    """The tables by class and by pair, and the search for copies, are those of single choices."""
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
        as_classes = audit_crowd(crowd, votes.with_repeats, seed=seed)
    seats, labels, items = _seated(votes)
    values = ORDINAL.values(votes.classes)
    step, gold = (ORDINAL.codes(one, votes.classes) for one in (labels, _gold(known, items)["gold"]))
    counts = np.zeros((len(items), len(values)))
    np.add.at(counts, (seats.unit, step), 1)
    agreement = pd.concat([distances.ordinal_agreement(counts, values, seed), as_classes.agreement])
    # The classes may be listed from the highest number down, and strict is towards the first.
    values = values if values[-1] >= values[0] else -values
    people, notes = judge_ratings(seats, values[step], labels.to_numpy(), np.append(values, np.nan)[gold][seats.unit])
    if not votes.anonymous:
        people = _with_copying(people, as_classes.annotators.set_index("annotator").reindex(seats.names))
    names = ("confusion", "confused_classes", "annotator_classes", "class_agreement", "pair_agreement", "copiers")
    tables = {name: getattr(as_classes, name) for name in names}
    audit = _assembled(votes, known, scheme_items.of_steps, seed, people, notes, agreement=agreement, **tables)
    if crowd.probs is None:
        return audit
    dropped = crowd.annotators.isin(people["annotator"][people["flag"] != ""])
    by_model = as_classes.items.assign(label_without_flagged=relabelled(crowd, dropped, as_classes.method, seed))
    return replace(audit, items=by_model, method=as_classes.method)


def _with_copying(people: pd.DataFrame, as_classes: pd.DataFrame) -> pd.DataFrame:
    """Its other flags count a near miss in full, so they do not apply to a scale."""
    people = people.join(as_classes.filter([*QUALITY, "repeated_items", "self_consistency"]).reset_index(drop=True))
    for row, (flags, reasons) in enumerate(zip(as_classes["flag"], as_classes["reason"], strict=True)):
        if reason := dict(zip(flags.split("; "), reasons.split("; "), strict=False)).get("copying"):
            for column, text in (("flag", "copying"), ("reason", reason)):
                people.loc[row, column] = "; ".join(filter(None, [people[column][row], text]))
            people.loc[row, ["advice", "caveat"]] = ["review", ""]
    return people


def audit_numbers(votes: Votes, known: pd.DataFrame, seed: int) -> SchemeAudit:
    seats, labels, items = _seated(votes)
    values, gold = labels.to_numpy(float), _gold(known, items)["gold"].to_numpy(float, na_value=np.nan)
    # One slip of the finger would otherwise decide an annotator's offset. A large item is large for all who see it.
    middle = pd.Series(values).groupby(seats.unit).transform("median").to_numpy()
    low, high = fences(values)
    is_wild = ((values < low) | (values > high)) & (np.abs(values - middle) > (high - low) / 3)
    # Someone who is often far off may be using another scale, which the flags should show.
    is_slip = is_wild & (seats.total(is_wild) <= _SLIPS * np.bincount(seats.who))[seats.who]
    tamed = np.where(is_slip, middle.clip(*np.quantile(values, MIDDLE)), values.clip(low, high))
    people, notes = judge_ratings(seats, tamed, labels.to_numpy(), gold.clip(low, high)[seats.unit])
    model = fit_robust(Ratings(seats.unit, seats.who, values, gold))
    is_known = people["judged_votes"] > 0
    people["noise"] = np.where(is_known, model.noise, np.nan)
    for name, column in (("model_offset", model.offset), ("scale", model.scale)):
        people.insert(list(people).index("noise"), name, np.where(is_known, column, np.nan))
    agreement = distances.interval_agreement(seats.unit, values, seed)
    if is_wild.any():
        alpha = distances.interval_agreement(seats.unit, tamed, seed)["value"].iloc[0]
        example = np.abs(values - middle)[is_wild].argmax()
        notes.append(
            f"Far from all other votes: {is_wild.sum():,}, such as {labels[is_wild].iloc[example]} by "
            f"{quoted([seats.names[seats.who[is_wild][example]]])} on {quoted([items[seats.unit[is_wild][example]]])}. "
            f"The flags and offsets draw such votes in, and with that alpha is {alpha:.2f}."
        )
    return _assembled(votes, known, scheme_items.of_numbers, seed, people, notes, agreement=agreement)


def audit_ticks(votes: Votes, known: pd.DataFrame, seed: int) -> SchemeAudit:
    seats, labels, items = _seated(votes)
    ticked, gold = MULTILABEL.ticks(labels, votes.classes), known_ticks(_gold(known, items).fillna(""), votes.classes)
    people, notes = tick_audit.judge_ticks(seats, ticked, labels.to_numpy(), gold)
    counts = np.bincount(seats.unit)
    ticks = np.add.reduceat(ticked, np.cumsum(counts) - counts, dtype=float)
    tables = {
        "agreement": distances.tick_agreement(counts, ticks, seed),
        "class_agreement": distances.tick_agreement_by_class(counts, ticks, votes.classes),
        "annotator_classes": tick_audit.by_class(seats, ticked, gold, votes.classes, (people["flag"] == "").to_numpy()),
    }
    return _assembled(votes, known, scheme_items.of_ticks, seed, people, notes, **tables)


def audit_spans(votes: Votes, known: pd.DataFrame, seed: int) -> SchemeAudit:
    table, tokens = votes.votes.drop_duplicates(["item", "annotator"], keep="last"), pd.Index(votes.items["item"])
    (who, names), sentence = encode(table["annotator"]), pd.factorize(votes.items["sentence"])[0]
    token = tokens.get_indexer(pd.Index(table["item"]))
    seen = np.unique(sentence[token].astype(np.int64) * len(names) + who)
    seats = Seats(seen // len(names), seen % len(names), names)
    tagged = span_audit.Tagged(
        np.concatenate([token, tokens.get_indexer(pd.Index(known["item"]))]),
        np.concatenate([who, np.full(len(known), len(names))]),
        votes.scheme.codes(pd.concat([table["label"], known["gold"]]), votes.classes),
        votes.classes,
        sentence,
    )
    met, types = span_audit.meetings(tagged), span_types(votes.classes)
    people, notes = span_audit.judge_spans(seats, met)
    begins = table["label"].str.startswith("B-").to_numpy()
    people.insert(2, "spans", np.bincount(who[begins], minlength=len(names)))
    met = met[(met["author"] < len(names)) & (met["reader"] < len(names))]
    tables = {
        "agreement": span_audit.span_agreement(met, seed),
        "class_agreement": span_audit.agreement_by_type(met, types),
        "pair_agreement": span_audit.agreement_by_pair(met, seats),
        "annotator_classes": span_audit.by_type(met, seats, types),
    }
    return _assembled(votes, known, scheme_items.of_sentences, seed, people, notes, **tables)


# The schemes whose votes make no ``Crowd``.
AUDITS: dict[str, Callable[[Votes, pd.DataFrame, int], SchemeAudit]] = {
    "numeric": audit_numbers,
    "multilabel": audit_ticks,
    "spans": audit_spans,
}
