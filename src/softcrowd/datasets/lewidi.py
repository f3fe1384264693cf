"""The files of the shared task Learning with Disagreements, 2023. Each of its sets has three parts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from softcrowd.datasets.download import GITHUB, Source

_FOLDER = f"{GITHUB}/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_2-2023"


def sources(dataset: str, checksums: Mapping[str, str]) -> tuple[Source, ...]:
    return tuple(Source(name, checksum, (f"{_FOLDER}/{dataset}/{name}",)) for name, checksum in checksums.items())


def records(paths: Sequence[str], parts: Sequence[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each record after its part and its item id, since the numbers start again in each file."""
    for part, path in zip(parts, paths, strict=True):
        for number, record in json.loads(Path(path).read_bytes()).items():
            yield part, f"{part}-{number}", record
