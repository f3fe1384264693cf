"""Checksums of users' files, remembered so that planning does not read large files again."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from softcrowd.files import sha256, write_text
from softcrowd.study.steps import digest

CACHE = Path(".snakemake/softcrowd")
_SETTLED_SECONDS = 2  # a file this fresh could change again within its timestamp's resolution


class Checksums:
    def __init__(self) -> None:
        self._path = CACHE / "checksums.json"
        self._known: dict[str, list[str]] = {}
        self._changed = False
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def of(self, path: Path) -> str:
        status, name = path.stat(), digest(str(path.absolute()))
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if self._known.get(name, [""])[0] == stamp:
            return self._known[name][1]
        checksum = sha256(path)
        if time.time() - status.st_ctime > _SETTLED_SECONDS:
            self._known[name], self._changed = [stamp, checksum], True
        return checksum

    def of_all(self, paths: Iterable[Path]) -> str:
        return digest([self.of(path) for path in paths])

    def of_file_or_folder(self, path: Path) -> str:
        """In a folder the names count too, as they can be the annotators'."""
        if not path.is_dir():
            return self.of(path)
        return digest({file.relative_to(path).as_posix(): self.of(file) for file in path.rglob("*") if file.is_file()})

    def save(self) -> None:
        if self._changed:
            with suppress(OSError):
                write_text(self._path, json.dumps(self._known))
