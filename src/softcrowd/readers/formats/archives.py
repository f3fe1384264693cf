"""From a path to the bytes of its files: one file, standard input, a folder or an archive, compressed or not."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath

from softcrowd.errors import InputError, quoted, warn
from softcrowd.files import PathLike
from softcrowd.ids import natural_order
from softcrowd.readers import limits

ZIP = b"PK\x03\x04"
STANDARD_INPUT = "-"
# The first bytes of each kind of compressed file, its name, and the module that opens it.
_COMPRESSED = (
    (re.compile(rb"\x1f\x8b"), "gzip", "gzip"),
    (re.compile(rb"BZh\d(1AY&SY|\x17rE8P)"), "bz2", "bz2"),
    (re.compile(rb"\xfd7zXZ\x00"), "xz", "lzma"),
)
_NO_TABLE = re.compile(
    r"(readme|licen[cs]e)(\.\w+)?|.*\.(md|pdf|docx?|html?|xml|ya?ml|py|r|ipynb|log|png|jpe?g|gif|webp|wav|mp[34])", re.I
)
_ENDINGS = re.compile(r"(\.(csv|tsv|txt|xlsx|parquet|json|jsonl|ndjson|gz|bz2|xz|zip))+$", re.I)
_CHUNK = 1 << 24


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
    try:
        if str(path) == STANDARD_INPUT:
            data = sys.stdin.buffer.read(limits.MAX_BYTES + 1)
            limits.check_bytes(len(data), "standard input")
            found = _opened(Member("standard input", PurePosixPath("standard input"), data))
        elif Path(path).is_dir():
            inside = [file.relative_to(path).as_posix() for file in Path(path).rglob("*") if file.is_file()]
            found = [one for name in _tables_among(inside, str(path)) for one in _opened(_file(Path(path) / name))]
        else:
            found = _opened(_file(path))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.") from None
    if not found:
        raise InputError(f"{path} holds no file of votes. Check the path.")
    return found


def _file(path: PathLike) -> Member:
    limits.check_bytes(Path(path).stat().st_size, str(path))
    return Member(str(path), PurePosixPath(Path(path).as_posix()), Path(path).read_bytes())


def _tables_among(paths: list[str], holder: str) -> list[str]:
    """Without hidden files, and aloud without documents and pictures."""
    hidden = (".", "__MACOSX", "~$")
    shown = [path for path in paths if not any(part.startswith(hidden) for part in PurePosixPath(path).parts)]
    others = {path for path in shown if _NO_TABLE.fullmatch(PurePosixPath(path).name)}
    if others:
        warn(f"{holder}: files that are no tables are left out: {quoted(sorted(others), 3)}.")
    kept = [path for path in shown if path not in others]
    return [kept[place] for place in natural_order(kept)]


def _opened(file: Member) -> list[Member]:
    data = _decompressed(file.data, file.name)
    if data[257:263] in (b"ustar\x00", b"ustar "):
        raise InputError(f"{file.name} is a tar archive. Unpack it, and give the folder.")
    if not _is_archive(data):
        return [Member(file.name, file.path, data)]
    try:
        found = list(_unzipped(data, file.name))
    except (zipfile.BadZipFile, EOFError, OSError, RuntimeError, zlib.error):  # RuntimeError: it has a password
        raise InputError(f"{file.name} is a damaged zip file, or has a password. Unzip it, or copy it again.") from None
    return [Member(file.name, found[0].path, found[0].data)] if len(found) == 1 else found


def _is_archive(data: bytes) -> bool:
    """Workbooks are zip files too."""
    if not data.startswith(ZIP):
        return False
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def _unzipped(data: bytes, name: str) -> Iterator[Member]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        paths = _tables_among([entry.filename for entry in archive.infolist() if not entry.is_dir()], name)
        if len(set(paths)) < len(paths):
            raise InputError(f"{name} holds two files of the same name. Pack it again with a name for each.")
        limits.check_bytes(sum(archive.getinfo(path).file_size for path in paths), name)
        size = 0
        for path in paths:
            content = _decompressed(archive.read(path), f"{name}/{path}")
            limits.check_bytes(size := size + len(content), name)
            yield Member(f"{name}/{path}", PurePosixPath(path), content)


def _decompressed(data: bytes, name: str) -> bytes:
    for start, kind, module in _COMPRESSED:
        if start.match(data):
            codec = import_module(module)
            try:
                with codec.open(io.BytesIO(data)) as packed:
                    while packed.read(_CHUNK):  # measured before any of it is kept
                        limits.check_bytes(packed.tell(), name)
                return codec.decompress(data)
            except (OSError, EOFError, zlib.error, getattr(codec, "LZMAError", OSError)):
                raise InputError(f"{name} is a damaged or unfinished {kind} file. Copy or export it again.") from None
    return data
