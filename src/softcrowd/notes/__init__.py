"""All that the stages tell a user besides their results. A stage gives a kind and its values, and this words them."""

from string import Formatter
from typing import Any, Self

from softcrowd.callers import option
from softcrowd.errors import counted, percent, quoted
from softcrowd.notes import audits, labels, models, scores

WORDS = labels.WORDS | audits.WORDS | models.WORDS | scores.WORDS


class Note(str):
    """It reads as its words. Code goes by its ``kind`` and ``values``, never by those."""

    kind: str
    values: dict[str, Any]

    def __new__(cls, kind: str, /, **values: Any) -> Self:
        note = super().__new__(cls, _Wording().format(WORDS[kind], **values))
        note.kind, note.values = kind, values
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.values


class _Wording(Formatter):
    """Format strings, with more: ``{--gold}`` and ``{method:--method}`` name an option as the caller writes it, and
    ``{names:quoted 5}``, ``{votes:counted vote}`` and ``{share:percent}`` call those functions.
    """

    def get_value(self, key: int | str, args: Any, kwargs: Any) -> Any:
        if isinstance(key, str) and key.startswith("--"):
            name, _, value = key[2:].partition("=")
            return option(name, {"": None, "true": True}.get(value, value))
        return super().get_value(key, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["quoted", *limit]:
                return quoted(value, *map(int, limit))
            case ["counted", noun]:
                return counted(value, noun)
            case ["percent"]:
                return percent(value)
            case [flag] if flag.startswith("--"):
                return option(flag[2:], value)
        return format(value, format_spec)
