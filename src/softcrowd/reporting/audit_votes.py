"""The column of items.csv that says who voted what."""

import json
from collections import defaultdict

import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts

COLUMN = "votes_by_answer"
_JSON = json.JSONEncoder(ensure_ascii=False)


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
    return pd.Series(cells, audit.items.index, "str", COLUMN)


def _answers(votes: pd.DataFrame) -> pd.DataFrame:
    if "spans" not in votes:
        return votes
    marked = [[f"{start}-{end} {kind}: {words}" for start, end, kind, words in spans] for spans in votes["spans"]]
    return votes.assign(label=[answers or [""] for answers in marked]).explode("label")
