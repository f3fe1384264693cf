"""Config files as text: whether they parse, whether they repeat a key, and in which line a key is.

The lines come from PyYAML, with which Snakemake reads the same files. ruamel.yaml gives lines too, but would check
other values than the study gets: it reads `no` as text and `010` as ten, where PyYAML reads false and eight.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from softcrowd.errors import InputError
from softcrowd.files import PathLike

_Keys = tuple[str, ...]
_MERGE = "tag:yaml.org,2002:merge"


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


def check_config_file(path: PathLike) -> None:
    """Raise ``InputError``, with the file and line, unless it is YAML or JSON that gives each key once.

    The usual loaders keep the last of a repeated key, and drop the first without a word.
    """
    _lines_of_keys(path)


def find_key(paths: Sequence[PathLike], keys: Sequence[str | int]) -> Place | None:
    """Where the setting ``keys``, such as ``("frozen", "epochs")``, is written. A number is a position in a list.

    Later files override earlier ones, so the last that has it is given. If none has, as for a setting that is missing,
    the place is that of the nearest section around it. Without one, the result is None.
    """
    wanted = tuple(map(str, keys))
    files = [(str(path), _lines_of_keys(path)) for path in reversed(paths)]
    for depth in range(len(wanted), 0, -1):
        for name, lines in files:
            if wanted[:depth] in lines:
                return Place(name, lines[wanted[:depth]])
    return None


def _lines_of_keys(path: PathLike) -> dict[_Keys, int]:
    text = _text(path)
    try:
        entries = list(_yaml_entries(_as_yaml(text) if _is_json(text, path) else text, path))
    except RecursionError:
        raise InputError(
            f"{path}, line 1: the settings are nested too deeply, or hold themselves. Flatten them."
        ) from None
    lines: dict[_Keys, int] = {}
    for keys, line in entries:
        if keys in lines:
            raise InputError(
                f"{path}, line {line}: the key `{'.'.join(keys)}` is already in line {lines[keys]}, and only one "
                "would count. Join them, or delete one."
            )
        lines[keys] = line
    return lines


def _text(path: PathLike) -> str:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None


def _is_json(text: str, path: PathLike) -> bool:
    """Valid JSON is read as JSON, whatever the file's name. Other text is YAML, unless the name says JSON."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if Path(path).suffix.lower() == ".json":
            raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it.") from None
        return False
    return True


def _as_yaml(text: str) -> str:
    """Valid JSON as YAML with the same lines. YAML takes no tabs, and some characters only as escapes."""
    return "".join(sign if sign.isascii() and sign != "\x7f" else ascii(sign)[1:-1] for sign in text.replace("\t", " "))


def _no_settings(path: PathLike, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a config file must hold settings, each as `key: value`. Correct it.")


def _yaml_entries(text: str, path: PathLike) -> Iterator[tuple[_Keys, int]]:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        entries = list(_below(root, (), set())) if root else []
        settings = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        raise InputError(_yaml_problem(error, path)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not valid YAML ({error.reason}). Delete that character.") from None
    except ValueError as error:  # such as the date 2024-13-01
        raise InputError(
            f"{path}, line {_unreadable_line(text)}: not valid YAML ({error}). Put it in quotes."
        ) from None
    if root and settings is not None and not isinstance(settings, dict):
        raise _no_settings(path, root.start_mark.line + 1)
    yield from entries


def _yaml_problem(error: yaml.MarkedYAMLError, path: PathLike) -> str:
    mark, opened = error.problem_mark or error.context_mark, error.context_mark
    line = mark.line + 1 if mark else 1
    problem = ", ".join(part for part in (error.context, error.problem) if part)
    is_unclosed = opened and opened.line + 1 != line and "block" not in str(error.context)
    start = f" It starts in line {opened.line + 1}." if opened and is_unclosed else ""
    fix = "Indent with spaces, not tabs." if "'\\t'" in problem else "Check the indentation, brackets and quotes."
    return f"{path}, line {line}: not valid YAML ({problem}).{start} {fix}"


def _unreadable_line(text: str) -> int:
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark:
            try:
                yaml.safe_load(text[event.start_mark.index : event.end_mark.index])
            except (ValueError, yaml.YAMLError):
                return event.start_mark.line + 1
    return 1


def _below(node: yaml.Node, keys: _Keys, seen: set[int]) -> Iterator[tuple[_Keys, int]]:
    """The entries inside ``node``. What an alias repeats is listed only where it was first written."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.tag != _MERGE:
                yield (*keys, str(key.value)), key.start_mark.line + 1
                yield from _below(value, (*keys, str(key.value)), seen)
    elif isinstance(node, yaml.SequenceNode):
        for position, value in enumerate(node.value):
            yield (*keys, str(position)), value.start_mark.line + 1
            yield from _below(value, (*keys, str(position)), seen)
