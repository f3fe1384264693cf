"""`softcrowd next`: the votes that are worth buying."""

import sys
from argparse import Namespace

import pandas as pd

from softcrowd.api.advice import next_votes
from softcrowd.callers import say
from softcrowd.commands.inputs import check_out, keywords
from softcrowd.reporting.export import export, write_text_parts


def run(arguments: Namespace) -> None:
    check_out(arguments)
    found = next_votes(arguments.votes, arguments.budget, **keywords(arguments, "gold_sample"))
    table = pd.DataFrame({name: found[name].to_numpy() for name in found}, dtype="str")
    if arguments.out:
        settings = {name: getattr(arguments, name) for name in ("budget", "gold_sample", "target", "seed", "exclude")}
        export(table, arguments.out, {"settings": settings, **found.attrs})
        print(*found.attrs["notes"], f"The list is {arguments.out}.", sep="\n")
    else:
        say("\n".join(found.attrs["notes"]))
        write_text_parts([table], sys.stdout.buffer)
