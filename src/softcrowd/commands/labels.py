"""`softcrowd labels`: from an export to soft labels that are ready to train on."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from softcrowd.commands.inputs import protect_inputs, read_inputs, say
from softcrowd.errors import warn
from softcrowd.labels.crowd import leaders
from softcrowd.labels.registry import check_names, estimate
from softcrowd.labels.stored import label_table
from softcrowd.readers.sheet import distinct_names
from softcrowd.reporting.export import csv_text, ending, export


def run(arguments: Namespace) -> None:
    check_names(arguments.method, arguments.engine)
    out, held_file = arguments.out, None
    if out:
        kind = ending(out)
        held_file = out.with_name(f"{out.name[: -len(kind)]}.held-back{kind}")
        protect_inputs(arguments, [out, *[held_file] * (arguments.min_confidence is not None)])
    votes, crowd = read_inputs(arguments)
    soft = estimate(crowd, arguments.method, engine=arguments.engine, seed=arguments.seed)
    counts = crowd.anchor(crowd.counts.copy())
    table = label_table(crowd.items, crowd.classes, soft, counts if arguments.method == "majority" else None)
    table = table.assign(votes=crowd.item_votes, control=np.isin(np.arange(len(table)), crowd.gold_items))
    table = with_inputs(table, votes.inputs)

    if tied := (leaders(counts).sum(axis=1) > 1).sum():
        left = table["tie"].sum()
        warn(
            f"The votes tie on {tied:,} of {len(table):,} items ({tied / len(table):.0%}). {arguments.method} leaves "
            f"{left:,} tied; they get the first class and tie=True. --min-confidence holds uncertain items back."
        )
    about = {"settings": {name: getattr(arguments, name) for name in ("method", "engine", "seed", "min_confidence")}}
    about["classes"] = list(crowd.classes)  # type: ignore[assignment]
    if arguments.min_confidence is not None:
        unsure = table["confidence"] < arguments.min_confidence - 1e-9
        if held_file:
            export(table[unsure], held_file, about)
        where = f"they are in {held_file}" if held_file else "with --out they get a file of their own"
        say(f"Held back {unsure.sum():,} items with a confidence under {arguments.min_confidence:g}; {where}.")
        table = table[~unsure]
    if out:
        export(table, Path(out), about)
    else:
        sys.stdout.buffer.write(csv_text(table).encode())
        sys.stdout.flush()


def with_inputs(table: pd.DataFrame, inputs: pd.DataFrame) -> pd.DataFrame:
    """Append the items' input columns. One that could pass for a column of ours gets a prefix."""
    carried = inputs.reindex(table["item"]).fillna("").set_axis(table.index)
    titles = [f"input_{name}" if name in table or name.startswith("p_") else name for name in carried]
    return pd.concat([table, carried.set_axis(distinct_names(titles), axis=1)], axis=1)
