"""A token a row: with its annotator and tag, or with a column of tags an annotator."""

from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.readers import cells, marks, names
from softcrowd.readers.apply import apply
from softcrowd.readers.infer.layouts import infer
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.selection import gold_column, joined_key, listed_columns
from softcrowd.readers.sheet import NOBODY, Sheet, cell_text
from softcrowd.readers.tidy import tidy_ids
from softcrowd.readers.tokens import token_ids
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import SPANS, is_tag

_ID = "token's id"
_ROWS_TRIED = 200
_DOCUMENTS = ("docid", "doc", "documentid", "document", "textid")
_SENTENCES = (*names.SENTENCE, "sent", "sentenceno", "sentenceidx", "sentenceindex", "sentidx")


def fits(sheet: Sheet) -> bool:
    """Given that the votes are spans. A row that has a span's offsets may name its words too."""
    if _token_lists(sheet):
        return bool(tag_lists(sheet))
    return word_column(sheet) is not None and (not marks.offset_columns(sheet.table) or has_tags(sheet))


def has_tags(sheet: Sheet) -> bool:
    """Whether the table shows by itself that it holds spans."""
    if _token_lists(sheet):
        return bool(tag_lists(sheet)) and has_tags(exploded(replace(sheet, table=sheet.table.iloc[:_ROWS_TRIED])))
    return word_column(sheet) is not None and bool(tag_columns(sheet))


def can_only_be_spans(sheet: Sheet, options: ReadOptions) -> bool:
    """Tags for tokens that have ids of their own, or a column an annotator, can be read as classes too."""
    if options.scheme or options.layout or not has_tags(sheet):
        return False
    table = sheet.table
    if _token_lists(sheet):
        return not options.label or sheet.find(options.label, option("label")) in tag_lists(sheet)
    is_long = options.annotator or names.first(table, names.ANNOTATOR)
    has_ids = options.item or names.first(table, names.ITEM)
    return bool(is_long and names.first(table, _SENTENCES) and not has_ids and not options.label)


def _token_lists(sheet: Sheet) -> str | None:
    column = names.first(sheet.table, names.TOKENS)
    return column if column and cells.holds(sheet.table[column], list) else None


def tag_lists(sheet: Sheet) -> list[str]:
    """The columns that list something for each of the tokens."""
    top, tokens = sheet.table.iloc[:_ROWS_TRIED], _token_lists(sheet)
    if not tokens:
        return []

    def is_parallel(column: str) -> bool:
        pairs = zip(map(cells.nested, top[column]), map(cells.nested, top[tokens]), strict=True)
        fitting = [len(tags) == len(words) and not isinstance(tags[0], dict | list) for tags, words in pairs if tags]
        return 2 * sum(fitting) > len(fitting)

    return [c for c in top if c != tokens and cells.holds(top[c], list) and is_parallel(c)]


def exploded(sheet: Sheet) -> Sheet:
    """A row a token, from a row a sentence that lists its tokens and their tags. Any other sheet stays as it is."""
    if not (tokens := _token_lists(sheet)):
        return sheet
    table = sheet.table
    lists = {name: [cells.nested(cell) or [] for cell in table[name]] for name in (tokens, *tag_lists(sheet))}
    lengths = np.array([len(words) for words in lists[tokens]])
    columns = {}
    for name, rows in lists.items():
        for place, row, length in zip(table.index, rows, lengths, strict=True):
            if not isinstance(row, list) or len(row) not in (0, length):
                raise InputError(f"{sheet.place(place)}: {name!r} must list a tag for each of the {length} tokens.")
        padded = (row or [""] * length for row, length in zip(rows, lengths, strict=True))
        columns["token" if name == tokens else name] = [cell_text(one) for row in padded for one in row]
    rest = table.drop(columns=list(lists))
    if ids := [column for column in names.matching(rest, names.ITEM) if _names_sentences(table, column, tokens)]:
        rest = rest.rename(columns={ids[0]: "sentence_id"}) if "sentence_id" not in rest else rest
    elif not names.first(rest, _SENTENCES):
        rest["sentence_id"] = (pd.factorize(table[tokens])[0] + 1).astype(str)
    columns["position"] = [str(position) for length in lengths for position in range(length)]
    return replace(sheet, table=rest.iloc[np.arange(len(rest)).repeat(lengths)].assign(**columns))


