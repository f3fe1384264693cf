"""The flags of `next`."""

from argparse import ArgumentParser, ArgumentTypeError
from functools import partial
from pathlib import Path

from softcrowd.commands.crowd_flags import add_candidates_flag, add_roster_flag, add_target_flag
from softcrowd.commands.model_flags import add_content_flags
from softcrowd.commands.vote_flags import Once, add_vote_flags


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a number of votes or items: give a whole number, 0 or more")
    return int(text)


def add_next_flags(parser: ArgumentParser) -> None:
    size = partial(
        parser.add_mutually_exclusive_group(required=True).add_argument, action=Once, type=_count, metavar="N"
    )
    size("--budget", help="the most votes to buy")
    size("--gold-sample", help="instead, draw so many items at random, for people to give the gold of `rates`")
    parser.add_argument(
        "--out", action=Once, type=Path, metavar="FILE", help=".csv, .parquet or .jsonl; else CSV on standard output"
    )
    add_target_flag(parser)
    add_roster_flag(parser)
    add_candidates_flag(parser, "they are never asked, and the people's labels count as gold")
    add_content_flags(parser, "also judge by a model of the items' content, and weigh the items without votes")
    add_vote_flags(parser)
