"""From whatever a user passes to checked questions. Every public function and command starts here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from softcrowd.callers import option, say
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.files import PathLike, is_path, source_name
from softcrowd.ids import among, distinct, texts
from softcrowd.items import Inputs
from softcrowd.labels.registry import check_usable
from softcrowd.notes import Note
from softcrowd.progress import shown
from softcrowd.question import OPINIONS, TARGETS, TRUTH, Question, Questions, each, for_each
from softcrowd.readers import votes as one_question
from softcrowd.readers.classes import declared_names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.gold import Gold, gold_of, read_gold
from softcrowd.readers.inputs import ItemsSource
from softcrowd.readers.item_answers import question_items, scheme_gold
from softcrowd.readers.items import ItemTable
from softcrowd.readers.options import from_keywords
from softcrowd.readers.probabilities import read_probs
from softcrowd.readers.questions import read_questions
from softcrowd.readers.roster import read_rosters

if TYPE_CHECKING:
    from softcrowd.training.content import Encoding

VotesSource: TypeAlias = Question | Questions | Source | Sequence[Source]
NOT_FOR_READING = ("exclude", "target", "roster", "candidates", "precision", "piece_size")


def read_votes(source: VotesSource, **options: Any) -> Question | Questions:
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
    if isinstance(source, Question | Questions):
        return _as_read(source, options)
    return read_questions(_sources(source), from_keywords(options))


def read_question(source: VotesSource, options: Mapping[str, Any]) -> Question:
    """The same, for a caller that takes one question."""
    if isinstance(source, Questions):
        raise InputError(
            f"This takes one question, and these votes have {quoted(source)}. "
            f"Pick one, as in votes[{next(iter(source))!r}]."
        )
    if isinstance(source, Question):
        return _as_read(source, options)
    return one_question.read_votes(_sources(source), from_keywords(options))


def _sources(source: Source | Sequence[Source]) -> list[Source]:
    sources: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or not all(is_path(one) or isinstance(one, pd.DataFrame) for one in sources):
        raise InputError(
            f"votes must be a pandas DataFrame, a path or what read_votes returns, not {type(source).__name__}."
        )
    return sources


def _as_read(read: Any, options: Mapping[str, Any]) -> Any:
    """One question that has been read can still get other classes."""
    listed = from_keywords(options).classes if isinstance(read, Question) else ()
    if given := [name for name, value in options.items() if value is not None and not (name == "classes" and listed)]:
        raise InputError(f"These votes have been read already. Pass {option(given[0])} to read_votes instead.")
    if not listed:
        return read
    scheme = read.scheme
    classes = scheme.classes(declared_names(scheme, listed))
    used = scheme.all_names([*distinct(read.votes["label"]), *read.gold["gold"]])
    if strays := [name for name in used if name not in scheme.all_names(classes)]:
        raise InputError(
            f"The votes use {quoted(strays)}, which the classes ({quoted(listed, 20)}) leave out. "
            "Add them to the classes, or correct the votes."
        )
    return replace(read, classes=classes, declared=True)


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")


def of_choices(question: Question, needed_by: str) -> Question:
    if not question.scheme.picks_one:
        raise InputError(
            f"{question.names[0]} has votes of the scheme {question.scheme.name!r}, and {needed_by} takes one class "
            f"a vote: single-choice or ordinal. If they are classes, pass {option('scheme', 'single')}."
        )
    return question


@dataclass(frozen=True)
class Request:
    """The arguments that the public functions share. ``options`` has those of reading, and the rarer ones."""

    votes: VotesSource
    options: Mapping[str, Any]
    gold: Gold | None = None
    probs: Source | None = None
    seed: int = 0
    content: bool = False
    items: ItemsSource | None = None
    model: PathLike | None = None
    columns: Mapping[str, Any] | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.target not in TARGETS:
            raise InputError(unknown("target", self.target, TARGETS))

    @property
    def target(self) -> str:
        return str(self.options.get("target") or TRUTH)

    @property
    def asks_for_content(self) -> bool:
        return self.content or self.items is not None or self.model is not None or bool(self.columns)

    @property
    def reading(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name not in NOT_FOR_READING}

    @property
    def encoding(self) -> "Encoding":
        from softcrowd.training.content import Encoding
        from softcrowd.training.fitting import compute_of

        compute = compute_of(self.device, self.options.get("precision", "auto"), self.options.get("piece_size"))
        return Encoding(None if self.model is None else str(self.model), compute)

    def read(self, *, lone: bool = False, by_model: bool = False) -> dict[str, Question]:
        """The votes, less those of ``exclude``. Items that lose them all may get a label ``by_model``."""
        read = read_question(self.votes, self.reading) if lone or by_model else read_votes(self.votes, **self.reading)
        questions = each(read)
        if excluded := annotators_named(self.options.get("exclude"), questions, "exclude"):
            questions = {name: _without(one, excluded, by_model) for name, one in questions.items()}
        say((questions.get("") or Questions(questions)).summary)
        models = annotators_named(self.options.get("candidates"), questions, "candidates")
        rosters = {} if (given := self.options.get("roster")) is None else read_rosters(given, questions)

        def told(name: str, question: Question) -> Question:
            if self.target == OPINIONS:
                question.scheme.check_has_opinions()
            return replace(question, target=self.target, roster=rosters.get(name), candidates=tuple(models))

        return for_each(questions, told) if self.target == OPINIONS or rosters or models else questions

    def completed(self, questions: Mapping[str, Question], method: str | None = None) -> dict[str, Question]:
        """With the gold and the probabilities. For a ``method`` that reads the items, with a model of those."""
        if self.probs is not None and len(questions) > 1:
            raise InputError(
                f"{option('probs')} are for one question. Pick one of {quoted(questions)} with {option('label')}."
            )

        def complete(name: str, question: Question) -> Question:
            warn_of_gold_everywhere(question)
            question = self.with_content_inputs(question, method) if method else question
            question = self.with_given(question, gold_of(name, self.gold, list(questions)))
            return self.with_model(question, self.encoding) if method else question

        return for_each(questions, complete)

    def with_gold(self, questions: Mapping[str, Question]) -> dict[str, Question]:
        return for_each(questions, lambda name, one: self.with_given(one, gold_of(name, self.gold, list(questions))))

    def with_given(self, question: Question, gold: Gold | None) -> Question:
        if gold is not None:
            name = source_name(self.gold, "gold")
            question = question.with_gold(_of_these_items(read_gold(gold, question), question, name), name)
        if self.probs is None:
            return question
        probs = read_probs(self.probs, of_choices(question, option("probs")), source_name(self.probs, "probs"))
        return replace(question, probs=probs)

    def with_content_inputs(self, question: Question, method: str) -> Question:
        """Of all items, voted on or not. A column of theirs is gold only if the user says so: it replaces the votes."""
        check_usable(method, question)
        if self.items is None and len(question.items.columns) == 1:
            raise InputError(
                f"The method {method!r} reads the items, and {question.names[0]} has no texts, images or features. "
                f"Give them with {option('items')}, or give a model's held-out probabilities with {option('probs')}."
            )
        columns = self.columns or {}
        read = question_items(self.items, _with_unvoted(question), columns)
        if "gold" not in columns:
            read = replace(read, gold_column=None)
        say(read.summary)
        return _with_texts(with_inputs(question, read), read)

    def with_model(self, question: Question, encoding: "Encoding") -> Question:
        """With the features of its inputs, and a head's held-out probabilities."""
        from softcrowd.training.content import with_content
        from softcrowd.training.held_out import with_head

        with shown() as progress:
            return with_head(with_content(question, encoding, progress), self.seed, progress)


