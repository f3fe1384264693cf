"""Many votes by one annotator on one item: often other questions, other items, or the ticks of one answer."""

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import quoted
from softcrowd.ids import among
from softcrowd.readers import cells, choices, names
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Doubt, Reading
from softcrowd.readers.selection import columns_hint
from softcrowd.schemes.single import SINGLE

_PAIR = ["item", "annotator"]
_SAMPLE_VOTES = 50_000
_NOTABLE = 0.05  # of the votes; fewer repeats are slips or second thoughts
_MOST_QUESTIONS = 50
_PLACE_WORDS = {"id", "idx", "index", "position", "url"}
_NEARLY_ALL = 0.8


def check_repeats(reading: Reading, options: ReadOptions) -> None:
    if reading.anonymous:
        return
    repeated = reading.repeated()
    lost = repeated.mean()
    if lost < _NOTABLE or repeated.sum() < 2:
        return
    in_repeats = among(reading.votes["item"], reading.votes["item"][repeated].iloc[:_SAMPLE_VOTES])
    votes = reading.votes[in_repeats]
    first = votes[votes.duplicated(_PAIR, keep=False)].iloc[0]
    shown = reading.shown(votes[(votes["item"] == first["item"]) & (votes["annotator"] == first["annotator"])])
    rows = reading.vote_rows(in_repeats)
    column = _tells_apart(reading, votes, rows) if rows is not None else None
    share = f"{lost:.0%} of the votes repeat an annotator's vote on an item"
    if rows is not None and column:
        values = list(rows[column].unique())
        pick = option("where", [f"{column}={values[0]}"])
        scales = [set(labels) for _, labels in votes["label"].groupby(rows[column].to_numpy(), sort=False)]
        is_named = not set(names.QUESTION).isdisjoint(names.words(column))
        differ = all(len(one) > 1 for one in scales) and not set.intersection(*scales)
        key = columns_hint("item", [*reading.roles.get("item", "").split(" + "), column])
        if len(values) <= _MOST_QUESTIONS and (is_named or differ):
            also = "" if differ else f" If they are one question on different things, pass {key}."
            message = (
                f"it has several questions, {quoted(values)}, named by the column {column!r}. "
                f"Read one at a time, as with {pick}.{also}{shown}"
            )
            ways = {value: {"where": (*options.where, f"{column}={value}")} for value in values}
            reading.doubts.append(Doubt(message, grave=True, questions=ways))
            return
        if not options.keep_repeats and lost >= 0.25:
            also = f" To read the rows of one value, pass {pick}." if len(values) <= _MOST_QUESTIONS else ""
            reading.doubt(
                f"{share}, but they differ in {column!r}. If that is part of the item, pass {key}.{also}{shown}",
                grave=lost > 0.5 and not reading.tool,
            )
            return
    if options.keep_repeats:
        return
    if reading.rows is not None and not reading.tool and reading.scheme is SINGLE and _are_ticks(reading, votes, shown):
        return
    if lost > 0.5:
        reading.doubt(
            f"{share}, so most are lost. Check {option('item')} and {option('annotator')}; several columns can name "
            f"an item together. If the repeats are meant, {option('keep_repeats', True)} counts them all.{shown}",
            grave=lost > _NEARLY_ALL and not reading.tool,
        )


def _tells_apart(reading: Reading, votes: pd.DataFrame, rows: pd.DataFrame) -> str | None:
    """The column of fewest values that differs in nearly all repeats, unless it only counts or times them."""
    repeats = votes.duplicated(_PAIR).sum()
    found = []
    for column in rows.columns[:200]:
        is_id = not reading.tool and not _PLACE_WORDS.isdisjoint(names.words(column)[-1:])
        if column in (*reading.roles.values(), *votes["annotator"].iloc[:200]) or rows[column].dtype != "str":
            continue
        if (names.is_metadata(column) and not is_id and not names.matching([column], names.TEXT)) or (
            cells.are_times(rows[column]) or (rows[column] == "").any()
        ):
            continue
        keyed = votes[_PAIR].assign(other=rows[column].to_numpy())
        is_shared = keyed.duplicated(["item", "other"]).any() or rows[column].nunique() <= len(rows) / 2
        if is_shared and keyed.duplicated().sum() <= 0.05 * repeats:
            found.append(column)
    return min(found, key=lambda column: rows[column].nunique(), default=None)


def _are_ticks(reading: Reading, votes: pd.DataFrame, shown: str) -> bool:
    """A second vote often agrees with the first. A second tick never does, and is in the next row."""
    again = votes.duplicated(_PAIR)
    follows = (votes[_PAIR] == votes[_PAIR].shift()).all(axis=1)
    if again.sum() < 3 or votes.duplicated([*_PAIR, "label"]).any():
        return False
    answers = len(reading.votes) - reading.repeated().sum()
    several = len(votes.loc[again.to_numpy(), _PAIR].drop_duplicates())
    reading.doubt(
        f"{several:,} of {answers:,} answers have several rows, each with another label. That looks like multi-label "
        f"data with a row a tick. {choices.for_several_labels()} If later rows correct earlier ones, pass "
        f"{option('layout', 'long')}, and the last counts.{shown}",
        grave=bool(follows.sum() == again.sum() and several >= 0.2 * answers),
    )
    return True
