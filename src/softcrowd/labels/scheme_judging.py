"""Score results of any scheme against gold. A table of `labels` or `predict` shows its scheme by its columns."""

from typing import Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown
from softcrowd.evaluation.metrics import METRICS
from softcrowd.ids import texts
from softcrowd.labels.gather import is_path, source_name
from softcrowd.labels.given import ROUNDING
from softcrowd.labels.judging import probability_table
from softcrowd.readers.keyed import read_sheet, unguarded
from softcrowd.readers.known import known_answers, known_ticks
from softcrowd.readers.nesting import with_raw_as_text
from softcrowd.readers.votes import Votes
from softcrowd.schemes.multilabel import MULTILABEL
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.ordinal import ORDINAL
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import SPANS

_TOKEN_COLUMNS = ["sentence", "position", "token"]


def scheme_of(result: Any, named: str | None) -> Scheme:
    """The one that is ``named``, or else that which the result's attrs or columns show."""
    table = with_raw_as_text(read_sheet(result)).table if is_path(result) else result
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame()
    columns = texts(table.columns)
    if columns[:1] == ["question"] and "label" in columns:
        raise InputError(
            f"{source_name(result, 'The table')} has the questions {quoted(table['question'].unique())}. Score one "
            f"at a time, from a result that was made with {option('label')}."
        )
    if named := named or table.attrs.get("scheme"):
        if str(named) not in SCHEMES:
            raise InputError(f"{option('scheme')}: {unknown('scheme', named, SCHEMES)}")
        return SCHEMES[str(named)]
    shares = [column for column in columns if column.startswith("p_")]
    if columns[:3] == _TOKEN_COLUMNS:
        return SPANS
    if columns[1:3] == ["label", "sd"]:
        return NUMERIC
    if shares and columns[columns.index(shares[-1]) + 1 :][:1] == ["mean"]:
        return ORDINAL
    if shares and "label" in columns and "tie" not in columns:
        totals = table[shares].apply(pd.to_numeric, errors="coerce").sum(axis=1)
        if table["label"].map(str).str.fullmatch(r"\[.*\]").all() or ((totals - 1).abs() > ROUNDING).any():
            return MULTILABEL
    return SINGLE


def scheme_scores(result: Any, gold: Any, scheme: Scheme, smoothing: float) -> dict[str, float]:
    """For the schemes whose answer is not one class."""
    table = _as_table(result)
    if not scheme.has_classes:
        return _errors(table, gold, scheme)
    if scheme.of_tokens:
        table = _by_token(table)
    words = table.get("token")
    probs = probability_table(table, scheme, source_name(result, "probabilities"))
    classes, items = list(probs), pd.DataFrame({"item": probs.index})
    if probs.index.has_duplicates:
        raise InputError(f"The probabilities repeat item {probs.index[probs.index.duplicated()][0]!r}. Give each once.")
    soft = (1 - smoothing) * probs.to_numpy() + smoothing / (len(classes) if scheme.sums_to_one else 2)
    if not scheme.of_tokens:
        return _tick_scores(soft, _known(items, classes, scheme, gold), classes, scheme)
    if classes != scheme.classes([name[2:] for name in classes[1::2]]):
        raise InputError(f"The columns {quoted(classes)} are not tags. Give O, then B- and I- of each type.")
    parts = items["item"].str.rpartition(":")
    items = items.assign(sentence=parts[0], position=parts[2], token=None if words is None else texts(words))
    codes = scheme.codes(_known(items, classes, scheme, gold)["gold"], classes)
    made = scheme.known_predictions(scheme.logits(soft), codes, classes, pd.factorize(parts[0])[0])
    return {name: METRICS[name].function(made) for name in scheme.metrics}


def _as_table(result: Any) -> pd.DataFrame:
    if is_path(result):
        return read_sheet(result).table.map(unguarded).rename(columns=unguarded)
    if isinstance(result, pd.DataFrame) or np.ndim(np.array(result, dtype=object)) == 2:
        return pd.DataFrame(result)
    raise InputError("probabilities must have a row an item: a DataFrame, a path or a 2-d array.")


