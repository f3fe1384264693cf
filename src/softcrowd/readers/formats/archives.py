"""From a path to the bytes of its files: one file, standard input, a folder or an archive, compressed or not."""

import io
import re
import sys
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from xopen import xopen

from softcrowd.errors import InputError, quoted, warn
from softcrowd.files import PathLike
from softcrowd.ids import natural_order
from softcrowd.readers import limits

ZIP = b"PK\x03\x04"
STANDARD_INPUT = "-"
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|.*\.(md|pdf|docx?|html?|xml|ya?ml|py|r|ipynb|log|png|jpe?g|gif|webp|wav|mp[34])", re.I
)
_ENDINGS = re.compile(r"(\.(csv|tsv|txt|xlsx|parquet|json|jsonl|ndjson|gz|bz2|xz|zip))+$", re.I)


@dataclass(frozen=True)
class Member:
    """``name`` is for messages. ``path`` is the file's own, inside the archive if it came from one."""

    name: str
    path: PurePosixPath
    data: bytes

    @property
    def bare_path(self) -> PurePosixPath:
        return PurePosixPath(_ENDINGS.sub("", str(self.path)))


def members(path: PathLike) -> list[Member]:
    """At least one file, in natural order."""
    files = [path]
    try:
        if str(path) == STANDARD_INPUT:
            files, found = [], _opened("standard input", sys.stdin.buffer.read(limits.MAX_BYTES + 1))
        else:
            found = []
            if Path(path).is_dir():
                inside = (file.relative_to(path).as_posix() for file in Path(path).rglob("*") if file.is_file())
                files = [Path(path) / name for name in _tables_among(inside, str(path))]
        for file in files:
            limits.check_bytes(Path(file).stat().st_size, str(file))
            found += _opened(str(file), Path(file).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.") from None
    if not found:
        raise InputError(f"{path} holds no file of votes. Check the path.")
    return found


def _tables_among(paths: Iterable[str], holder: str) -> list[str]:
    """Without hidden files, and aloud without documents and pictures."""
    hidden = (".", "__MACOSX", "~$")
    shown = [path for path in paths if not any(part.startswith(hidden) for part in PurePosixPath(path).parts)]
    others = {path for path in shown if _NO_TABLE.fullmatch(PurePosixPath(path).name)}
    if others:
        warn(f"{holder}: files that are no tables are left out: {quoted(sorted(others), 3)}.")
    kept = [path for path in shown if path not in others]
    if len(set(kept)) < len(kept):
        raise InputError(f"{holder} holds two files of the same name. Pack it again with a name for each.")
    return [kept[place] for place in natural_order(kept)]


def _opened(name: str, data: bytes) -> list[Member]:
    data = _decompressed(data, name)
    itself = [Member(name, PurePosixPath(Path(name).as_posix()), data)]
    if data[257:263] in (b"ustar\x00", b"ustar "):
        raise InputError(f"{name} is a tar archive. Unpack it, and give the folder.")
    if not (data.startswith(ZIP) and zipfile.is_zipfile(io.BytesIO(data))):
        return itself
    found, size = [], 0
    with (
        limits.unpacking(f"{name} is a damaged zip file, or has a password"),
        zipfile.ZipFile(io.BytesIO(data)) as book,
    ):
        if {"[Content_Types].xml", "mimetype"} & set(book.namelist()):  # workbooks are zip files too
            return itself
        paths = _tables_among((path for path in book.namelist() if not path.endswith("/")), name)
        limits.check_bytes(sum(book.getinfo(path).file_size for path in paths), name)
        for path in paths:
            inner = f"{name}/{path}" if len(paths) > 1 else name
            found.append(Member(inner, PurePosixPath(path), _decompressed(book.read(path), inner)))
            limits.check_bytes(size := size + len(found[-1].data), name)
    return found


def _decompressed(data: bytes, name: str) -> bytes:
    damaged = f"{name} is a damaged or unfinished compressed file"
    with limits.unpacking(damaged), xopen(io.BytesIO(data), "rb", threads=0) as file:
        data = file.read(limits.MAX_BYTES + 1)
    limits.check_bytes(len(data), name)
    return data
