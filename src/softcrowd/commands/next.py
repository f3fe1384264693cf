"""`softcrowd next`: the votes that are worth buying."""

import sys
from argparse import Namespace

import pandas as pd

from softcrowd.commands.inputs import asks_for_content, protect_inputs, read_all_questions, read_with_content, say
from softcrowd.curation.buying.needs import Needs
from softcrowd.curation.buying.plan import plan
from softcrowd.curation.buying.questions import needs_by_question, needs_of_crowd
from softcrowd.reporting.export import ending, export, write_text_parts


def run(arguments: Namespace) -> None:
    if arguments.out:
        ending(arguments.out)
        protect_inputs(arguments, [arguments.out])
    found = plan(_needs(arguments), arguments.budget, arguments.seed)
    table = pd.DataFrame({name: found[name].to_numpy() for name in found}, dtype="str")
    if arguments.out:
        settings = {name: getattr(arguments, name) for name in ("budget", "seed", "exclude")}
        export(table, arguments.out, {"settings": settings, **found.attrs})
        print(*found.attrs["notes"], f"The list is {arguments.out}.", sep="\n")
    else:
        say("\n".join(found.attrs["notes"]))
        write_text_parts([table], sys.stdout.buffer)


def _needs(arguments: Namespace) -> dict[str, Needs]:
    gold, probs, seed = arguments.gold, arguments.probs, arguments.seed
    if asks_for_content(arguments):
        votes, crowd = read_with_content(arguments, "joint")
        return {"": needs_of_crowd(crowd, votes, gold, probs, seed)}
    return needs_by_question(read_all_questions(arguments), gold, probs, seed=seed, declared=bool(arguments.classes))
