"""The flags of `compare`."""

from argparse import ArgumentParser
from pathlib import Path

from softcrowd.commands.crowd_flags import add_target_flag
from softcrowd.commands.model_flags import add_content_flags
from softcrowd.commands.vote_flags import Once, add_vote_flags


def add_compare_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", action=Once, type=Path, metavar="FILE", help="also write the table: .csv, .parquet or .jsonl"
    )
    add_target_flag(parser)
    add_content_flags(parser, "also score joint and crowdlab, which read the items")
    add_vote_flags(parser)
