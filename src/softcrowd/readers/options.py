"""How to read a votes file, where its content does not say. Each field is a flag, a keyword and a config key."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from softcrowd.callers import option
from softcrowd.errors import InputError, unknown
from softcrowd.ids import as_text, texts
from softcrowd.schemes.registry import SCHEMES
from softcrowd.schemes.scheme import Scheme

Layout = Literal["long", "wide", "counts", "lists", "annotator-rows"]


@dataclass(frozen=True)
class ReadOptions:
    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}  # noqa: RUF012

    item: str | tuple[str, ...] | None = None
    annotator: str | None = None
    label: str | None = None
    annotators: tuple[str, ...] = ()
    gold_column: str | None = None
    no_gold: bool = False
    layout: Layout | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    keep_case: bool = False
    keep_repeats: bool = False
    join_on: str | None = None
    annotator_from_file: bool = False
    where: tuple[str, ...] = ()
    scheme: str | tuple[str, ...] | None = None
    questions: tuple[str, ...] = ()
    records: str | None = None
    pattern: str | None = None
    map: tuple[str, ...] | dict[str, str] = ()

    @property
    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults, as keywords."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["map"] = tuple(f"{old}={new}" for old, new in self.new_names.items())
        return {field.name: values[field.name] for field in fields(self) if values[field.name] != field.default}

    @property
    def new_names(self) -> dict[str, str]:
        """What ``map`` makes of each class that it names."""
        if isinstance(self.map, dict):
            return self.map
        pairs = [(old.strip(), new.strip()) for old, _, new in (entry.rpartition("=") for entry in self.map)]
        if wrong := [entry for entry, pair in zip(self.map, pairs, strict=True) if not all(pair)]:
            raise InputError(f"{option('map')} takes a class and its new name, as in OLD=NEW, not {wrong[0]!r}.")
        return dict(pairs)

    @property
    def schemes(self) -> dict[str, Scheme]:
        """The schemes that the user named, by question. One that was given for no question in particular has ""."""
        found: dict[str, Scheme] = {}
        for entry in [self.scheme] if isinstance(self.scheme, str) else self.scheme or ():
            question, _, name = (part.strip() for part in entry.rpartition("="))
            scheme = SCHEMES.get(name.casefold().replace("-", ""))
            if scheme is None:
                raise InputError(f"{option('scheme')}: {unknown('scheme', name, SCHEMES)}")
            if found.setdefault(question, scheme) is not scheme:
                raise InputError(
                    f"{option('scheme')} gives one question both {found[question].name!r} and {name!r}. "
                    f"Say which question has which, as in {option('scheme', [f'tone={name}'])}."
                )
        return found

    @property
    def named_scheme(self) -> Scheme | None:
        """That of the one question that is being read."""
        return self.schemes.get("")

    def scheme_hint(self, name: str) -> str:
        """The option that gives a scheme to the question being read. Of several, that is the first."""
        return option("scheme", f"{self.questions[0]}={name}" if self.questions else name)

    @property
    def named_columns(self) -> list[str]:
        items = (self.item, *self.item.split(",")) if isinstance(self.item, str) else self.item or ()
        names = (*dict.fromkeys(items), self.annotator, self.label, self.gold_column, *self.annotators, *self.questions)
        return [name for name in names if name]


def from_keywords(keywords: Mapping[str, Any]) -> ReadOptions:
    """Options as Python's callers give them: numbers stand for their text, and one value for a list of one."""
    defaults = {field.name: field.default for field in fields(ReadOptions)}
    options: dict[str, Any] = {}
    for name, value in keywords.items():
        if name not in defaults:
            raise InputError(unknown("option", name, defaults))
        if value is None:
            continue
        if isinstance(value, Scheme):
            value = value.name
        if isinstance(value, Mapping) and name in ("scheme", "classes"):
            value = _by_question(value)
        if isinstance(value, Mapping) and name == "map":
            value = [f"{as_text(old)}={as_text(new)}" for old, new in value.items()]
        several = isinstance(value, Iterable) and not isinstance(value, str)
        if isinstance(defaults[name], tuple):
            options[name] = tuple(texts(value if several else [value]))
        elif several and name in ("item", "scheme"):
            columns = tuple(texts(value))
            options[name] = columns[0] if len(columns) == 1 else columns or None
        elif several:
            raise InputError(f"{option(name)} takes one value, not {value!r}.")
        else:
            options[name] = value if isinstance(value, bool) else as_text(value)
    layouts = get_args(Layout)
    if options.get("layout", layouts[0]) not in layouts:
        raise InputError(unknown("layout", options["layout"], layouts))
    return ReadOptions(**options)


def _by_question(values: Mapping[Any, Any]) -> list[str]:
    """As the shell spells them: a question's name stands before the first of its values."""
    entries = []
    for question, value in values.items():
        first, *others = texts([value] if isinstance(value, str | Scheme) else value) or [""]
        entries += [f"{question}={first}", *others]
    return entries
