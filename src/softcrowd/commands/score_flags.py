"""The flags of the commands that measure against gold: `rates` and `evaluate`."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from softcrowd.commands.crowd_flags import add_candidates_flag
from softcrowd.commands.vote_flags import Once, add_reading_flags, name_list


def _add_shared(parser: ArgumentParser, gold: str) -> None:
    once = partial(parser.add_argument, action=Once)
    once("--gold", metavar="FILE", help=f"{gold}, in the columns item and gold")
    once("--by", metavar="COLUMN", help="gives each slice of the items its own rows, such as each system under test")
    once("--items", metavar="FILE", help="a row an item, if no other file has the column that slices or groups them")
    once("--out", type=Path, metavar="FILE", help="also write the table: .csv, .parquet or .jsonl")
    once("--seed", type=int, default=0, help="for random starts and resampling")


def add_rates_flags(parser: ArgumentParser) -> None:
    _add_shared(parser, "the true answers of a random sample")
    add_candidates_flag(parser, "the people's labels are then the gold")
    parser.add_argument(
        "--exclude", type=name_list, action="extend", default=[], metavar="A,B", help="annotators to leave out"
    )
    add_reading_flags(parser)


def add_evaluate_flags(parser: ArgumentParser) -> None:
    once = partial(parser.add_argument, action=Once)
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="predictions by item id: a column a class, or a column of labels"
    )
    _add_shared(parser, "the true answers")
    once("--votes", metavar="FILE", help="people's votes, to score the probabilities against")
    once("--group", metavar="COLUMN", help="items that share this, such as a prompt, are redrawn together")
    once("--scheme", metavar="NAME", help="single, ordinal, numeric, multilabel or spans, unless softcrowd wrote FILE")
    once("--smoothing", type=float, default=0.0, metavar="S", help="the share of each row that is first spread evenly")
