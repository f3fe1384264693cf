"""The flags of `labels`."""

from argparse import ArgumentParser, ArgumentTypeError
from functools import partial

from softcrowd.commands.crowd_flags import add_candidates_flag, add_roster_flag, add_target_flag
from softcrowd.commands.model_flags import add_content_flags, add_table_flags
from softcrowd.commands.vote_flags import Once, add_vote_flags


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def add_labels_flags(parser: ArgumentParser) -> None:
    once = partial(parser.add_argument, action=Once)
    add_target_flag(parser)
    once(
        "--method",
        help="by default calibrated, or the scheme's own; joint reads the items too; a mean of some: ds+glad",
    )
    once("--engine", default="native", help="native (the default) or crowdkit")
    add_table_flags(parser)
    once("--min-confidence", type=_share, metavar="P", help="hold back items that are less certain")
    add_roster_flag(parser)
    add_candidates_flag(parser, "the people's votes then show how far to trust them")
    add_content_flags(parser, "use a model of the items' content, for opinions and crowdlab")
    add_vote_flags(parser)
