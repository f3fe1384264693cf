"""`softcrowd labels`: from an export to soft labels that are ready to train on."""

import sys
from argparse import Namespace
from pathlib import Path

from softcrowd.commands.inputs import (
    asks_for_content,
    carried_inputs,
    protect_inputs,
    read_inputs,
    read_with_content,
    say,
)
from softcrowd.errors import warn
from softcrowd.evaluation.ties import leaders
from softcrowd.labels.gather import default_method
from softcrowd.labels.registry import check_names, estimate, needs_model, uses_content
from softcrowd.labels.unvoted import with_unvoted
from softcrowd.reporting.export import ending, export, write_text_parts
from softcrowd.schemes.single import SINGLE, label_table


def run(arguments: Namespace) -> None:
    method = arguments.method or SINGLE.labels_method
    check_names(method, arguments.engine)
    out, held_file = arguments.out, None
    if out:
        kind = ending(out)
        held_file = out.with_name(f"{out.name[: -len(kind)]}.held-back{kind}")
        protect_inputs(arguments, [out, *[held_file] * (arguments.min_confidence is not None)])
    if arguments.probs and not needs_model(method):
        warn(f"Only --method crowdlab and --method joint use --probs, so {method} ignores them.")
    if uses_content(method, asked=asks_for_content(arguments), has_probs=bool(arguments.probs)):
        votes, crowd = read_with_content(arguments, method)
    else:
        votes, crowd = read_inputs(arguments)
    if arguments.method is None:
        method = default_method(crowd, method)
    if arguments.gold and crowd.has_gold.all() and len(crowd.items) > max(1, len(votes.gold)):
        warn(f"{arguments.gold} has gold for every item, so gold replaces all votes. To use them, leave out --gold.")
    soft = estimate(crowd, method, engine=arguments.engine, seed=arguments.seed)
    counts = crowd.anchor(crowd.counts.copy())
    table = label_table(crowd.items, crowd.classes, soft, counts if method == "majority" else None)
    table = table.assign(votes=crowd.item_votes, control=crowd.has_gold)

    if tied := (leaders(counts).sum(axis=1) > 1).sum():
        left = table["tie"].sum()
        outcome = f"{left:,} stay tied, and get the first class" if left else "the annotators' records decide them"
        warn(
            f"The votes tie on {tied:,} of {len(table):,} items ({tied / len(table):.0%}); with {method}, "
            f"{outcome}. --min-confidence holds uncertain items back."
        )
    if crowd.content is not None:
        table = with_unvoted(table, crowd)
    table = table.join(carried_inputs(table, votes.items))

    settings = {name: getattr(arguments, name) for name in ("engine", "seed", "min_confidence", "exclude")}
    about = {"settings": {"method": method, **settings}, "classes": list(crowd.classes)}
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
        write_text_parts([table], sys.stdout.buffer)
