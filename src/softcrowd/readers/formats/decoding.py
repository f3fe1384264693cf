"""From a text file's bytes, in any encoding, to UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from softcrowd.callers import option
from softcrowd.errors import InputError
from softcrowd.readers.formats.workbooks import FORMATS

UTF8 = "utf-8"
_NOTHING_FITS = 0.1  # chardet's confidence in cp1252, its last resort. A few accents get less.
_ENCODINGS = (
    "utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp874 "
    "cp932 cp949 gb18030 big5 euc-jp koi8-r cp866 cp850 mac-roman"
)


def as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text without a byte order mark, and the name of the encoding that it had."""
    if not encoding and _is_utf8(data := data.removesuffix(b"\x1a")) and b"\x00" not in data:
        return data.removeprefix(codecs.BOM_UTF8), UTF8
    used = encoding or _detected(data)
    try:
        text = data.decode(used).lstrip("\ufeff").rstrip("\x00")
    except LookupError:
        raise InputError(f"Unknown {option('encoding')} {used!r}. Try utf-8, cp1252, cp1251 or shift_jis.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: not {used} text. Give its {option('encoding')}. {FORMATS}") from None
    if "\x00\x00" in text[:1000] or text.count("\x00") > 1 + len(text) / 100:
        raise InputError(f"{name} is not a text file. {FORMATS}")
    is_guess = not (encoding or used.startswith("utf"))
    return text.replace("\x00", "").encode(errors="replace"), used + f" (a guess: see {option('encoding')})" * is_guess


def as_one_cell(data: bytes) -> pa.Array:
    """An Arrow array that holds ``data`` as one text, without a copy."""
    edges = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_string(), 1, [None, edges, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    try:
        as_one_cell(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _detected(data: bytes) -> str:
    """UTF-8 with a few bad bytes is damaged. Read as anything else, its good letters would turn bad."""
    import chardet

    sound = data.decode(UTF8, "ignore")
    is_wide = data[:2_000].count(0) > len(data[:2_000]) / 8  # as UTF-16 and UTF-32 are
    if len(sound.encode()) - len(sound) >= len(data) - len(sound.encode()) and not is_wide:
        return UTF8
    # Labels recur, and would outweigh the texts.
    cells = (
        data if is_wide else b" ".join(one for one in dict.fromkeys(re.split(rb"[,;\t\n]", data)) if not one.isascii())
    )
    found = chardet.detect(cells, include_encodings=_ENCODINGS.split())
    return codecs.lookup(found["encoding"] or UTF8).name if found["confidence"] >= _NOTHING_FITS else "cp1252"
