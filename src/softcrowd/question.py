"""The one container of votes, which every stage takes. Nothing after it knows that files exist."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from softcrowd.callers import Shell, option
from softcrowd.errors import InputError, SoftcrowdWarning, held, quoted, warn
from softcrowd.ids import among, distinct, encode, factorize
from softcrowd.items import Content, Inputs
from softcrowd.notes import Note
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

COLUMNS = ["item", "annotator", "label"]
PAIR = ["item", "annotator"]
TARGETS = TRUTH, OPINIONS = "truth", "opinions"
SMALLEST_GROUP = 3  # people. What is said of fewer is said of a person, and results get shared
_PREVIEW = 5  # votes, in a notebook

_Each = TypeVar("_Each")
_Made = TypeVar("_Made")


def _no_gold() -> pd.DataFrame:
    return pd.DataFrame(columns=["item", "gold"], dtype="str")


@dataclass(frozen=True)
class Coded:
    """Votes as integers, sorted by item, annotator and answer, so that nothing depends on their order of arrival.

    ``item``, ``annotator`` and ``answer`` index ``items``, ``annotators`` and ``answers``. Ids are in natural order.
    ``row`` is each vote's place in the table that it came from.
    """

    item: np.ndarray
    annotator: np.ndarray
    answer: np.ndarray
    row: np.ndarray
    items: pd.Index
    annotators: pd.Index
    answers: pd.Index

    @classmethod
    def of(cls, votes: pd.DataFrame, classes: Sequence[str]) -> Self:
        """Answers that are classes come first, in their order."""
        (item, items), (annotator, annotators) = encode(votes["item"]), encode(votes["annotator"])
        (answer, answers), place = factorize(votes["label"]), {name: number for number, name in enumerate(classes)}
        written = answers.tolist()
        order = np.array(
            sorted(range(len(written)), key=lambda n: (place.get(written[n], len(place)), written[n])), int
        )
        answer = order.argsort().astype(np.int32)[answer]
        row = _sorted_rows(item.astype(np.int64) * len(annotators) + annotator, answer)
        return cls(item[row], annotator[row], answer[row], row, items, annotators, answers[order])

    @cached_property
    def item_votes(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def annotator_votes(self) -> np.ndarray:
        return np.bincount(self.annotator, minlength=len(self.annotators))

    def only(self, kept: np.ndarray) -> Self:
        """The votes in the mask ``kept``. Items, annotators and answers keep their numbers."""
        return replace(self, **{name: getattr(self, name)[kept] for name in ("item", "annotator", "answer", "row")})


def _sorted_rows(keys: np.ndarray, answer: np.ndarray) -> np.ndarray:
    if len(keys) and int(keys.max() + 1) * len(keys) < 2**63:  # sorting numbers that carry their row is far quicker
        in_order, row = np.divmod(np.sort(keys * len(keys) + np.arange(len(keys))), len(keys))
        if np.diff(in_order).all():
            return row
    return np.lexsort((answer, keys))


@dataclass(frozen=True, repr=False, eq=False)
class Question:
    """One question's votes, as ``read_votes`` returns them. Ids and labels are text.

    ``votes`` has item, annotator and label, and seconds if the export has times. ``items`` has item and the export's
    input columns. ``gold`` has item and gold. ``summary`` says how each of the files ``names`` was read. Votes are
    ``anonymous`` if the source does not say who cast them, and the annotators are then placeholders. ``replaced``
    holds those that a repeat overruled. The ``classes`` are ``declared`` if the user listed them.
    ``reading`` has the keywords that read the source in this way, and ``flags`` the same for the shell.
    The ``unread`` columns gave neither votes nor inputs.

    ``scheme`` is the form of an answer. A multi-label vote joins its classes with ``|``, and "" is a vote for none.
    For spans an item is a token, and its label a BIO tag. ``items`` then has every token in reading order, with its
    sentence, position, token, start and end. Those two are offsets into the text, which ``sentences`` holds.

    A stage that needs more is handed it: the items' ``inputs``, their ``content`` as features, and ``probs``, a
    model's held-out probabilities by item and class. These and the gold may cover items without votes too.

    The labels' ``target`` is the one true answer, or the spread of people's opinions. The ``roster`` is indexed by
    annotator, with their ``group`` ("" for none) and ``limit`` of votes. The ``candidates`` are the models among them.
    ``traits`` has, by annotator, the source's columns that depend on the annotator alone.
    """

    votes: pd.DataFrame
    items: pd.DataFrame
    classes: list[str]
    scheme: Scheme = SINGLE
    gold: pd.DataFrame = field(default_factory=_no_gold)
    summary: str = ""
    names: Sequence[str] = ("the votes",)
    keep_repeats: bool = False
    anonymous: bool = False
    declared: bool = False
    replaced: pd.DataFrame | None = None
    sentences: pd.DataFrame | None = None
    inputs: Inputs | None = None
    content: Content | None = None
    probs: pd.DataFrame | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    unread: Sequence[str] = ()
    target: str = TRUTH
    roster: pd.DataFrame | None = None
    candidates: tuple[str, ...] = ()
    traits: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return preview(self.summary, self.votes)

    @property
    def flags(self) -> str:
        return _flags(self.reading)

    @property
    def has_both_kinds(self) -> bool:
        """Whether both candidates and people have voted."""
        return bool(self.candidates) and 0 < self.coded.annotators.isin(self.candidates).mean() < 1

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """For each of the roster's groups, a mask of the ``coded`` annotators."""
        groups = pd.Series(dtype="str") if self.roster is None else self.roster["group"].reindex(self.coded.annotators)
        return {name: (groups == name).to_numpy() for name in encode(groups.dropna())[1] if name}

    @cached_property
    def coded(self) -> Coded:
        return Coded.of(self.votes, self.classes)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each of the ``coded`` votes in the scheme's codes."""
        return self.scheme.codes(pd.Series(self.coded.answers), self.classes)[self.coded.answer]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The items that get a label: the voted ones, and for tokens the rest of their sentences."""
        return self.scheme.rows(self.coded.items, self.items, self.sentences)

    @cached_property
    def voted_rows(self) -> np.ndarray:
        """Where each of the ``coded`` items stands among the ``rows``."""
        ids = pd.Index(self.rows["item"])
        return np.arange(len(ids)) if ids.equals(self.coded.items) else ids.get_indexer(self.coded.items)

    @cached_property
    def known(self) -> np.ndarray:
        """The gold of the ``rows``, in the scheme's codes."""
        return self.gold_of(self.rows["item"])

    def gold_of(self, ids: pd.Series | pd.Index) -> np.ndarray:
        codes = self.scheme.gold_codes(
            self.gold.reset_index(drop=True).reindex(range(len(self.gold) + 1)), self.classes
        )
        return codes[pd.Index(self.gold["item"]).get_indexer(pd.Index(ids))]  # -1 takes the empty last row

    @property
    def with_repeats(self) -> pd.DataFrame:
        """The votes after those that they ``replaced``, which show how consistent an annotator is."""
        return self.votes if self.replaced is None else pd.concat([self.replaced, self.votes], ignore_index=True)

    @property
    def answers(self) -> pd.DataFrame:
        """The votes as whole answers, by item and annotator. Repeats stay in the order in which they were cast."""
        coded = self.coded
        rows = coded.row[np.lexsort((coded.row, coded.annotator, coded.item))] if self.keep_repeats else coded.row
        return self.scheme.whole_answers(self.votes[COLUMNS].iloc[rows].reset_index(drop=True), self.rows)

    def last_votes(self) -> Self:
        """With an annotator's last vote on each item. Agreeing with oneself is no second opinion."""
        return self.only(~self.votes.duplicated(PAIR, keep="last")) if self.keep_repeats else self

    def only(self, kept: np.ndarray | pd.Series) -> Self:
        """With the votes in the mask ``kept``, and the same classes."""
        return replace(self, votes=self.votes[kept].reset_index(drop=True))

    def without(self, annotators: Iterable[str]) -> Self:
        names, replaced = list(annotators), self.replaced
        if replaced is not None:
            replaced = replaced[~replaced["annotator"].isin(names)]
        return replace(self.only(~self.votes["annotator"].isin(names)), replaced=replaced)

    def without_gold(self) -> Self:
        return replace(self, gold=_no_gold())

    def with_gold(self, gold: pd.DataFrame, source: str) -> Self:
        """``gold`` overrides what is known. It may add a class to single choices, unless those were declared."""
        gold = gold.drop_duplicates()
        if (twice := gold["item"].duplicated()).any():
            raise InputError(f"{source} gives item {gold['item'][twice].iloc[0]!r} two classes. Keep one.")
        used = among(gold["item"], self.votes["item"] if self.inputs is None else self.inputs.table["item"])
        scheme, classes, names = self.scheme, self.classes, set(self.scheme.all_names(self.classes))
        is_stray = gold["gold"].map({one: not names.issuperset(scheme.names(one)) for one in distinct(gold["gold"])})
        is_stray = is_stray.to_numpy(bool)
        if len(strays := gold[used & is_stray]):
            if scheme.is_scale or not scheme.picks_one or self.declared or is_stray.all():
                raise InputError(
                    f"{source}, item {strays['item'].iloc[0]!r}: {strays['gold'].iloc[0]!r} is not among the classes "
                    f"{quoted(scheme.all_names(classes), 20)}. Correct it, or list all with {option('classes')}."
                )
            added = sorted(set(strays["gold"]))
            warn(Note("gold_adds_class", source=source, names=added))
            classes = scheme.in_order([*classes, *added])
        known = pd.concat([gold[used | ~is_stray], self.gold]).drop_duplicates("item", ignore_index=True)
        return replace(self, gold=known, classes=classes)


