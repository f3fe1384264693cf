"""From a text file's bytes, in any encoding, to UTF-8."""

import codecs

import numpy as np
import pyarrow as pa

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.formats.workbooks import FORMATS

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LONGEST_CHARACTER = 4  # bytes


def as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[memoryview, str]:
    """The text without a byte order mark, and the name of the encoding that it had. Sound UTF-8 is not copied."""
    if encoding in (None, "utf-8") and b"\x00" not in data and not data.endswith(b"\x1a") and _is_utf8(data):
        start = 0
        while data.startswith(codecs.BOM_UTF8, start):
            start += len(codecs.BOM_UTF8)
        return memoryview(data)[start:], "utf-8"
    text, found = decode(data, name, encoding)
    return memoryview(text.encode(errors="replace")), found


def start_of(data: memoryview, characters: int) -> str:
    return str(data[: characters * _LONGEST_CHARACTER], "utf-8", "ignore")[:characters]


def as_one_cell(data: bytes, kind: pa.DataType) -> pa.Array:
    """An Arrow array of large strings or large binaries that holds ``data``, without a copy."""
    return pa.Array.from_buffers(kind, 1, [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    try:
        as_one_cell(data, pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    head = data[:2000]
    if encoding:
        candidates = [encoding]
    elif marked := [found for mark, found in _BOMS.items() if data.startswith(mark)]:
        candidates = marked[:1]
    elif head.count(0) > len(head) / 4:
        candidates = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    else:
        # A file that is UTF-8 but for a few bytes is damaged. Read as cp1252, its good letters would turn bad.
        mostly_utf8 = data.startswith(codecs.BOM_UTF8) or not data.decode("utf-8", "ignore").isascii()
        candidates = ["utf-8"] if mostly_utf8 else ["utf-8", "cp1252"]
    for candidate in candidates:
        try:
            text = data.decode(candidate).lstrip("\ufeff").rstrip("\x1a\x00")
        except LookupError:
            raise InputError(
                f"Unknown {option('encoding')} {encoding!r}. Try utf-8, cp1252, cp1251 or shift_jis."
            ) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            continue
        if "\x00\x00" in text[:1000] or text.count("\x00") > len(text) / 100:
            raise InputError(f"{name} is not a text file. {FORMATS}")
        if candidate == "cp1252" and not encoding:
            candidate += f" (a guess: see {option('encoding')})"
        return text.replace("\x00", ""), candidate
    raise InputError(
        f"{name}, line {line}: not {' or '.join(candidates)} text. Give its {option('encoding')}. {FORMATS}"
    )
