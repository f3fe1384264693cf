"""Fetch a pinned file: from the mirror folder if it is there, else from its URLs."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from softcrowd.errors import InputError
from softcrowd.files import PathLike, atomic, sha256

MIRROR_VARIABLE = "SOFTCROWD_MIRROR"
_ATTEMPTS = 3
GITHUB = "https://raw.githubusercontent.com"
AUTHORS_DATA = f"{GITHUB}/copenlu/aggregating-crowd-annotations-ood/eecaa50a32e11f205f40a0961b5f286e3e33f110/data"


@dataclass(frozen=True)
class Source:
    """A raw file. One behind a login has no ``urls`` and no checksum; ``by_hand`` says where it is."""

    name: str
    sha256: str | None
    urls: tuple[str, ...] = ()
    by_hand: str = ""


def fetch(source: Source, target: PathLike, *, pause: float = 2.0, progress: Callable[[str], None] = print) -> None:
    """Put the file at ``target``, or raise an error that says what to fetch and where to put it."""
    problems = []
    mirror = os.environ.get(MIRROR_VARIABLE)
    if mirror:
        copy = Path(mirror).expanduser() / source.name
        if not copy.is_file():
            problems.append(f"{copy} does not exist")
        elif source.sha256 not in (None, found := sha256(copy)):
            # Going on to the network would hide a damaged mirror until a node without one meets it.
            raise InputError(_advice(source, mirror, [f"{copy} has the wrong checksum, {found}"]))
        else:
            with atomic(target) as partial:
                shutil.copyfile(copy, partial)
            return
    for url in source.urls:
        try:
            return _download(url, source, target, pause, progress)
        except OSError as error:
            problems.append(f"{url}: {error}")
    raise InputError(_advice(source, mirror, problems))


@dataclass
class _Meter:
    """The progress bar that pooch asks for, as lines that suit a log."""

    report: Callable[[str], None]
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done = min(self.done + size, self.total) if self.total else self.done + size
        self.report(f"{self.done / 1e6:.0f} MB" + f" of {self.total / 1e6:.0f}" * bool(self.total))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(url: str, source: Source, target: PathLike, pause: float, progress: Callable[[str], None]) -> None:
    import pooch

    for attempt in range(1, _ATTEMPTS + 1):
        downloader = pooch.HTTPDownloader(progressbar=_Meter(progress), timeout=60, chunk_size=1 << 16)
        try:
            with atomic(target) as partial:
                downloader(url, str(partial), None)
                if (found := sha256(partial)) != source.sha256:
                    raise OSError(f"the download has the wrong checksum, {found}")
            return
        except OSError:
            if attempt == _ATTEMPTS:
                raise
            time.sleep(pause * attempt)


def verified(source: Source, path: PathLike) -> str:
    """The checksum of a file that was fetched earlier, or put in place by hand."""
    if source.sha256 not in (None, found := sha256(path)):
        problem = f"{path} has the wrong checksum, {found}. Delete it."
        raise InputError(_advice(source, os.environ.get(MIRROR_VARIABLE), [problem]))
    return found


def _advice(source: Source, mirror: str | None, problems: list[str]) -> str:
    origin = source.by_hand or " or ".join(source.urls)
    checksum = f" (SHA-256 {source.sha256})" if source.sha256 else ""
    folder = mirror or f"a folder, and set {MIRROR_VARIABLE} to that folder"
    return "\n".join(
        [
            f"Could not get {source.name}.",
            *(f"  - {problem}" for problem in problems),
            f"Fetch it from {origin}{checksum}, and save it as {source.name} in {folder}.",
        ]
    )