def _by_token(table: pd.DataFrame) -> pd.DataFrame:
    """With item ids, and without the tokens that have no label."""
    if not set(_TOKEN_COLUMNS) <= set(table):
        if not all(":" in one for one in texts(table.index)):
            raise InputError("Spans need each token's sentence. Pass what predict_proba or soft_labels returned.")
        return table
    ids = [f"{one}:{place}" for one, place in zip(texts(table["sentence"]), texts(table["position"]), strict=True)]
    shares = table.filter(regex="^p_")
    return table.assign(item=ids)[(shares.notna() & (shares != "")).any(axis=1)]


def _known(items: pd.DataFrame, classes: list[str], scheme: Scheme, gold: Any) -> pd.DataFrame:
    """The gold in the order of the ``items``. A list or an array is in that order already."""
    ids = items["item"]
    if isinstance(gold, np.ndarray | list | tuple):
        gold = _by_position(gold, ids, classes, scheme)
    none = pd.DataFrame(columns=["item", "annotator", "label", "gold"], dtype="str")
    votes = Votes(
        none.assign(item=ids), items, none[["item", "gold"]], classes, "", ["the result"], False, scheme=scheme
    )
    known = known_answers(votes, gold)
    if known.empty:
        raise InputError(f"{source_name(gold, 'gold')} has no answers. Give those of some items.")
    return known.set_index("item").reindex(ids)


def _by_position(gold: Any, ids: pd.Series, classes: list[str], scheme: Scheme) -> pd.Series:
    """Tags may come as a list a sentence, and ticks as a table of 0 and 1."""
    answers = list(gold)
    if scheme.of_tokens and all(map(pd.api.types.is_list_like, answers)):
        answers = [tag for sentence in answers for tag in sentence]
    elif scheme.has_classes and all(np.shape(row) == (len(classes),) and set(row) <= {0, 1} for row in answers):
        answers = [[name for name, on in zip(classes, row, strict=True) if on] for row in answers]
    if len(answers) != len(ids):
        raise InputError(f"gold has {len(answers):,} answers. Give one for each of the {len(ids):,} items.")
    return pd.Series(answers, ids, dtype=object)


def _tick_scores(soft: np.ndarray, known: pd.DataFrame, classes: list[str], scheme: Scheme) -> dict[str, float]:
    """Gold may speak of only some classes of an item, so each class is scored on its own items, then averaged."""
    truth = np.nan_to_num(known_ticks(known.fillna(""), classes), nan=-1).astype(int)
    by_class = {}
    for column, name in enumerate(classes):
        if (truth[:, column] >= 0).any():
            logits, codes = scheme.logits(soft[:, [column]]), truth[:, [column]]
            made = scheme.known_predictions(logits, codes, [name], np.arange(len(soft)))
            by_class[name] = {one: METRICS[one].function(made) for one in ("nll", "ece")}
            by_class[name] |= scheme.class_scores(made, [name])[name]
    scores = pd.DataFrame(by_class).reindex(list(scheme.metrics))
    each = {f"{metric}_{name}": scores.loc[metric, name] for metric in ("f1", "cll") for name in scores}
    return {**scores.mean(axis=1).to_dict(), **each}


def _errors(table: pd.DataFrame, gold: Any, scheme: Scheme) -> dict[str, float]:
    estimate = pd.to_numeric(table["label"], errors="coerce") if "label" in table else None
    if estimate is None or estimate.isna().any():
        raise InputError("Numeric results need a column label, with a number for each item.")
    items = pd.DataFrame({"item": texts(table.get("item", table.index))})
    errors = estimate.to_numpy(float) - _known(items, [], scheme, gold)["gold"].to_numpy(float, na_value=np.nan)
    return {"rmse": float(np.sqrt(np.nanmean(errors**2))), "mae": float(np.nanmean(np.abs(errors)))}
