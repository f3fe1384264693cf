"""How long work says how far it has got."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

# Hears what is being counted, how many are done, and how many there are, if that is known.
Progress = Callable[[str, int, int | None], None]
SECONDS_A_LINE = 20
_QUIET_SECONDS = 2.0  # shorter work shows no bar


def silent(what: str, done: int, total: int | None) -> None:
    pass


def in_words(what: str, done: int, total: int | None) -> str:
    return f"{done:,} {what}" if total is None else f"{done:,} of {total:,} {what}"


def duration(seconds: float) -> str:
    for size, unit in ((3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:,.0f} s"


class Lines:
    """An occasional line, which suits a log."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._last = say, time.monotonic()

    def __call__(self, what: str, done: int, total: int | None) -> None:
        self.tell(in_words(what, done, total))

    def tell(self, line: str) -> None:
        if time.monotonic() - self._last > SECONDS_A_LINE:
            self._last = time.monotonic()
            self._say(line)


class _Bar:
    def __init__(self) -> None:
        self._what = ""
        self._bar: Any = None

    def __call__(self, what: str, done: int, total: int | None) -> None:
        from tqdm import tqdm

        if what != self._what:
            self.close()
            self._what, self._bar = what, tqdm(desc=what, total=total, unit="", delay=_QUIET_SECONDS, leave=False)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def shown() -> Iterator[Progress]:
    """On standard error: a bar in a terminal or a notebook, and lines elsewhere."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield Lines(lambda line: print(line, file=sys.stderr))
        return
    bar = _Bar()
    try:
        yield bar
    finally:
        bar.close()
