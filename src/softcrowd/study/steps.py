"""A file of the study, with a key that changes exactly when the file must be made again."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def fingerprint(*patterns: str) -> str:
    """Changes with the text of the package's files, but not when they are touched or reinstalled."""
    files = [path for pattern in patterns for path in sorted(_PACKAGE.glob(pattern))]
    return digest([path.read_text(encoding="utf-8") for path in files])


def upstream_key(keys: Iterable[str]) -> str:
    return digest(sorted(keys))


@dataclass(frozen=True, eq=False)
class Step:
    """The key covers the step's ``settings`` and the keys of the steps that it ``needs``.

    So a change reaches everything downstream through Snakemake's ``params`` trigger alone, and no
    timestamp is ever consulted. ``files`` are inputs that carry no key: downloads and figures.
    """

    output: str
    settings: Mapping[str, Any]
    needs: Mapping[str, "Step | Sequence[Step]"] = field(default_factory=dict)
    files: Sequence[str] = ()

    @cached_property
    def parents(self) -> list["Step"]:
        return [step for need in self.needs.values() for step in ([need] if isinstance(need, Step) else need)]

    @cached_property
    def params(self) -> dict[str, Any]:
        """Plain, key-sorted data: Snakemake misses changes in objects, and sees them in key order."""
        upstream = upstream_key(step.key for step in self.parents)
        params = {"settings": self.settings, "upstream": upstream, "key": digest([self.settings, upstream])}
        return json.loads(json.dumps(params, sort_keys=True))

    @property
    def key(self) -> str:
        return self.params["key"]

    @property
    def inputs(self) -> dict[str, str | list[str]]:
        named = {
            name: need.output if isinstance(need, Step) else [step.output for step in need]
            for name, need in self.needs.items()
        }
        return {**named, "files": list(self.files)}

    def beside(self, name: str) -> "Step":
        """Another output of the same job."""
        return replace(self, output=f"{self.output.rpartition('/')[0]}/{name}.parquet")
