"""The flags of every command that takes votes."""

import csv
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import Any


def name_list(text: str) -> tuple[str, ...]:
    """A list with commas between its members. One that holds a comma goes in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip())


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text)


def add_vote_flags(parser: ArgumentParser) -> None:
    listed: dict[str, Any] = {"type": name_list, "action": "extend", "default": [], "metavar": "A,B"}
    parser.add_argument("votes", nargs="+", metavar="VOTES", help="files of votes; later files are later rounds")
    parser.add_argument("--gold", metavar="FILE", help="known labels, in the columns item and gold")
    parser.add_argument("--probs", metavar="FILE", help="a model's held-out probabilities: item, then a column a class")
    parser.add_argument("--exclude", **listed, help="annotators whose votes are left out")
    parser.add_argument("--seed", type=_seed, default=0, help="for random starts and resampling")
    add = parser.add_argument_group("how to read the votes (found from the content by default)").add_argument
    add("--item", metavar="COLUMN", help="by name, or by number from 1")
    add("--annotator", metavar="COLUMN")
    add("--label", metavar="COLUMN", help="also picks one of several questions")
    add("--annotators", **listed, help="the annotators' columns in a wide table")
    add("--gold-column", metavar="COLUMN", help="the gold of control items")
    add("--no-gold", action="store_true", help="ignore the gold that the file carries")
    add("--layout", choices=["long", "wide"], help="a vote a row, or a column an annotator")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--separator", metavar="SIGN", help="a character, or tab")
    add("--encoding", help="such as cp1251")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--missing", **listed, help="labels that mean no vote, such as NA")
    add("--classes", **listed, help="all classes, in order; ties go to the first")
    add("--keep-case", action="store_true", help="treat Cat and cat as two classes")
    add("--keep-repeats", action="store_true", help="count all of an annotator's votes on an item, not the last")
    add("--join-on", metavar="COLUMN", help="match items by this input rather than by id")
