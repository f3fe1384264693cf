"""One result, lined up with the gold and the votes, as the terms of its metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from softcrowd.api.request import VotesSource, of_choices, read_question
from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.evaluation.metrics import (
    LEAST_PROBABILITY,
    SMOOTHING,
    Predictions,
    ranked_errors,
    steps_off,
    tvd,
)
from softcrowd.evaluation.scores import (
    Score,
    average,
    macro_f1,
    mean_of,
    of_class,
    of_labels,
    of_probabilities,
    root_of,
)
from softcrowd.files import source_name
from softcrowd.ids import among, positions, texts
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.notes import Note
from softcrowd.question import Question
from softcrowd.readers.gold import read_gold
from softcrowd.readers.predictions import choices_of, without_groups
from softcrowd.readers.results import by_token, probability_table, result_table, scheme_of
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE


@dataclass(frozen=True)
class Scored:
    """The terms have a row for each of the ``ids``. ``details`` and their ``caveats`` are for the table alone.

    Rows with the same one of the ``subjects``, as the tokens of a sentence, are never drawn apart.
    """

    ids: pd.Index
    scores: dict[str, Score]
    details: dict[str, Score] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    subjects: pd.Index | None = None


def scored(result: Any, gold: Any, votes: VotesSource | None, smoothing: float, named: str | None) -> Scored:
    if gold is None and votes is None:
        raise InputError(f"There is nothing to score against. Pass {option('gold')}, or {option('votes')}.")
    if not 0 <= smoothing < 1:
        raise InputError(f"smoothing must be at least 0 and under 1, not {smoothing!r}.")
    name, result = source_name(result, "probabilities"), without_groups(result)
    scheme = scheme_of(result, named)
    if not scheme.picks_one:
        if votes is not None:
            raise InputError(
                f"Results of the scheme {scheme.name!r} are scored against gold. Leave out {option('votes')}."
            )
        return _scheme_scores(result, gold, scheme, smoothing)
    table, are_labels = choices_of(result, scheme, name)
    scores, details, caveats = dict[str, Score](), dict[str, Score](), []
    if gold is not None:
        rows, table, truth = _gold_rows(
            table, gold, scheme, are_labels, by_position=isinstance(result, np.ndarray | list)
        )
        found = _gold_scores(_smoothed(table.to_numpy()[rows], smoothing), truth, list(table), scheme, are_labels)
        scores, details = ({name: one.placed(rows, len(table)) for name, one in part.items()} for part in found)
    if votes is not None:
        rows, probs, shares = _vote_rows(table, crowd_of(of_choices(read_question(votes, {}), option("votes"))))
        scores["tvd"] = mean_of(tvd(probs, shares)).placed(rows, len(table))
        if not are_labels:
            if not smoothing and (impossible := ((probs == 0) & (shares > 0)).any(axis=1).sum()):
                caveats.append(Note("impossible_votes", items=impossible, least=LEAST_PROBABILITY, smoothing=SMOOTHING))
            surprise = -(shares * np.log(_smoothed(probs, smoothing).clip(LEAST_PROBABILITY))).sum(axis=1)
            details["cross_entropy"] = mean_of(surprise).placed(rows, len(table))
    return Scored(table.index, scores, details, caveats)


def _smoothed(probs: np.ndarray, smoothing: float) -> np.ndarray:
    return (1 - smoothing) * probs + smoothing / probs.shape[1]


def _gold_scores(
    probs: np.ndarray, gold: np.ndarray, classes: list[str], scheme: Scheme, are_labels: bool
) -> tuple[dict[str, Score], dict[str, Score]]:
    made = Predictions.from_probabilities(probs, gold)
    scores = of_labels(made.labels, gold, len(classes)) | {"mae": mean_of(steps_off(made))}
    if not are_labels:
        if impossible := (probs[np.arange(len(gold)), gold] == 0).sum():
            warn(Note("impossible_gold", items=impossible, least=LEAST_PROBABILITY, smoothing=SMOOTHING))
        scores |= of_probabilities(made) | {"rps": mean_of(ranked_errors(made))}
    by_class = {name: of_class(made.labels == number, gold == number) for number, name in enumerate(classes)}
    return {name: scores[name] for name in scheme.metrics if name in scores}, _flat(by_class, "precision", "recall")


def _flat(by_class: Mapping[str, Mapping[str, Score]], *metrics: str) -> dict[str, Score]:
    return {f"{metric}_{name}": scores[metric] for metric in metrics for name, scores in by_class.items()}


def _gold_rows(
    table: pd.DataFrame, gold: Any, scheme: Scheme, are_labels: bool, *, by_position: bool
) -> tuple[np.ndarray, pd.DataFrame, np.ndarray]:
    """The rows that have gold, the table with a column for each of its classes, and its codes.

    A list or array of gold goes with the rows in order. So does any Series, ``by_position``.
    """
    ids = table.index
    if isinstance(gold, pd.DataFrame) and gold.shape[1] == 1:
        gold = gold.iloc[:, 0]
    in_order = isinstance(gold, pd.Series) and (by_position or _only_counts_rows(gold.index, table.index))
    if in_order or isinstance(gold, np.ndarray | list | tuple):
        if np.ndim(gold) != 1 or len(gold) != len(table):
            raise InputError(
                f"gold has the shape {np.shape(gold)}. Give one class for each of the {len(table):,} items."
            )
        table, gold = table.reset_index(drop=True), pd.Series(list(gold))
    name = source_name(gold, "gold")
    known = read_gold(gold, _asked(pd.DataFrame({"item": table.index}), list(table), SINGLE)).set_index("item")["gold"]
    rows = _rows(table, known.index, name)
    known, rows = known[rows >= 0].iloc[np.argsort(rows[rows >= 0])], np.sort(rows[rows >= 0])
    if are_labels:  # a class may well never be said
        table = table.reindex(columns=_in_order(scheme, [*table, *known]), fill_value=0.0)
    if scheme.is_scale and len(strays := known[~known.isin(table.columns)].unique()):
        raise InputError(
            f"{name} has {quoted(strays)}, which is not on the scale {quoted(table, 20)}. Give it a column."
        )
    table = _with_classes(table, known.unique(), name)
    return rows, table.set_axis(ids), positions(known, table.columns)


def _in_order(scheme: Scheme, names: list[str]) -> list[str]:
    try:
        return scheme.in_order(list(dict.fromkeys(names)))
    except ValueError as error:
        raise InputError(f"The steps {error}. Number them, or give a column of probabilities a step.") from None


def _only_counts_rows(index: pd.Index, ids: pd.Index) -> bool:
    """As in ``test["gold"]``, when the ids are in another column of ``test``. Some numbers may be ids by chance."""
    if index.name is not None or not pd.api.types.is_integer_dtype(index) or len(index) != len(ids):
        return False
    numbers = texts(index)
    if set(numbers) != set(ids):
        return True
    if numbers != list(ids) and index.equals(pd.RangeIndex(len(index))):
        warn(Note("index_as_ids"))
    return False


def _vote_rows(table: pd.DataFrame, crowd: Crowd) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have votes, their probabilities, and their vote shares."""
    rows = _rows(table, crowd.items, "the votes")
    table = _with_classes(table, texts(crowd.classes), "the votes")
    shares = np.zeros((len(rows), table.shape[1]))
    shares[:, positions(crowd.classes, table.columns)] = crowd.counts / crowd.item_votes[:, None]
    return rows[rows >= 0], table.to_numpy()[rows[rows >= 0]], shares[rows >= 0]


