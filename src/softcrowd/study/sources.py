"""Fingerprints of source code: a file's text, and that of all the local modules that it imports.

The standard library's modulefinder takes 11 s for the workflow's scripts, against 0.5 s here. It also follows the
imports that only a type checker makes, and so ties each script to 290 modules, not 80. grimp reads only packages, and
neither a script nor a user's own method is in one.
"""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from softcrowd.files import write_text
from softcrowd.study.checksums import CACHE
from softcrowd.study.steps import digest

PACKAGE = Path(__file__).parents[1]
# Files that a module reads as it runs.
_RESOURCES = {PACKAGE / "reporting" / "pages.py": PACKAGE / "reporting" / "templates"}


def home() -> Path:
    """The folder of the Snakefile: the checkout, or the copy that the wheel installs beside the package."""
    return PACKAGE.parents[1] if PACKAGE.parent.name == "src" else PACKAGE.with_name("softcrowd_workflow")


@cache
def fingerprint(path: Path) -> str:
    """Changes with the text of the file and of the softcrowd code that it uses. A missing file is an error."""
    files = [path, *imported_files(path, PACKAGE.parent, only="softcrowd")]
    files += [file for user, folder in _RESOURCES.items() if user in files for file in _files_under(folder)]
    return digest(list(map(_text_digest, files)))


def _files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


@cache
def _text_digest(path: Path) -> str:
    return digest(path.read_text(encoding="utf-8"))


def script_fingerprint(rule: str) -> str:
    return _script_fingerprints()[rule]


@cache
def _script_fingerprints() -> dict[str, str]:
    """Finding the imports would take a third of an idle run, so a study keeps the result while no source changes."""
    scripts = sorted((home() / "workflow" / "scripts").glob("*.py"))
    sources = [*PACKAGE.rglob("*.py"), *(file for folder in _RESOURCES.values() for file in _files_under(folder))]
    texts = {path.relative_to(PACKAGE).as_posix(): _text_digest(path) for path in sources}
    state, record = digest([texts, {path.name: _text_digest(path) for path in scripts}]), CACHE / "fingerprints.json"
    with suppress(OSError, ValueError, KeyError):
        return json.loads(record.read_bytes())[state]
    found = {path.stem: fingerprint(path) for path in scripts}
    if CACHE.parent.is_dir():
        with suppress(OSError):
            write_text(record, json.dumps({state: found}))
    return found


def imported_files(path: Path, root: Path, only: str | None = None) -> list[Path]:
    """The modules under ``root`` that ``path`` imports, directly or not; perhaps ``only`` those of one package."""
    found, waiting = {path}, [path]
    while waiting:
        importer = waiting.pop()
        new = set(_direct_imports(importer, importer.read_bytes(), root, only)) - found
        found |= new
        waiting += new
    return sorted(found - {path}, key=Path.as_posix)


@cache
def _direct_imports(path: Path, source: bytes, root: Path, only: str | None) -> list[Path]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # whatever imports it will say so
        return []
    files = []
    for level, parts in _imported_names(tree):
        if level or only in (None, parts[0]):
            base = path.parents[min(level, len(path.parents)) - 1] if level else root
            for length in range(1, len(parts) + 1):
                stem = base.joinpath(*parts[:length])
                files += [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    return files


def _imported_names(node: ast.AST) -> Iterator[tuple[int, list[str]]]:
    """Each import's number of leading dots and its dotted name, also within functions."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from ((0, alias.name.split(".")) for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            module = child.module.split(".") if child.module else []
            yield from ((child.level, [*module, alias.name]) for alias in child.names)
        elif isinstance(child, ast.If) and getattr(child.test, "id", "") == "TYPE_CHECKING":
            continue
        elif not isinstance(child, ast.expr):
            yield from _imported_names(child)
