"""`softcrowd rates`: how common each class is, with an interval."""

from argparse import Namespace

from softcrowd.api.class_rates import rates
from softcrowd.commands.inputs import check_out, keywords
from softcrowd.reporting.export import export
from softcrowd.reporting.rates_text import rates_text


def run(arguments: Namespace) -> None:
    check_out(arguments)
    table = rates(arguments.votes, **keywords(arguments, "by"))
    if arguments.out:
        settings = {name: getattr(arguments, name) for name in ("by", "seed", "exclude", "candidates")}
        export(table, arguments.out, {"settings": settings})
    print(rates_text(table))
