"""Files of votes to one tidy table, with a line for each that says how it was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import encode
from softcrowd.readers import choices
from softcrowd.readers.formats.sources import Source, read_sheets
from softcrowd.readers.headers import with_header
from softcrowd.readers.layouts.plain import read_plain
from softcrowd.readers.limits import MAX_CLASSES
from softcrowd.readers.merging import merge
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet, cell_text
from softcrowd.readers.tidy import NUMBER, check_classes, check_ids, spellings, tidy_ids, tidy_label
from softcrowd.readers.tools.registry import read_export

_OFTEN_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "?"}


@dataclass(frozen=True, repr=False)
class Votes:
    """What ``read_votes`` returns. Ids and labels are text.

    ``votes`` has item, annotator and label, and seconds if the export has times. ``items`` has item and the
    export's input columns. ``gold`` has item and gold, for the export's control items. ``summary`` says how
    each file was read, a line a file.
    """

    votes: pd.DataFrame
    items: pd.DataFrame
    gold: pd.DataFrame
    classes: list[str]
    summary: str
    names: list[str]
    keep_repeats: bool

    def __repr__(self) -> str:
        return self.summary


def read_votes(paths: Sequence[Source], options: ReadOptions, *, pool: str | None = None) -> Votes:
    """Later files are later rounds. ``pool`` names a column to keep beside each vote, under that word."""
    readings = [_read_file(path, options, pool) for path in paths]
    names = [reading.sheet.name for reading in readings]
    votes, inputs = merge(readings, options.join_on)
    written = pd.concat([votes["label"], votes["gold"][votes["gold"] != ""]]).value_counts()
    spelling = spellings(written.to_dict(), options.classes, options.keep_case)
    votes["label"], votes["gold"] = votes["label"].map(spelling), votes["gold"].map(spelling)
    classes = _classes(list(dict.fromkeys(spelling.values())), readings, spelling, options)
    for role in ("item", "annotator"):
        check_ids(votes[role], role)

    gold = votes.loc[votes["gold"].notna(), ["item", "gold"]].drop_duplicates().set_index("item")["gold"]
    if gold.index.has_duplicates:
        raise InputError(
            f"{quoted(names)}: item {gold.index[gold.index.duplicated()][0]!r} has more than one gold label. "
            f"Correct it, or pass {option('no_gold', True)}."
        )
    repeats = votes.duplicated(["item", "annotator"], keep="last")
    if repeats.any():
        who, rule = votes[repeats].iloc[0], f"The last counts; {option('keep_repeats', True)} counts all."
        warn(
            f"{repeats.sum():,} votes are repeats by one annotator on one item, such as {who['annotator']!r} on "
            f"{who['item']!r}. {'All count.' if options.keep_repeats else rule}"
        )
    if not options.keep_repeats:
        votes = votes[~repeats]
    summary = [_summary(reading, votes, votes["file"] == number) for number, reading in enumerate(readings)]
    if len(readings) > 1:
        summary.append(f"Together: {_counts(votes)}.")
    unused = ["gold", "file"] if votes["seconds"].notna().any() else ["gold", "file", "seconds"]
    table = votes.drop(columns=unused).reset_index(drop=True)
    items = inputs.rename(columns={"item": "input_item"}).rename_axis("item").reset_index()
    return Votes(table, items, gold.reset_index(), classes, "\n".join(summary), names, options.keep_repeats)


def _read_file(path: Source, options: ReadOptions, pool: str | None) -> Reading:
    """Of a workbook's sheets, the one that holds votes."""
    readings, errors = [], []
    for sheet in read_sheets(path, options):
        try:
            readings.append(_read_sheet(sheet, options, pool))
        except InputError as error:
            errors.append(error)
    if len(readings) > 1:
        raise InputError(
            f"{path} has votes in {' and '.join(r.sheet.form for r in readings)}. Pick one with {option('sheet')}."
        )
    if not readings:
        raise (
            errors[0]
            if len(errors) == 1
            else InputError(f"{errors[0]} (That is its first sheet; see {option('sheet')}.)")
        )
    return readings[0]


