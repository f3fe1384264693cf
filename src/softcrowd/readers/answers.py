"""From the cells of a reading to labels of its scheme."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted
from softcrowd.ids import distinct
from softcrowd.readers import cells, choices, scales
from softcrowd.readers.missing import missing_labels
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import SPACES, cell_text
from softcrowd.readers.tidy import respelt, tidy_label
from softcrowd.schemes.numeric import NUMERIC
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE

_JOINERS = ("|", "\n", ";", ",")  # the later ones are likelier to be part of a class's name
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def parse(reading: Reading, options: ReadOptions) -> None:
    """Settle the scheme, and leave a label of it in each vote. Gold is NaN where there is none.

    Spans with character offsets stay as they are, until all files' texts are known.
    """
    votes = reading.votes
    if found := choices.unreadable(votes["label"]):
        raise choices.refusal(reading.sheet.place(found[0]), f"{reading.question!r} holds {found[1]}")
    scheme = reading.scheme = options.named_scheme or choices.stated_scheme(votes["label"]) or reading.scheme
    is_open = scheme is SINGLE and not (options.scheme or options.classes or options.map)
    if is_open and scales.are_measurements(votes, None if reading.rows is None else reading.question):
        scheme = reading.scheme = NUMERIC
    if not scheme.empty_is_vote or reading.by_token:
        for column in ("label", "gold"):
            votes[column] = _mapped(votes[column], _one_pick, partial(_at, reading, column))
    missing = missing_labels(reading, options)
    votes["gold"] = votes["gold"].mask(votes["gold"].isin({"", *missing}))
    reading.leave_out(votes["label"].isin(missing), "without a label")
    if scheme is not SINGLE:
        _drop_gold_that_is_everywhere(reading, options)
    if scheme.picks_one or (scheme.of_tokens and not reading.by_token):
        return
    for column in ("label", "gold"):
        place = partial(_at, reading, column)
        reading.votes[column] = labels_of(reading.votes[column], scheme, options.classes, place, reading.notes)
    if scheme.has_classes:
        reading.classes += [scheme.parse([name]) for name in reading.sheet.options.get(reading.question, ())]


def _drop_gold_that_is_everywhere(reading: Reading, options: ReadOptions) -> None:
    """It would leave nothing to estimate, and the tool's other formats do not carry it."""
    votes = reading.votes
    covers_all = len(votes) and votes["gold"].notna().groupby(votes["item"].to_numpy()).any().all()
    if reading.gold_is_a_vote and covers_all and not options.gold_column:
        votes["gold"] = votes["gold"].mask(votes["gold"].notna())
        del reading.said["gold"]
        reading.notes.append(
            "every item has an annotation that is marked as ground truth. Those count as votes like the others. "
            f"To let them replace the votes, pass {option('gold_column', reading.roles.pop('gold'))}."
        )


def _at(reading: Reading, column: str, row: object) -> str:
    return f"{reading.sheet.place(row)}: the {column}"


def _one_pick(cell: str) -> str:
    return cell_text(SINGLE.parse(choices.picks(cell))).strip(SPACES) if cell[:1] in ("[", "{") else cell


def _mapped(column: pd.Series, parser: Callable[[str], Any], place: Callable[..., str]) -> pd.Series:
    parsed = {}
    for cell in distinct(column).tolist():
        try:
            parsed[cell] = parser(cell)
        except ValueError as found:
            fix = f"If it means no vote, pass {option('missing', [cell])}."
            if choices.problem(pd.Series([cell])):
                fix = f"Correct it, or pass {option('scheme', choices.stated_scheme(pd.Series([cell])))}."
            raise InputError(f"{place((column == cell).idxmax())} holds {found}. {fix}") from None
    return column if all(cell == label for cell, label in parsed.items()) else respelt(column, list(parsed.values()))


