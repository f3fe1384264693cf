"""Labels that a user already has: a row an item, with probabilities, a label, or both."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.files import is_path
from softcrowd.notes import Note
from softcrowd.question import Question, tidy_question
from softcrowd.readers import names
from softcrowd.readers.classes import declared_names
from softcrowd.readers.keyed import keyed, numbers, read_sheet, to_classes
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.probabilities import ROUNDING
from softcrowd.readers.results import scheme_of
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tidy import tidy_label
from softcrowd.schemes.multilabel import JOINER, MULTILABEL
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_PREFIX = re.compile(r"(?i)(?:p|prob|proba|probability)_(.+)")
_OURS = ("confidence", "tie", "mean", "sd", "votes", "decided")  # what `labels` and `predict` write besides
_FEW_MISTAKES = 0.05  # of the rows
_OPTIONS = {"scheme", "classes", "label", "separator", "encoding", "sheet", "no_gold"}


def read_given_labels(source: Any, options: ReadOptions) -> tuple[Question, pd.DataFrame]:
    """A question with one vote an item, for its likeliest answer, and the soft labels by item."""
    if unfit := sorted(options.given.keys() - _OPTIONS):
        raise InputError(f"{option(unfit[0])} is for votes, and not for {option('labels')}. Leave it out.")
    source = _with_ids(source)
    sheet = read_sheet(source, options)
    ids, others = keyed(sheet)
    column = (
        sheet.find(options.label, option("label")) if options.label else names.first([*others, *sheet.raw], names.LABEL)
    )
    cells = _cells(sheet, column)
    of_class = _probability_columns(sheet, [name for name in others if name != column], cells)
    if not (column or of_class):
        raise InputError(
            f"{sheet.name} needs a column 'label', or one for each class's probability, such as 'p_cat'. "
            f"It has {quoted(others, 20)}."
        )
    scheme = options.named_scheme or _scheme_of(source, cells, sheet.table[list(of_class.values())])
    if scheme.of_tokens:
        raise InputError(f"{option('labels')} takes no spans. Pass the tags as votes, with one annotator.")
    labels = _parsed(sheet, cells, scheme) if column else pd.Series(np.nan, cells.index, "str")
    classes = _classes(sheet, scheme, [*of_class], labels, options)
    labels = (
        labels.map(lambda one: JOINER.join(to_classes(scheme.names(one), classes)), "ignore") if classes else labels
    )
    codes = scheme.codes(labels, classes)
    soft = np.where(scheme.is_known(codes)[:, None], scheme.targets(codes, len(classes)), scheme.no_label)
    if of_class and classes:
        soft = _with_probabilities(sheet, of_class, scheme, classes, soft, column)
    kept = scheme.has_label(soft)
    if not kept.any():
        raise InputError(f"{sheet.name} has no labels. Fill in {column!r}, or name another with {option('label')}.")
    rows, soft = pd.DataFrame({"item": ids[kept]}), soft[kept]
    likeliest = scheme.decode(rows, classes, soft)["label"]
    votes = rows.assign(annotator="", label=likeliest if scheme.sums_to_one else likeliest.map(JOINER.join))
    inputs = [name for name in others if name not in (column, *_OURS, *of_class.values()) and not _PREFIX.match(name)]
    question = replace(
        tidy_question(votes, classes, scheme),
        items=pd.concat([rows, sheet.table.loc[kept, inputs].reset_index(drop=True)], axis=1),
        names=(sheet.name,),
        summary=f"Read {kept.sum():,} items' {'probabilities' if of_class else 'labels'} from {sheet.name}.",
    )
    return question, pd.DataFrame(soft, ids[kept])


def _with_ids(source: Any) -> Any:
    """In memory, the index has the ids unless a column does."""
    if isinstance(source, pd.Series):
        source = source.to_frame("label")
    if isinstance(source, np.ndarray | list):
        source = pd.DataFrame(source, columns=["label"] if np.ndim(source) == 1 else None)
    if not (is_path(source) or isinstance(source, pd.DataFrame)):
        raise InputError(f"{option('labels')} must be a path, a DataFrame, a Series or an array.")
    if isinstance(source, pd.DataFrame) and not names.first(map(str, source), names.ITEM):
        return source.rename_axis("item").reset_index().rename(columns=str)
    return source


def _cells(sheet: Sheet, column: str | None) -> pd.Series:
    if column in sheet.raw:  # lists of ticks, or numbers
        values = (JOINER.join(map(str, one)) if isinstance(one, list) else one for one in sheet.raw[column])
        return pd.Series(values, sheet.table.index, dtype="str").fillna("")
    return sheet.table[column] if column else pd.Series("", sheet.table.index, dtype="str")


def _probability_columns(sheet: Sheet, columns: list[str], labels: pd.Series) -> dict[str, str]:
    """By class. Columns without a prefix count if the labels name no other class. One group's are left out."""
    prefixed = {tidy_label(found[1]): name for name in columns if (found := _PREFIX.fullmatch(name))}
    if prefixed:
        return {title: name for title, name in prefixed.items() if title.rpartition("@")[0] not in prefixed}
    plain = {
        tidy_label(name): name
        for name in columns
        if name not in _OURS
        and sheet.table[name].str.fullmatch(r"|[01]?([.,]\d*)?([eE][-+]?\d+)?|\d[.,]?\d*[eE]-\d+").all()
    }
    named = {tidy_label(name) for cell in labels.unique() for name in MULTILABEL.names(cell)}
    return plain if named <= set(plain) else {}


