"""Errors and warnings meant for users, and the helpers that word them."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class InputError(ValueError):
    """Bad input. The message names the place and the fix, so it is shown without a traceback."""


class SettingError(InputError):
    """A bad setting of a study. Its ``keys`` lead to it in a config file, down to the ``member`` that is at fault."""

    def __init__(self, setting: str, problem: str, member: str | None = None) -> None:
        super().__init__(f"{setting}: {problem}")
        self.keys = [*setting.split("."), *([] if member is None else [member])]


class SoftcrowdWarning(UserWarning):
    """Input was usable, but was read in a way the user should know of."""


class AuditWarning(SoftcrowdWarning):
    """One of an audit's own notes. Whoever prints the audit's findings need not show it."""


_HELD: ContextVar[list[str] | None] = ContextVar("held", default=None)


def warn(message: str, category: type[SoftcrowdWarning] = SoftcrowdWarning) -> None:
    if (notes := _HELD.get()) is None:
        warnings.warn(message, category, stacklevel=3)
    else:
        notes.append(message)


@contextmanager
def held() -> Iterator[list[str]]:
    """Within the block, ``warn`` adds to this list and shows nothing."""
    notes: list[str] = []
    token = _HELD.set(notes)
    try:
        yield notes
    finally:
        _HELD.reset(token)


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """With as many decimals as it takes not to round up to 100%."""
    digits = next((digits for digits in range(4) if share == 1 or round(100 * share, digits) < 100), 4)
    return f"{share:.{digits}%}"


def quoted(values: Iterable[object], limit: int = 8) -> str:
    """The first few values, quoted, for a message."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit:,} more"


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """Say that ``name`` is not among ``known``, with its nearest match."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    nearest = difflib.get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    listed = f"Choose from {quoted(choices.values(), 30)}." if choices else "There is none to choose from."
    return f"Unknown {what} {name!r}.{hint} {listed}"
