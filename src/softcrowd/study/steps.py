"""A file of the study, with a key that changes exactly when the file must be made again."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def upstream_key(keys: Iterable[str]) -> str:
    return digest(sorted(keys))


def keyed_settings(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a trainer, method or task that go into a key: those away from their defaults.

    So adding a setting leaves every key as it was. Changing a default needs a higher revision.
    """
    return {name: value for name, value in given.items() if value != defaults[name]}


def step_params(settings: Mapping[str, Any], keys_of_needs: Iterable[str]) -> dict[str, Any]:
    """Plain, key-sorted data: Snakemake misses changes in objects, and sees them in key order."""
    upstream = upstream_key(keys_of_needs)
    params = {"settings": settings, "upstream": upstream, "key": digest([settings, upstream])}
    return json.loads(json.dumps(params, sort_keys=True))


@dataclass(frozen=True, eq=False)
class Step:
    """The key covers the step's ``settings`` and the keys of the steps that it ``needs``.

    So a change reaches everything downstream through the keys alone, and no timestamp is ever consulted.
    A rule's inputs must be the outputs of its step's needs: each job checks that.
    """

    output: str
    settings: Mapping[str, Any]
    needs: Sequence["Step"] = ()

    @cached_property
    def params(self) -> dict[str, Any]:
        return step_params(self.settings, (step.key for step in self.needs))

    @property
    def key(self) -> str:
        return self.params["key"]

    def beside(self, name: str) -> "Step":
        """Another output of the same job."""
        return replace(self, output=f"{self.output.rpartition('/')[0]}/{name}.parquet")
