"""Soft labels, for Python and for `softcrowd labels`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.api.given import Given
from softcrowd.api.request import Request, VotesSource
from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.files import PathLike
from softcrowd.ids import among
from softcrowd.labels.averages import members
from softcrowd.labels.estimate import Labels, estimate
from softcrowd.labels.registry import check_names, methods_for, needs_features, needs_model
from softcrowd.labels.table import frame_of, has_group_columns, one_table, table_of
from softcrowd.notes import Note
from softcrowd.question import OPINIONS, TRUTH, Question, for_each
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource
from softcrowd.schemes.spans import span_table


def soft_labels(
    votes: VotesSource,
    method: str | None = None,
    *,
    classes: Iterable[object] | None = None,
    engine: str = "native",
    seed: int = 0,
    gold: Gold | None = None,
    probs: Source | None = None,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    output: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Turn votes into a probability distribution over the classes for each item.

    Parameters
    ----------
    votes
        A path, what ``read_votes`` returns, or a DataFrame of item, annotator, label (or task, worker, label).
        A missing label is no vote. Of an annotator's repeated votes on an item, the last counts.
    method
        By default ``calibrated``, or the scheme's own: ``graded`` (ordinal), ``robust`` (numeric), ``ticks``
        (multi-label) or ``segments`` (spans). The others are ``standard``, ``softmax``, ``wawa``, ``zbs``, ``ds``,
        ``glad``, ``mace``, their mean ``agg``, the mean of some (``ds+glad``), the one-hot ``majority``, ``ebcc``,
        ``bwa``, and ``joint`` and ``crowdlab``, which also read the items.
    classes
        All classes, in order; ties go to the first. By default the labels seen, in natural order.
    engine
        ``native``, or ``crowdkit`` for the library that the paper used.
    seed
        Draws the random starts of ``mace`` and ``ebcc``.
    gold
        Known classes by item id. They replace those items' labels, and anchor the annotators' estimates.
    probs
        A model's held-out probabilities, indexed by item id with a column a class. ``joint`` and
        ``crowdlab`` use them in place of the items' content.
    content
        Gives ``crowdlab`` a model of the items, as ``joint`` has. ``items``, ``model`` and ``columns`` imply it.
    items, model, columns, device
        The content for ``joint`` and ``crowdlab``, as for ``fit``. By default, the inputs that the votes carry.
    output
        ``table`` gives the table of ``softcrowd labels`` for any scheme, and ``spans`` a row a span.
    options
        Those of ``read_votes``, such as ``scheme``, and these. ``target="opinions"`` gives the chance that a new
        annotator says each answer, and ``roster`` then adds each group's. ``candidates`` names the annotators that
        are models, which learn from the people as from gold. ``exclude`` names those to leave out.

    Returns
    -------
    A frame of shape (items, classes), indexed by item id in natural order. Each row sums to 1.
    With content, items without votes get a model's label, and ``attrs["from_model"]`` lists them.
    Numbers, ticks, spans, groups and several questions have no such rows, and give the table of ``softcrowd labels``.

    Raises
    ------
    InputError
        With the cause and the fix, when the votes or an argument cannot be used.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [1, 1, 2], "annotator": ["a", "b", "a"], "label": ["cat", "dog", "dog"]})
    >>> soft_labels(votes, "standard").loc[1].to_dict()
    {'cat': 0.5, 'dog': 0.5}
    >>> votes["label"] = [["cat", "dog"], ["dog"], []]
    >>> soft_labels(votes, "standard", scheme="multilabel")[["label", "p_cat"]].to_numpy().tolist()
    [[['dog'], 0.5], [[], 0.0]]
    """
    if output not in (None, "table", "spans"):
        raise InputError(unknown("output", output, ("table", "spans")))
    request = Request(votes, {"classes": classes, **options}, gold, probs, seed, content, items, model, columns, device)
    found = labels_of(request, method, engine, spans=output == "spans")
    if output or "" not in found or not found[""].question.scheme.picks_one or has_group_columns(found[""]):
        tables = tables_of(found)
        return one_table(spans_of(found, tables) if output == "spans" else tables)
    frame, given = frame_of(found[""]), Given(request, {"": found[""].question})
    frame.index, frame.columns = given.typed("item", frame.index), given.typed("label", frame.columns)
    if "from_model" in frame.attrs:
        frame.attrs["from_model"] = given.typed("item", frame.attrs["from_model"]).tolist()
    return frame


def labels_of(request: Request, method: str | None, engine: str, *, spans: bool = False) -> dict[str, Labels]:
    """By question. Of several, each that the ``method`` does not suit gets its own default. Some may need ``spans``."""
    check_names(method or "calibrated", engine)
    method = method or (OPINIONS if request.target == OPINIONS else None)
    takes_model = method is not None and (method == OPINIONS or needs_model(method))
    if request.probs is not None and not takes_model:
        warn(Note("unused_probs", method=method or "the default"))
        request = replace(request, probs=None)
    if request.asks_for_content and not takes_model:
        warn(Note("unused_content", method=method) if method else Note("default_ignores_content"))
    always_reads = request.probs is None and method is not None and any(map(needs_features, members(method)))
    by_model = takes_model and (request.asks_for_content or always_reads)
    read = request.read(by_model=by_model)
    if spans and not any(one.scheme.of_tokens for one in read.values()):
        raise InputError(
            f"These votes have the scheme {quoted({one.scheme.name: 0 for one in read.values()})}, so there are no "
            f"spans to write. If they are tags, pass {option('scheme', 'spans')}."
        )
    methods = _methods(read, method)

    def labelled(name: str, question: Question) -> Labels:
        if question.groups and question.target == TRUTH:
            warn(Note("groups_need_opinions"))
        if question.target == TRUTH and _is_all_gold(question) and not _is_all_gold(read[name]):
            warn(Note("given_gold_everywhere"))
        labels = estimate(question, methods[name], engine=engine, seed=request.seed)
        for note in labels.notes:
            warn(note)
        return labels

    return for_each(request.completed(read, method if by_model else None), labelled)


def _is_all_gold(question: Question) -> bool:
    return len(question.gold) > 1 and bool(among(question.coded.items, question.gold["item"]).all())


def _methods(questions: Mapping[str, Question], method: str | None) -> dict[str, str | None]:
    parts = set(members(method)) if method else set()
    unsuited = [name for name, one in questions.items() if not parts <= set(methods_for(one.scheme))]
    if len(unsuited) in (0, len(questions)):
        return dict.fromkeys(questions, method)
    warn(Note("unsuited_method", method=method, names=unsuited))
    return {name: None if name in unsuited else method for name in questions}


def tables_of(found: Mapping[str, Labels]) -> dict[str, pd.DataFrame]:
    return for_each(found, lambda _, labels: table_of(labels))


def spans_of(found: Mapping[str, Labels], tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """A row a span, for the questions that ask for those. Their ``tables`` may have lost whole sentences."""
    questions = {name: labels.question for name, labels in found.items()}
    return {name: span_table(tables[name], one.rows) for name, one in questions.items() if one.scheme.of_tokens}
