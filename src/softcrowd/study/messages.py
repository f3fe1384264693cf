"""What jobs tell the user. In a quiet run they share one log with Snakemake, so their lines there are marked."""

import io
import json
import os
from typing import Any, TextIO

QUIET_VARIABLE = "SOFTCROWD_QUIET"
_MARK = "softcrowd> "


def is_quiet() -> bool:
    return bool(os.environ.get(QUIET_VARIABLE))


def write_any_name(stream: TextIO, encoding: str | None = None) -> None:
    """A letter that the stream's encoding lacks is shown by its number, and is no error."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")


def marked(**message: Any) -> str:
    return _MARK + json.dumps(message)


def unmarked(line: str) -> dict[str, Any] | None:
    try:
        return json.loads(line.partition(_MARK)[2])
    except ValueError:
        return None
