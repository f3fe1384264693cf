"""The key that each stored file was made with. The files carry it, so a study needs nothing from `.snakemake/`."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from softcrowd.errors import InputError
from softcrowd.files import PathLike
from softcrowd.tables import read_about

RECORD, FORMAT = Path("results/format.json"), 2
FAILED = "FAILED"
_ENDS = 4096


def stored_about(path: PathLike) -> dict[str, Any]:
    """A file's metadata, or nothing if it is missing or damaged."""
    with suppress(OSError, InputError):
        return read_about(path)
    return {}


def log_state(log: Path) -> tuple[str, str]:
    """The key of the job that wrote a log, and its error if it ended in one. A page or a figure has no other key."""
    if not log.is_file():
        return "", ""
    with log.open("rb") as file:
        head = file.readline(_ENDS).decode(errors="replace")
        file.seek(max(0, log.stat().st_size - _ENDS))
        _, found, message = file.read().decode(errors="replace").rpartition(f"\n{FAILED}: ")
    key = re.search(r"\[(\w+)\]$", head.strip())
    return key[1] if key else "", message.strip() if found else ""


def read_record() -> dict[str, Any] | None:
    """What the folder says of its own format. The migration writes it."""
    try:
        record = json.loads(RECORD.read_bytes())
        is_newer = record["study_format"] > FORMAT
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{RECORD} is damaged. Restore it, or delete it and run again.") from None
    if is_newer:
        raise InputError(f"{RECORD} says that a later softcrowd made this study. Upgrade softcrowd.")
    return record


@dataclass
class StoredKeys:
    """A key in ``renamed`` stands for another. The files in ``void`` count as not made."""

    renamed: dict[str, str] = field(default_factory=dict)
    void: set[Path] = field(default_factory=set)

    @classmethod
    def load(cls) -> Self:
        record = read_record()
        return cls(record["renamed"]) if record else cls()

    def of(self, path: PathLike) -> str:
        """Empty for a file that is missing or damaged."""
        key = "" if Path(path) in self.void else stored_about(path).get("key", "")
        return self.renamed.get(key, key)
