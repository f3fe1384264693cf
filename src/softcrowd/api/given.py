"""Inside, ids and classes are text. A DataFrame of item, annotator and label gets its own types back in the results."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from softcrowd.api.request import Request
from softcrowd.ids import texts
from softcrowd.question import Question
from softcrowd.readers.keyed import to_classes

_NAMES = {"item": ("item", "task"), "annotator": ("annotator", "worker"), "label": ("label",)}


class Given:
    """The values of a DataFrame of single choices by role, where they are not text and no option says how to read."""

    def __init__(self, request: Request, questions: Mapping[str, Question]) -> None:
        self._values: dict[str, pd.Series] = {}
        frame, question = request.votes, questions.get("")
        options = {name: value for name, value in request.reading.items() if value is not None}
        if isinstance(frame, pd.DataFrame) and question and question.scheme.name == "single":
            columns = {role: next((name for name in names if name in frame), None) for role, names in _NAMES.items()}
            if all(columns.values()) and options.keys() <= {"classes", "keep_case"}:
                given = {role: frame[name] for role, name in columns.items()}
                given["label"] = pd.Series(list(options["classes"])) if "classes" in options else given["label"]
                self._values = by_text(given, question.classes)

    def typed(self, role: str, values: Iterable[Any]) -> pd.Index:
        """``role`` is item, annotator or label. A value that the DataFrame lacks follows its numbers, if it can."""
        index = values if isinstance(values, pd.Index) else pd.Index(values)
        if (known := self._values.get(role)) is None or index.empty:
            return index
        places = known.index.get_indexer(index)
        if (places >= 0).all():
            return pd.Index(known.array[places], name=index.name)
        others = index.to_numpy(object, copy=True)
        others[index.isna()] = None
        if known.dtype.kind in "iuf":
            numbers = pd.to_numeric(index, errors="coerce")
            is_number = pd.Index(texts(numbers)) == index
            others[is_number & index.notna()] = pd.to_numeric(index[is_number & index.notna()]).tolist()
        others[places >= 0] = known.to_numpy(object)[places[places >= 0]]
        return pd.Index(others, name=index.name) if index.hasnans else pd.Index(others.tolist(), name=index.name)


def by_text(columns: Mapping[str, pd.Series], classes: Sequence[str]) -> dict[str, pd.Series]:
    """Each column's distinct values by the text that they are read as. A column of text is left out."""
    found = {}
    for role, column in columns.items():
        values = pd.Series(column.dropna().drop_duplicates().tolist())
        if len(values) and values.dtype != "str":
            keys = to_classes(texts(values), classes) if role == "label" else texts(values)
            found[role] = values.set_axis(keys)[~pd.Index(keys).duplicated()]
    return found