def labels_of(
    column: pd.Series, scheme: Scheme, classes: Sequence[str], place: Callable[..., str], notes: list[str]
) -> pd.Series:
    """The label that each cell spells. ``place`` words where a row is, and ``notes`` gains any warnings."""
    written = distinct(column).tolist()
    if not scheme.has_classes:
        number = _number_reader(column, place, notes)
        return _mapped(column, lambda cell: scheme.parse([number(cell)]), place)
    if scheme.empty_is_vote and not scheme.of_tokens:
        split = _splitter(written, classes, notes)
        return _mapped(column, lambda cell: scheme.parse(split(cell)), place)
    return _mapped(column, lambda cell: scheme.parse([cell]), place)


def _number_reader(column: pd.Series, place: Callable[..., str], notes: list[str]) -> Callable[[str], str]:
    """A comma is the decimal sign, unless all commas group thousands. The other numbers' size must bear that out."""
    written = distinct(column).tolist()
    commas = [cell for cell in written if "," in cell]
    groups = bool(commas) and all(map(_GROUPED.fullmatch, commas))

    def number(cell: str) -> str:
        return tidy_label(cell.replace(",", "" if groups else "."))

    if unclear := [cell for cell in written if _EITHER_WAY.fullmatch(cell)]:
        clear = pd.to_numeric(pd.Series(map(number, set(written) - set(unclear)), dtype="str"), errors="coerce").abs()
        low, high = clear[clear > 0].min() / 10, clear.max() * 10
        for cell in unclear:
            size = abs(float(number(cell)))
            other = size / 1000 if groups and "," in cell else size * 1000
            if low <= other <= high and not low <= size <= high:
                raise InputError(
                    f"{place((column == cell).idxmax())} is {cell!r}, which reads as {size:g}, but beside the other "
                    f"numbers looks like {other:g}. Write the numbers without a sign between thousands, and with a "
                    "point before their decimals."
                )
    if groups and not any("." in cell or cell.count(",") > 1 for cell in written):
        notes.append(
            f"the comma in {commas[0]!r} is read as marking thousands. If it is the decimal sign, write a point."
        )
    return number


def _splitter(written: list[str], classes: Sequence[str], notes: list[str]) -> Callable[[str], list[Any]]:
    """How the cells list their ticks: in brackets, or with a sign between them."""
    plain = [cell for cell in written if isinstance(cells.nested(cell), str) and cell not in classes]
    has_lists = any(not isinstance(cells.nested(cell), str) for cell in written if cell != "[]")
    signs = [sign for sign in _JOINERS if any(sign in cell for cell in plain) and not has_lists]
    known = {*classes, *(part.strip() for cell in plain for part in (cell.split(signs[0]) if signs else [cell]))}

    def joins(sign: str) -> bool:  # rather than standing inside a class's name
        pieces = [piece.strip() for name in known if sign in name and name not in classes for piece in name.split(sign)]
        return 2 * sum(piece in known for piece in pieces) > len(pieces)

    signs = signs[:1] + list(filter(joins, signs[1:]))
    whole = [name for name in classes if any(sign in name for sign in signs)]
    if signs == [","] and not classes and (whole := _never_apart(plain)):
        notes.append(f"{quoted(whole)} is read as one class. If not, list all with {option('classes')}.")
    either = "".join(f"{re.escape(name)}|" for name in sorted(whole, key=len, reverse=True))
    between = re.escape("".join(signs))

    def split(cell: str) -> list[Any]:
        if not isinstance(cells.nested(cell), str):
            return choices.picks(cell)
        return re.findall(rf"\s*({either}[^{between}]+)\s*(?:[{between}]|$)", cell) if signs else [cell]

    return split


def _never_apart(written: list[str]) -> list[str]:
    """Names such as "Threats, insults or slurs", whose parts only ever come together."""
    listed = [cell.split(", ") for cell in written]
    uses = Counter(part for parts in listed for part in parts)
    pairs = Counter(pair for parts in listed for pair in pairwise(parts))
    found = []
    for parts in listed:
        names = parts[:1]
        for before, part in pairwise(parts):
            is_phrase = (part[:1].islower() and names[-1][:1].isupper()) or pairs[before, part] > 1
            if is_phrase and uses[before] == uses[part] == pairs[before, part]:
                names[-1] += f", {part}"
            else:
                names.append(part)
        found += [name for name in names if ", " in name]
    return list(dict.fromkeys(found))
