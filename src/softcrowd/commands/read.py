"""`softcrowd read`: show how files of votes are read, and write their votes as a tidy table."""

from argparse import Namespace
from dataclasses import fields

from softcrowd.api.request import read_votes
from softcrowd.callers import say
from softcrowd.commands.inputs import protect_inputs
from softcrowd.errors import quoted
from softcrowd.question import COLUMNS, each, stacked
from softcrowd.readers.options import ReadOptions
from softcrowd.reporting.export import ending, export

_SHOWN_VOTES = 5


def run(arguments: Namespace) -> None:
    if arguments.out:
        ending(arguments.out)
        protect_inputs(arguments, [arguments.out])
    read = read_votes(arguments.votes, **{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)})
    print(f"{read.summary}\n\nAs flags: {read.flags or 'none are needed'}")
    tables = {}
    for name, question in each(read).items():
        tables[name] = question.votes[COLUMNS].assign(**({"annotator": ""} if question.anonymous else {}))
        print(f"\nQuestion {name!r}" * bool(name))
        print(f"Classes: {quoted(question.classes, 20) or 'none'}")
        print(f"Inputs: {quoted(question.items.columns[1:], 20) or 'none'}")
        print(f"Columns left out: {quoted(question.unread, 20) or 'none'}")
        print(tables[name].head(_SHOWN_VOTES).to_string(index=False, max_colwidth=50))
    if arguments.out:
        export(table := stacked(tables), arguments.out, {})
        say(f"Wrote {len(table):,} votes to {arguments.out}.")
