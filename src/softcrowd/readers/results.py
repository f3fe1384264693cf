"""Labels or predictions that are to be scored. A table of `labels` or `predict` shows its scheme by its columns."""

from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.files import is_path, source_name
from softcrowd.ids import texts
from softcrowd.readers import names
from softcrowd.readers.columns import numeric_columns
from softcrowd.readers.keyed import read_sheet
from softcrowd.readers.nesting import with_raw_as_text
from softcrowd.readers.probabilities import ROUNDING, read_probabilities
from softcrowd.readers.tidy import unguarded
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import SPANS

_TOKEN_COLUMNS = ["sentence", "position", "token"]


def scheme_of(result: Any, named: str | None) -> Scheme:
    """The one that is ``named``, or else that which the result's attrs or columns show."""
    table = with_raw_as_text(read_sheet(result)).table if is_path(result) else result
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame()
    columns = texts(table.columns)
    if columns[:1] == ["question"] and "label" in columns:
        raise InputError(
            f"{source_name(result, 'The table')} has the questions {quoted(table['question'].unique())}. Score one "
            f"at a time, from a result that was made with {option('label')}."
        )
    if named := named or table.attrs.get("scheme"):
        if str(named) not in SCHEMES:
            raise InputError(f"{option('scheme')}: {unknown('scheme', named, SCHEMES)}")
        return SCHEMES[str(named)]
    shares = [column for column in columns if column.startswith("p_")]
    if columns[:3] == _TOKEN_COLUMNS:
        return SPANS
    if columns[1:3] == ["label", "sd"]:
        return NUMERIC
    if shares and columns[columns.index(shares[-1]) + 1 :][:1] == ["mean"]:
        return ORDINAL
    if shares and "label" in columns and "tie" not in columns:
        totals = table[shares].apply(pd.to_numeric, errors="coerce").sum(axis=1)
        if table["label"].map(str).str.fullmatch(r"\[.*\]").all() or ((totals - 1).abs() > ROUNDING).any():
            return MULTILABEL
    return SINGLE


def probability_table(source: Any, scheme: Scheme = SINGLE, name: str | None = None) -> pd.DataFrame:
    """Item ids by classes, both as text. An array's items and classes are numbered from 0."""
    name = name or source_name(source, "probabilities")
    if is_path(source):
        sheet = read_sheet(source)
        others = [
            column
            for column in sheet.table
            if column != (names.first(sheet.table, names.ITEM) or sheet.table.columns[0])
        ]
        prefixed = [column[2:] for column in others if column.startswith("p_")]
        source = read_probabilities(source, prefixed or numeric_columns(sheet, others))
    if isinstance(source, pd.DataFrame):
        table = source.set_index("item") if "item" in source else source
        if prefixed := [column for column in table if str(column).startswith("p_")]:
            table = table[prefixed].rename(columns=lambda column: column[2:])
    elif isinstance(source, np.ndarray | list) and np.ndim(np.array(source, dtype=object)) == 2:
        table = pd.DataFrame(source)
    else:
        raise InputError(f"{name} must have a row an item and a column a class: a DataFrame, a path or a 2-d array.")
    table = table.apply(pd.to_numeric, errors="coerce").astype(float)
    table = table.set_axis(texts(table.index)).set_axis(texts(table.columns), axis=1)
    if not scheme.sums_to_one:
        if table.empty or not ((table >= 0) & (table <= 1)).all(axis=None):
            raise InputError(f"{name} must hold a number from 0 to 1 for each item and class.")
        return table
    if not len(table) or table.shape[1] < 2:
        raise InputError(f"{name} needs at least one item, and a column for each of two or more classes.")
    if not (valid := (table >= 0).all(axis=1) & ((table.sum(axis=1) - 1).abs() <= ROUNDING + 1e-9)).all():
        row = valid.to_numpy().argmin()
        raise InputError(
            f"{name}, item {table.index[row]!r}: "
            f"{quoted(table.iloc[row], 5)}, in the columns {quoted(table, 5)}, are not "
            "probabilities. Each row must hold numbers of 0 or more that sum to 1. "
            f"If each class has a probability of its own, pass {option('scheme', 'multilabel')}."
        )
    return table.div(table.sum(axis=1), axis=0)


def result_table(result: Any) -> pd.DataFrame:
    if is_path(result):
        return read_sheet(result).table.map(unguarded).rename(columns=unguarded)
    if isinstance(result, pd.DataFrame) or np.ndim(np.array(result, dtype=object)) == 2:
        return pd.DataFrame(result)
    raise InputError("probabilities must have a row an item: a DataFrame, a path or a 2-d array.")


def by_token(table: pd.DataFrame) -> pd.DataFrame:
    """With item ids, and without the tokens that have no label."""
    if not set(_TOKEN_COLUMNS) <= set(table):
        if not all(":" in one for one in texts(table.index)):
            raise InputError("Spans need each token's sentence. Pass what predict_proba or soft_labels returned.")
        return table
    ids = [f"{one}:{place}" for one, place in zip(texts(table["sentence"]), texts(table["position"]), strict=True)]
    shares = table.filter(regex="^p_")
    return table.assign(item=ids)[(shares.notna() & (shares != "")).any(axis=1)]
