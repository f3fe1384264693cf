"""Labels for the items that nobody voted on."""

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import warn
from softcrowd.ids import encode, texts
from softcrowd.labels.crowd import Crowd
from softcrowd.schemes.single import label_table


def label_frame(crowd: Crowd, soft: np.ndarray) -> pd.DataFrame:
    """What ``soft_labels`` returns. With content, it has a row for every item, and its ``attrs`` name the model's."""
    frame = pd.DataFrame(soft, index=crowd.items.rename("item"), columns=crowd.classes, copy=False)
    if crowd.scheme.is_scale:  # for evaluate
        frame.attrs["scheme"] = crowd.scheme.name
    if crowd.content is None:
        return frame
    ids, probs, from_model = _unvoted(crowd)
    if from_model.any():
        warn(f"{_how_many(from_model)} The result's attrs['from_model'] lists them.")
    ids = _in_type_of(crowd.items, ids)
    if len(ids):
        frame = pd.concat([frame, pd.DataFrame(probs, ids.rename("item"), crowd.classes)])
        frame = frame.iloc[_natural_order(frame.index)]
    frame.attrs["from_model"] = ids[from_model].tolist()
    return frame


def with_unvoted(table: pd.DataFrame, crowd: Crowd) -> pd.DataFrame:
    """The table of `labels` with a row for every item, and the column ``from_model``."""
    table = table.assign(from_model=False)
    ids, probs, from_model = _unvoted(crowd)
    if not len(ids):
        return table
    if from_model.any():
        warn(f"{_how_many(from_model)} The column from_model marks them, and {option('min_confidence')} applies.")
    rest = label_table(ids, crowd.classes, probs).assign(votes=0, control=~from_model, from_model=from_model)
    table = pd.concat([table, rest])
    return table.iloc[_natural_order(table["item"])].reset_index(drop=True)


def _unvoted(crowd: Crowd) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Their ids, their soft labels, and a mask of those that are the model's. The others have gold."""
    content = crowd.content
    assert content is not None and content.probs is not None
    rows = content.unvoted
    probs, gold = content.probs[rows], content.gold[rows]
    probs[gold >= 0] = np.eye(len(crowd.classes))[gold[gold >= 0]]
    return content.items[rows], probs, gold < 0


def _how_many(from_model: np.ndarray) -> str:
    return f"{from_model.sum():,} items have no votes, and get the label of a model of their content."


def _natural_order(ids: pd.Index | pd.Series) -> np.ndarray:
    return encode(pd.Series(ids))[0].argsort()


def _in_type_of(voted: pd.Index, ids: pd.Index) -> pd.Index:
    """Ids are read as text. Beside voted ones that are numbers, they become numbers again where that loses nothing."""
    if not pd.api.types.is_numeric_dtype(voted.dtype):
        return ids
    numbers = pd.to_numeric(ids, errors="coerce")
    return numbers if texts(numbers) == texts(ids) else ids
