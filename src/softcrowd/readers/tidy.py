"""One spelling for each class and id, however people and spreadsheets wrote it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted, warn
from softcrowd.ids import distinct, factorize

_WHOLE = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][-+]0\d")
# Full-width letters and digits, the typographic minus, and the padding of fixed-width exports.
_TO_ASCII = {0xFF01 + n: 0x21 + n for n in range(94)} | {0x2212: ord("-"), 0: None}
_RETYPED = "'|[\uff01-\uff5e]+$|[0-9](?:[.][0-9]+)?E[+]0[0-9]$"  # our quote mark, full width, or an exponent
NUMBER = re.compile(r"[-+]?[\d.,]+")


def unguarded(text: str) -> str:
    """Without the quote that our own CSV files put before a formula sign."""
    return text[1:] if text[:1] == "'" and text[1:2] in ("=", "+", "-", "@") else text


def tidy_label(label: str) -> str:
    label = unicodedata.normalize("NFC", " ".join(unguarded(label).translate(_TO_ASCII).split()))
    label = str(float(label)) if _EXPONENT.fullmatch(label) else label
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


def check_classes(classes: list[str]) -> None:
    """Point out classes that are probably slips of the hand."""
    known = set(classes)
    odd = [name for name in classes if name != name.rstrip(".,;:") and name.rstrip(".,;:") in known]
    words = [name for name in classes if not NUMBER.fullmatch(name)]
    if odd := odd or (words if 2 * len(words) < len(classes) else []):
        warn(
            f"{quoted(odd)} looks like a slip, but is read as a class. "
            f"Correct it, or pass {option('missing')} or {option('classes')}."
        )


def spellings(counts: Mapping[str, int], preferred: Iterable[str], keep_case: bool) -> dict[str, str]:
    """Map each label as written to its class: a ``preferred`` spelling, or else the commonest."""
    fold = str if keep_case else str.casefold
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in counts.items():
        variants[fold(tidy_label(label))][tidy_label(label)] += count
    chosen = {key: max(found, key=lambda name: (found[name], name)) for key, found in variants.items()}
    chosen |= {fold(tidy_label(name)): name for name in preferred}
    exact = {tidy_label(name): name for name in preferred}
    result = {label: exact.get(tidy_label(label), chosen[fold(tidy_label(label))]) for label in counts}
    if merged := {f"{label} = {name}" for label, name in result.items() if tidy_label(label) != tidy_label(name)}:
        warn(
            f"Labels that differ only in case were merged: {quoted(sorted(merged))}. "
            f"{option('keep_case', True)} keeps them apart."
        )
    return result


def tidy_ids(ids: pd.Series) -> pd.Series:
    """Ids stay text. But a spreadsheet's ``7.0E+00`` becomes ``7``, and so does ``7.0`` if no id is like ``7.1``."""
    found = distinct(ids)
    if (odd := found.str.match(_RETYPED)).any():
        plain = found.map(lambda one: unguarded(one) if one[:1] == "'" else tidy_label(one))
        ids = respelt(ids, found.where(~odd, plain))
        found = distinct(ids)
    dotted = _matching(found, ".", r"\d+\.\d+")
    if len(dotted) and dotted.str.endswith(".0").all():
        return respelt(ids, found.str.replace(r"^(\d+)\.0$", r"\1", regex=True))
    return ids


def _matching(ids: pd.Index, part: str, pattern: str) -> pd.Index:
    """Only those that hold the literal ``part`` are tried, since pandas may try a pattern one id at a time."""
    possible = ids[ids.str.contains(part, regex=False)]
    return possible[possible.str.fullmatch(pattern)]


def respelt(cells: pd.Series, spelling: pd.Index | list[str]) -> pd.Series:
    """The cells with a new ``spelling`` for each of their ``distinct`` values."""
    codes, found = factorize(cells)
    spelling = pd.Index(spelling, dtype="str")
    if cells.dtype == "str" and spelling.equals(found):
        return cells
    return pd.Series(spelling.array.take(codes, allow_fill=True), cells.index, name=cells.name)


def check_ids(ids: pd.Series, what: str) -> None:
    found = distinct(ids)
    lower = found.str.lower()
    if not lower.equals(found) and len(twins := found[lower.duplicated(keep=False)]):
        warn(f"Some {what} ids differ only in case, and are kept apart: {quoted(sorted(twins, key=str.lower), 4)}.")
    if len(rounded := _matching(found, "E+", r"\d[.,]\d+E\+\d\d")):
        warn(
            f"A spreadsheet has rounded some {what} ids, such as {quoted(rounded, 2)}, so different ones may now "
            "be the same. Export them again as text."
        )