def _rows(table: pd.DataFrame, items: pd.Index, name: str) -> np.ndarray:
    if table.index.has_duplicates:
        raise InputError(f"The probabilities repeat item {table.index[table.index.duplicated()][0]!r}. Give each once.")
    rows = positions(items, table.index)
    if (rows < 0).all():
        raise InputError(
            f"No item of {name} has probabilities. Its ids look like {quoted(items[:3])}, and theirs like "
            f"{quoted(table.index[:3])}. Use the same ids in both."
        )
    if (rows < 0).any():
        warn(Note("no_probabilities", items=(rows < 0).sum(), source=name))
    return rows


def _with_classes(table: pd.DataFrame, classes: Sequence[str], name: str) -> pd.DataFrame:
    lacking = [one for one in classes if one not in table.columns]
    if len(lacking) == len(classes):
        raise InputError(
            f"The classes of {name} are {quoted(classes)}, but the probabilities' columns are {quoted(table)}. "
            "Name the columns for the classes."
        )
    if lacking:
        warn(Note("no_column_for_class", names=lacking, source=name))
    return table.reindex(columns=[*table, *lacking], fill_value=0.0)


def _scheme_scores(result: Any, gold: Any, scheme: Scheme, smoothing: float) -> Scored:
    """For the schemes whose answer is not one class."""
    table = result_table(result)
    if not scheme.has_classes:
        return _errors(table, gold, scheme)
    if scheme.of_tokens:
        table = by_token(table)
    words = table.get("token")
    probs = probability_table(table, scheme, source_name(result, "probabilities"))
    classes, items = list(probs), pd.DataFrame({"item": probs.index})
    if probs.index.has_duplicates:
        raise InputError(f"The probabilities repeat item {probs.index[probs.index.duplicated()][0]!r}. Give each once.")
    soft = (1 - smoothing) * probs.to_numpy() + smoothing / (len(classes) if scheme.sums_to_one else 2)
    if not scheme.of_tokens:
        return _tick_scores(probs.index, soft, _known(items, classes, scheme, gold), classes, scheme)
    if classes != scheme.classes([name[2:] for name in classes[1::2]]):
        raise InputError(f"The columns {quoted(classes)} are not tags. Give O, then B- and I- of each type.")
    parts = items["item"].str.rpartition(":")
    items = items.assign(sentence=parts[0], position=parts[2], token=None if words is None else texts(words))
    codes = _known(items, classes, scheme, gold)
    made = scheme.known_predictions(scheme.logits(soft), codes, classes, pd.factorize(parts[0])[0])
    rows, each = np.flatnonzero(scheme.is_known(codes)), np.arange(len(made.gold))
    f1 = macro_f1(*map(sparse.csr_array, made.matches(each, len(each))))
    scores = of_labels(made.labels, made.gold, len(classes)) | {"f1": f1} | of_probabilities(made)
    placed = {name: scores[name].placed(rows, len(items)) for name in scheme.metrics}
    return Scored(probs.index, placed, subjects=pd.Index(parts[0]))


