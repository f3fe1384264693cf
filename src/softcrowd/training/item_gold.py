"""The gold of a user's items, some of which may have no votes."""

from dataclasses import replace

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.labels.gather import GoldSource, gold_as_text, source_name
from softcrowd.readers import names
from softcrowd.readers.items import ItemTable
from softcrowd.readers.keyed import to_classes


def with_sure_gold(read: ItemTable, named: bool, unwanted: bool) -> ItemTable:
    """A column called "label" may hold anyone's labels, so it is gold only if the user says so."""
    column = read.gold_column
    if column is None or named or (names.plain(column) in names.GOLD and not unwanted):
        return read
    if not unwanted:
        warn(
            f"{read.sheet.name}: {column!r} is not used. "
            f"If it holds true classes, pass {option('columns.gold', column)}."
        )
    return replace(read, table=read.table.assign(gold=""), gold_column=None)


def item_gold(read: ItemTable, gold: GoldSource | None, classes: list[str]) -> pd.Series:
    """The true class by item. ``gold`` overrides the items' own."""
    own = read.table[read.table["gold"] != ""]
    known = pd.Series(to_classes(own["gold"].tolist(), classes), pd.Index(own["item"], dtype="str"), dtype="str")
    if gold is None:
        return known
    given, name = gold_as_text(gold, classes), source_name(gold, "gold")
    found = given.index.isin(read.table["item"])
    if len(given) and not found.any():
        raise InputError(
            f"No item of {name} is in {read.sheet.name}. Its ids look like {quoted(given.index[:3])}, and the items' "
            f"like {quoted(read.table['item'].iloc[:3])}. "
            f"Use the same ids, and give gold items' inputs with {option('items')}."
        )
    if not found.all():
        warn(f"{(~found).sum():,} items of {name} are not in {read.sheet.name}, and are ignored.")
    given = given[found].reset_index().drop_duplicates().set_index("index").iloc[:, 0]
    if given.index.has_duplicates:
        raise InputError(f"{name} gives item {given.index[given.index.duplicated()][0]!r} two classes. Keep one.")
    return pd.concat([given, known.drop(given.index, errors="ignore")])


def check_gold_classes(known: pd.Series, classes: list[str], gold: GoldSource | None) -> None:
    if len(strays := known[~known.isin(classes)]):
        raise InputError(
            f"{source_name(gold, 'The gold')}, item {strays.index[0]!r}: {strays.iloc[0]!r} is not among the classes "
            f"{quoted(classes, 20)}. Correct it, or list all classes with {option('classes')}."
        )
