"""The one reader of gold: known answers in any scheme, from a file, a table or a mapping."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.ids import among, texts
from softcrowd.question import Question
from softcrowd.readers import choices, marks, names, ticks, token_rows, tokens
from softcrowd.readers.answers import labels_of
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.keyed import keyed, read_sheet, to_classes
from softcrowd.readers.nesting import with_raw_as_text
from softcrowd.readers.offsets import tags_on
from softcrowd.readers.options import ReadOptions, from_keywords
from softcrowd.readers.sheet import Sheet, cell_text
from softcrowd.readers.tidy import tidy_ids, unguarded
from softcrowd.schemes.multilabel import JOINER, MULTILABEL
from softcrowd.schemes.spans import SPANS

Gold: TypeAlias = Source | Mapping[Any, Any] | pd.Series
_GOLD = names.GOLD + names.LABEL + names.TAGS
_CLASS = ("class", "category", "label", "tag")


def read_gold(source: Gold, question: Question) -> pd.DataFrame:
    """Item and gold, spelt as the votes' labels are. Only a single choice may be a class that the votes lack.

    Multi-label gold may speak of some classes only, so it has a third column, judged, which joins those.
    """
    if not isinstance(source, Mapping | pd.Series | pd.DataFrame | str | os.PathLike):
        raise InputError(
            f"gold is a {type(source).__name__}. "
            f"It must be a Series or dict from item id to class, or a table of item and gold."
        )
    if isinstance(source, pd.DataFrame) and source.empty:
        return question.gold.iloc[:0]
    read = _tags if question.scheme.of_tokens else _ticks if question.scheme is MULTILABEL else _plain
    return read(_sheet(source, question), question)


def gold_of(question: str, gold: Gold | None, questions: Sequence[str]) -> Gold | None:
    """One question's part of the gold of several. That is by question in a mapping, and in a table has a column
    ``question``, or else a column for each. A lone question, named "", has all.
    """
    if gold is None or not question:
        return gold
    if isinstance(gold, Mapping) and set(gold) <= set(questions):
        return gold.get(question)
    name = "gold"
    if not isinstance(gold, Mapping | pd.Series):
        sheet = with_raw_as_text(read_sheet(gold))
        table, name = sheet.table, sheet.name
        if column := names.first(table, ["question"]):
            if strays := [one for one in table[column].unique() if one not in questions]:
                raise InputError(f"{name}: {unknown('question', strays[0], questions)}")
            rows = table[table[column] == question].drop(columns=column)
            used = [title for title in rows if (rows[title] != "").any() or names.matching([title], _GOLD)]
            return rows[used] if len(rows) else None
        owned = {one: [c for c in table if c == one or c.startswith(f"{one}.")] for one in questions}
        if taken := [column for columns in owned.values() for column in columns]:
            item = names.first(table.drop(columns=taken), names.ITEM) or table.columns[0]
            own = table[[item, *owned[question]]].rename(columns={question: "gold"})
            own = own[(own.drop(columns=item) != "").any(axis=1)]
            return own if len(own) else None
    if len(questions) == 1:
        return gold
    raise InputError(
        f"{name} does not say which of the questions {quoted(questions)} it is for. Give it a column named question, "
        f"or a column for each question, or read one question with {option('label')}."
    )


def _sheet(gold: Gold, votes: Question) -> Sheet:
    if not isinstance(gold, Mapping | pd.Series):
        return with_raw_as_text(read_sheet(gold, ReadOptions(scheme=votes.scheme.name)))
    given = pd.Series(gold, dtype=object).dropna()
    answers = [list(one) if isinstance(one, set | frozenset | tuple | np.ndarray) else one for one in given]
    table = pd.DataFrame({"item": texts(given.index), "gold": [cell_text(one) for one in answers]}, dtype="str")
    return Sheet("gold", "in memory", table.set_axis(table.index + 1), "entry")


def _gold_column(sheet: Sheet, others: list[str]) -> str:
    column = names.first(others, _GOLD) or (others[0] if len(others) == 1 else None)
    if not column:
        raise InputError(f"{sheet.name} needs a header with the columns item and gold. It has {quoted(sheet.table)}.")
    return column


def gold_labels(sheet: Sheet, cells: pd.Series, votes: Question) -> pd.Series:
    scheme, classes = votes.scheme, votes.classes
    labels = labels_of(cells.map(unguarded), scheme, classes, lambda row: f"{sheet.place(row)}: the gold", [])
    voted = list(dict.fromkeys(name for one in classes for name in scheme.names(one)))
    written = list(dict.fromkeys(name for label in labels.unique() for name in scheme.names(label)))
    renamed = from_keywords({"map": votes.reading.get("map")}).new_names
    spelling = dict(zip(written, to_classes([renamed.get(name, name) for name in written], voted), strict=True))
    strays = [name for name in written if spelling[name] not in voted]
    if strays and (scheme.is_scale or not scheme.picks_one):
        raise InputError(
            f"{sheet.name}: the gold has {quoted(strays)}, which is not among the votes' classes {quoted(voted, 20)}. "
            f"Spell it as they do, or list all classes with {option('classes')}."
        )
    return labels.map({label: scheme.respelt(label, spelling, classes) for label in labels.unique()})


def _plain(sheet: Sheet, votes: Question) -> pd.DataFrame:
    ids, others = keyed(sheet)
    cells = sheet.table[_gold_column(sheet, [name for name in others if not name.isdecimal()])]
    filled = (cells != "").to_numpy()
    return pd.DataFrame({"item": ids[filled], "gold": gold_labels(sheet, cells[filled], votes).to_numpy()}, dtype="str")


def _ticks(sheet: Sheet, votes: Question) -> pd.DataFrame:
    """A row an item and class, a column a class, a row a tick, or the ticks in one cell, where a blank is none."""
    table = sheet.table
    item = names.first(table, names.ITEM) or table.columns[0]
    others = [column for column in table if column != item]
    ids = tidy_ids(table[item])
    of_class = _class_columns(table, others, votes.classes)
    columns = list(of_class)
    marks = [column for column in others if ticks.is_ticks(table[column])]
    named = names.first([column for column in others if column not in marks], _CLASS)
    if columns:
        is_filled = (table[columns] != "").to_numpy()
        # In a table of ticks and blanks, a blank says no. Beside zeros it says nothing.
        is_judged = is_filled | (is_filled == ticks.ticked(table, columns)).all()
        rows, places = np.nonzero(is_judged)
        classes = np.array([of_class[column] for column in columns], object)[places]
        found = pd.DataFrame({"item": ids.to_numpy()[rows], "class": classes})
        return _by_item(found.assign(on=ticks.ticked(table, columns)[rows, places]), votes)
    if named and marks:
        mark = _gold_column(sheet, marks)
        found = pd.DataFrame({"item": ids, "class": gold_labels(sheet, table[named], votes)})
        return _by_item(found.assign(on=ticks.ticked(table, [mark])[:, 0])[table[mark] != ""], votes)
    labels = gold_labels(sheet, table[_gold_column(sheet, others)], votes)
    found = pd.DataFrame({"item": ids, "class": labels.str.split(JOINER, regex=False), "on": True}).explode("class")
    return _by_item(found, votes).assign(judged=JOINER.join(votes.classes))


def _class_columns(table: pd.DataFrame, columns: list[str], classes: list[str]) -> dict[str, str]:
    """The class of each column of ticks that is named for one, perhaps after the question's name."""
    found = {}
    for column in columns:
        titles = to_classes([column, *re.split(r"[._:= ]", column, maxsplit=1)[1:]], classes)
        if (named := [title for title in titles if title in classes]) and ticks.is_ticks(table[column]):
            found[column] = named[0]
    return found


