"""A file of the study, with a key that changes exactly when the file must be made again."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

# The settings that the first release wrote into keys even at their defaults. Never add to these.
_ALWAYS_KEYED = {
    "frozen": ("epochs", "batch_size", "learning_rate", "weight_decay"),
    "finetune": ("epochs", "batch_size", "learning_rate", "warmup_steps", "weight_decay"),
    "zbs": ("rounds",),
    "ds": ("rounds", "tolerance"),
    "glad": ("rounds", "tolerance"),
    "mace": ("seed", "rounds", "starts"),
    "calibrated": ("seed",),
    "pos": ("keep_traces",),
    "toxicity": ("pools",),
}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def upstream_key(keys: Iterable[str]) -> str:
    return digest(sorted(keys))


def keyed_settings(owner: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a trainer, method or task that go into a key. A new one counts only away from its default.

    So adding a setting leaves every key as it was. Changing its default later needs a higher revision.
    """
    always = _ALWAYS_KEYED.get(owner, ())
    return {name: value for name, value in {**defaults, **given}.items() if name in always or value != defaults[name]}


@dataclass(frozen=True, eq=False)
class Step:
    """The key covers the step's ``settings`` and the keys of the steps that it ``needs``.

    So a change reaches everything downstream through Snakemake's ``params`` trigger alone, and no
    timestamp is ever consulted. A rule's inputs must be the outputs of its step's needs: each job checks that.
    A step that kept an earlier release's key has that release's params in ``adopted``.
    """

    output: str
    settings: Mapping[str, Any]
    needs: Sequence["Step"] = ()
    adopted: dict[str, Any] | None = None

    @cached_property
    def params(self) -> dict[str, Any]:
        """Plain, key-sorted data: Snakemake misses changes in objects, and sees them in key order."""
        upstream = upstream_key(step.key for step in self.needs)
        params = {"settings": self.settings, "upstream": upstream, "key": digest([self.settings, upstream])}
        return json.loads(json.dumps(self.adopted or params, sort_keys=True))

    @property
    def key(self) -> str:
        return self.params["key"]

    def beside(self, name: str) -> "Step":
        """Another output of the same job."""
        return replace(self, output=f"{self.output.rpartition('/')[0]}/{name}.parquet")
