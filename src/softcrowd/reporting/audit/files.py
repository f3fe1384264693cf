"""The tables of an audit's folder."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from softcrowd.curation.audit import Audit
from softcrowd.ids import texts
from softcrowd.reporting.audit.additions import Table
from softcrowd.reporting.audit.contents import places, shown_texts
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
# An audit has these files only where they have rows. Each is an attribute of the same name.
OPTIONAL = {
    "schools": "Each school's rate of each class",
    "school_items": "The items that divide the schools",
    "group_rates": "Each group's rate of each class",
    "group_agreement": "Agreement within and between the groups",
    "panel": "What the panel is worth",
    "panel_members": "Each member's error, whom they err with, and whether they are chosen",
    "panel_pairs": "The correlation of errors, by pair",
}


def own_tables(audit: Audit) -> dict[str, Table]:
    """By the name of their file. An input that could pass for a column of ours gets a prefix."""
    items, inputs = audit.items.join(votes_by_answer(audit)), shown_texts(audit).set_axis(audit.items.index)
    items = pd.concat([items, inputs.set_axis(input_titles(inputs, items), axis=1)], axis=1)
    by_class = audit.confusion, audit.annotator_classes, audit.class_agreement
    found = items, audit.annotators, *by_class, audit.pair_agreement, audit.agreement.reset_index()
    tables = {name: Table(rows, holds) for (name, holds), rows in zip(_HOLDS.items(), found, strict=True)}
    return tables | {
        f"{name}.csv": Table(rows, holds) for name, holds in OPTIONAL.items() if len(rows := getattr(audit, name))
    }


def votes_by_answer(audit: Audit) -> pd.Series:
    """For each of the audit's items, a JSON object from an answer to those who gave it, the commonest first.

    Votes that do not say who cast them have a count in place of the names. For spans, each span is an answer.
    """
    votes = _answers(audit.votes)
    item, (label, labels) = places(votes["item"], audit.items["item"]).astype(int), _as_json(votes["label"])
    answer, keys = pd.factorize(item * len(labels) + label)
    sizes = np.bincount(answer)
    if audit.annotators.empty:
        given = pa.array(sizes).cast(labels.type)
    else:
        who, names = _as_json(votes["annotator"])
        given = _pasted("[", _listed(names.take(who), answer, len(keys)), "]")
    order = np.argsort(-sizes, kind="stable")
    entries = _pasted(labels.take(keys % len(labels)), ": ", given).take(order)
    cells = _pasted("{", _listed(entries, keys[order] // len(labels), len(audit.items)), "}")
    return pd.Series(pd.array(cells, "str"), audit.items.index, name=VOTES_COLUMN)


def _as_json(values: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Each value's number among the distinct ones, and those as JSON strings."""
    codes, distinct = pd.factorize(values)
    return codes, pa.array([_JSON.encode(text) for text in texts(distinct)], pa.large_string())


def _listed(parts: pa.Array, group: np.ndarray, groups: int) -> pa.Array:
    """Each group's parts in their order, with commas between."""
    ends = np.cumsum(np.bincount(group, minlength=groups))
    lists = pa.LargeListArray.from_arrays(np.append(0, ends), parts.take(np.argsort(group, kind="stable")))
    return pc.binary_join(lists, pa.scalar(", ", parts.type))


def _pasted(*parts: pa.Array | str) -> pa.Array:
    arrays = (pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*arrays)


def _answers(votes: pd.DataFrame) -> pd.DataFrame:
    if "spans" not in votes:
        return votes
    marked = [[f"{start}-{end} {kind}: {words}" for start, end, kind, words in spans] for spans in votes["spans"]]
    return votes.assign(label=[answers or [""] for answers in marked]).explode("label")
