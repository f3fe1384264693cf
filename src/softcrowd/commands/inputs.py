"""The files that the commands share: votes, gold and probabilities."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from softcrowd.errors import InputError
from softcrowd.labels.crowd import Crowd
from softcrowd.labels.gather import as_questions, as_votes, crowd_of, each_without, without
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.questions import Questions
from softcrowd.readers.reading import item_as_input
from softcrowd.readers.sheet import distinct_names
from softcrowd.readers.votes import Votes
from softcrowd.reporting.export import ending

if TYPE_CHECKING:
    from softcrowd.training.content import ContentOptions


def say(message: str) -> None:
    print(message, file=sys.stderr)


def protect_inputs(arguments: Namespace, outputs: Iterable[Path]) -> None:
    inputs = [
        Path(name) for name in (*arguments.votes, arguments.gold, arguments.probs, vars(arguments).get("items")) if name
    ]
    for output in outputs:
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")
        if holders := [path for path in inputs if path.is_dir() and output.resolve().is_relative_to(path.resolve())]:
            raise InputError(
                f"{output} is in {holders[0]}, so the next run would read it as votes. Choose another --out."
            )


def check_table_files(arguments: Namespace) -> None:
    """The names that --out and --spans give."""
    if arguments.out:
        ending(arguments.out, conll=True)
    if arguments.spans:
        ending(arguments.spans)
        if arguments.out and arguments.out.resolve() == arguments.spans.resolve():
            raise InputError(f"--out and --spans both name {arguments.out}. Give each a file of its own.")


def read_options(arguments: Namespace) -> dict[str, Any]:
    return {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}


def read_export(arguments: Namespace) -> Votes:
    votes = without(as_votes(arguments.votes, read_options(arguments)), arguments.exclude)
    say(votes.summary)
    return votes


def read_all_questions(arguments: Namespace) -> Votes | Questions:
    read = each_without(as_questions(arguments.votes, read_options(arguments)), arguments.exclude)
    say(read.summary)
    return read


def read_inputs(arguments: Namespace) -> tuple[Votes, Crowd]:
    votes = read_export(arguments)
    return votes, crowd_of(votes, arguments.gold, arguments.probs, declared=bool(arguments.classes))


def asks_for_content(arguments: Namespace) -> bool:
    return bool(arguments.content or arguments.items or arguments.model or arguments.columns)


def content_options(arguments: Namespace) -> "ContentOptions":
    from softcrowd.training.content import content_options as checked

    names = ("items", "model", "columns", "device", "precision", "piece_size")
    return checked(**{name: getattr(arguments, name) for name in names})


def read_with_content(arguments: Namespace, method: str) -> tuple[Votes, Crowd]:
    """As ``read_inputs``. The crowd gets the items' content, and the votes' items get its texts."""
    from softcrowd.training.content import gather_with_content

    wanted, votes = content_options(arguments), read_export(arguments)
    given = arguments.gold, arguments.probs, {"classes": arguments.classes or None}
    found = gather_with_content(votes, *given, wanted, method, arguments.seed, say=say)
    return replace(votes, items=found.items), found.crowd


def carried_inputs(table: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """The input columns for the rows of ``table``. One that could pass for a column of ours gets a prefix."""
    if items.shape[1] == 1:
        return table[[]]
    carried = items.set_index("item").reindex(table["item"]).fillna("").set_axis(table.index)
    repeats_the_id = [name for name in carried if item_as_input(name) and (carried[name] == table["item"]).all()]
    carried = carried.drop(columns=repeats_the_id)
    titles = [f"input_{name}" if name in table or name.startswith("p_") else name for name in carried]
    return carried.set_axis(distinct_names(titles), axis=1)
