"""The tables of an audit's folder."""

import json
from collections import defaultdict

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit.additions import Table
from softcrowd.reporting.audit.contents import shown_texts
from softcrowd.reporting.export import input_titles

VOTES_COLUMN = "votes_by_answer"
_JSON = json.JSONEncoder(ensure_ascii=False)
_HOLDS = {
    "items.csv": "A row an item: its label, its place in the queue, who voted what, and its text",
    "annotators.csv": "A row an annotator: their measures, flags and advice",
    "confusion.csv": "For each annotator, the chance of each label, given the true class",
    "annotator_classes.csv": "Recall and precision, by annotator and class",
    "class_agreement.csv": "Agreement by class",
    "pair_agreement.csv": "Agreement by pair of annotators",
    "agreement.csv": "Overall agreement, a row a measure",
}


def own_tables(audit: Audit) -> dict[str, Table]:
    """By the name of their file. An input that could pass for a column of ours gets a prefix."""
    items, inputs = audit.items.join(votes_by_answer(audit)), shown_texts(audit).set_axis(audit.items.index)
    items = pd.concat([items, inputs.set_axis(input_titles(inputs, items), axis=1)], axis=1)
    by_class = audit.confusion, audit.annotator_classes, audit.class_agreement
    found = items, audit.annotators, *by_class, audit.pair_agreement, audit.agreement.reset_index()
    return {name: Table(rows, holds) for (name, holds), rows in zip(_HOLDS.items(), found, strict=True)}


def votes_by_answer(audit: Audit) -> pd.Series:
    """For each of the audit's items, a JSON object from an answer to those who gave it, the commonest first.

    Votes that do not say who cast them have a count in place of the names. For spans, each span is an answer.
    """
    votes, is_anonymous = _answers(audit.votes), audit.annotators.empty
    by_item: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for item, annotator, label in zip(*(texts(votes[name]) for name in ("item", "annotator", "label")), strict=True):
        by_item[item][label].append(annotator)
    cells = []
    for item in texts(audit.items["item"]):
        answers = sorted(by_item[item].items(), key=lambda answer: -len(answer[1]))
        cells.append(_JSON.encode({label: len(names) if is_anonymous else names for label, names in answers}))
    return pd.Series(cells, audit.items.index, "str", VOTES_COLUMN)


def _answers(votes: pd.DataFrame) -> pd.DataFrame:
    if "spans" not in votes:
        return votes
    marked = [[f"{start}-{end} {kind}: {words}" for start, end, kind, words in spans] for spans in votes["spans"]]
    return votes.assign(label=[answers or [""] for answers in marked]).explode("label")
