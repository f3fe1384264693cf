"""The public functions. They join the stages, and import the slow ones only when called."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from softcrowd.callers import option
from softcrowd.curation.audit import Audit, audit_crowd
from softcrowd.curation.questions import Audits, audit_choices, audit_votes
from softcrowd.errors import InputError, unknown
from softcrowd.files import PathLike
from softcrowd.ids import positions
from softcrowd.labels.comparison import compare_methods
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import (
    GoldSource,
    VotesSource,
    as_questions,
    as_votes,
    check_seed,
    crowd_of,
    default_method,
    gather,
    is_bare,
)
from softcrowd.labels.judging import gold_scores, mean_tvd, probability_table
from softcrowd.labels.registry import estimate, uses_content
from softcrowd.labels.results import labels_by_question, labels_of_crowd, one_table, span_questions, spans_by_question
from softcrowd.labels.scheme_judging import scheme_of, scheme_scores
from softcrowd.labels.unvoted import label_frame
from softcrowd.progress import shown
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.inputs import ItemsSource
from softcrowd.readers.questions import Questions
from softcrowd.readers.votes import Votes
from softcrowd.schemes.single import SINGLE

if TYPE_CHECKING:
    from softcrowd.training.model import Model


def read_votes(source: VotesSource, **options: Any) -> Votes | Questions:
    """Read an annotation tool's export, or any table of votes.

    ``source`` is a path, a DataFrame, or a list of them for several rounds. The ``options`` are the reading flags
    of ``softcrowd labels`` as keywords, such as ``label="tone"`` or ``keep_repeats=True``. The result has the
    DataFrames ``votes``, ``items`` and ``gold``, the ``classes``, and a ``summary`` of how it was read.
    For several questions, it maps each question's name to such a result.

    Examples
    --------
    >>> wide = pd.DataFrame({"id": [1, 2], "text": ["Good.", "Bad."], "a": ["yes", "no"], "b": ["yes", "no"]})
    >>> read = read_votes(wide)
    >>> len(read.votes), list(read.items), read.classes
    (4, ['item', 'text'], ['no', 'yes'])
    """
    return as_questions(source, options)


def soft_labels(
    votes: VotesSource,
    method: str | None = None,
    *,
    classes: Iterable[object] | None = None,
    engine: str = "native",
    seed: int = 0,
    gold: GoldSource | None = None,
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
        ``standard``, ``softmax``, ``wawa``, ``zbs``, ``ds``, ``glad``, ``mace``, their mean ``agg``, the
        mean of some (``ds+glad``), the one-hot ``majority``, ``ebcc``, ``bwa``, our own ``calibrated``, or
        ``joint`` and ``crowdlab``, which also read the items. By default ``agg``. The other schemes default to
        their own: ``graded`` (ordinal), ``robust`` (numeric), ``ticks`` (multi-label) and ``segments`` (spans).
    classes
        All classes, in order; ties go to the first. By default the labels seen, in natural order.
    engine
        ``native``, or ``crowdkit`` for the library that the paper used.
    seed
        Draws the random starts of ``mace``.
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
        Those of ``read_votes``, such as ``scheme``.

    Returns
    -------
    A frame of shape (items, classes), indexed by item id in natural order. Each row sums to 1.
    With content, items without votes get a model's label, and ``attrs["from_model"]`` lists them.
    Numbers, ticks, spans and several questions have no such rows, and give the table of ``softcrowd labels``.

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
    check_seed(seed)
    if output not in (None, "table", "spans"):
        raise InputError(unknown("output", output, ("table", "spans")))
    options, given = {"classes": classes, **options}, {"items": items, "model": model, "columns": columns}
    asked = content or _any_given(given)
    if uses_content(method, asked=asked, has_probs=probs is not None):
        assert method
        crowd, _ = _gather_with_content(votes, gold, probs, options, {**given, "device": device}, method, seed)
    elif is_bare(votes, options):
        crowd, _ = gather(votes, gold, probs, options)
    else:
        read, declared = as_questions(votes, options), classes is not None
        if output == "spans":
            span_questions(read)
        if isinstance(read, Questions) or not read.scheme.picks_one:
            results = labels_by_question(read, gold, method, probs=probs, declared=declared, engine=engine, seed=seed)
            return one_table(spans_by_question(read, results) if output == "spans" else results)
        crowd = crowd_of(read, gold, probs, declared=declared)
    if output == "spans":
        raise InputError(f"These votes are single choices, so there are no spans. Pass {option('scheme', 'spans')}.")
    if method in (None, SINGLE.labels_method):
        method = default_method(crowd, method or crowd.scheme.labels_method)
    assert method
    if output == "table":
        return labels_of_crowd(crowd, method, engine=engine, seed=seed).table
    return label_frame(crowd, estimate(crowd, method, engine=engine, seed=seed))


def _any_given(arguments: Mapping[str, Any]) -> bool:
    return any(value is not None for value in arguments.values())


def _gather_with_content(
    votes: VotesSource,
    gold: GoldSource | None,
    probs: Source | None,
    options: Mapping[str, Any],
    content: Mapping[str, Any],
    method: str,
    seed: int,
) -> tuple[Crowd, pd.DataFrame]:
    from softcrowd.training.content import content_options, gather_with_content

    found = gather_with_content(votes, gold, probs, options, content_options(**content), method, seed)
    return found.crowd, found.table


def audit(
    votes: VotesSource,
    *,
    classes: Iterable[object] | None = None,
    gold: GoldSource | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    candidates: Iterable[object] | str | None = None,
    epsilon: float | None = None,
    since: PathLike | Audit | Audits | None = None,
    **options: Any,
) -> Audit | Audits:
    """Say which annotators to distrust and which items to relabel.

    The arguments are those of ``soft_labels``. A ``seconds`` column in ``votes`` gives each annotator's median time.
    With ``content``, which ``items``, ``model`` and ``columns`` imply, a model of the items is one more witness.
    Several questions give a mapping from each to its audit, whose table ``across`` has a row an annotator.

    Parameters
    ----------
    candidates
        Annotators that are models. They are left out of the audit, and its table ``candidates`` says whether each
        can replace the people.
    epsilon
        How far a candidate's share of wins may trail a person's. By default 0.1.
    since
        An earlier audit, or its folder. The result's ``changes`` compares this one with it.

    Examples
    --------
    >>> votes = pd.DataFrame({"item": [1, 1, 2, 2], "annotator": ["a", "b"] * 2, "label": ["x", "x", "y", "y"]})
    >>> audit(votes).annotators["votes"].tolist()
    [2, 2]
    >>> more = pd.DataFrame({"item": [3, 3], "annotator": ["a", "b"], "label": ["x", "x"]})
    >>> audit(pd.concat([votes, more]), since=audit(votes)).changes.items[["item", "change"]].to_numpy().tolist()
    [['3', 'new']]
    >>> rows = [(n, who, "x" if who == "model" else "xy"[n % 2]) for n in range(40) for who in ("a", "b", "c", "model")]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> audit(votes, candidates="model").candidates[["advantage", "passes"]].to_numpy().tolist()
    [[0.5, False]]
    """
    from softcrowd.curation.follow_up import FollowUp, votes_of_frame

    check_seed(seed)
    follow_up, declared = FollowUp(candidates, epsilon, since, options.get("label")), classes is not None
    options, given = {"classes": classes, **options}, {"items": items, "model": model, "columns": columns}
    wanted = {**given, "device": device} if content or _any_given(given) else None
    if is_bare(votes, options):
        if not follow_up:
            return _audit_frame(votes, gold, probs, options, wanted, seed)
        read: Votes | Questions = votes_of_frame(votes, classes)
        people = follow_up.people(read, declared=declared)
        found: Audit | Audits = _audit_frame(follow_up.people_rows(votes), gold, probs, options, wanted, seed)
    else:
        read = as_votes(votes, options) if wanted else as_questions(votes, options)
        people = follow_up.people(read, declared=declared)
        if wanted and isinstance(people, Votes):
            crowd, _ = _gather_with_content(people, gold, probs, {"classes": classes}, wanted, "joint", seed)
            found = audit_choices(people, crowd, seed)
        else:
            found = audit_votes(people, gold, probs, seed=seed, declared=declared)
    return follow_up.added_to(found, read, people, probs, seed)


def _audit_frame(
    votes: pd.DataFrame,
    gold: GoldSource | None,
    probs: Source | None,
    options: Mapping[str, Any],
    content: Mapping[str, Any] | None,
    seed: int,
) -> Audit:
    if content is None:
        return audit_crowd(*gather(votes, gold, probs, options), seed=seed)
    return audit_crowd(*_gather_with_content(votes, gold, probs, options, content, "joint", seed), seed=seed)


def next_votes(
    votes: VotesSource,
    budget: int,
    *,
    classes: Iterable[object] | None = None,
    gold: GoldSource | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """List the votes that are worth buying, at most ``budget`` of them, the most useful first.

    The other arguments are those of ``audit``. Items that the content or ``probs`` have, and the votes do not, are
    weighed against the voted ones.

    Returns
    -------
    A frame with a row a vote: ``item``, ``annotator`` and ``reason``. An item may have several rows. The annotator is
    "" where someone new is needed. ``attrs["notes"]`` says what the votes should gain, and what fewer would have cost.

    Examples
    --------
    >>> rows = [(n, who, "odd" if n % 2 else "even") for n in range(20) for who in "abc"]
    >>> votes = pd.DataFrame([*rows, (20, "a", "odd"), (20, "b", "even")], columns=["item", "annotator", "label"])
    >>> next_votes(votes, 1)[["item", "annotator"]].to_numpy().tolist()
    [[20, 'c']]
    """
    from softcrowd.curation.buying.plan import check_budget, plan
    from softcrowd.curation.buying.questions import needs_of_crowd, needs_of_source

    check_seed(seed)
    check_budget(budget)
    options, given = {"classes": classes, **options}, {"items": items, "model": model, "columns": columns}
    if not (content or _any_given(given)):
        return plan(needs_of_source(votes, gold, probs, options, seed), budget, seed)
    read = votes if is_bare(votes, options) else as_votes(votes, options)
    options = options if read is votes else {"classes": classes}
    crowd, _ = _gather_with_content(read, gold, probs, options, {**given, "device": device}, "joint", seed)
    return plan({"": needs_of_crowd(crowd, read, gold, probs, seed)}, budget, seed)


def compare(
    votes: VotesSource,
    gold: GoldSource | None = None,
    *,
    classes: Iterable[object] | None = None,
    probs: Source | None = None,
    seed: int = 0,
    content: bool = False,
    items: ItemsSource | None = None,
    model: PathLike | None = None,
    columns: Mapping[str, Any] | None = None,
    device: str = "auto",
    **options: Any,
) -> pd.DataFrame:
    """Score every labelling method on the ``gold``, which none of them sees, and recommend one.

    The arguments are those of ``audit``. With ``content`` or ``probs``, ``joint`` and ``crowdlab`` take part.

    Returns
    -------
    A frame indexed by method, the most accurate first. One row is ``recommended``. Each of ``accuracy``, ``f1``,
    ``nll`` and ``ece`` has a ``_difference`` from ``calibrated``, with a 95% interval from ``_low`` to ``_high``.
    ``attrs["recommended"]`` is the method's name, and ``attrs["notes"]`` has the reason and any caveats.

    Examples
    --------
    >>> rows = [(n, who, "odd" if n % 2 else "even") for n in range(20) for who in "abc"]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> table = compare(votes, {0: "even", 1: "odd", 2: "even", 3: "even"})
    >>> table.attrs["recommended"], float(table.loc["majority", "accuracy"])
    ('calibrated', 0.75)
    """
    from softcrowd.training.comparing import crowd_to_compare
    from softcrowd.training.content import content_options
    from softcrowd.training.model import QUIET_SECONDS

    check_seed(seed)
    options, given = {"classes": classes, **options}, {"items": items, "model": model, "columns": columns}
    wanted = content_options(items, model, columns, device=device) if content or _any_given(given) else None
    crowd = crowd_to_compare(votes, gold, probs, options, wanted)
    with shown(QUIET_SECONDS) as progress:
        return compare_methods(crowd, seed, progress).to_frame()


def fit(
    votes: VotesSource,
    items: ItemsSource | None = None,
    *,
    gold: GoldSource | None = None,
    method: str | None = None,
    model: PathLike | None = None,
    trainer: str = "frozen",
    columns: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    probs: Source | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    piece_size: int | None = None,
    **options: Any,
) -> "Model":
    """Train a calibrated model on the votes. It needs no test set.

    Parameters
    ----------
    votes, gold, probs, seed, options
        As for ``soft_labels``. Gold also sets the temperature, and an item with gold needs no votes.
    items
        The inputs, unless the votes carry them: a path or a DataFrame with an id column, a Series or dict by id,
        or a list or array in which item n is row n. Texts, pairs, words, images or numeric features.
    method
        The labelling method. By default ``calibrated``, or the scheme's own.
    model
        A Hugging Face name, ``name@revision`` or a local folder. Numeric features take none.
    trainer
        ``frozen`` fits a linear head on the model's features, and ``finetune`` trains the whole model.
    columns
        The items' columns by role, where their names are not the usual ones: ``{"text": "body"}``.
    settings
        ``max_length`` in tokens, and for ``finetune`` the keys of that section of a study's config.
    device, precision, piece_size
        As in a study's ``hardware`` section.

    Examples
    --------
    >>> heat = np.linspace(-1, 1, 60)
    >>> rows = [(n, who, heat[n] > 0) for n in range(60) for who in "abc"]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> model = fit(votes, pd.DataFrame({"heat": heat}))
    >>> model.predict([[0.8], [-0.5]]).tolist()
    [True, False]
    """
    from softcrowd.training.fitting import Recipe, compute_of, fit_model
    from softcrowd.training.labelled import labelled_task
    from softcrowd.training.model import QUIET_SECONDS

    check_seed(seed)
    recipe = Recipe.of(trainer, model, settings or {}, compute_of(device, precision, piece_size))
    read = as_votes(votes, options)
    data = labelled_task(
        read, items, gold, probs, columns or {}, method=method, seed=seed, options=options, encoding=recipe.encoding
    )
    with shown(QUIET_SECONDS) as progress:
        fitted = fit_model(data, recipe, seed, progress)
    if isinstance(votes, pd.DataFrame) and read.scheme.picks_one:
        fitted.description.class_values = _class_values(votes, data.task.classes)
    return fitted


def _class_values(votes: pd.DataFrame, classes: list[str]) -> list[Any] | None:
    """Labels that were numbers or booleans stay so, or comparing them with predictions would always be false."""
    labels = votes.get("label")
    if not isinstance(labels, pd.Series):
        return None
    values = pd.Series(labels.dropna().tolist()).drop_duplicates()
    places = positions(classes, values)
    return values.iloc[places].tolist() if values.dtype.kind in "biuf" and (places >= 0).all() else None


def load(
    folder: PathLike, *, device: str = "auto", precision: str = "float32", piece_size: int | None = None
) -> "Model":
    """Open a model that ``fit``, ``softcrowd fit`` or a study saved.

    Examples
    --------
    >>> import tempfile
    >>> rows = [(n, who, "hot" if n >= 30 else "cold") for n in range(60) for who in "ab"]
    >>> votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit(votes, np.arange(60.0)[:, None]).save(folder)
    ...     load(folder).predict([[55]]).tolist()
    ['hot']
    """
    from softcrowd.training.fitting import compute_of, load_model

    return load_model(folder, compute_of(device, precision, piece_size))


def evaluate(
    probabilities: Source | np.ndarray,
    gold: GoldSource | Iterable[object] | None = None,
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
        return pd.Series(scheme_scores(probabilities, gold, form, smoothing), dtype=float)
    table, scores = probability_table(probabilities), {}
    if gold is not None:
        scores = gold_scores(table, gold, smoothing, form, by_position=isinstance(probabilities, np.ndarray | list))
    if votes is not None:
        scores["tvd"] = mean_tvd(table, gather(votes, None, None, {})[0])
    return pd.Series(scores, dtype=float)
