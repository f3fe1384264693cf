"""One column of values by item, such as the system that wrote an answer, wherever the user keeps it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.files import is_path
from softcrowd.ids import encode, texts
from softcrowd.readers import names
from softcrowd.readers.keyed import read_sheet
from softcrowd.readers.sheet import cell_text
from softcrowd.readers.tidy import tidy_ids

Column: TypeAlias = str | Mapping[Any, Any] | pd.Series
_MOST_SLICES = 100


def item_column(column: Column, keyword: str, ids: pd.Index, sources: Iterable[Any]) -> pd.Series:
    """The text of each of the ``ids``, from a mapping or from the first of the ``sources`` that has the ``column``."""
    if isinstance(column, Mapping | pd.Series):
        given = pd.Series(column, dtype=object)
        values = pd.Series([cell_text(one) for one in given], texts(given.index), dtype="str")
    elif isinstance(column, str):
        values = _named(column, keyword, sources)
    else:
        raise InputError(f"{keyword} is a {type(column).__name__}. It must be a column's name, or a Series by item id.")
    found = tidy_ids(values[~values.index.duplicated()].reindex(ids).fillna(""))
    if (blank := found == "").any():
        raise InputError(
            f"{option(keyword)} has no value for {blank.sum():,} of the {len(ids):,} items, such as "
            f"{quoted(ids[blank], 3)}. Give a table with a row for every item, with {option('items')}."
        )
    return found


def masks_of(slices: pd.Series) -> dict[str, np.ndarray]:
    """Of each slice's items, in natural order."""
    codes, found = encode(slices)
    if len(found) > _MOST_SLICES:
        raise InputError(
            f"{option('by')} gives {len(found):,} slices, too many to score each. "
            f"Choose a column with at most {_MOST_SLICES} values."
        )
    return {name: codes == number for number, name in enumerate(found)}


def _named(column: str, keyword: str, sources: Iterable[Any]) -> pd.Series:
    seen: list[str] = []
    for source in sources:
        if is_path(source) or isinstance(source, pd.DataFrame):
            sheet = read_sheet(source)
            if column in sheet.table:  # votes have several rows an item
                item = names.first(sheet.table.drop(columns=column), names.ITEM) or sheet.table.columns[0]
                pairs = pd.DataFrame(
                    {"item": tidy_ids(sheet.table[item]), "value": sheet.table[column]}
                ).drop_duplicates()
                if (twice := pairs["item"].duplicated()).any():
                    raise InputError(
                        f"{sheet.place(twice.idxmax())} gives an item a second {column!r}. {option(keyword)} needs a "
                        "column with one value an item."
                    )
                return pairs.set_index("item")["value"]
            seen += list(sheet.table)
    raise InputError(
        f"{option(keyword)}: {unknown('column', column, seen)} Or give a table of the items with {option('items')}."
    )