def _read_sheet(sheet: Sheet, options: ReadOptions, pool: str | None) -> Reading:
    for name, values in sheet.raw.items():
        if all(value is None or (isinstance(value, list) and len(value) < 100) for value in values):
            sheet.table[name] = [cell_text(value) for value in values]
    sheet.raw = {}
    sheet = with_header(sheet, options)
    if sheet.table.empty:
        raise InputError(f"{sheet.name} has a header and no votes. Check that the export finished.")
    reading = (None if options.layout else read_export(sheet, options)) or read_plain(sheet, options)
    votes = reading.votes
    if options.no_gold or "gold" not in votes:
        votes["gold"] = ""
    for column in ("label", "gold"):
        if found := choices.problem(votes[column]):
            raise choices.refusal(sheet.place(found[0]), f"the {column} holds {found[1]}")
        votes[column] = votes[column].map({cell: choices.single(cell) for cell in votes[column].unique()})
    missing = _missing(reading, options)
    votes["gold"] = votes["gold"].mask(votes["gold"].isin(missing), "")
    reading.leave_out(votes["label"].isin(missing), "without a label")
    votes = reading.votes
    if votes.empty:
        reasons = "".join(f" {count:,} rows were {reason}." for reason, count in reading.left_out.items())
        raise InputError(f"{sheet.name} has no votes in {reading.columns}.{reasons} Check {option('label')}.")
    for role in ("item", "annotator"):
        if (blank := votes[role] == "").any():
            raise InputError(f"{sheet.place(blank.idxmax())}: this vote has no {role}. Fill it in, or delete the row.")
        votes[role] = tidy_ids(votes[role])
    reading.inputs.index = pd.Index(tidy_ids(reading.inputs.index.to_series().astype("str")))
    votes["seconds"] = pd.to_numeric(votes["seconds"], errors="coerce") if "seconds" in votes else float("nan")
    if pool:
        if reading.rows is None:
            raise InputError(
                f"{sheet.name} is a wide table, so no column names a vote's pool. List {option('test.annotators')}."
            )
        votes["pool"] = reading.rows[reading.sheet.find(pool, "test.column")].to_numpy()
    return reading


def _missing(reading: Reading, options: ReadOptions) -> set[str]:
    """What stands for no vote. A class may really be called NA, so that is believed only among numbers."""
    labels = set(reading.votes["label"].unique()) - {"", *options.missing}
    suspects = {label for label in labels if label.casefold() in _OFTEN_MISSING} - set(options.classes)
    if suspects and reading.rows is None:
        numbers = [NUMBER.fullmatch(label) for label in labels - suspects]
        if numbers and all(numbers) and {label.casefold() for label in suspects} <= {"na", "nan", "#n/a", "<na>"}:
            warn(
                f"{reading.sheet.name}: {quoted(suspects)} among numbers is read as no vote. "
                f"{option('classes')} can list it."
            )
            return {"", *options.missing, *suspects}
    if suspects:
        word = min(suspects)
        warn(
            f"{reading.sheet.name}: {quoted(sorted(suspects))} is read as a class. For no vote, pass "
            f"{option('missing', [word])}."
        )
    return {"", *options.missing}


def _classes(found: list[str], readings: list[Reading], spelling: dict[str, str], options: ReadOptions) -> list[str]:
    def place(name: str) -> str:
        written = [label for label, tidy in spelling.items() if tidy == name]
        hits = ((r, r.votes[["label", "gold"]].isin(written).any(axis=1)) for r in readings)
        return next(reading.sheet.place(hit.idxmax()) for reading, hit in hits if hit.any())

    if options.classes:
        if strays := [name for name in found if name not in set(options.classes)]:
            raise InputError(
                f"{place(strays[0])}: {quoted(strays)} is not among the classes {quoted(options.classes, 20)}. "
                f"Add it to {option('classes')}, or to {option('missing')} if it means no vote."
            )
        return list(options.classes)
    votes = sum(len(reading.votes) for reading in readings)
    prose = len(found) > max(20, 0.8 * votes) and sum(name.count(" ") for name in found) > 2 * len(found)
    if len(found) > MAX_CLASSES or prose:
        raise InputError(
            f"{readings[0].sheet.name}: {len(found):,} different labels in {votes:,} votes look like "
            "free text (the limit "
            f"is {MAX_CLASSES:,} classes). "
            f"Pick another column with {option('label')}, or list them with {option('classes')}."
        )
    known = set(found)
    for name in found:
        parts = [tidy_label(part.strip("[]'\" ")) for part in re.split(r"[|;,]", name)]
        listed = name.startswith("['") or (set(parts) <= known and not re.fullmatch(r"-?\d+,\d+", name))
        if len(parts) > 1 and listed:
            raise choices.refusal(
                place(name), f"{name!r} is several labels", f"If it is one class, list all with {option('classes')}."
            )
    check_classes(found)
    return list(encode(pd.Series(found))[1])


def _counts(votes: pd.DataFrame) -> str:
    kinds = {"items": "item", "annotators": "annotator", "classes": "label"}
    return ", ".join([f"{len(votes):,} votes", *(f"{votes[c].nunique():,} {word}" for word, c in kinds.items())])


def _summary(reading: Reading, votes: pd.DataFrame, own: pd.Series) -> str:
    reading.left_out["repeated"] = len(reading.votes) - own.sum()
    controls = votes.loc[own & votes["gold"].notna(), "item"].nunique()
    gone = ", ".join(f"{count:,} {reason}" for reason, count in reading.left_out.items() if count) or "none"
    counts = _counts(votes[own]) + f", {controls:,} control items" * bool(controls)
    return (
        f"Read {reading.sheet.name}: {reading.layout}, {reading.sheet.form}; {reading.columns}; {counts}; "
        f"rows left out: {gone}."
    )
