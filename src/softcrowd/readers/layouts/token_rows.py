"""A token a row: with its annotator and tag, or with a column of tags an annotator."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, names
from softcrowd.readers.layouts import long, wide
from softcrowd.readers.layouts.gold import gold_column
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import joined_key, listed_columns
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_ids
from softcrowd.readers.tokens import token_ids
from softcrowd.schemes.spans import SPANS, is_tag

_ID = "token's id"
_DOCUMENTS = ("docid", "doc", "documentid", "document", "textid")
_SENTENCES = (*names.SENTENCE, "sent", "sentenceno", "sentenceidx", "sentenceindex", "sentidx")


def word_column(sheet: Sheet) -> str | None:
    return names.first(sheet.table, (*names.WORD, "form"))


def tag_columns(sheet: Sheet) -> list[str]:
    """The columns that hold BIO tags."""
    values = {column: cells.sample(sheet.table[column]) for column in sheet.table if column != word_column(sheet)}
    found = [column for column, some in values.items() if some and np.mean([is_tag(one) for one in some]) > 0.9]
    return found if any(sheet.table[column].str.match("[BI][-_]").any() for column in found) else []


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    table = sheet.table
    named = sheet.find(options.annotator, option("annotator")) if options.annotator else None
    tags = [column for column in tag_columns(sheet) if column != gold_column(sheet, options)]
    annotator = named or names.first([column for column in table if column not in tags], names.ANNOTATOR)
    is_long = annotator is not None and not options.annotators and options.layout != "wide"
    words, used = locate(sheet, options.item, annotator if is_long else None)
    kept = table.drop(columns=used).assign(**{_ID: token_ids(words["sentence"], words["position"])})
    if is_long:
        label = options.label or (tags[0] if len(tags) == 1 else None)
        reading = long.read(replace(sheet, table=kept), replace(options, item=_ID, annotator=annotator, label=label))
    else:
        voters = options.annotators or tuple(column for column in tags if not names.is_verdict(column))
        reading = wide.read(replace(sheet, table=kept), replace(options, item=_ID, annotators=voters))
    reading.layout = f"{reading.layout} of tokens"
    reading.columns = reading.columns.replace(f"item={_ID!r}", f"tokens={quoted(used)}")
    own = words.set_axis(kept[_ID].to_numpy())
    own = own[~own.index.duplicated()]
    others = reading.inputs.rename(columns={name: f"input_{name}" for name in own}).reindex(own.index, fill_value="")
    reading.inputs = pd.concat([own, others], axis=1)
    reading.scheme, reading.by_token = SPANS, True
    reading.doubts = [doubt for doubt in reading.doubts if _ID not in doubt.message]
    return reading


def locate(sheet: Sheet, item: str | tuple[str, ...] | None, annotator: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Each row's sentence, position and token, and the columns that say so. ``item`` names the sentence's."""
    table, word = sheet.table, word_column(sheet)
    position = names.first(table, names.POSITION)
    keys = [key for key in listed_columns(sheet, item, "item") if key not in (word, position)] if item else []
    keys = keys or _sentence_columns(table)
    if not keys:
        raise InputError(
            f"{sheet.name} has a token a row, but no column that names its sentence, among {quoted(table, 20)}. "
            f"Name it with {option('item')}."
        )
    # Some files name a sentence in its first row only.
    filled = table[keys].replace("", None).ffill().fillna("")
    sentence = joined_key(filled, keys) if len(keys) > 1 else tidy_ids(filled[keys[0]])
    if position:
        places = tidy_ids(table[position])
        if (wrong := ~places.str.fullmatch(r"\d{1,15}")).any():
            raise InputError(
                f"{sheet.place(wrong.idxmax())}: {position!r} is {places[wrong].iloc[0]!r}. "
                "Give each token its place in the sentence, as a whole number."
            )
        places = places.astype(int)
    else:
        reader = table[annotator] if annotator else pd.Series("", table.index)
        places = sentence.groupby([sentence.to_numpy(), reader.to_numpy()]).cumcount()
    words = pd.DataFrame({"sentence": sentence, "position": places.astype("str"), "token": table[word] if word else ""})
    distinct = words.drop_duplicates()
    if (clash := distinct.duplicated(["sentence", "position"])).any():
        row = distinct[clash].iloc[0]
        raise InputError(
            f"{sheet.place(row.name)}: sentence {row['sentence']!r} has {row['token']!r} at position "
            f"{row['position']}, and another token there in an earlier row. Give each token a position of its own. "
            f"If several columns name a sentence together, list them with {option('item')}."
        )
    return words, [*keys, *(column for column in (position, word) if column)]


def _sentence_columns(table: pd.DataFrame) -> list[str]:
    """Where each document numbers its own sentences, both name one."""
    sentence, document = names.first(table, _SENTENCES), names.first(table, _DOCUMENTS)
    if sentence and document and table[[sentence, document]].drop_duplicates()[sentence].duplicated().any():
        return [document, sentence]
    ids = [column for column in names.matching(table, names.ITEM) if table[column].duplicated().any()]
    return [column for column in (sentence, document, *ids) if column][:1]
