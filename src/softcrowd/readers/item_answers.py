"""The items of a question in any scheme: ids for their tokens, and their gold as the votes spell it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, warn
from softcrowd.ids import among
from softcrowd.question import Question
from softcrowd.readers import names, token_rows, tokens
from softcrowd.readers.batches import whole_sheet
from softcrowd.readers.gold import gold_labels
from softcrowd.readers.inputs import ItemsSource, as_table, carried_sheet, training_items
from softcrowd.readers.items import ItemTable, check_known, read_items
from softcrowd.readers.sheet import Sheet, cell_text


def with_token_ids(sheet: Sheet, votes: Question) -> Sheet:
    """A table of a token a row gets the ids that the votes on spans have, unless it has some."""
    if not votes.scheme.of_tokens or not token_rows.word_column(sheet) or names.first(sheet.table, ["item"]):
        return sheet
    words, _ = token_rows.locate(sheet, None, None)
    return replace(sheet, table=sheet.table.assign(item=tokens.token_ids(words["sentence"], words["position"])))


def question_items(source: ItemsSource | None, question: Question, columns: Mapping[str, Any]) -> ItemTable:
    """From ``source``, or else the inputs that the export carries. They must cover every voted item."""
    if not question.scheme.of_tokens:
        read = training_items(source, question, columns)
    elif source is not None:
        read = read_items(with_token_ids(whole_sheet(as_table(source, None), columns), question), columns)
    elif (question.items["token"] == "").all():
        raise InputError(
            f"{question.names[0]} has tags, but no tokens to learn from. Give them with {option('items')}."
        )
    else:
        read = read_items(carried_sheet(replace(question, items=question.items[["item", "sentence", "token"]])), {})
    if question.scheme.of_tokens and read.kind != "tokens":
        raise _no_words(read)
    check_known(question.votes["item"], read.table["item"], question.names[0], read.sheet.name)
    return read


def _no_words(read: ItemTable) -> InputError:
    return InputError(
        f"{read.sheet.name} has {read.columns}, but spans need words. Give it a token a row, or leave it out if "
        f"the export has the texts. {option('columns')} names its columns."
    )


def scheme_gold(read: ItemTable, votes: Question) -> pd.Series:
    """Each item's gold, spelt as the votes' labels are, or NaN for none."""
    scheme, column = votes.scheme, read.gold_column
    if scheme.of_tokens and read.kind != "tokens":
        raise _no_words(read)
    cells = read.table["gold"].astype("str").set_axis(read.sheet.table.index[read.source])
    if column in read.sheet.raw and not scheme.of_tokens:  # lists of ticks
        cells = pd.Series(map(cell_text, read.sheet.raw[column]), cells.index, dtype="str")
    filled = (cells != "").to_numpy()
    gold = pd.Series(np.nan, read.table.index, dtype="str")
    if not filled.any():
        return gold
    gold[filled] = gold_labels(read.sheet, cells[filled], votes).to_numpy()
    if scheme.of_tokens:
        table = read.table.set_index("item")
        gold[filled] = tokens.made_valid(gold[filled], read.table["item"][filled], table, np.zeros(filled.sum(), int))
    elif scheme.empty_is_vote and not filled.all() and _blanks_mean_none(read, filled, votes):
        gold = gold.fillna("")
    return gold


def _blanks_mean_none(read: ItemTable, filled: np.ndarray, votes: Question) -> bool:
    """A blank among ticks could also mean that the gold is not known. It does if the annotators ticked something."""
    on_blanks = votes.votes["label"][among(votes.votes["item"], read.table["item"][~filled])]
    is_none = on_blanks.empty or (on_blanks == "").mean() >= 0.5
    meaning = "none of the classes" if is_none else "no gold, as most votes on those items tick something"
    warn(f"{read.sheet.name}: {(~filled).sum():,} blanks in {read.gold_column!r} are taken for {meaning}.")
    return bool(is_none)
