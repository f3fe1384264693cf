"""Several questions from one export, each as votes of its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from softcrowd.callers import option
from softcrowd.errors import InputError, held, quoted, unknown, warn
from softcrowd.question import Question, Questions, warn_by_question
from softcrowd.readers.classes import declared_names
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.names import plain
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part, parts_of
from softcrowd.readers.reading import SeveralQuestions, Ways
from softcrowd.readers.single_file import NoVotes, read_part
from softcrowd.readers.tidy import tidy_label
from softcrowd.readers.votes import for_one_question, readings_of, votes_of
from softcrowd.schemes.single import SINGLE


def read_questions(paths: Sequence[Source], options: ReadOptions) -> Question | Questions:
    """A lone question if the files give one, and the user has not listed ``questions``."""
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


def _read_one(parts: list[Part], options: ReadOptions) -> Question:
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
            with held():
                readings = read_part(part, replace(options, scheme=scheme, classes=(), questions=()), None)
        except SeveralQuestions as several:
            ways |= several.questions
        except InputError:
            continue
        else:
            ways |= {one.question: {"label": one.question} for one in readings if "label" in one.roles}
    return ways


def _read_each(parts: list[Part], ways: Ways, options: ReadOptions) -> dict[str, Question]:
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
        except NoVotes:
            is_last_chance = not read and name == [*ways][-1]
            if options.questions or is_last_chance:
                raise
            warn(f"Nobody has answered the question {name!r}, so it is left out.")
            continue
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


def _fitting(votes: Question, shared: Mapping[str, Any], own: ReadOptions) -> dict[str, Any]:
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


def _quietly(parts: list[Part], options: ReadOptions) -> tuple[Question, list[str]]:
    with held() as said:
        votes = _read_one(parts, options)
    return votes, said
