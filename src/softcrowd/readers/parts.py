"""The tables that the user's sources hold, each on its way to one reading."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pandas as pd

from softcrowd.callers import option
from softcrowd.errors import InputError, quoted, unknown, warn
from softcrowd.readers.formats.archives import STANDARD_INPUT, Member, members
from softcrowd.readers.formats.frames import read_frame
from softcrowd.readers.formats.records import Records
from softcrowd.readers.formats.sources import Source, read_tables
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.sheet import Sheet
from softcrowd.readers.tools.registry import owner


@dataclass(frozen=True)
class Part:
    """One file. It has several ``tables`` if it is a workbook, and is ``bundled`` if it came with others.

    ``path`` has no ending. ``owner`` is the name that an annotator gets from the file.
    """

    tables: list[Sheet | Records]
    path: PurePosixPath
    bundled: bool = False
    owner: str = ""


def parts_of(sources: Sequence[Source], options: ReadOptions) -> list[Part]:
    if sum(isinstance(source, str) and source == STANDARD_INPUT for source in sources) > 1:
        raise InputError(f"Standard input can be read only once. Give {STANDARD_INPUT} one time.")
    parts = []
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            parts.append(Part([read_frame(source)], PurePosixPath(f"DataFrame {number}")))
        else:
            parts += _parts(str(source), members(source), options)
    return [replace(part, owner=name) for part, name in zip(parts, _owners(parts, options), strict=True)]


def _parts(name: str, files: list[Member], options: ReadOptions) -> list[Part]:
    if len(files) == 1:
        return [Part(read_tables(files[0], options), files[0].bare_path)]
    if options.sheet and (picked := [file for file in files if options.sheet in (file.path.name, file.bare_path.name)]):
        files, options = picked, replace(options, sheet=None)
    elif options.sheet and not any(file.path.suffix == ".xlsx" for file in files):
        raise InputError(f"{name}: {option('sheet')}: {unknown('file', options.sheet, [f.path.name for f in files])}")
    blank = [file.name for file in files if not file.data.strip()]
    if 0 < len(blank) < len(files):
        warn(f"Empty files are left out: {quoted(blank, 3)}.")
        files = [file for file in files if file.name not in blank]
    parts = [Part(read_tables(file, options), file.bare_path, bundled=True) for file in files]
    records = [table for part in parts for table in part.tables if isinstance(table, Records)]
    if options.annotator_from_file or len(records) < len(parts) or not _are_pieces(records):
        return parts
    places = [file.name.removeprefix(name).lstrip("/") for file in files]
    whole = Records(
        name,
        f"{len(records):,} files of {records[0].form}",
        "file",
        [value for one in records for value in one.values],
        [place for one, place in zip(records, places, strict=True) for _ in one.values],
        [file for one in records for file in one.files],
    )
    return [Part([whole], PurePosixPath(name))]


def _are_pieces(records: list[Records]) -> bool:
    """Some tools write a file for each task or annotation. Together those are one export."""
    if all(len(one.values) == 1 for one in records):
        return True
    tools = [owner(one) for one in records]
    return all(tool is not None and tool.in_pieces for tool in tools)


def _owners(parts: list[Part], options: ReadOptions) -> list[str]:
    """A file's name, or its folder's if all files have the same name."""
    own = [part.path.name for part in parts]
    if len(set(own)) == len(own):
        return own
    folders = [part.path.parent.name for part in parts]
    if len(set(own)) == 1 and len(set(folders)) == len(folders) and all(folders):
        return folders
    uses = Counter(own)
    names = [
        name if uses[name] == 1 else f"{part.path.parent.name}/{name}" for name, part in zip(own, parts, strict=True)
    ]
    uses = Counter(names)
    names = [name if uses[name] == 1 else f"{name} (file {number})" for number, name in enumerate(names, start=1)]
    if options.annotator_from_file:
        renamed = sorted(set(names) - set(own))
        warn(f"Some files have the same name, and count as different annotators: {quoted(renamed, 4)}.")
    return names
