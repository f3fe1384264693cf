"""`softcrowd compare`: which method to use, by the gold."""

from argparse import Namespace

from softcrowd.commands.inputs import asks_for_content, content_options, protect_inputs, read_export, say
from softcrowd.labels.comparison import compare_methods
from softcrowd.progress import shown
from softcrowd.reporting.comparison_text import comparison_text
from softcrowd.reporting.export import ending, export
from softcrowd.training.comparing import crowd_to_compare


def run(arguments: Namespace) -> None:
    if arguments.out:
        ending(arguments.out)
        protect_inputs(arguments, [arguments.out])
    content = content_options(arguments) if asks_for_content(arguments) else None
    votes, options = read_export(arguments), {"classes": arguments.classes or None}
    crowd = crowd_to_compare(votes, arguments.gold, arguments.probs, options, content, say)
    with shown() as progress:
        found = compare_methods(crowd, arguments.seed, progress)
    if arguments.out:
        about = {"settings": {"seed": arguments.seed, "exclude": arguments.exclude}, "baseline": found.baseline}
        export(found.table.reset_index(), arguments.out, about)
    print(comparison_text(found))
    if crowd.probs is None and crowd.content is None and not crowd.anonymous:
        source = "--content" if len(votes.items.columns) > 1 else "--items FILE"
        print(f"To score joint and crowdlab too, which read the items, add {source}.")
