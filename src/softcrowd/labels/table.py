"""Labels in the two shapes that users get: the table of `labels`, and a frame of probabilities."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from softcrowd.errors import warn
from softcrowd.evaluation.ties import leaders
from softcrowd.ids import among, encode
from softcrowd.labels.averages import members
from softcrowd.labels.crowd import crowd_of, crowds_of
from softcrowd.labels.estimate import Labels
from softcrowd.labels.methods.opinions import Opinions
from softcrowd.labels.registry import METHODS
from softcrowd.notes import Note
from softcrowd.question import OPINIONS, TRUTH, Question, stacked

_FIRST_COLUMNS = ("question", "item", "sentence", "position", "token", "label", "confidence", "tie", "mean", "sd")
_LAST_COLUMNS = ("votes", "control")


def table_of(labels: Labels) -> pd.DataFrame:
    """With the items' content, items without votes get a row too."""
    question, table = labels.question, labels.decoded()
    if question.scheme.of_tokens:
        if unvoted := len(question.rows) - len(question.voted_rows):
            warn(Note("tokens_without_votes", tokens=unvoted))
        return table
    if has_group_columns(labels):
        table = table.join(_by_group(question))
    table["votes"] = question.coded.item_votes
    if question.scheme.picks_one or len(question.gold) or question.content is not None:
        table["control"] = among(table["item"], question.gold["item"])
    if question.scheme.picks_one and question.target == TRUTH:
        _warn_of_ties(labels, table)
    if question.content is None:
        return table
    ids, soft, from_model = _unvoted(question, "by_model_column")
    rest = question.scheme.decode(pd.DataFrame({"item": ids}), question.classes, soft)
    rest = rest.assign(votes=0, control=~from_model, from_model=from_model)
    table = pd.concat([table.assign(from_model=False), rest] if len(rest) else [table.assign(from_model=False)])
    return table.iloc[encode(table["item"])[0].argsort()].reset_index(drop=True)


def has_group_columns(labels: Labels) -> bool:
    return labels.question.target == OPINIONS and bool(labels.question.groups)


def _by_group(question: Question) -> pd.DataFrame:
    """The chance that a new annotator of each group gives each answer."""
    opinions, columns = [Opinions(crowd) for crowd in crowds_of(question)], dict[str, np.ndarray]()
    for group, people in question.groups.items() if opinions else ():
        soft = question.scheme.together([one.of_group(people) for one in opinions])
        columns |= {f"p_{name}@{group}": chances for name, chances in zip(question.classes, soft.T, strict=True)}
    return pd.DataFrame(columns)


def frame_of(labels: Labels) -> pd.DataFrame:
    """Items by classes, for votes that pick one. With content, its ``attrs`` name the items that a model labelled."""
    question = labels.question
    frame = pd.DataFrame(labels.soft, question.coded.items, question.classes, copy=False)
    if question.content is not None:
        ids, soft, from_model = _unvoted(question, "by_model_attrs")
        frame = pd.concat([frame, pd.DataFrame(soft, ids, question.classes)])
        frame = frame.iloc[encode(frame.index.to_series())[0].argsort()]
        frame.attrs["from_model"] = ids[from_model].tolist()
    if question.scheme.is_scale:  # for evaluate
        frame.attrs["scheme"] = question.scheme.name
    return frame.rename_axis("item")


def _unvoted(question: Question, note: str) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Their ids, their soft labels, and a mask of those that are the model's. The others have gold."""
    assert question.content is not None and question.probs is not None
    ids = question.content.items[~among(question.content.items, question.coded.items)]
    gold = question.gold_of(ids)
    if (by_model := ~question.scheme.is_known(gold)).any():
        warn(Note(note, items=by_model.sum()))
    return ids, question.scheme.anchored(question.probs.reindex(ids).to_numpy(copy=True), gold), by_model


def _warn_of_ties(labels: Labels, table: pd.DataFrame) -> None:
    if any(METHODS[part].schemes for part in members(labels.method)):  # on a scale, the commonest votes may well tie
        return
    crowd = crowd_of(labels.question)
    if tied := (leaders(crowd.anchor(crowd.counts)).sum(axis=1) > 1).sum():
        left, sizes = table["tie"].sum(), {"tied": tied, "items": len(table), "share": tied / len(table)}
        warn(Note("ties_left" if left else "ties_decided", method=labels.method, left=left, **sizes))


def one_table(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Several questions' tables go below each other. A cell is empty where its column is for another question."""
    if "" in tables:
        return tables[""]
    whole = stacked({name: _with_room_for_blanks(table) for name, table in tables.items()})
    if all(list(table) == list(whole)[1:] for table in tables.values()):
        return whole
    ours = [*_FIRST_COLUMNS, *(column for column in whole if column.startswith("p_")), *_LAST_COLUMNS]
    return whole[[*(column for column in ours if column in whole), *(column for column in whole if column not in ours)]]


def _with_room_for_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """Or whole numbers and truth values would turn into floats and objects beside empty cells."""
    types = {"i": "Int64", "b": "boolean"}
    return table.astype({name: types[kind.kind] for name, kind in table.dtypes.items() if kind.kind in types})