def _scheme_of(source: Any, cells: pd.Series, probabilities: pd.DataFrame) -> Scheme:
    """A few rows that do not sum to 1 are mistakes, and no sign of ticks."""
    shown, totals = scheme_of(source, None), probabilities.apply(pd.to_numeric, errors="coerce").dropna().sum(axis=1)
    if cells.str.contains(JOINER, regex=False).any():
        return MULTILABEL
    if shown is MULTILABEL:
        return shown if ((totals - 1).abs() > ROUNDING).mean() > _FEW_MISTAKES else SINGLE
    values = pd.to_numeric(cells[cells != ""], errors="coerce")
    return NUMERIC if probabilities.empty and values.notna().all() and (values % 1).any() else shown


def _parsed(sheet: Sheet, cells: pd.Series, scheme: Scheme) -> pd.Series:
    parsed = {}
    for cell in cells.unique():
        try:
            parsed[cell] = scheme.parse([tidy_label(pick) for pick in MULTILABEL.names(cell)])
        except ValueError as error:
            place = sheet.place((cells == cell).idxmax())
            raise InputError(f"{place} has {error}. Correct it, or check {option('scheme')}.") from None
    return cells.map(parsed).astype("str")


def _classes(sheet: Sheet, scheme: Scheme, titles: list[str], labels: pd.Series, options: ReadOptions) -> list[str]:
    used = list(scheme.all_names(labels.dropna().unique()))
    if not scheme.has_classes:
        return []
    try:
        classes = [*declared_names(scheme, options.classes)] if options.classes else titles or scheme.in_order(used)
    except ValueError as error:
        raise InputError(f"{sheet.name}: {error}. List them with {option('classes')}.") from None
    if strays := [name for name in to_classes([*titles, *used], classes) if name not in classes]:
        raise InputError(
            f"{sheet.name} has {quoted(strays)}, besides the classes {quoted(classes, 20)}. "
            f"Correct that, or list all with {option('classes')}."
        )
    return classes


def _with_probabilities(
    sheet: Sheet, of_class: dict[str, str], scheme: Scheme, classes: list[str], sure: np.ndarray, column: str | None
) -> np.ndarray:
    """``sure`` has the label column's answers. One stands where the probabilities are blank, or favour another."""
    columns = list(of_class.values())
    filled = (sheet.table[columns] != "").any(axis=1).to_numpy()
    given = numbers(replace(sheet, table=sheet.table[filled]), columns).set_axis(
        to_classes([*of_class], classes), axis=1
    )
    probs = given.reindex(columns=classes, fill_value=0.0).to_numpy()
    totals = probs.sum(axis=1, keepdims=True) if scheme.sums_to_one else np.ones((len(probs), 1))
    if (wrong := ((probs < 0) | (probs > 1 + ROUNDING) | (np.abs(totals - 1) > ROUNDING + 1e-9)).any(axis=1)).any():
        fix = f"They must sum to 1, unless each class stands alone, as with {option('scheme', MULTILABEL.name)}."
        raise InputError(
            f"{sheet.place(given.index[wrong.argmax()])}: {quoted(probs[wrong.argmax()], 5)} are not probabilities of "
            f"{quoted(classes)}. {fix if scheme.sums_to_one else 'Each must lie from 0 to 1.'}"
        )
    probs, stated = (probs / totals).clip(max=1), sure[filled]
    if scheme.sums_to_one:
        differs = stated.any(axis=1) & ((probs * stated).sum(axis=1) < probs.max(axis=1) - 1e-6)
        differs = np.tile(differs[:, None], len(classes))
    else:
        differs = np.abs(stated - probs) > 0.5 + 1e-6
    if corrected := differs.any(axis=1).sum():
        warn(Note("labels_corrected", file=sheet.name, items=corrected, column=column))
    sure[filled] = np.where(differs, stated, probs)
    return sure
