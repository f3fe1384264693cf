"""`softcrowd compare`: which method to use, by the gold or by held-out votes."""

from argparse import Namespace

from softcrowd.api.comparing import comparison_of
from softcrowd.commands.inputs import check_out, request_of
from softcrowd.reporting.comparison_text import comparison_text
from softcrowd.reporting.export import export


def run(arguments: Namespace) -> None:
    check_out(arguments)
    question, found = comparison_of(request_of(arguments))
    if arguments.out:
        about = {"settings": {"seed": arguments.seed, "exclude": arguments.exclude}, "baseline": found.baseline}
        about["target"] = found.target
        export(found.table.reset_index(), arguments.out, about)
    print(comparison_text(found))
    if question.probs is None and not question.anonymous:
        source = "--content" if len(question.items.columns) > 1 else "--items FILE"
        print(f"To score joint and crowdlab too, which read the items, add {source}.")
