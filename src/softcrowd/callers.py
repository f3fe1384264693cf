"""What differs between the doors: how an option is written, and whether the reading of a file is told."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol

_PLACEHOLDERS = {"columns": "COLUMN"}


class Caller(Protocol):
    def spell(self, name: str, value: object) -> str:
        """``name`` is the Python keyword. With a dot, as in ``columns.text``, it is a key inside that keyword."""


class Shell:
    def spell(self, name: str, value: object) -> str:
        name, _, key = name.partition(".")
        flag = name.replace("_", "-")
        if key:
            return (
                f"--{flag} {key}={shlex.quote(str(value if value is not None else _PLACEHOLDERS.get(name, 'VALUE')))}"
            )
        if value is None or value is True:
            return f"--{flag}"
        if value is False:
            return f"--no-{flag}"
        text = ",".join(map(_csv_field, value)) if isinstance(value, list | tuple) else str(value)
        return f"--{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def _csv_field(value: object) -> str:
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


class Python:
    def spell(self, name: str, value: object) -> str:
        name, _, key = name.partition(".")
        if key:
            return f"`{name}={{{key!r}: {'...' if value is None else repr(value)}}}`"
        return f"`{name}={'' if value is None else repr(value)}`"


@dataclass(frozen=True)
class Config:
    """``keys`` gives the dotted config key of each option that is not a key of the same name."""

    keys: Mapping[str, str] = field(default_factory=dict)

    def spell(self, name: str, value: object) -> str:
        name, dot, inner = name.partition(".")
        key = self.keys.get(name, name) + dot + inner
        if value is None:
            return f"`{key}`"
        *outer, last = key.split(".")
        nested = reduce(lambda text, section: f"{section}: {{{text}}}", reversed(outer), f"{last}: {_yaml(value)}")
        return f"`{nested}`"


def _yaml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


_CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    """Each door sets this once. Without it, the caller is Python."""
    token = _CALLER.set(caller)
    try:
        yield
    finally:
        _CALLER.reset(token)


def option(name: str, value: object = None) -> str:
    """The option ``name`` for a message, with a ``value`` if one is given.

    >>> option("keep_case", True)
    '`keep_case=True`'
    >>> with called_from(Shell()):
    ...     option("missing", ["N/A"])
    '--missing N/A'
    """
    return (_CALLER.get() or Python()).spell(name, value)


def say(line: str) -> None:
    """Tell the shell's user what was read or written. Python's callers have the result to look at."""
    if isinstance(_CALLER.get(), Shell):
        print(line, file=sys.stderr)