def _by_item(found: pd.DataFrame, votes: Question) -> pd.DataFrame:
    """From rows of item, class and on."""

    def joined(classes: pd.Series) -> str:
        return JOINER.join(sorted(set(classes) - {""}, key=votes.classes.index))

    judged = found.groupby("item", sort=False)["class"].agg(joined)
    gold = found[found["on"]].groupby("item")["class"].agg(joined).reindex(judged.index, fill_value="")
    return pd.DataFrame({"gold": gold, "judged": judged}).reset_index().astype("str")


def _tags(sheet: Sheet, votes: Question) -> pd.DataFrame:
    """A token a row, by its sentence and position or by its item id. Or spans, by their sentence and offsets."""
    known, sheet = votes.items.set_index("item"), token_rows.exploded(sheet)
    if not token_rows.has_tags(sheet) and (marked := _marked(sheet)) is not None:
        if "start" not in votes.items:
            raise InputError(f"{sheet.name} has character offsets, and {votes.names[0]} has none. Give a tag a token.")
        given = tags_on(votes.items, marked, sheet)
        return given.assign(gold=gold_labels(sheet, given["gold"], votes))
    if token_rows.word_column(sheet) or names.first(sheet.table, names.POSITION):
        words, used = token_rows.locate(sheet, None, None)
        others = [column for column in sheet.table if column not in used]
        unnamed = [] if names.first(others, _GOLD) else token_rows.tag_columns(sheet)[-1:]
        cells = sheet.table[_gold_column(sheet, unnamed or others)]
        ids = tokens.token_ids(words["sentence"], words["position"])
        theirs = ids.map(known["token"])
        if (differs := theirs.notna() & (words["token"] != "") & (words["token"].map(unguarded) != theirs)).any():
            raise InputError(
                f"{sheet.place(differs.idxmax())}: the token is {words['token'][differs].iloc[0]!r}, where the votes "
                f"have {theirs[differs].iloc[0]!r}. Give the gold the same tokens, at the same positions."
            )
        filled = (cells != "").to_numpy()
        given = pd.DataFrame(
            {"item": ids[filled].to_numpy(), "gold": gold_labels(sheet, cells[filled], votes).to_numpy()}
        )
    else:
        given = _plain(sheet, votes)
    voted = given[among(given["item"], known.index)]
    if voted.empty:
        return given
    return voted.assign(gold=tokens.made_valid(voted["gold"], voted["item"], known, np.zeros(len(voted), int)))


def _marked(sheet: Sheet) -> pd.DataFrame | None:
    """Each row's sentence, and the cell that lists its spans. None if the sheet has no character offsets."""
    table = sheet.table
    sentence = names.first(table, names.SENTENCE + names.ITEM) or table.columns[0]
    others = [column for column in table if column != sentence]
    if offsets := marks.offset_columns(table):
        spans = list(map(cell_text, marks.row_spans(table, offsets, names.first(others, (*_GOLD, "type")))))
    elif listing := [column for column in others if choices.stated_scheme(table[column]) is SPANS]:
        spans = table[listing[0]].tolist()
    else:
        return None
    return pd.DataFrame({"sentence": tidy_ids(table[sentence]), "spans": spans})