def _asked(items: pd.DataFrame, classes: list[str], scheme: Scheme) -> Question:
    """A result's items as a question without votes, for which gold can be read."""
    return Question(pd.DataFrame(), items, classes, scheme, names=["the result"])


def _known(items: pd.DataFrame, classes: list[str], scheme: Scheme, gold: Any) -> np.ndarray:
    """The codes of the gold, in the order of the ``items``. A list or an array is in that order already."""
    ids, name, asked = items["item"], source_name(gold, "gold"), _asked(items, classes, scheme)
    known = read_gold(
        _by_position(gold, ids, classes, scheme) if isinstance(gold, np.ndarray | list | tuple) else gold, asked
    )
    if known.empty:
        raise InputError(f"{name} has no answers. Give those of some items.")
    if not among(known["item"], ids).any():
        raise InputError(
            f"{name} has none of the result's items. Its ids are like {quoted(known['item'], 3)}, and theirs like "
            f"{quoted(ids.iloc[:3])}. Give both the same ids."
        )
    return replace(asked, gold=known).gold_of(ids)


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


def _tick_scores(ids: pd.Index, soft: np.ndarray, truth: np.ndarray, classes: list[str], scheme: Scheme) -> Scored:
    """Gold may speak of only some classes of an item, so each class is scored on its own items, then averaged."""
    by_class = {}
    for column, name in enumerate(classes):
        if len(rows := np.flatnonzero(truth[:, column] >= 0)):
            logits, codes = scheme.logits(soft[:, [column]]), truth[:, [column]]
            (made,) = scheme.known_predictions(logits, codes, [name], np.arange(len(soft))).by_class()
            scores = of_probabilities(made) | of_class(made.labels == 1, made.gold == 1)
            by_class[name] = {metric: score.placed(rows, len(ids)) for metric, score in scores.items()}
    means = {metric: average([scores[metric] for scores in by_class.values()]) for metric in scheme.metrics}
    return Scored(ids, means | _flat(by_class, "f1", "cll"), _flat(by_class, "precision", "recall"))


def _errors(table: pd.DataFrame, gold: Any, scheme: Scheme) -> Scored:
    estimate = pd.to_numeric(table["label"], errors="coerce") if "label" in table else None
    if estimate is None or estimate.isna().any():
        raise InputError("Numeric results need a column label, with a number for each item.")
    items = pd.DataFrame({"item": texts(table.get("item", table.index))})
    errors = estimate.to_numpy(float) - _known(items, [], scheme, gold)
    known, errors = ~np.isnan(errors), np.nan_to_num(errors)
    scores = {"rmse": root_of(mean_of(errors**2, known)), "mae": mean_of(np.abs(errors), known)}
    return Scored(pd.Index(items["item"]), scores)
