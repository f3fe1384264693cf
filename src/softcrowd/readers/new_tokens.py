"""What a model of spans predicts on: tokens with their places in a text, from words or from whole texts."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.errors import InputError
from softcrowd.readers.batches import batches
from softcrowd.readers.columns import InputColumns, check_roles, guessed, match_columns
from softcrowd.readers.inputs import ItemsSource, as_table, batch_ids, new_items
from softcrowd.readers.items import item_column
from softcrowd.readers.offsets import tokenize
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tokens import token_ids

TOKEN_COLUMNS = ["item", "sentence", "position", "token", "start", "end", "text"]
_TEXTS = InputColumns("text", ("text",))


def new_tokens(
    source: ItemsSource, trained: InputColumns, given: Mapping[str, Any]
) -> Iterator[tuple[pd.DataFrame, float]]:
    """As ``new_items``. A row is a token, with the ``TOKEN_COLUMNS`` the word, and the row of its sentence.

    A whole text is cut into tokens as an annotated one is. For words, the text is taken to have a space between them.
    """
    check_roles(given)
    table = as_table(source, None)
    if not _holds_texts(next(batches(table, given), (None,))[0], trained, given):
        for words, share in new_items(source, trained, None, given):
            yield _placed(words), share
        return
    done, found = 0, False
    for sheet, share in batches(table, given):
        item = item_column(sheet, given)
        column = match_columns(sheet, _TEXTS, given, item).names[0]
        texts = [sheet.padding.get((place, text), "") + text for place, text in sheet.table[column].items()]
        tokens = _tokenized(batch_ids(table, sheet, item, done), texts)
        done += len(texts)
        if len(tokens):
            found = True
            yield tokens, share
    if not found:
        raise InputError(f"{sheet.name}: the texts in {column!r} are all empty.")


def _holds_texts(sheet: Sheet | None, trained: InputColumns, given: Mapping[str, Any]) -> bool:
    if sheet is None or "text" in given:
        return sheet is not None
    try:
        match_columns(sheet, trained, given, item_column(sheet, given))
    except InputError:
        roles = guessed(list(sheet.table))
        return "text" in roles and "word" not in roles
    return False


def _tokenized(ids: list[str], texts: list[str]) -> pd.DataFrame:
    rows = [
        (sentence, position, text[start:end], start, end, row)
        for row, (sentence, text) in enumerate(zip(ids, texts, strict=True))
        for position, (start, end) in enumerate(zip(*tokenize(text), strict=True))
    ]
    tokens = pd.DataFrame(rows, columns=["sentence", "position", "token", "start", "end", "row"])
    return _completed(tokens, texts) if rows else tokens


def _placed(words: pd.DataFrame) -> pd.DataFrame:
    """``new_items`` numbers the sentences that came as lists, and keeps their ids in those of the words."""
    words = words.reset_index(drop=True)
    row, is_numbered = pd.factorize(words["sentence"])[0], pd.api.types.is_integer_dtype(words["sentence"])
    width = words["word"].str.len()
    end = (width + 1).groupby(row).cumsum() - 1
    columns = {
        "sentence": words["item"].str.rpartition(":")[0] if is_numbered else words["sentence"],
        "position": words.groupby(row).cumcount(),
        "token": words["word"],
        "start": end - width,
        "end": end,
        "row": row,
    }
    return _completed(pd.DataFrame(columns), words["word"].groupby(row).agg(" ".join).tolist())


def _completed(tokens: pd.DataFrame, texts: list[str]) -> pd.DataFrame:
    """The tokens of one ``row`` share one copy of its text."""
    text = pd.Series(np.array(texts, object)[tokens["row"]], dtype=object)
    return tokens.assign(item=token_ids(tokens["sentence"], tokens["position"]), word=tokens["token"], text=text)
