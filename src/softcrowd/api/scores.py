"""Score any labels or predictions against gold, and against votes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.api.request import VotesSource, of_choices, read_question
from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.evaluation.metrics import LEAST_PROBABILITY, METRICS, SMOOTHING, Predictions, tvd
from softcrowd.files import source_name
from softcrowd.ids import among, positions, texts
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.notes import Note
from softcrowd.question import Question
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold, read_gold
from softcrowd.readers.results import by_token, probability_table, result_table, scheme_of
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE


def evaluate(
    probabilities: Source | np.ndarray,
    gold: Gold | Iterable[object] | None = None,
    *,
    votes: VotesSource | None = None,
    smoothing: float = 0.0,
    scheme: str | None = None,
) -> pd.Series:
    """Score probabilities: accuracy, f1, nll, cll and ece against ``gold``, and tvd against ``votes``.

    A scale adds mae and rps. Ticks get f1, nll, cll and ece as means over the classes, and each class's f1 and cll.
    For spans, f1 counts whole spans. Numeric labels get rmse and mae.

    Parameters
    ----------
    probabilities
        What ``predict_proba`` or ``soft_labels`` returns, the table or file of ``softcrowd predict`` or
        ``softcrowd labels``, or an array whose classes are numbered from 0.
    gold
        True classes by item id, as for ``soft_labels``, or a list or array in the order of the rows.
    votes
        Adds the mean total variation distance from each item's vote shares.
    smoothing
        The share of each row that is first spread evenly. The paper's Table 2 uses 0.01.
    scheme
        Needed only for probabilities that softcrowd did not make.

    Examples
    --------
    >>> probabilities = pd.DataFrame({"cat": [0.9, 0.4], "dog": [0.1, 0.6]}, index=["a", "b"])
    >>> evaluate(probabilities, {"a": "cat", "b": "cat"})[["accuracy", "nll"]].round(3).to_dict()
    {'accuracy': 0.5, 'nll': 0.511}
    """
    if gold is None and votes is None:
        raise InputError("There is nothing to score against. Pass gold, or `votes=`.")
    if not 0 <= smoothing < 1:
        raise InputError(f"smoothing must be at least 0 and under 1, not {smoothing!r}.")
    form = scheme_of(probabilities, scheme)
    if not form.picks_one:
        if votes is not None:
            raise InputError(f"Results of the scheme {form.name!r} are scored against gold. Leave out `votes=`.")
        return pd.Series(_scheme_scores(probabilities, gold, form, smoothing), dtype=float)
    table, scores = probability_table(probabilities), {}
    if gold is not None:
        scores = _gold_scores(table, gold, smoothing, form, by_position=isinstance(probabilities, np.ndarray | list))
    if votes is not None:
        scores["tvd"] = _mean_tvd(table, crowd_of(of_choices(read_question(votes, {}), option("votes"))))
    return pd.Series(scores, dtype=float)


def _gold_scores(
    table: pd.DataFrame, gold: Any, smoothing: float, scheme: Scheme, *, by_position: bool
) -> dict[str, float]:
    """A list or array of gold goes with the rows in order. So does any Series, ``by_position``."""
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
    if scheme.is_scale and len(strays := known[~known.isin(table.columns)].unique()):
        raise InputError(
            f"{name} has {quoted(strays)}, which is not on the scale {quoted(table, 20)}. Give it a column."
        )
    table = _with_classes(table, known.unique(), name)
    labels = positions(known, table.columns)
    probs = (1 - smoothing) * table.to_numpy()[rows] + smoothing / table.shape[1]
    if impossible := (probs[np.arange(len(rows)), labels] == 0).sum():
        warn(Note("impossible_gold", items=impossible, least=LEAST_PROBABILITY, smoothing=SMOOTHING))
    made = Predictions.from_probabilities(probs, labels)
    return {metric: METRICS[metric].function(made) for metric in scheme.metrics}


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


def _mean_tvd(table: pd.DataFrame, crowd: Crowd) -> float:
    """The mean total variation distance from each item's vote shares."""
    rows = _rows(table, crowd.items, "the votes")
    table = _with_classes(table, texts(crowd.classes), "the votes")
    shares = np.zeros((len(rows), table.shape[1]))
    shares[:, positions(crowd.classes, table.columns)] = crowd.counts / crowd.item_votes[:, None]
    return float(tvd(table.to_numpy()[rows[rows >= 0]], shares[rows >= 0]).mean())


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


def _scheme_scores(result: Any, gold: Any, scheme: Scheme, smoothing: float) -> dict[str, float]:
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
        return _tick_scores(soft, _known(items, classes, scheme, gold), classes, scheme)
    if classes != scheme.classes([name[2:] for name in classes[1::2]]):
        raise InputError(f"The columns {quoted(classes)} are not tags. Give O, then B- and I- of each type.")
    parts = items["item"].str.rpartition(":")
    items = items.assign(sentence=parts[0], position=parts[2], token=None if words is None else texts(words))
    codes = _known(items, classes, scheme, gold)
    made = scheme.known_predictions(scheme.logits(soft), codes, classes, pd.factorize(parts[0])[0])
    return {name: METRICS[name].function(made) for name in scheme.metrics}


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


def _tick_scores(soft: np.ndarray, truth: np.ndarray, classes: list[str], scheme: Scheme) -> dict[str, float]:
    """Gold may speak of only some classes of an item, so each class is scored on its own items, then averaged."""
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
    errors = estimate.to_numpy(float) - _known(items, [], scheme, gold)
    return {"rmse": float(np.sqrt(np.nanmean(errors**2))), "mae": float(np.nanmean(np.abs(errors)))}
