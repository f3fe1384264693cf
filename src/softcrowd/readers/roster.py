"""A roster: who the annotators are, and how many votes each can still give."""

from collections.abc import Mapping

import pandas as pd

from softcrowd.errors import InputError, quoted
from softcrowd.ids import distinct
from softcrowd.question import Question
from softcrowd.readers import names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import read_sheet


def read_roster(source: Source, questions: Mapping[str, Question]) -> pd.DataFrame:
    """Indexed by annotator, with ``group`` ("" for none) and ``limit`` (inf for none)."""
    sheet = read_sheet(source)
    table = sheet.table
    who = table[names.first(table, names.ANNOTATOR) or table.columns[0]]
    voters = {name for one in questions.values() for name in distinct(one.votes["annotator"])}
    if voters.isdisjoint(who):
        raise InputError(
            f"{sheet.name} names nobody who voted. It has {quoted(who, 3)}, and the votes {quoted(sorted(voters), 3)}. "
            "Use the same names in both."
        )
    table = table.reindex(columns=["group", "limit"], fill_value="").set_axis(pd.Index(who, name="annotator"))
    return table.assign(limit=pd.to_numeric(table["limit"]).fillna(float("inf")))
