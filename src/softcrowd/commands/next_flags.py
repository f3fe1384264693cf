"""The flags of `next`."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from softcrowd.commands.crowd_flags import add_roster_flag, add_target_flag
from softcrowd.commands.model_flags import add_content_flags
from softcrowd.commands.vote_flags import Once, add_vote_flags


def _budget(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a number of votes: give a whole number, 0 or more")
    return int(text)


def add_next_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--budget", action=Once, type=_budget, metavar="N", required=True, help="the most votes to buy")
    parser.add_argument(
        "--out", action=Once, type=Path, metavar="FILE", help=".csv, .parquet or .jsonl; else CSV on standard output"
    )
    add_target_flag(parser)
    add_roster_flag(parser)
    add_content_flags(parser, "also judge by a model of the items' content, and weigh the items without votes")
    add_vote_flags(parser)
