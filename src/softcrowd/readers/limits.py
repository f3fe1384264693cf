"""Limits well above real use, so that a wrong or damaged file is refused quickly."""

from collections.abc import Iterator
from contextlib import contextmanager

from softcrowd.errors import InputError

MAX_BYTES = 2_000_000_000  # after decompression
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
MAX_DEPTH = 100
MAX_CLASSES = 10_000
MAX_COUNTED_VOTES = 50_000_000  # in a table of counts, each of which becomes that many votes


def check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_BYTES:,} bytes, uncompressed. Split it.")


def check_shape(rows: int, columns: int, name: str) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of up to {columns:,} columns, and the limits are {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells. Save it as a long table: item, annotator, label."
        )


def check_votes(votes: int, name: str) -> None:
    if votes > MAX_COUNTED_VOTES:
        raise InputError(
            f"{name}: the counts add up to {votes:,} votes, and the limit is {MAX_COUNTED_VOTES:,}. "
            "Check that each column holds a class's counts."
        )


def too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested deeper than the limit of {MAX_DEPTH} levels. Export a flat table.")


@contextmanager
def unpacking(problem: str) -> Iterator[None]:
    """The libraries pass on whatever their codecs and parsers raise for a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception:
        raise InputError(f"{problem}. Copy or export it again.") from None
