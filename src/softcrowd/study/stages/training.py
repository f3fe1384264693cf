"""Features, labels, runs and kept models."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from softcrowd.labels.averages import members
from softcrowd.labels.registry import METHODS, foundations, needs_features, needs_probs
from softcrowd.study.stages.data import DataSteps, cheap, once
from softcrowd.study.steps import Step, digest, keyed_settings, upstream_key
from softcrowd.training.description import FILE
from softcrowd.training.encoders import ENCODING_REVISIONS
from softcrowd.training.trainers.registry import TRAINERS

REVISIONS = {"preprocess": 1, "held_out": 1}


class TrainingSteps(DataSteps):
    def _recipe(self, trainer: str) -> dict[str, Any]:
        defaults = TRAINERS[trainer].settings().model_dump(mode="json")
        return keyed_settings(defaults, self.study.recipe(trainer).model_dump(mode="json"))

    def _max_length(self, task: str) -> dict[str, int]:
        return {"max_length": self.study.max_length} if self.tasks[task].kind.modality == "text" else {}

    def _encoding(self, task: str) -> dict[str, Any]:
        spec = self.tasks[task]
        precision = {"precision": self.study.hardware.precision} if spec.pretrained else {}
        return {"revision": ENCODING_REVISIONS[spec.kind.modality], **self._max_length(task), **precision}

    def _encoding_needs(self, task: str, part: str) -> list[Step]:
        """The test set is standardised by the voted items' statistics."""
        return [*self._pretrained(task), *([self.encode_items(task, "voted")] if part == "test" else [])]

    @once
    def encode_items(self, task: str, part: str) -> Step:
        """An own task's features are keyed on its inputs alone. A built-in task's votes never change without them."""
        spec, needs = self.tasks[task], self._encoding_needs(task, part)
        output, settings = f"results/features/{task}/{spec.folder('frozen')}/{part}.parquet", self._encoding(task)
        if spec.inputs:
            return Step(output, {"part": part, **settings, "inputs": spec.inputs[part]}, needs)
        return Step(output, {"part": part, **settings}, [self.prepare_task(task), *needs])

    def encoding_aids(self, task: str, part: str) -> dict[str, Any]:
        """What an encoding job needs beyond its key: the key of the files that it reads, and where its cache is."""
        spec, read = self.tasks[task], [self.prepare_task(task), *self._encoding_needs(task, part)]
        encoder = digest([spec.kind.name, self._encoding(task), [step.key for step in self._pretrained(task)]])
        cache = f"results/features/{task}/{spec.folder('frozen')}/cache/{encoder}"
        return {
            "upstream": upstream_key(step.key for step in read),
            "cache": cache if spec.inputs and spec.pretrained else None,
        }

    def is_encoded(self, task: str, part: str) -> bool:
        return bool(self.tasks[task].inputs) and self.is_made(self.encode_items(task, part))

    @once
    def preprocess_items(self, task: str, part: str) -> Step:
        settings = {"part": part, "revision": REVISIONS["preprocess"], **self._max_length(task)}
        output = f"results/inputs/{task}/{self.tasks[task].folder()}/{part}.parquet"
        return Step(output, settings, [self.prepare_task(task), *self._pretrained(task)])

    @once
    def predict_held_out(self, task: str) -> Step:
        # CROWDLAB's labels can feed fine-tuning, so this goes by a revision, not by the source text.
        settings = {"revision": REVISIONS["held_out"]}
        needs = [self.prepare_task(task), self.encode_items(task, "voted"), self.estimate_labels(task, "majority")]
        return Step(f"results/features/{task}/{self.tasks[task].folder('frozen')}/held_out.parquet", settings, needs)

    @once
    def estimate_labels(self, task: str, method: str) -> Step:
        output, needs = f"results/labels/{task}/{method}.parquet", [self._data(task, "votes")]
        if (task, method) in self._own:
            path, function = self._own[task, method]
            checksum, imports = self._code[path]
            own = {"method": method, "own": {"function": function, "checksum": checksum}}
            return Step(output, own | ({"imports": imports} if imports else {}), needs)
        known = METHODS[method]
        settings = {
            "method": method,
            "engine": self.study.engine if known.in_crowdkit else "native",
            "options": keyed_settings(known.defaults, self.study.method_options(method)),
            "revision": known.revision,
        }
        if revised := {name: METHODS[name].revision for name in foundations(method) if METHODS[name].revision > 1}:
            settings["foundations"] = revised
        if not self.tasks[task].scheme.picks_one:
            return Step(output, settings, self._voted(task))
        if needs_features(method):  # of the voted items alone, so that no test item can reach a label
            return Step(output, settings, [*needs, self.prepare_task(task), self.encode_items(task, "voted")])
        return Step(output, settings, [*needs, self.predict_held_out(task)] if needs_probs(method) else needs)

    def members(self, names: Iterable[str]) -> list[str]:
        """The single methods behind the labels ``names``."""
        return sorted({part for name in names for part in members(name, self.study.methods)})

    def _members(self, task: str, names: Iterable[str]) -> list[Step]:
        return [self.estimate_labels(task, part) for part in self.members(names)]

    @once
    def average_labels(self, task: str, method: str) -> Step:
        output = f"results/labels/{task}/{method}.parquet"
        return cheap("average_labels", output, {"method": method}, *self._members(task, [method]))

    def labels(self, task: str, method: str) -> Step:
        return (self.average_labels if method == "agg" or "+" in method else self.estimate_labels)(task, method)

    @once
    def average_subsets(self, task: str) -> Step:
        return cheap("average_subsets", f"results/labels/{task}/subsets.parquet", {}, *self._members(task, ["agg"]))

    def _prepared(self, task: str) -> list[Step]:
        """What the task's trainer reads besides the task and its labels."""
        reads = self.tasks[task].trainer.reads
        if reads == "features":
            return [self.encode_items(task, "voted")]
        parts = [self.preprocess_items(task, part) for part in ("voted", "test") if reads == "inputs"]
        return [*parts, *self._pretrained(task)]

    @once
    def train_seed(self, task: str, seed: int) -> Step:
        """All the runs of one seed, for a paired trainer."""
        spec, methods = self.tasks[task], self.study.run_methods(seed)
        settings = {"seed": seed, "methods": methods, "agg": sorted(self.study.methods)}
        needs = [*self._voted(task), *self._prepared(task), *self._members(task, methods)]
        return cheap(spec.trainer.rule, f"results/runs/{task}/{spec.folder()}/seed-{seed}.parquet", settings, *needs)

    @once
    def train_run(self, task: str, method: str, seed: int) -> Step:
        """One run, for any other trainer."""
        spec = self.tasks[task]
        stem = f"results/runs/{task}/{spec.folder()}/{method}/seed-{seed}"
        settings = {
            "method": method,
            "seed": seed,
            "recipe": self._recipe(spec.trainer_name),
            "precision": self.study.hardware.precision,
            # A run that once kept its model goes on doing so, or unlisting it would train it again.
            "keep_model": method in self.study.keep_models or Path(f"{stem}.kept").exists(),
            "revision": spec.trainer.revision,
            **(self._max_length(task) if spec.trainer.reads == "task" else {}),
        }
        needs = [*self._voted(task), *self._prepared(task), *self._members(task, [method])]
        return Step(f"{stem}.parquet", settings, needs)

    def trained(self, task: str, seed: int, methods: Iterable[str] | None = None) -> list[Step]:
        """The files that hold a seed's runs."""
        if self.tasks[task].trainer.paired:
            return [self.train_seed(task, seed)]
        return [self.train_run(task, name, seed) for name in sorted(methods or self.study.run_methods(seed))]

    def model_facts(self, task: str) -> dict[str, Any]:
        """What a model's description needs beyond the task's files."""
        spec = self.tasks[task]
        return {"trainer": spec.trainer_name, "columns": spec.columns, "max_length": self.study.max_length}

    @once
    def keep_model(self, task: str, method: str, seed: int) -> Step:
        spec = self.tasks[task]
        needs = [*self._voted(task), *self.trained(task, seed, [method]), *self._pretrained(task)]
        script, more = ("keep_head", self._prepared(task)) if spec.trainer.reads == "features" else ("keep_model", [])
        output = f"results/models/{task}/{spec.folder()}/{method}/seed-{seed}/{FILE}"
        return cheap(script, output, {"method": method, **self.model_facts(task)}, *needs, *more)

    def kept_models(self) -> list[Step]:
        """Those that are asked for, and those that are there already, which must not go stale."""
        kept = []
        for task, spec in self.tasks.items():
            there = {path.parts[-2:] for path in Path(f"results/models/{task}/{spec.folder()}").glob("*/seed-*")}
            for seed in self.study.seeds:
                for method in self.study.run_methods(seed):
                    if method in self.study.keep_models or (method, f"seed-{seed}") in there:
                        kept.append(self.keep_model(task, method, seed))
        return kept
