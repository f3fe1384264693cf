"""The flags of every command that takes votes."""

import csv
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from functools import partial
from typing import Any


def name_list(text: str) -> tuple[str, ...]:
    """A list with commas between its members. One that holds a comma goes in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip())


class Once(Action):
    """Store a value, and refuse a second one, which would otherwise replace the first in silence."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("flags_given", {})
        if given.setdefault(self.dest, value) != value:
            more = " For several questions, pass --questions A,B." if self.dest == "label" else ""
            raise ArgumentError(self, f"takes one value, and was given {given[self.dest]!r} and {value!r}.{more}")
        setattr(namespace, self.dest, value)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text)


def add_vote_flags(parser: ArgumentParser) -> None:
    once = partial(parser.add_argument, action=Once)
    once("--gold", metavar="FILE", help="known labels, in the columns item and gold")
    once("--probs", metavar="FILE", help="a model's held-out probabilities: item, then a column a class")
    parser.add_argument(
        "--exclude",
        type=name_list,
        action="extend",
        default=[],
        metavar="A,B",
        help="annotators whose votes are left out",
    )
    once("--seed", type=_seed, default=0, help="for random starts and resampling")
    add_reading_flags(parser)


def add_reading_flags(parser: ArgumentParser) -> None:
    listed: dict[str, Any] = {"type": name_list, "action": "extend", "default": [], "metavar": "A,B"}
    parser.add_argument(
        "votes",
        nargs="+",
        metavar="VOTES",
        help="files, folders or zip archives of votes, or - for standard input; later files are later rounds",
    )
    add = parser.add_argument_group("how to read the votes (found from the content by default)").add_argument
    once = partial(add, action=Once)
    add("--item", action="append", metavar="COLUMN", help="by name, or by number from 1; A,B if several name an item")
    once("--annotator", metavar="COLUMN", help="who cast each vote, or none if no column says")
    once("--label", metavar="COLUMN", help="the votes; also picks one of several questions")
    add("--questions", **listed, help="the questions to read in one run; by default all, if there are several")
    add(
        "--scheme",
        type=name_list,
        action="extend",
        metavar="NAME",
        help="the form of an answer: single, ordinal, numeric, multilabel or spans; QUESTION=NAME for one of several",
    )
    add("--annotators", **listed, help="the annotators' columns in a wide table")
    add("--annotator-from-file", action="store_true", help="each file, archive member or sheet is one annotator's")
    once("--gold-column", metavar="COLUMN", help="the gold of control items")
    add("--no-gold", action="store_true", help="ignore the gold that the file carries")
    once(
        "--layout",
        choices=["long", "wide", "counts", "lists", "annotator-rows"],
        help="a vote a row; a column an annotator; a column a class; an item's votes in one cell; a row an annotator",
    )
    once("--records", metavar="PATH", help="the rows are the records at this path, such as instances.*.ratings.*")
    once("--pattern", help="splits column names into roles, such as {annotator}.{question}; also item and class")
    add(
        "--where",
        type=name_list,
        action="extend",
        default=[],
        metavar="COLUMN=VALUE",
        help="read only the rows that have this value",
    )
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    once("--separator", metavar="SIGN", help="a character, or tab")
    once("--encoding", help="such as cp1251")
    once("--sheet", metavar="NAME", help="of a workbook, or a file in an archive or folder")
    add("--missing", **listed, help="labels that mean no vote, such as NA")
    add("--classes", **listed, help="all classes, in order; ties go to the first; QUESTION=A,B for one of several")
    add("--map", type=name_list, action="extend", default=[], metavar="OLD=NEW", help="merge or rename classes")
    add("--keep-case", action="store_true", help="treat Cat and cat as two classes")
    add("--keep-repeats", action="store_true", help="count all of an annotator's votes on an item, not the last")
    once("--join-on", metavar="COLUMN", help="match items by this input rather than by id")
