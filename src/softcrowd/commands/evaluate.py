"""`softcrowd evaluate`: any model's scores, with intervals."""

from argparse import Namespace

from softcrowd.api.scores import score_table
from softcrowd.commands.inputs import check_out
from softcrowd.reporting.export import export
from softcrowd.reporting.scores_text import scores_text

_SETTINGS = ("smoothing", "scheme", "by", "group", "seed")


def run(arguments: Namespace) -> None:
    check_out(arguments)
    settings, files = {name: getattr(arguments, name) for name in _SETTINGS}, {name: name for name in arguments.files}
    table = score_table(files, arguments.gold, arguments.votes, items=arguments.items, **settings)
    if arguments.out:
        export(table, arguments.out, {"settings": settings})
    print(scores_text(table, arguments.group))