def tidy_question(
    votes: pd.DataFrame,
    classes: Sequence[str],
    scheme: Scheme = SINGLE,
    keep_repeats: bool = False,
    anonymous: bool = False,
) -> Question:
    """Of votes that softcrowd itself has cleaned, such as a task's. Users' votes go through the readers."""
    votes, replaced = votes.astype(dict.fromkeys(COLUMNS, "str")), None
    if not keep_repeats and (repeats := votes.duplicated(PAIR, keep="last")).any():
        warn(Note("repeats", votes=repeats.sum()))
        votes, replaced = votes[~repeats].reset_index(drop=True), votes.loc[repeats, COLUMNS]
    items = pd.DataFrame({"item": distinct(votes["item"])})
    return Question(
        votes,
        items,
        list(classes),
        scheme,
        keep_repeats=keep_repeats,
        anonymous=anonymous,
        declared=True,
        replaced=replaced,
    )


@dataclass(frozen=True, repr=False, eq=False)
class ByQuestion(Mapping[str, _Each]):
    """Something for each of several questions, by its name."""

    by_name: dict[str, _Each]

    def __getitem__(self, name: str) -> _Each:
        return self.by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def table(self, name: str) -> pd.DataFrame:
        """All questions' ``items``, say, after a column ``question``."""
        tables = {question: getattr(one, name) for question, one in self.by_name.items()}
        return stacked({question: one.reset_index() if one.index.name else one for question, one in tables.items()})


