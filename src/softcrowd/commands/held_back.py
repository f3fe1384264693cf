"""The file beside `labels --out` that gets the items which --min-confidence holds back."""

import gzip
import re
from contextlib import suppress
from pathlib import Path

from softcrowd.callers import say
from softcrowd.errors import InputError, warn
from softcrowd.reporting.export import CONLL, ending
from softcrowd.tables import read_about

_OUR_COLUMNS = re.compile(rb"\blabel\b.*\b(p_|votes\b)")
_OUR_TAG = re.compile(rb"[^\t]+\t(O|[BI]-.+)\n")


def held_back_file(out: Path) -> Path:
    kind = ending(out, conll=True)
    return out.with_name(f"{out.name[: -len(kind)]}.held-back{kind}")


def check_free(held: Path) -> None:
    if held.exists() and not _is_ours(held):
        raise InputError(
            f"{held} would be overwritten, and softcrowd did not write it. Move it, or choose another --out."
        )


def is_stale(held: Path, out: Path) -> bool:
    """Whether an earlier run left it beside ``out``. It was written first, so if it is newer, someone worked on it."""
    if not (held.is_file() and _is_ours(held)):
        return False
    if out.is_file() and held.stat().st_mtime_ns <= out.stat().st_mtime_ns:
        return True
    warn(f"{held} is from an earlier run, and this one holds nothing back. It may have been edited, so it stays.")
    return False


def remove(held: Path) -> None:
    held.unlink()
    say(f"Removed {held}, which an earlier run wrote. This one holds nothing back.")


def _is_ours(path: Path) -> bool:
    kind = ending(path, conll=True)
    with suppress(InputError, OSError, EOFError):
        if kind == ".parquet":
            return bool(read_about(path))
        with gzip.open(path) if kind.endswith(".gz") else path.open("rb") as file:
            first = file.readline()
        return not first or bool(_OUR_TAG.fullmatch(first) if kind == CONLL else _OUR_COLUMNS.search(first))
    return False
