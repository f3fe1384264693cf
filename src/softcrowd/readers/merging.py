"""Join several rounds of votes, by item id or by an input."""

from collections.abc import Sequence

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, warn
from softcrowd.ids import among, distinct
from softcrowd.readers import cells, names
from softcrowd.readers.names import IMAGE, TEXT, plain
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import FILE_NAME, Reading
from softcrowd.readers.sheet import bare, find_column
from softcrowd.readers.tidy import unguarded


def match_items(readings: Sequence[Reading], join_on: str | None) -> None:
    """Give an item one id in all files, or check that it has."""
    if any(reading.by_token for reading in readings):  # their tokens are compared once they are merged
        if join_on:
            raise InputError(f"Tokens are matched by their sentence and position. Drop {option('join_on')}.")
        return
    if join_on:
        _join(readings, join_on)
    else:
        for later in readings[1:]:
            _check_ids_agree(readings[0], later)


def merge(readings: Sequence[Reading]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All votes, with the number of their ``file``, and each item's inputs."""
    votes = pd.concat([reading.votes.assign(file=n) for n, reading in enumerate(readings)], ignore_index=True)
    # Tools prefix the same input differently. It keeps the name that it had first.
    titles: dict[str, str] = {}
    for reading in readings if len(readings) > 1 else ():
        renamed = [titles.setdefault(plain(bare(column)), column) for column in reading.inputs]
        if len(set(renamed)) == len(renamed):
            reading.inputs.columns = renamed
    inputs = pd.concat([reading.inputs for reading in readings])
    if len(distinct(inputs.index)) < len(inputs):
        inputs = inputs.where(inputs != "").groupby(level=0, sort=False).first()
    return votes, inputs.fillna("")


def _join(readings: Sequence[Reading], column: str) -> None:
    """Items with one value in ``column`` become one item, under the first id that it had."""
    id_of: dict[str, str] = {}
    taken: set[str] = set()
    for number, reading in enumerate(readings, start=1):
        name = reading.sheet.name
        keys = reading.inputs[
            find_column(list(reading.inputs), column, f"{name}: {option('join_on')} takes an input column")
        ]
        keys = keys[among(keys.index, reading.votes["item"])].map(unguarded)
        if (keys == "").any():
            raise InputError(f"{name}: item {(keys == '').idxmax()!r} has no {column!r} to be joined on. Fill it in.")
        for item, key in keys.items():
            if key not in id_of:
                while item in taken:  # another file gave this id to something else
                    item = f"{item} (file {number})"
                id_of[key] = item
                taken.add(item)
        new_ids = keys.map(id_of)
        new_ids = new_ids[~new_ids.index.duplicated()]
        reading.votes["item"] = reading.votes["item"].map(new_ids)
        reading.inputs = reading.inputs[~reading.inputs.index.duplicated()].loc[new_ids.index].set_axis(new_ids)


def _check_ids_agree(first: Reading, later: Reading) -> None:
    one, other = (r.inputs.rename(columns=lambda name: plain(bare(name))) for r in (first, later))
    one, other = (inputs.loc[~inputs.index.duplicated(), ~inputs.columns.duplicated()] for inputs in (one, other))
    files, shared = f"{first.sheet.name} and {later.sheet.name}", one.index.intersection(other.index)
    for column in one.columns.intersection(other.columns):
        if column not in TEXT + IMAGE and not (one[column].is_unique and other[column].is_unique):
            continue
        mine, theirs = (inputs[column][shared].map(unguarded) for inputs in (one, other))
        if column in TEXT + IMAGE and (differs := (mine != theirs) & (mine != "") & (theirs != "")).any():
            raise InputError(
                f"{files} give item {differs.idxmax()!r} different values of {column!r}, so their ids do not mean "
                f"the same. Match the items with {option('join_on', column)}."
            )
        if same := other[column].drop(shared).isin(set(one[column].drop(shared)) - {""}).sum():
            warn(
                f"{files} have {same:,} items with the same {column!r} but other ids. "
                f"{option('join_on', column)} joins them."
            )
            return
    if not (first.has_ids or later.has_ids or one.shape[1]) and first.roles.get("annotator") == FILE_NAME:
        if len(one) != len(other):
            raise InputError(
                f"{files} have no item ids, and {len(one):,} and {len(other):,} rows, so their rows cannot be "
                "matched by number. Give each row the id of its item."
            )
    elif not (first.has_ids and later.has_ids):
        warn(
            f"{files} do not both have item ids, so rows are matched by number. "
            f"{option('join_on')} matches by an input."
        )


def check_one_name(votes: pd.DataFrame, files: Sequence[str], options: ReadOptions, *, bundled: bool) -> None:
    """People who each install a tool are all its first user. ``bundled`` files came in one folder or archive."""
    if options.annotator_from_file or votes["file"].nunique() < 2 or votes["annotator"].nunique() > 1:
        return
    overwritten = votes.drop_duplicates(["item", "file"]).duplicated("item").sum()
    if overwritten:
        message = (
            f"{quoted(files, 3)} all name the one annotator {votes['annotator'].iloc[0]!r}, so {overwritten:,} votes "
            f"count as repeats. If each file is another person's, pass {option('annotator_from_file', True)}."
        )
        if bundled and not options.keep_repeats:
            raise InputError(f"{message} If they are one person's rounds, give the files one by one.")
        warn(message)


def check_same_question(readings: Sequence[Reading], options: ReadOptions) -> None:
    """One annotator's file cannot show which column holds the answers. Those are what differs between the files."""
    if options.label or not options.annotator_from_file or len(readings) < 2 or any(one.tool for one in readings):
        return
    labels = pd.concat([one.votes.drop_duplicates("item", keep="last").set_index("item")["label"] for one in readings])
    inputs = pd.concat([one.inputs for one in readings]).replace("", None)
    differing = [
        column
        for column in inputs
        if not names.is_metadata(column)
        and cells.may_be_classes(inputs[column].fillna(""))
        and (inputs[column].groupby(level=0).nunique() > 1).any()
    ]
    if differing:
        used = readings[0].roles.get("label")
        message = (
            f"{readings[0].sheet.name}: the votes are taken from {used!r}, but {quoted(differing)} differs between the "
            f"annotators. If that holds the votes, pass {option('label', differing[0])}. "
            f"Else pass {option('label', used)}."
        )
        if (labels.groupby(level=0).nunique() == 1).all():
            raise InputError(message)
        warn(message)