def _names_sentences(table: pd.DataFrame, column: str, tokens: str) -> bool:
    """An id that never recurs, while the sentences mostly do, numbers the rows."""
    return table[column].duplicated().any() or table[tokens].duplicated().mean() < 0.3


def word_column(sheet: Sheet) -> str | None:
    return names.first(sheet.table, (*names.WORD, "form"))


def tag_columns(sheet: Sheet) -> list[str]:
    """The columns that hold BIO tags."""
    values = {column: cells.sample(sheet.table[column]) for column in sheet.table if column != word_column(sheet)}
    found = [column for column, some in values.items() if some and np.mean([is_tag(one) for one in some]) > 0.9]
    return found if any(sheet.table[column].str.match("[BI][-_]").any() for column in found) else []


def read(sheet: Sheet, options: ReadOptions) -> Reading:
    sheet = exploded(sheet)
    table = sheet.table
    named = None if options.annotator in (None, NOBODY) else sheet.find(str(options.annotator), option("annotator"))
    tags = [column for column in tag_columns(sheet) if column != gold_column(sheet, options)]
    annotator = named or names.first([column for column in table if column not in tags], names.ANNOTATOR)
    is_long = (annotator or len(tags) == 1 or options.label) and not options.annotators and options.layout != "wide"
    words, used = locate(sheet, options.item, annotator if is_long else None)
    offsets = marks.offset_columns(table) or ()
    words = words.assign(**{name: table[column] for name, column in zip(("start", "end"), offsets, strict=False)})
    kept = table.drop(columns=[*used, *offsets]).assign(**{_ID: token_ids(words["sentence"], words["position"])})
    given = replace(options, scheme=SINGLE.name, item=_ID)  # of a token's tag
    if is_long:
        # CoNLL-2003 has the tags of phrases before those of entities.
        last = tags[-1] if len(tags) == 1 or (tags and tags[-1].isdecimal()) else None
        label = options.label or last or names.first(kept, names.TAGS)
        given = replace(given, layout="long", annotator=annotator or NOBODY, label=label)
    else:
        voters = options.annotators or tuple(column for column in tags if not names.is_verdict(column))
        given = replace(given, layout="wide", annotators=voters)
    reading = apply(infer(replace(sheet, table=kept, inherited=frozenset()), given))
    reading.votes["label"] = _without_codes(reading, options)
    reading.layout, reading.said["item"] = f"{reading.layout} of tokens", f"tokens={quoted(used)}"
    del reading.keywords["item"]
    own = words.set_axis(kept[_ID].to_numpy())
    own = own[~own.index.duplicated()]
    others = reading.inputs.rename(columns={name: f"input_{name}" for name in own}).reindex(own.index, fill_value="")
    reading.inputs = pd.concat([own, others], axis=1)
    reading.scheme, reading.by_token = SPANS, True
    return reading


def _without_codes(reading: Reading, options: ReadOptions) -> pd.Series:
    """Tags may be stored as their numbers, which only the list of all tags explains."""
    labels = reading.votes["label"]
    codes = {label for label in labels.unique() if label and label not in options.missing}
    if not all(code.isdecimal() for code in codes) or (codes <= {"0", "1"} and not options.classes):
        return labels
    tags = {str(code): tag for code, tag in enumerate(options.classes)}
    if not codes <= tags.keys():
        raise InputError(
            f"{reading.sheet.name}: the tags are numbers, such as {quoted(sorted(codes), 4)}. List the tags that they "
            f"stand for, from 0 on, as in {option('classes', ['O', 'B-PER', 'I-PER'])}."
        )
    return labels.replace(tags)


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
    distinct = distinct.assign(token=distinct["token"].str.normalize("NFC")).drop_duplicates()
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
