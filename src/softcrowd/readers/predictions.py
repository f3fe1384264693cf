"""Any model's choices of a class: probabilities, or bare labels."""

from typing import Any

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.files import is_path
from softcrowd.ids import encode
from softcrowd.readers import names
from softcrowd.readers.keyed import keyed, read_sheet
from softcrowd.readers.results import probability_table, result_table
from softcrowd.readers.tidy import spellings
from softcrowd.schemes.scheme import Scheme

_SAID = ("prediction", "predicted", "predictedlabel", "pred", *names.LABEL)


def without_groups(result: Any) -> Any:
    """A table of opinions may have each group's probabilities beside the whole pool's."""
    table = result_table(result) if is_path(result) else result
    columns = list(table) if isinstance(table, pd.DataFrame) else []
    shares = [name for name in columns if str(name).startswith("p_")]
    of_groups = [name for name in shares if "@" in name and name.partition("@")[0] in shares]
    return table.drop(columns=of_groups) if of_groups else result


def choices_of(result: Any, scheme: Scheme, name: str) -> tuple[pd.DataFrame, bool]:
    """Item ids by classes, and whether those are only labels, as 0 and 1."""
    try:
        return probability_table(result, scheme, name), False
    except InputError:
        if not is_path(result) and not isinstance(result, pd.DataFrame):
            raise
        sheet = read_sheet(result)
        ids, others = keyed(sheet)
        if not (column := names.first(others, _SAID)) or any(other.startswith("p_") for other in others):
            raise
    said = sheet.table[column]
    if (blank := said == "").any():
        raise InputError(f"{sheet.place(blank.idxmax())} has no {column}. Fill it in, or take the row out.")
    codes, classes = encode(said.map(spellings(said.value_counts().to_dict(), (), False)))
    return pd.get_dummies(codes, dtype=float).set_axis(ids).set_axis(classes, axis=1), True
