"""Training a model, opening one, and predicting on whatever a user has."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from softcrowd.api.given import by_text
from softcrowd.api.request import Request, VotesSource, warn_of_gold_everywhere, with_inputs
from softcrowd.callers import option, say
from softcrowd.errors import InputError, warn
from softcrowd.files import PathLike
from softcrowd.ids import among
from softcrowd.labels.estimate import Labels, default_method, estimate
from softcrowd.labels.registry import check_usable, needs_model
from softcrowd.notes import Note
from softcrowd.progress import Progress, shown
from softcrowd.question import OPINIONS, Question
from softcrowd.readers import names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.given_labels import read_given_labels
from softcrowd.readers.gold import Gold
from softcrowd.readers.inputs import ItemsSource, ids_as_given, new_items
from softcrowd.readers.item_answers import question_items
from softcrowd.readers.items import ItemTable
from softcrowd.readers.new_tokens import TOKEN_COLUMNS, new_tokens
from softcrowd.readers.options import from_keywords
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.single import SINGLE
from softcrowd.schemes.spans import span_table
from softcrowd.training import model as training
from softcrowd.training.card import summary
from softcrowd.training.deciding import threshold_for
from softcrowd.training.description import GIVEN
from softcrowd.training.exporting import export_model
from softcrowd.training.fitting import Recipe, compute_of, fit_model, load_model
from softcrowd.training.labelled import is_labelled, labelled_task, learnable

_OF_ANNOTATORS = ("exclude", "roster", "candidates")


class Model:
    """What ``fit`` and ``load`` return.

    Its public parts are ``predict_proba``, ``predict``, ``predict_spans``, ``save``, ``export``, ``classes``,
    ``temperature``, ``scores`` and ``held_out``. Printing it gives a summary.
    """

    def __init__(self, trained: training.Model) -> None:
        self.trained, self.description, self.scheme = trained, trained.description, trained.scheme

    @property
    def classes(self) -> list[Any]:
        return list(self.description.class_values or self.description.classes)

    @property
    def temperature(self) -> float:
        return self.description.temperature

    @property
    def scores(self) -> pd.DataFrame:
        """The held-out scores, indexed by what they are ``against`` (gold, votes) and ``of`` (model, class_shares)."""
        rows = [
            {"against": scores.against, "of": name, "items": scores.items, **getattr(scores, name)}
            for scores in self.description.scores
            for name in ("model", "class_shares")
        ]
        return pd.DataFrame(rows or None, columns=None if rows else ["against", "of"]).set_index(["against", "of"])

    @property
    def held_out(self) -> pd.DataFrame | None:
        """The predictions for items that the model had not learnt from, with how ``right`` each is."""
        return self.trained.held_out

    def __repr__(self) -> str:
        return summary(self.description)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def predict_proba(self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Calibrated probabilities: a row an item, in the order given, and a column a class.

        ``items`` is a path or a DataFrame with the columns that the model was trained on; ``columns`` names others
        by role, as in ``{"text": "body"}``. Or it is a list of texts, of pairs, of sentences as lists of words, or
        of images, or an array of features. A model of spans also takes whole texts, and gives a row a token.
        A model of numbers gives the columns label and sd.
        """
        return self._predicted(items, columns or {})[1]

    def predict(
        self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None, precision_at: float | None = None
    ) -> pd.Series | pd.DataFrame:
        """Each item's likeliest class; a tie goes to the first. Ticks give a list, and spans a valid tag a token.

        With ``precision_at``, a DataFrame of label, confidence and ``decided``: true for the items whose labels are
        right at least that often, as far as the held-out items show.
        """
        threshold = None if precision_at is None else self.threshold(precision_at)
        rows, probs = self._predicted(items, columns or {})
        labels = pd.Series(self.scheme.model_labels(rows, self.classes, probs.to_numpy()), probs.index, name="label")
        if threshold is None:
            return labels
        table = self.scheme.decode(rows, self.description.classes, probs.to_numpy())
        confidence = np.asarray(self.scheme.confidence(table))
        return labels.to_frame().assign(confidence=confidence, decided=self.decided(rows, table, threshold))

    def predict_spans(self, items: ItemsSource, *, columns: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """For a model of spans: a row a span, with its character offsets, text, type and confidence."""
        self.check_finds_spans()
        rows, probs = self._predicted(items, columns or {})
        return span_table(self.scheme.decode(rows, self.description.classes, probs.to_numpy()), rows)

    def check_finds_spans(self) -> None:
        if not self.scheme.of_tokens:
            raise InputError(f"This model has the scheme {self.scheme.name!r}, so it finds no spans.")

    def _predicted(self, items: ItemsSource, columns: Mapping[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
        with shown() as progress:
            parts, probs = zip(*self.stream(items, columns, progress), strict=True)
        rows = pd.concat(parts, ignore_index=True)
        frame = pd.DataFrame(np.concatenate(probs), ids_as_given(items, rows["item"]), self.classes or ["label", "sd"])
        if self.scheme is not SINGLE:  # for evaluate
            frame.attrs["scheme"] = self.scheme.name
        return rows, frame

    def stream(
        self, items: ItemsSource, columns: Mapping[str, Any], progress: Progress
    ) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """The items as the scheme's ``decode`` takes them, and their probabilities, a batch at a time."""
        about, done, truncated = self.description, 0, 0
        if self.scheme.of_tokens:
            batches, kept = new_tokens(items, about.columns, columns), TOKEN_COLUMNS
        else:
            batches, kept = new_items(items, about.columns, about.width, columns), ["item"]
        for batch, share in batches:
            total = round((done + len(batch)) / share)

            def within(what: str, count: int, of: int | None, before: int = done, total: int = total) -> None:
                progress("items predicted", before + count, total)

            inputs = batch.assign(sentence=batch["row"]) if self.scheme.of_tokens else batch  # ids may repeat
            probs = self.trained.probabilities(inputs, within)
            done += len(batch)
            progress("items predicted", done, total)
            is_empty = (batch[list(self.trained.kind.readable)] == "").any(axis=1) & (not self.trained.kind.unit)
            truncated += self.trained.truncated(inputs)
            yield batch[kept].assign(is_empty=is_empty), probs
        if truncated:
            warn(Note("truncated", texts=truncated, of=done))

    def threshold(self, precision: float) -> float:
        return threshold_for(self.description, self.held_out, precision)

    def decided(self, rows: pd.DataFrame, table: pd.DataFrame, threshold: float) -> np.ndarray:
        """Of the ``rows`` that ``stream`` gives, and their decoded ``table``. An empty text is left to people."""
        return np.asarray(self.scheme.confidence(table), float) * ~rows["is_empty"].to_numpy() >= threshold

    def save(self, folder: PathLike) -> None:
        """Write a folder that ``load`` opens, wherever it is moved. It replaces an earlier model, and nothing else."""
        training.check_free(Path(folder))
        self.trained.write(Path(folder))

    def export(self, folder: PathLike) -> None:
        """Write ``model.onnx``, whose output ``probabilities`` is calibrated, and its tokeniser."""
        export_model(self.trained, Path(folder))


def fit(
    votes: VotesSource | None = None,
    items: ItemsSource | None = None,
    *,
    labels: Source | pd.Series | np.ndarray | None = None,
    gold: Gold | None = None,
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
) -> Model:
    """Train a calibrated model on the votes. It needs no test set.

    Parameters
    ----------
    votes, gold, probs, seed, options
        As for ``soft_labels``. Gold also sets the temperature, and an item with gold needs no votes.
    items
        The inputs, unless the votes carry them: a path or a DataFrame with an id column, a Series or dict by id,
        or a list or array in which item n is row n. Texts, pairs, words, images or numeric features.
    labels
        In place of votes: probabilities by item and class, as ``soft_labels`` gives them, or a label an item.
    method
        The labelling method. By default ``calibrated``, or the scheme's own.
    model
        A Hugging Face name, ``name@revision`` or a local folder, or ``ngrams``. Numeric features take none.
        For texts, the default is the best of n-grams, an encoder for their language, and both.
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
    if (votes is None) == (labels is None):
        raise InputError(f"A model learns from votes, or from {option('labels')}. Give one of the two.")
    request = Request([] if votes is None else votes, options, gold, probs, seed, items=items, columns=columns)
    recipe = Recipe.of(trainer, model, settings or {}, compute_of(device, precision, piece_size))
    found = _from_votes(request, method, recipe) if labels is None else _from_labels(request, method, labels)
    with shown() as progress:
        trained = fit_model(labelled_task(found, seed), recipe, seed, progress)
    given = votes if labels is None else labels
    if isinstance(given, pd.DataFrame):
        given = given.get("label", None if labels is None else pd.Series([one for one in given if one != "item"]))
    if isinstance(given, pd.Series) and found.question.scheme.picks_one:
        trained.description.class_values = _class_values(given, found.question.classes)
    return Model(trained)


def _from_votes(request: Request, method: str | None, recipe: Recipe) -> Labels:
    question = request.read(lone=True)[""]
    if question.scheme is not NUMERIC:
        question.scheme.check_trainable()
    method = method or default_method(question)
    check_usable(method, question)
    warn_of_gold_everywhere(question)
    question = _with_items(request, question)
    if request.probs is None and needs_model(method):  # the trainer then finds these items' features in the cache
        question = request.with_model(question, recipe.encoding)
    labels = estimate(question, method, seed=request.seed)
    for note in labels.notes:
        warn(note)
    return labels


def _from_labels(request: Request, method: str | None, source: Any) -> Labels:
    unfit = {"method": method, "probs": request.probs} | {name: request.options.get(name) for name in _OF_ANNOTATORS}
    if given := [name for name, value in unfit.items() if (value if isinstance(value, list) else value is not None)]:
        raise InputError(f"{option(given[0])} is for votes, and not for {option('labels')}. Leave it out.")
    question, soft = read_given_labels(source, from_keywords(request.reading))
    say(question.summary)
    question = _with_items(request, replace(question, target=request.target), soft.to_numpy())
    return Labels(question, GIVEN, soft.loc[question.rows["item"]].to_numpy(copy=True))


def _with_items(request: Request, question: Question, soft: np.ndarray | None = None) -> Question:
    """With the gold, and the inputs that can be learnt from."""
    read = _training_items(request, question)
    question = request.with_given(with_inputs(question, read), request.gold)
    if question.target == OPINIONS and len(question.gold):
        warn(Note("opinions_have_no_gold", items=len(question.gold)))
        question = question.without_gold()
    unused = (~is_labelled(question)).sum()
    question = learnable(question, soft)
    lacking = "votes" if soft is None else "label"
    say(read.summary + f" {unused:,} have no {lacking}, and are not learnt from." * bool(unused))
    return question


def _training_items(request: Request, question: Question) -> ItemTable:
    """A column called "label" may hold anyone's labels, so it is gold only if the user says so."""
    columns, unwanted = request.columns or {}, request.options.get("no_gold")
    if not question.scheme.of_tokens:
        question = replace(question, items=question.items[among(question.items["item"], question.votes["item"])])
    read = question_items(request.items, question, columns)
    column = read.gold_column
    if column is None or "gold" in columns or (names.plain(column) in names.GOLD and not unwanted):
        return read
    if not unwanted:
        warn(Note("column_is_no_gold", file=read.sheet.name, column=column))
    return replace(read, gold_column=None)


def _class_values(labels: pd.Series, classes: list[str]) -> list[Any] | None:
    """Labels that were numbers or booleans stay so, or comparing them with predictions would always be false."""
    values = by_text({"label": labels}, classes).get("label")
    is_whole = values is not None and values.dtype.kind in "biuf" and set(classes) <= set(values.index)
    return values[classes].tolist() if values is not None and is_whole else None


def load(folder: PathLike, *, device: str = "auto", precision: str = "float32", piece_size: int | None = None) -> Model:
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
    return Model(load_model(folder, compute_of(device, precision, piece_size)))
