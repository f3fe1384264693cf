"""Probabilities that come from outside, checked and lined up with a question."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from softcrowd.errors import InputError, quoted
from softcrowd.files import is_path
from softcrowd.ids import among, positions, texts
from softcrowd.question import Question
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import keyed, numbers, read_sheet, to_classes
from softcrowd.readers.names import LABEL, is_metadata, matching

ROUNDING = 0.01


def read_probs(source: Source, question: Question, name: str) -> pd.DataFrame:
    """Item ids by the question's classes. Every voted item needs a sound row, and other items keep theirs if so."""
    classes, table = question.classes, source
    if is_path(source) or (isinstance(source, pd.DataFrame) and "item" in source and "item" not in classes):
        table = read_probabilities(source, classes)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{name} is a {type(table).__name__}. It must be a DataFrame: item ids by classes.")
    ids, voted = pd.Index(texts(table.index), dtype="str"), question.coded.items
    if ids.has_duplicates:
        raise InputError(f"{name} repeats an item. Give each item one row.")
    if len(lacking := voted[~among(voted, ids)]):
        raise InputError(
            f"{name} has no row for {len(lacking):,} voted items, such as {quoted(lacking, 3)}. "
            f"Its ids look like {quoted(ids[:3])}. Give every item a row, under its id."
        )
    columns = positions(classes, to_classes(texts(table.columns), classes))
    if (columns < 0).any():
        raise InputError(
            f"{name} has no column for the classes {quoted(np.array(classes)[columns < 0])}. "
            f"It has {quoted(table.columns)}. Name a column for each class."
        )
    values = table.iloc[:, columns].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    totals, is_voted = values.sum(axis=1), among(ids, voted)
    others = table.iloc[:, np.setdiff1d(range(table.shape[1]), columns)]
    sums_to_one = [np.abs(totals + rest - 1) <= ROUNDING + 1e-9 for rest in _unvoted_shares(others)]
    valid = (values >= 0).all(axis=1) & max(sums_to_one, key=lambda rows: rows[is_voted].sum())
    if not valid[is_voted].all():
        row = (is_voted & ~valid).argmax()
        raise InputError(
            f"{name}, item {ids[row]!r}: {quoted(values[row], 5)} are not probabilities. "
            "Each row must hold numbers of 0 or more that sum to 1, with a column for every class of the model."
        )
    values = np.where(totals[valid, None] > 0, values[valid], 1)
    return pd.DataFrame(values / values.sum(axis=1, keepdims=True), ids[valid], classes)


def _unvoted_shares(others: pd.DataFrame) -> list[np.ndarray]:
    """What the other columns may add to each row's sum.

    A model may know classes that nobody voted for. They belong to the sum, and are then dropped. Other numbers, such as
    a fold or a confidence, do not.
    """
    numbers = others.select_dtypes("number")
    shares = numbers.loc[:, ((numbers >= 0) & (numbers <= 1 + ROUNDING)).all()]
    unnamed = shares.loc[:, [not (is_metadata(str(name)) or matching([str(name)], LABEL)) for name in shares]]
    return [np.zeros(len(others)), shares.sum(axis=1).to_numpy(), unnamed.sum(axis=1).to_numpy()]


def read_probabilities(path: Source, classes: Sequence[str]) -> pd.DataFrame:
    """A column a class, named for it with or without a prefix such as ``p_``. Columns of text are ignored."""
    sheet = read_sheet(path)
    ids, others = keyed(sheet)
    for prefix in ("p_", "", "prob_", "proba_", "probability_"):
        columns = [name for name in others if name.casefold().startswith(prefix)]
        titles = [name[len(prefix) :] for name in columns]
        found = dict(zip(to_classes(titles, classes), columns, strict=True))
        if set(classes) <= set(found):
            break
    else:
        raise InputError(
            f"{sheet.name} needs a column for each class: {quoted(classes, 20)}. It has {quoted(others, 20)}."
        )
    numeric = {
        name: c
        for name, c in found.items()
        if name in classes or sheet.table[c].str.fullmatch(r"\d*[.,]?\d+([eE][-+]?\d+)?").all()
    }
    return numbers(sheet, list(numeric.values())).set_axis(list(numeric), axis=1).set_axis(ids)
