"""Labels that look like something else, and gold that does not fit them."""

import re

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.ids import distinct
from softcrowd.readers import cells, choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.tidy import tidy_label

_MOST_GRADES = 25  # a scale of more steps than this is a measurement
_SAMPLE_VOTES = 20_000
_MOST_QUESTIONS = 10


def _other_columns(reading: Reading) -> str:
    if reading.rows is not None:
        return f"Pick another column with {option('label')}."
    if reading.layout.startswith("wide"):
        return f"List the annotators' columns with {option('annotators')}."
    return "Check the columns that hold the votes."


def check_class_names(reading: Reading, options: ReadOptions) -> None:
    if options.classes:
        return
    found = pd.Series(distinct(reading.votes["label"]), dtype="str")
    fix = f"{_other_columns(reading)} If they are classes, list all with {option('classes')}."
    examples = quoted(found, 3)
    if len(found) > 2 and cells.are_times(found):
        reading.doubt(f"the labels, such as {examples}, look like dates or times. {fix}", grave=not options.label)
    elif _are_packed(found.iloc[:1000].tolist()):
        lists = f"If each is an item's votes, pass {option('layout', 'lists')} and name it with {option('label')}."
        reading.doubt(
            f"the labels, such as {examples}, look like lists. {choices.for_several_labels()} {lists} {fix}", grave=True
        )
    elif len(found) > 5 and cells.are_numbers(found):
        subject = f"{len(found):,} different labels, such as {examples},"
        _check_numbers(
            reading, found, subject, f"For votes that are numbers, pass {option('scheme', 'numeric')}. {fix}"
        )


def _are_packed(found: list[str]) -> bool:
    """Whether many labels are made of the same few pieces, as 1,1,0 and 0,1,0 are."""
    packed = [parts for name in found if len(parts := re.split(r"[|;,]", name)) > 1]
    if len(packed) < 2 or (
        all(re.fullmatch(r"-?\d+,\d+", name) for name in found if "," in name) and "|" not in "".join(found)
    ):
        return False
    pieces = {piece for parts in packed for piece in parts}
    if pieces <= set(found):  # each is also a label on its own, which is plain multi-label data
        return False
    has_prose = any(piece.startswith(" ") for piece in pieces)
    repeats_a_piece = any(len(set(parts)) < len(parts) for parts in packed)
    return not has_prose and (repeats_a_piece or len(pieces) < len(packed))


def _check_numbers(reading: Reading, found: pd.Series, subject: str, fix: str) -> None:
    numbers = pd.to_numeric(found.str.replace(",", "."), errors="coerce").dropna()
    is_fine = ((numbers * 20).round(6) % 1 != 0).mean() > 0.5  # off any usual scale of tenths or quarters
    if numbers.between(0, 1).all() and is_fine:
        grave = len(found) > _MOST_GRADES and reading.rows is None
        reading.doubt(f"{subject} look like probabilities, but are read as classes. {fix}", grave=grave)
    elif len(found) > _MOST_GRADES and (is_fine or len(found) > len(reading.votes) / 5):
        reading.doubt(f"{subject} look like counts, ids or measurements, but are read as classes. {fix}")


def check_questions(reading: Reading, options: ReadOptions) -> None:
    """Items fall into kinds by an input, and each kind has classes of its own."""
    votes = reading.votes.iloc[:_SAMPLE_VOTES]
    for column in reading.inputs.columns[:50]:
        if set(names.QUESTION).isdisjoint(names.words(column)):
            continue
        inputs = reading.inputs[~reading.inputs.index.duplicated()]
        if not 1 < inputs[column].nunique() <= _MOST_QUESTIONS:
            continue
        kinds = votes["label"].groupby(votes["item"].map(inputs[column]).to_numpy(), sort=False).agg(set)
        if len(kinds) > 1 and min(map(len, kinds)) > 1 and sum(map(len, kinds)) == votes["label"].nunique():
            reading.doubt(
                f"it has several questions, {quoted(kinds.index)}, named by the column {column!r}, and each has "
                f"its own classes. Read one at a time, as with {option('where', [f'{column}={kinds.index[0]}'])}."
            )


def check_gold(reading: Reading, options: ReadOptions) -> None:
    votes = reading.votes
    gold = [value for value in votes["gold"].dropna().unique() if value]
    voted = {tidy_label(name).casefold() for name in (*votes["label"].unique(), *options.classes)} if gold else set()
    if gold and voted.isdisjoint(tidy_label(value).casefold() for value in gold):
        is_flag = {value.casefold() for value in gold} <= {"true", "false", "0", "1", "yes", "no"}
        reading.doubt(
            f"the gold in {reading.roles.get('gold', 'gold')!r} ({quoted(gold, 4)}) shares no class with the votes "
            f"({quoted(votes['label'].unique(), 4)}). If it is no gold, pass {option('no_gold', True)}. "
            f"If it is, spell it as the votes do, or list all classes with {option('classes')}.",
            grave=is_flag or votes.loc[votes["gold"].notna(), "item"].nunique() > 2,
        )
