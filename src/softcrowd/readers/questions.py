"""Several questions from one export, each as votes of its own."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, SoftcrowdWarning, quoted, unknown, warn
from softcrowd.readers.classes import declared_names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.names import plain
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part, parts_of
from softcrowd.readers.reading import SeveralQuestions, Ways, by_label
from softcrowd.readers.single_file import read_part
from softcrowd.readers.tidy import tidy_label
from softcrowd.readers.votes import Votes, for_one_question, readings_of, votes_of
from softcrowd.schemes.single import SINGLE


@dataclass(frozen=True, repr=False, eq=False)
class Questions(Mapping[str, Votes]):
    """What ``read_votes`` returns for several questions: the ``Votes`` of each, by its name.

    ``votes`` and ``gold`` have the rows of all, after a column ``question``.
    """

    by_name: dict[str, Votes]

    def __getitem__(self, name: str) -> Votes:
        return self.by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __repr__(self) -> str:
        return self.summary

    @property
    def summary(self) -> str:
        return "\n".join(f"Question {name!r}. {votes.summary}" for name, votes in self.by_name.items())

    @property
    def votes(self) -> pd.DataFrame:
        return stacked({name: one.votes for name, one in self.by_name.items()})

    @property
    def gold(self) -> pd.DataFrame:
        return stacked({name: one.gold for name, one in self.by_name.items()})


def each(read: Votes | Questions) -> dict[str, Votes]:
    """The votes by question. A lone question has the name ""."""
    return read.by_name if isinstance(read, Questions) else {"": read}


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The questions' tables below each other, after a column that names them."""
    parts = [one.rename(columns={"question": "input_question"}).assign(question=name) for name, one in tables.items()]
    whole = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
    return whole[["question", *whole.columns.drop("question")]]


def read_questions(paths: Sequence[Source], options: ReadOptions) -> Votes | Questions:
    """Votes if the files give one question and the user has not listed ``questions``."""
    if options.label and options.questions:
        raise InputError(f"{option('label')} picks one question, and {option('questions')} several. Drop one.")
    parts = parts_of(paths, options)
    named = [question for question in options.schemes if question]
    if options.label:
        options = _with_own_classes(options, options.label)
    if not options.questions and (options.label or not named):
        try:
            return _read_one(parts, for_one_question(options))
        except SeveralQuestions:
            if options.label:
                raise
    ways = _offered(parts, options)
    wanted = list(options.questions) or [*ways, *(name for name in named if not _find(name, ways))]
    wanted = [_find(name, ways) or name for name in wanted]
    ways = {name: ways.get(name, {"label": name}) for name in wanted}
    if len(ways) == 1 and not options.questions:
        return _read_one(parts, for_one_question(_with_own_classes(options, wanted[0])))
    return Questions(_read_each(parts, ways, options))


def _with_own_classes(options: ReadOptions, question: str) -> ReadOptions:
    """The classes of a lone question may be given under its name too."""
    return replace(options, classes=_classes_by_question(options.classes, [question]).get(question, options.classes))


def _read_one(parts: list[Part], options: ReadOptions) -> Votes:
    return votes_of(parts, readings_of(parts, options), options)


def _find(name: str, known: Iterable[str]) -> str | None:
    known = list(known)
    return name if name in known else next((one for one in known if plain(one) == plain(name)), None)


def _offered(parts: list[Part], options: ReadOptions) -> Ways:
    """The questions that the files show by themselves. Any other error comes again when a question is read."""
    ways: Ways = {}
    scheme = options.named_scheme.name if options.named_scheme else None
    for part in parts:
        try:
            with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
                readings = read_part(part, replace(options, scheme=scheme, classes=(), questions=()), None)
        except SeveralQuestions as several:
            ways |= several.questions
        except InputError:
            continue
        else:
            ways |= by_label(reading.roles["label"] for reading in readings if "label" in reading.roles)
    return ways


def _read_each(parts: list[Part], ways: Ways, options: ReadOptions) -> dict[str, Votes]:
    """A scheme or classes that are given for no question in particular go to each that they fit."""
    schemes = {}
    for name, scheme in options.schemes.items():
        if name and not _find(name, ways):
            raise InputError(f"{option('scheme')}: {unknown('question', name, ways)}")
        schemes[_find(name, ways) if name else ""] = scheme.name
    classes = _classes_by_question(options.classes, ways)
    shared = {key: given[""] for key, given in (("scheme", schemes), ("classes", classes)) if "" in given}
    read, said = {}, {}
    unused: dict[str, InputError | None] = dict.fromkeys(shared)
    for name, way in ways.items():
        own = replace(options, **way, questions=(name, *ways), scheme=schemes.get(name), classes=classes.get(name, ()))
        try:
            read[name], said[name] = _quietly(parts, own)
        except InputError:  # measurements may be too many to be classes
            if own.scheme or "scheme" not in shared:
                raise
            read[name], said[name] = _quietly(parts, replace(own, scheme=shared["scheme"]))
        fitting = _fitting(read[name], shared, own)
        if fitting:
            try:
                read[name], said[name] = _quietly(parts, replace(own, **fitting))
            except InputError as error:
                unused = dict.fromkeys(unused, error)
                continue
        unused = {key: error for key, error in unused.items() if key not in fitting}
    for key, reason in unused.items():
        if key == "scheme" and any(votes.scheme.name == shared[key] for votes in read.values()):
            continue
        fix = reason or f"Say which it is for, as in {option(key, [f'{next(iter(ways))}=...'])}."
        raise InputError(f"{option(key, shared[key])} fits none of the questions {quoted(ways)}. {fix}")
    warn_by_question(said)
    return read


def _fitting(votes: Votes, shared: Mapping[str, Any], own: ReadOptions) -> dict[str, Any]:
    fitting = {}
    if "scheme" in shared and not own.scheme and votes.scheme is SINGLE:
        fitting["scheme"] = shared["scheme"]
    if "classes" in shared and not own.classes and votes.classes:
        listed = {tidy_label(name).casefold() for name in declared_names(votes.scheme, shared["classes"])}
        if all(name.casefold() in listed for name in declared_names(votes.scheme, votes.classes)):
            fitting["classes"] = shared["classes"]
    return fitting


def _classes_by_question(entries: Sequence[str], questions: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """An entry such as ``tone=low`` starts a question's classes. Those before the first such entry have ""."""
    found: dict[str, tuple[str, ...]] = {}
    question = ""
    for entry in entries:
        name, sign, first = entry.partition("=")
        if sign and (named := _find(name, questions)):
            question, entry = named, first
        found[question] = (*found.get(question, ()), entry)
    return found


def _quietly(parts: list[Part], options: ReadOptions) -> tuple[Votes, list[str]]:
    with held_warnings() as said:
        votes = _read_one(parts, options)
    return votes, said


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Our own warnings are held back, and are in the list once the block ends."""
    said: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SoftcrowdWarning)
        yield said
    for warning in caught:
        if issubclass(warning.category, SoftcrowdWarning):
            said.append(str(warning.message))
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)


def warn_by_question(said: Mapping[str, Sequence[str]]) -> None:
    """Give each warning once. It names its questions, unless all have it."""
    for message in dict.fromkeys(message for messages in said.values() for message in messages):
        names = [name for name, messages in said.items() if message in messages]
        warn(message if len(names) == len(said) else f"Question {quoted(names)}: {message}")
