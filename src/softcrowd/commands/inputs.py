"""The files that `labels` and `audit` share: votes, gold and probabilities."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path

import pandas as pd

from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.ids import encode
from softcrowd.labels.crowd import Crowd, index_votes
from softcrowd.labels.given import aligned, with_gold
from softcrowd.readers.keyed import read_gold, read_probabilities
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import distinct_names
from softcrowd.readers.votes import Votes, read_votes


def say(message: str) -> None:
    print(message, file=sys.stderr)


def protect_inputs(arguments: Namespace, outputs: Iterable[Path]) -> None:
    inputs = [Path(name) for name in (*arguments.votes, arguments.gold, arguments.probs) if name]
    for output in outputs:
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")


def read_inputs(arguments: Namespace) -> tuple[Votes, Crowd]:
    options = ReadOptions(**{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)})
    votes = read_votes(arguments.votes, options)
    say("\n".join(votes.summary))
    table, classes, gold = _without(votes.table, arguments.exclude), votes.classes, votes.gold
    if arguments.gold:
        given = read_gold(arguments.gold, classes)
        gold = pd.concat([given, gold.drop(given.index, errors="ignore")])
        unvoted = sorted(set(given[given.index.isin(table["item"])]) - set(classes))
        if unvoted and not options.classes and given.isin(classes).any():
            warn(f"{arguments.gold} has {quoted(unvoted)}, which nobody voted for. It is added to the classes.")
            classes = list(encode(pd.Series(classes + unvoted))[1])
    else:
        gold = gold[gold.index.isin(table["item"])]
    crowd = index_votes(table, classes, keep_repeats=options.keep_repeats)
    crowd = with_gold(crowd, gold, arguments.gold or "the gold column")
    if arguments.probs:
        crowd = replace(crowd, probs=aligned(read_probabilities(arguments.probs, classes), crowd, arguments.probs))
    return replace(votes, table=table), crowd


def carried_inputs(table: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """The input columns for the rows of ``table``. One that could pass for a column of ours gets a prefix."""
    carried = inputs.reindex(table["item"]).fillna("").set_axis(table.index)
    titles = [f"input_{name}" if name in table or name.startswith("p_") else name for name in carried]
    return carried.set_axis(distinct_names(titles), axis=1)


def _without(votes: pd.DataFrame, excluded: tuple[str, ...]) -> pd.DataFrame:
    if not excluded:
        return votes
    annotators = set(votes["annotator"].unique())
    if strays := [name for name in excluded if name not in annotators]:
        raise InputError(f"--exclude: {unknown('annotator', strays[0], sorted(annotators))}")
    kept = votes[~votes["annotator"].isin(excluded)]
    if kept.empty:
        raise InputError("--exclude leaves no votes. Name fewer annotators.")
    lost = votes["item"][~votes["item"].isin(kept["item"])].unique()
    say(f"Left out {len(votes) - len(kept):,} votes by {quoted(excluded)}.")
    if len(lost):
        warn(f"{len(lost):,} items lose every vote, and get no label: {quoted(lost, 5)}.")
    return kept
