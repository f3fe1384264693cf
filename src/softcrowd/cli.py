"""The `softcrowd` command. It only parses arguments and words errors; ``commands`` does the work."""

import csv
import os
import sys
import warnings
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from softcrowd.errors import InputError


def _names(text: str) -> tuple[str, ...]:
    """A list with commas between its members. One that holds a comma goes in double quotes."""
    return tuple(name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip())


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text)


def _add_inputs(parser: ArgumentParser) -> None:
    listed: dict[str, Any] = {"type": _names, "action": "extend", "default": [], "metavar": "A,B"}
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


def parser() -> ArgumentParser:
    top = ArgumentParser("softcrowd", description="Soft labels from several annotators' votes.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: str, purpose: str) -> ArgumentParser:
        made = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        made.set_defaults(action=action)
        return made

    labels = command("labels", "labels.run", "turn votes into soft labels")
    labels.add_argument("--method", default="agg", help="agg (the default), majority, one method, or some: ds+glad")
    labels.add_argument("--engine", default="native", help="native (the default) or crowdkit")
    labels.add_argument(
        "--out", type=Path, metavar="FILE", help=".parquet, .csv or .jsonl; else CSV on standard output"
    )
    labels.add_argument("--min-confidence", type=_share, metavar="P", help="hold back items that are less certain")
    _add_inputs(labels)
    audit = command("audit", "audit.run", "say which annotators to distrust and which items to relabel")
    audit.add_argument("--out", type=Path, metavar="DIR", required=True, help="gets report.html and the tables")
    _add_inputs(audit)
    status = command("status", "status.run", "show how far the study in a folder has got")
    status.add_argument("folder", type=Path, metavar="DIR", nargs="?", default=Path())
    command("init", "workflow.init", "make a study folder").add_argument("folder", type=Path, metavar="DIR")
    command("run", "workflow.run", "run the study in this folder; takes Snakemake's arguments")
    return top


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    passes_through = words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"])
    arguments = Namespace(action="workflow.run", rest=words[1:]) if passes_through else parser().parse_args(words)
    module, function = arguments.action.split(".")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            getattr(import_module(f"softcrowd.commands.{module}"), function)(arguments)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