def with_inputs(question: Question, read: ItemTable) -> Question:
    """The items' gold column, if they have one, overrides the export's."""
    inputs = Inputs(read.table.drop(columns="gold"), read.columns, read.sheet.name)
    if read.gold_column is None:
        return replace(question, inputs=inputs)
    gold = pd.DataFrame({"item": read.table["item"], "gold": scheme_gold(read, question)}, dtype="str").dropna()
    return replace(question, inputs=inputs).with_gold(gold, read.sheet.name)


def warn_of_gold_everywhere(question: Question) -> None:
    if (
        question.target == TRUTH
        and len(question.gold) > 1
        and among(distinct(question.votes["item"]), question.gold["item"]).all()
    ):
        warn(Note("gold_everywhere", source=question.names, items=len(distinct(question.votes["item"]))))


def annotators_named(given: Any, questions: Mapping[str, Question], keyword: str) -> list[str]:
    """One name or several, of whom each has answered some question."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    named = list(dict.fromkeys(texts(given if is_list else [] if given is None else [given])))
    if named and any(question.anonymous for question in questions.values()):
        raise InputError(
            f"{option(keyword)} needs named annotators, and these votes do not say who cast them. "
            "Export them with their annotators."
        )
    everyone = (
        sorted({name for one in questions.values() for name in distinct(one.votes["annotator"])}) if named else []
    )
    if strays := [name for name in named if name not in everyone]:
        raise InputError(f"{option(keyword)}: {unknown('annotator', strays[0], everyone)}")
    return named


def _without(question: Question, excluded: list[str], by_model: bool) -> Question:
    votes, rest = question.votes, question.without(excluded)
    if len(rest.votes) == len(votes):
        return question
    if rest.votes.empty:
        raise InputError(f"{option('exclude')} leaves no votes. Name fewer annotators.")
    if len(lost := votes["item"][~among(votes["item"], rest.votes["item"])].unique()):
        warn(Note("items_lose_votes_to_model" if by_model else "items_lose_votes", items=len(lost), ids=lost))
    voters = set(distinct(votes["annotator"]))
    left_out = Note(
        "votes_left_out", votes=len(votes) - len(rest.votes), names=[one for one in excluded if one in voters]
    )
    return replace(rest, summary=f"{question.summary}\n{left_out}")


def _of_these_items(gold: pd.DataFrame, question: Question, name: str) -> pd.DataFrame:
    """An item with gold needs votes, or else inputs that a model can learn from."""
    inputs = question.inputs
    ids = distinct(question.votes["item"]) if inputs is None else pd.Index(inputs.table["item"])
    lacking = (~among(gold["item"], ids)).sum()
    if len(gold) and lacking == len(gold):
        where = "has a vote" if inputs is None else f"is in {inputs.name}"
        fix = " in both" if inputs is None else f", and give gold items' inputs with {option('items')}"
        raise InputError(
            f"No item of {name} {where}. Its ids look like {quoted(gold['item'].iloc[:3])}, "
            f"and the {'votes' if inputs is None else 'items'}' like {quoted(ids[:3])}. Use the same ids{fix}."
        )
    if lacking and inputs is None:
        warn(Note("gold_without_votes", items=lacking, source=name))
    elif lacking and inputs:
        warn(Note("gold_without_inputs", items=lacking, source=name, file=inputs.name))
    return gold


def _with_unvoted(question: Question) -> Question:
    """Count the export's items without votes as voted, if they have every input that the voted ones all have."""
    items = question.items
    filled, voted = items.notna() & (items != ""), among(items["item"], question.votes["item"])
    usable = filled.loc[:, filled[voted].all()].all(axis=1)
    return replace(question, items=items[voted | usable])


def _with_texts(question: Question, read: ItemTable) -> Question:
    """The export's input columns gain the items' texts."""
    assert question.inputs is not None
    carried = question.items
    new = [name for name in question.inputs.kind.readable if name not in carried]
    if not new or set(read.columns.names) <= set(carried):
        return question
    return replace(question, items=carried.merge(read.table[["item", *new]].astype("str"), on="item", how="outer"))
