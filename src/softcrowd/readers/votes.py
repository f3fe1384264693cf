"""Files of votes to one tidy table, with a line for each that says how it was read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import distinct
from softcrowd.question import Question
from softcrowd.readers import tokens
from softcrowd.readers.check import warn_of_doubts
from softcrowd.readers.classes import settle_classes
from softcrowd.readers.formats.sources import Source
from softcrowd.readers.merging import check_one_name, check_same_question, match_items, merge
from softcrowd.readers.names import plain
from softcrowd.readers.offsets import to_tokens
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.parts import Part, parts_of
from softcrowd.readers.reading import Reading, repeats_in
from softcrowd.readers.sheet import UnknownColumn, bare
from softcrowd.readers.single_file import NoVotes, read_part
from softcrowd.readers.tidy import check_ids
from softcrowd.schemes.scheme import Scheme
from softcrowd.schemes.single import SINGLE


def read_votes(paths: Sequence[Source], options: ReadOptions, *, pool: str | None = None) -> Question:
    """Later files are later rounds. ``pool`` names a column to keep beside each vote, under that word."""
    if options.questions:
        raise InputError(f"This takes one question. Pick it with {option('label')}, not {option('questions')}.")
    parts = parts_of(paths, options)
    options = for_one_question(options)
    return votes_of(parts, readings_of(parts, options, pool), options)


def for_one_question(options: ReadOptions) -> ReadOptions:
    """A scheme that is given by its question's name also picks that question."""
    named = [question for question in options.schemes if question]
    if not named:
        return options
    label = options.label or named[0]
    if others := [question for question in named if plain(question) != plain(bare(label))]:
        raise InputError(f"{option('scheme')} names {quoted(others)}, but only {label!r} is read. Drop that.")
    return replace(options, label=label, scheme=options.schemes[named[0]].name)


def votes_of(parts: list[Part], readings: list[Reading], options: ReadOptions) -> Question:
    for reading in readings:
        warn_of_doubts(reading)
    names = list(dict.fromkeys(reading.sheet.name for reading in readings))
    check_same_question(readings, options)
    scheme, sentences = readings[0].scheme, None
    match_items(readings, options.join_on)
    if scheme.of_tokens:
        to_tokens(readings)
    votes, inputs = merge(readings)
    anonymous = any(reading.anonymous for reading in readings)
    if anonymous:
        _name_the_anonymous(votes, readings)
    elif len(readings) > 1:
        check_one_name(votes, names, options, bundled=any(part.bundled for part in parts))
    classes = settle_classes(votes, readings, options)
    if scheme.of_tokens:
        inputs, sentences = tokens.in_reading_order(inputs, readings)
        votes = tokens.with_valid_tags(votes, inputs)
    for role in ("item", "annotator"):
        check_ids(votes[role], role)

    gold = votes.loc[votes["gold"].notna(), ["item", "gold"]].drop_duplicates().set_index("item")["gold"]
    if gold.index.has_duplicates:
        raise InputError(
            f"{quoted(names)}: item {gold.index[gold.index.duplicated()][0]!r} has more than one gold label. "
            f"Correct it, or pass {option('no_gold', True)}."
        )
    is_as_read = len(readings) == 1 and not (anonymous or options.join_on)
    repeats = readings[0].repeated() if is_as_read else repeats_in(votes)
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
        summary.append(f"Together: {_counts(votes, scheme, anonymous)}.")
    traits = _traits(readings)
    if traits is not None:
        summary.append(
            f"Traits of the annotators: {quoted(traits)}. {option('roster', traits.columns[0])} groups them by one."
        )
    unused = ["gold", "file"] if votes["seconds"].notna().any() else ["gold", "file", "seconds"]
    table = votes.drop(columns=unused).reset_index(drop=True)
    items = inputs.rename(columns={"item": "input_item"}).rename_axis("item").reset_index()
    return Question(
        table,
        items,
        classes,
        scheme,
        gold.reset_index(),
        "\n".join(summary),
        names,
        keep_repeats=options.keep_repeats,
        anonymous=anonymous,
        declared=bool(options.classes),
        replaced=replaced,
        sentences=sentences,
        traits=traits,
        reading=_keywords(readings, options),
        unread=list(dict.fromkeys(name for reading in readings for name in reading.unread)),
    )


def _traits(readings: list[Reading]) -> pd.DataFrame | None:
    found = [reading.traits for reading in readings if reading.traits is not None]
    if not found:
        return None
    return pd.concat(found).replace("", None).groupby(level=0, sort=False).first().fillna("").rename_axis("annotator")


