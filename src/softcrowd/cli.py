"""The `softcrowd` command. It only parses arguments and words errors; ``commands`` does the work."""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from softcrowd.callers import Shell, called_from
from softcrowd.commands.audit_flags import add_audit_flags
from softcrowd.commands.compare_flags import add_compare_flags
from softcrowd.commands.labels_flags import add_labels_flags
from softcrowd.commands.model_flags import (
    add_model_commands,
)
from softcrowd.commands.next_flags import add_next_flags
from softcrowd.commands.score_flags import add_evaluate_flags, add_rates_flags
from softcrowd.commands.vote_flags import Once, add_reading_flags
from softcrowd.errors import InputError
from softcrowd.version import __version__


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "softcrowd", description="From several annotators' votes to soft labels and a calibrated model."
    )
    top.add_argument("--version", action="version", version=f"softcrowd {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: str, purpose: str) -> ArgumentParser:
        made = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        made.set_defaults(action=action)
        return made

    read = command("read", "read.run", "show how votes are read, as flags and first votes")
    read.add_argument("--out", action=Once, type=Path, metavar="FILE", help="gets the votes: item, annotator, label")
    add_reading_flags(read)
    add_labels_flags(command("labels", "labels.run", "turn votes into soft labels"))
    add_audit_flags(command("audit", "audit.run", "say which annotators to distrust and which items to relabel"))
    add_next_flags(command("next", "next.run", "list the votes that are worth buying, and whom to ask"))
    add_compare_flags(
        command("compare", "compare.run", "score the labelling methods on gold or held-out votes, and recommend one")
    )
    add_rates_flags(command("rates", "rates.run", "estimate how common each class is, from votes and a gold sample"))
    add_model_commands(command)
    add_evaluate_flags(command("evaluate", "evaluate.run", "score any model's predictions, with intervals"))
    status = command("status", "status.run", "show how far the study in a folder has got")
    status.add_argument("folder", type=Path, metavar="DIR", nargs="?", default=Path())
    command("init", "workflow.init", "make a study folder").add_argument("folder", type=Path, metavar="DIR")
    command("run", "workflow.run", "run the study in this folder; takes Snakemake's arguments")
    return top


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def _drop_output() -> None:
    """Or Python would try once more to write it, at its exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return "There is too little memory for this. Close other programs, use a larger machine, or split the data."
    if number in (errno.ENOSPC, errno.EDQUOT):
        where = f", so {name} could not be written" if (name := getattr(error, "filename", None)) else ""
        return f"The disk is full{where}. Free some space, and run the command again."
    return str(error)


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        # The process is ours. The collector would search the libraries' objects again and again as they load, and at
        # exit, which takes a seventh of a small command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a letter shows its code, as standard error does
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if words is None else words)
    passes_through = words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"])
    arguments = Namespace(action="workflow.run", rest=words[1:]) if passes_through else parser().parse_args(words)
    module, function = arguments.action.split(".")
    try:
        with warnings.catch_warnings(), called_from(Shell()):
            warnings.showwarning = _show_warning
            getattr(import_module(f"softcrowd.commands.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        _drop_output()
    except (InputError, OSError, MemoryError) as error:
        print(f"Error: {_explained(error)}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