class Questions(ByQuestion[Question]):
    """What ``read_votes`` returns for several questions. ``votes`` and ``gold`` have the rows of all."""

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return preview(self.summary, self.votes)

    @property
    def summary(self) -> str:
        return "\n".join(f"Question {name!r}. {one.summary}" for name, one in self.items())

    @property
    def reading(self) -> dict[str, Any]:
        """What the questions' readings share, and then what each has of its own."""
        readings = {name: one.reading for name, one in self.items()}
        first = next(iter(readings.values()))
        shared = {key: value for key, value in first.items() if all(one.get(key) == value for one in readings.values())}
        shared["where"] = [
            rule for rule in first.get("where", ()) if all(rule in one.get("where", ()) for one in readings.values())
        ]
        shared["scheme"] = [f"{name}={one['scheme']}" for name, one in readings.items() if "scheme" in one]
        listed = {name: one["classes"] for name, one in readings.items() if "classes" in one}
        shared["classes"] = [entry for name, (lowest, *rest) in listed.items() for entry in (f"{name}={lowest}", *rest)]
        return {key: value for key, value in shared.items() if key != "label" and value != []} | {
            "questions": list(self)
        }

    @property
    def flags(self) -> str:
        return _flags(self.reading)

    @property
    def votes(self) -> pd.DataFrame:
        return self.table("votes")

    @property
    def gold(self) -> pd.DataFrame:
        return self.table("gold")


def _flags(keywords: Mapping[str, Any]) -> str:
    return " ".join(Shell().spell(name, value) for name, value in keywords.items())


def preview(summary: str, votes: pd.DataFrame) -> str:
    return f"<pre style='white-space: pre-wrap'>{html.escape(summary)}</pre>{votes.head(_PREVIEW).to_html(index=False)}"


def each(read: Question | Questions) -> dict[str, Question]:
    """By name, as the stages take them. A lone question has the name ""."""
    return read.by_name if isinstance(read, Questions) else {"": read}


def for_each(questions: Mapping[str, _Each], work: Callable[[str, _Each], _Made]) -> dict[str, _Made]:
    """Do the ``work`` on each name and question. Of several, errors and warnings say which they are about."""
    if "" in questions:
        return {"": work("", questions[""])}
    made, said = {}, {}
    for name, question in questions.items():
        with held() as said[name]:
            try:
                made[name] = work(name, question)
            except InputError as error:
                raise InputError(f"Question {name!r}: {error}") from None
    warn_by_question(said)
    return made


def warn_by_question(said: Mapping[str, Sequence[str]], category: type[SoftcrowdWarning] = SoftcrowdWarning) -> None:
    """Give each warning once. It names its questions, unless all have it."""
    for note in dict.fromkeys(note for notes in said.values() for note in notes):
        names = [name for name, notes in said.items() if note in notes]
        warn(note if len(names) == len(said) else Note("of_question", names=names, note=note), category)


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The questions' tables below each other, after a column that names them. A lone question's stays as it is."""
    if "" in tables:
        return tables[""]
    parts = [one.rename(columns={"question": "input_question"}).assign(question=name) for name, one in tables.items()]
    whole = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    return whole[["question", *whole.columns.drop("question")]]