def _keywords(readings: list[Reading], options: ReadOptions) -> dict[str, Any]:
    """The options that give these votes: those inferred alike for every file, and those that were given."""
    first, scheme = readings[0].keywords, readings[0].scheme
    inferred = first if all(reading.keywords == first for reading in readings) else {}
    given = {name: value for name, value in options.given.items() if name not in (*inferred, "questions", "scheme")}
    if "records" in inferred and "label" not in inferred:
        given.pop("label", None)
    return inferred | given | ({"scheme": scheme.name} if scheme is not SINGLE or options.scheme else {})


def readings_of(parts: list[Part], options: ReadOptions, pool: str | None = None) -> list[Reading]:
    """All in one scheme. A file in which nobody ticked twice, or marked anything, takes it from the others."""
    readings, unanswered = _each_part(parts, options, pool)
    stated = list(dict.fromkeys(reading.scheme for reading in readings if reading.scheme is not SINGLE))
    if len(stated) > 1:
        files = [next(one.sheet.name for one in readings if one.scheme is scheme) for scheme in stated]
        raise InputError(
            f"{quoted(files)} hold answers of different schemes, {quoted(stated)}. Read them one by one, or name one "
            f"scheme for all with {option('scheme')}."
        )
    if stated and not options.scheme and (len(parts) > 1 or readings[0].rows is None):
        readings, unanswered = _each_part(parts, replace(options, scheme=stated[0].name), pool)
    for part, error in unanswered:
        if not readings or (not part.bundled and not options.questions):
            raise error
    if unanswered:
        warn(f"Files without votes are left out: {quoted((part.tables[0].name for part, _ in unanswered), 5)}.")
    for number, reading in enumerate(readings, start=1):
        if reading.numbered_annotators and len(readings) > 1:
            reading.votes["annotator"] += f" (file {number})"
    return readings


def _each_part(
    parts: list[Part], options: ReadOptions, pool: str | None
) -> tuple[list[Reading], list[tuple[Part, InputError]]]:
    """A folder or an archive may have a file for someone who has not started, or who was not asked this question."""
    readings: list[Reading] = []
    unanswered: list[tuple[Part, InputError]] = []
    for part in parts:
        try:
            readings += read_part(part, options, pool)
        except NoVotes as error:
            unanswered.append((part, error))
        except UnknownColumn as error:
            if not options.questions or error.wanted != options.label:
                raise
            unanswered.append((part, error))
    return readings, unanswered


def _name_the_anonymous(votes: pd.DataFrame, readings: list[Reading]) -> None:
    """Number such votes within their item, so that none counts as a repeat."""
    unnamed = votes["file"].isin([number for number, reading in enumerate(readings) if reading.anonymous])
    numbers = votes[unnamed].groupby("item", sort=False).cumcount() + 1
    votes.loc[unnamed, "annotator"] = "anonymous " + numbers.astype("str")


def _counts(votes: pd.DataFrame, scheme: Scheme, anonymous: bool) -> str:
    kind = "" if scheme is SINGLE else f" ({scheme.name})"
    counts = [
        f"{len(votes):,} votes{kind}",
        f"{len(distinct(votes['item'])):,} {'tokens' if scheme.of_tokens else 'items'}",
        "annotators not named" if anonymous else f"{len(distinct(votes['annotator'])):,} annotators",
    ]
    if scheme.has_classes:
        used = {name for label in distinct(votes["label"]) for name in scheme.names(label)}
        kinds = "classes" if not scheme.of_tokens else "type" if len(used) == 1 else "types"
        counts.append(f"{len(used):,} {kinds}")
    if empty := (votes["label"] == "").sum():
        counts.append(f"{empty:,} votes for none")
    return ", ".join(counts)


def _summary(reading: Reading, votes: pd.DataFrame, own: pd.Series) -> str:
    reading.left_out["repeated"] = len(reading.votes) - own.sum()
    controls = votes.loc[own & votes["gold"].notna(), "item"].nunique()
    gone = ", ".join(f"{count:,} {reason}" for reason, count in reading.left_out.items() if count) or "none"
    counts = _counts(votes[own], reading.scheme, reading.anonymous) + f", {controls:,} control items" * bool(controls)
    return (
        f"Read {reading.sheet.name}: {reading.layout}, {reading.sheet.form}; {reading.columns}; {counts}; "
        f"rows left out: {gone}."
    )
