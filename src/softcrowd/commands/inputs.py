"""What the commands share: their flags as the library's keywords, and the guard on their inputs."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from softcrowd.api.request import NOT_FOR_READING, Request
from softcrowd.errors import InputError
from softcrowd.readers.options import ReadOptions
from softcrowd.reporting.export import ending

_SHARED = ("gold", "probs", "seed", "content", "items", "model", "columns", "device")
_FILES = ("votes", "files", "gold", "probs", "items", "show", "roster")
_OPTIONS = (*(field.name for field in fields(ReadOptions)), *NOT_FOR_READING)


def keywords(arguments: Namespace, *own: str) -> dict[str, Any]:
    """The flags of every command that takes votes, and its ``own``."""
    return {name: value for name, value in vars(arguments).items() if name in (*_SHARED, *_OPTIONS, *own)}


def request_of(arguments: Namespace) -> Request:
    given = vars(arguments)
    options, shared = ({name: given[name] for name in names if name in given} for names in (_OPTIONS, _SHARED))
    return Request(arguments.votes, options, **shared)


def _inputs(arguments: Namespace) -> list[Path]:
    given = [vars(arguments).get(name) for name in _FILES]
    return [Path(name) for one in given for name in (one if isinstance(one, list) else [one]) if name]


def is_input(arguments: Namespace, file: Path) -> bool:
    return file.exists() and any(path.exists() and file.samefile(path) for path in _inputs(arguments))


def protect_inputs(arguments: Namespace, outputs: Iterable[Path]) -> None:
    inputs = _inputs(arguments)
    for output in outputs:
        if is_input(arguments, output):
            raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")
        if holders := [path for path in inputs if path.is_dir() and output.resolve().is_relative_to(path.resolve())]:
            raise InputError(
                f"{output} is in {holders[0]}, so the next run would read it as votes. Choose another --out."
            )


def check_out(arguments: Namespace) -> None:
    """The name of the one table that --out gives."""
    if arguments.out:
        ending(arguments.out)
        protect_inputs(arguments, [arguments.out])


def check_table_files(arguments: Namespace) -> None:
    """The names that --out and --spans give."""
    if arguments.out:
        ending(arguments.out, conll=True)
    if arguments.spans:
        ending(arguments.spans)
        if arguments.out and arguments.out.resolve() == arguments.spans.resolve():
            raise InputError(f"--out and --spans both name {arguments.out}. Give each a file of its own.")
