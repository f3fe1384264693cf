"""Files of votes to one tidy table, with a line for each that says how it was read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import encode
from softcrowd.readers import choices
from softcrowd.readers.checks.rounds import check_one_name, check_same_question
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.limits import MAX_CLASSES
from softcrowd.readers.merging import merge
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part, parts_of
from softcrowd.readers.reading import Reading
from softcrowd.readers.single_file import NoVotes, read_part
from softcrowd.readers.tidy import check_classes, check_ids, spellings, tidy_label


@dataclass(frozen=True, repr=False)
class Votes:
    """What ``read_votes`` returns. Ids and labels are text.

    ``votes`` has item, annotator and label, and seconds if the export has times. ``items`` has item and the
    export's input columns. ``gold`` has item and gold, for the export's control items. ``summary`` says how
    each file was read, a line a file. Votes are ``anonymous`` if the source does not say who cast them, as a table of
    counts does not. The annotators are then placeholders.
    """

    votes: pd.DataFrame
    items: pd.DataFrame
    gold: pd.DataFrame
    classes: list[str]
    summary: str
    names: list[str]
    keep_repeats: bool
    anonymous: bool = False
    replaced: pd.DataFrame | None = None

    @property
    def with_repeats(self) -> pd.DataFrame:
        """The votes after those that they ``replaced``, which show how consistent an annotator is."""
        return self.votes if self.replaced is None else pd.concat([self.replaced, self.votes], ignore_index=True)

    def __repr__(self) -> str:
        return self.summary


def read_votes(paths: Sequence[Source], options: ReadOptions, *, pool: str | None = None) -> Votes:
    """Later files are later rounds. ``pool`` names a column to keep beside each vote, under that word."""
    parts = parts_of(paths, options)
    readings = _readings(parts, options, pool)
    names = list(dict.fromkeys(reading.sheet.name for reading in readings))
    check_same_question(readings, options)
    votes, inputs = merge(readings, options.join_on)
    anonymous = any(reading.anonymous for reading in readings)
    if anonymous:
        _name_the_anonymous(votes, readings)
    elif len(readings) > 1:
        check_one_name(votes, names, options, bundled=any(part.bundled for part in parts))
    written = pd.concat([votes["label"], votes["gold"][votes["gold"] != ""]]).value_counts()
    unchosen = {name: 0 for reading in readings for name in reading.classes if name not in options.missing}
    spelling = spellings(unchosen | written.to_dict(), options.classes, options.keep_case)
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
    is_as_read = len(readings) == 1 and not (anonymous or options.join_on)
    repeats = readings[0].repeated() if is_as_read else votes.duplicated(["item", "annotator"], keep="last").to_numpy()
    if repeats.any():
        who, rule = votes[repeats].iloc[0], f"The last counts; {option('keep_repeats', True)} counts all."
        warn(
            f"{repeats.sum():,} votes are repeats by one annotator on one item, such as {who['annotator']!r} on "
            f"{who['item']!r}. {'All count.' if options.keep_repeats else rule}"
        )
    replaced = None
    if repeats.any() and not options.keep_repeats:
        votes, replaced = votes[~repeats], votes.loc[repeats, ["item", "annotator", "label"]]
    summary = [_summary(reading, votes, votes["file"] == number) for number, reading in enumerate(readings)]
    if len(readings) > 1:
        summary.append(f"Together: {_counts(votes, anonymous)}.")
    unused = ["gold", "file"] if votes["seconds"].notna().any() else ["gold", "file", "seconds"]
    table = votes.drop(columns=unused).reset_index(drop=True)
    items = inputs.rename(columns={"item": "input_item"}).rename_axis("item").reset_index()
    said = "\n".join(summary)
    return Votes(table, items, gold.reset_index(), classes, said, names, options.keep_repeats, anonymous, replaced)


def _readings(parts: list[Part], options: ReadOptions, pool: str | None) -> list[Reading]:
    """A folder or an archive may have a file for someone who has not started."""
    readings, unanswered = [], []
    for part in parts:
        try:
            readings += read_part(part, options, pool)
        except NoVotes as error:
            if not part.bundled:
                raise
            unanswered.append((part.tables[0].name, error))
    if not readings:
        raise unanswered[0][1]
    if unanswered:
        warn(f"Files without votes are left out: {quoted((name for name, _ in unanswered), 5)}.")
    for number, reading in enumerate(readings, start=1):
        if reading.numbered_annotators and len(readings) > 1:
            reading.votes["annotator"] += f" (file {number})"
    return readings


def _name_the_anonymous(votes: pd.DataFrame, readings: list[Reading]) -> None:
    """Number such votes within their item, so that none counts as a repeat."""
    unnamed = votes["file"].isin([number for number, reading in enumerate(readings) if reading.anonymous])
    numbers = votes[unnamed].groupby("item", sort=False).cumcount() + 1
    votes.loc[unnamed, "annotator"] = "anonymous " + numbers.astype("str")


def _classes(found: list[str], readings: list[Reading], spelling: dict[str, str], options: ReadOptions) -> list[str]:
    def place(name: str) -> str:
        written = [label for label, tidy in spelling.items() if tidy == name]
        hits = ((r, r.votes[["label", "gold"]].isin(written).any(axis=1)) for r in readings)
        return next((one.sheet.place(hit.idxmax()) for one, hit in hits if hit.any()), readings[0].sheet.name)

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
        listed = name.startswith("['") or (
            (set(parts) <= known or ("|" in name and known & set(parts))) and not re.fullmatch(r"-?\d+,\d+", name)
        )
        if len(parts) > 1 and listed:
            raise choices.refusal(
                place(name), f"{name!r} is several labels", f"If it is one class, list all with {option('classes')}."
            )
    check_classes(found)
    return list(encode(pd.Series(found))[1])


def _counts(votes: pd.DataFrame, anonymous: bool) -> str:
    people = "annotators not named" if anonymous else f"{votes['annotator'].nunique():,} annotators"
    return f"{len(votes):,} votes, {votes['item'].nunique():,} items, {people}, {votes['label'].nunique():,} classes"


def _summary(reading: Reading, votes: pd.DataFrame, own: pd.Series) -> str:
    reading.left_out["repeated"] = len(reading.votes) - own.sum()
    controls = votes.loc[own & votes["gold"].notna(), "item"].nunique()
    gone = ", ".join(f"{count:,} {reason}" for reason, count in reading.left_out.items() if count) or "none"
    counts = _counts(votes[own], reading.anonymous) + f", {controls:,} control items" * bool(controls)
    return (
        f"Read {reading.sheet.name}: {reading.layout}, {reading.sheet.form}; {reading.columns}; {counts}; "
        f"rows left out: {gone}."
    )
