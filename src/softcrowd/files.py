"""Atomic writes and checksums."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeGuard

PathLike = str | os.PathLike[str]


def is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def source_name(source: object, keyword: str) -> str:
    """What a message calls a file, or else the argument ``keyword``."""
    return str(source) if is_path(source) else keyword


def relative(path: PathLike) -> str:
    """The way there from the working folder, for a stored file, which must not tell where it was made."""
    with suppress(ValueError):  # on another drive of Windows
        return os.path.relpath(path)
    return str(path)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` once it is whole and on disk."""
    target = Path(path)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_file():  # before anything is written, so that a private file stays private throughout
            partial.touch(0o600)
        yield partial
        with partial.open("rb+") as handle:
            os.fsync(handle.fileno())
        put_in_place(partial, target)
    except OSError as error:
        if error.filename is None or str(error.filename) != str(partial):
            raise
        raise OSError(error.errno, f"Cannot write ({error.strerror})", str(target)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def keep_mode(old: Path, new: Path) -> None:
    """A file that is replaced keeps its permissions."""
    with suppress(FileNotFoundError, PermissionError):  # some file systems have none to set
        shutil.copymode(old, new)


def put_in_place(new: Path, target: Path) -> None:
    keep_mode(target, new)
    new.replace(target)


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def link(source: PathLike, target: PathLike) -> None:
    """A second name for a file, or a copy where the file system has no links."""
    with atomic(target) as partial:
        partial.unlink(missing_ok=True)
        try:
            os.link(source, partial)
        except OSError:
            shutil.copyfile(source, partial)


def sha256(path: PathLike) -> str:
    with open(path, "rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()
