"""The flags of `audit`."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from softcrowd.commands.crowd_flags import add_candidates_flag, add_roster_flag, add_target_flag
from softcrowd.commands.model_flags import add_content_flags
from softcrowd.commands.vote_flags import Once, add_vote_flags


def add_audit_flags(parser: ArgumentParser) -> None:
    once = partial(parser.add_argument, action=Once)
    once("--out", type=Path, metavar="DIR", required=True, help="gets report.html and the tables")
    add_target_flag(parser)
    once("--show", metavar="FILE", help="texts or images by item id, only to show; runs no model")
    once("--since", type=Path, metavar="DIR", help="an earlier audit: say what has changed")
    add_roster_flag(parser)
    add_candidates_flag(parser, "test whether each can replace the people")
    once(
        "--epsilon",
        type=float,
        metavar="E",
        help="how far a candidate may trail a person: 0.1 (the default) for crowd workers, 0.2 for experts",
    )
    add_content_flags(parser, "also judge by a model of the items' content")
    add_vote_flags(parser)
