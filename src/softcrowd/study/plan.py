"""Every file of a study as a ``Step``. A method here bears the name of the rule that makes the file.

Cheap steps carry a fingerprint of their source text. Fine-tuning and all that feeds it carry a revision
number instead, so that a refactor never costs GPU days: raise it when a change alters results.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from softcrowd.config import MethodSettings, Study
from softcrowd.datasets.registry import SOURCES
from softcrowd.labels.averages import members
from softcrowd.labels.registry import METHODS
from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.study.specs import NO_MODEL, Survey, slug
from softcrowd.study.steps import Step, fingerprint

REVISIONS = {"encode": 1, "preprocess": 1, "finetune": 1, "held_out": 1}
_SCORING = ("evaluation/metrics.py", "evaluation/calibration.py", "training/runs.py", "study/scoring.py")
_Maker = TypeVar("_Maker", bound=Callable[..., Step])


def _once(maker: _Maker) -> _Maker:
    @wraps(maker)
    def remembered(plan: "Plan", *arguments: Any) -> Step:
        if (maker, arguments) not in plan.steps:
            plan.steps[maker, arguments] = maker(plan, *arguments)
        return plan.steps[maker, arguments]

    return cast(_Maker, remembered)


class Plan:
    def __init__(self, study: Study, folders: Sequence[Path] = ()) -> None:
        """``folders`` hold the config files, beside which the user's files may be."""
        self.study, self.folders = study, folders
        self.steps: dict[tuple[Any, ...], Step] = {}
        self._survey = survey = Survey(study, folders)
        self.tasks = {name: survey.task(name) for name in study.tasks}
        names = {spec.model for spec in self.tasks.values()} - {NO_MODEL}
        self.models = {slug(name): survey.model(name) for name in sorted(names)}
        self._own = {(task, name): survey.method(name, task) for task in self.tasks for name in study.own_methods}
        self._code = {key: survey.checksums.of(path) for key, (path, _) in self._own.items()}
        survey.checksums.save()

    def whereabouts(self, task: str = "", method: str = "", model: str = "") -> dict[str, Any]:
        """Where a job finds the user's files. It is no part of any key, so a study can be moved."""
        if model:
            name = self.models[model]["model"]
            return {"model": str(self._survey.find(name)) if self.models[model]["contents"] else name}
        if method:
            return {"file": str(self._own[task, method][0])} if (task, method) in self._own else {}
        return dict(self.tasks[task].paths)

    def download_file(self, name: str) -> Step:
        return Step(f"results/raw/{name}", {"name": name, "sha256": SOURCES[name].sha256})

    @_once
    def download_model(self, model: str) -> Step:
        return Step(f"results/raw/models/{model}.parquet", self.models[model])

    @_once
    def prepare_task(self, task: str) -> Step:
        spec = self.tasks[task]
        files = [f"results/raw/{name}" for name in spec.downloads]
        return Step(f"results/data/{task}/items.parquet", {"task": task, **spec.identity}, files=files)

    @_once
    def _data(self, task: str, name: str) -> Step:
        return self.prepare_task(task).beside(name)

    def _voted(self, task: str) -> dict[str, Step]:
        return {"data": self.prepare_task(task), "votes": self._data(task, "votes")}

    @_once
    def estimate_labels(self, task: str, method: str) -> Step:
        output, needs = f"results/labels/{task}/{method}.parquet", {"votes": self._data(task, "votes")}
        if (task, method) in self._own:
            own = {"function": self._own[task, method][1], "checksum": self._code[task, method]}
            return Step(output, {"method": method, "own": own}, needs)
        known = METHODS[method]
        if known.needs_probs:
            needs["probs"] = self.predict_held_out(task)
        given = self.study.method_settings.get(method, MethodSettings()).model_dump(exclude_unset=True)
        settings = {
            "method": method,
            "engine": self.study.engine if known.in_crowdkit else "native",
            "options": known.defaults | given,
            "revision": known.revision,
        }
        return Step(output, settings, needs)

    def _members(self, task: str, names: Iterable[str]) -> list[Step]:
        parts = {part for name in names for part in members(name, self.study.methods)}
        return [self.estimate_labels(task, part) for part in sorted(parts)]

    @_once
    def average_labels(self, task: str, method: str) -> Step:
        settings = {"method": method, "code": fingerprint("labels/stored.py")}
        return Step(f"results/labels/{task}/{method}.parquet", settings, {"labels": self._members(task, [method])})

    def labels(self, task: str, method: str) -> Step:
        return (self.average_labels if method == "agg" or "+" in method else self.estimate_labels)(task, method)

    @_once
    def average_subsets(self, task: str) -> Step:
        settings = {"code": fingerprint("labels/stored.py")}
        return Step(f"results/labels/{task}/subsets.parquet", settings, {"labels": self._members(task, ["agg"])})

    def _reading(self, task: str, part: str) -> tuple[dict[str, Any], dict[str, Step]]:
        """The settings and inputs of a step that passes a task's items through its model's input side."""
        spec, settings = self.tasks[task], dict[str, Any](part=part)
        needs = {"data": self.prepare_task(task)}
        if spec.model != NO_MODEL:
            needs["model"] = self.download_model(slug(spec.model))
        if spec.kind in ("text", "pair", "tokens"):
            settings["max_length"] = self.study.max_length
        return settings, needs

    @_once
    def encode_items(self, task: str, part: str) -> Step:
        settings, needs = self._reading(task, part)
        settings["revision"] = REVISIONS["encode"]
        if "model" in needs:
            settings["precision"] = self.study.hardware.precision
        if part == "test":
            needs["scaling"] = self.encode_items(task, "voted")
        return Step(f"results/features/{task}/{self.tasks[task].recipe('frozen')}/{part}.parquet", settings, needs)

    @_once
    def preprocess_items(self, task: str, part: str) -> Step:
        settings, needs = self._reading(task, part)
        output = f"results/inputs/{task}/{self.tasks[task].recipe()}/{part}.parquet"
        return Step(output, settings | {"revision": REVISIONS["preprocess"]}, needs)

    def heads(self) -> dict[str, Any]:
        """The settings of every step that trains linear heads."""
        code = fingerprint("training/frozen.py", "training/splits.py")
        return {"recipe": self.study.frozen.model_dump(), "code": code}

    @_once
    def train_heads(self, task: str, seed: int) -> Step:
        methods = self.study.run_methods(seed)
        settings = {"seed": seed, "methods": methods, "agg": sorted(self.study.methods), **self.heads()}
        features, labels = self.encode_items(task, "voted"), self._members(task, methods)
        output = f"results/runs/{task}/{self.tasks[task].recipe()}/seed-{seed}.parquet"
        return Step(output, settings, {**self._voted(task), "features": features, "labels": labels})

    @_once
    def finetune_model(self, task: str, method: str, seed: int) -> Step:
        stem = f"results/runs/{task}/{self.tasks[task].recipe()}/{method}/seed-{seed}"
        settings = {
            "method": method,
            "seed": seed,
            "recipe": self.study.finetune.model_dump(),
            "precision": self.study.hardware.precision,
            # A run that once kept its model goes on doing so, or unlisting it would train it again.
            "keep_model": method in self.study.keep_models or Path(f"{stem}.kept").exists(),
            "revision": REVISIONS["finetune"],
        }
        needs = {part: self.preprocess_items(task, part) for part in ("voted", "test")}
        needs["model"] = self.download_model(slug(self.tasks[task].model))
        return Step(
            f"{stem}.parquet",
            settings,
            {**self._voted(task), **needs, "labels": self._members(task, [method])},
        )

    def trained(self, task: str, seed: int, methods: Iterable[str] | None = None) -> list[Step]:
        """The files that hold a seed's runs."""
        if self.tasks[task].trainer == "frozen":
            return [self.train_heads(task, seed)]
        return [self.finetune_model(task, name, seed) for name in sorted(methods or self.study.run_methods(seed))]

    def _on_test(self, task: str, name: str, settings: dict[str, Any], **needs: Step | list[Step]) -> Step:
        """A step that reads test logits."""
        needs["data"] = self.prepare_task(task)
        if self.tasks[task].trainer == "frozen":
            needs["features"] = self.encode_items(task, "test")
        return Step(self._evaluation(task, name), settings | {"code": fingerprint(*_SCORING)}, needs)

    def _evaluation(self, task: str, name: str) -> str:
        return f"results/evaluation/{task}/{self.tasks[task].recipe()}/{name}.parquet"

    def _main_runs(self, task: str) -> list[Step]:
        return [step for seed in sorted(self.study.seeds) for step in self.trained(task, seed, self.study.main_methods)]

    @_once
    def score_runs(self, task: str, seed: int) -> Step:
        settings = {"halvings": self.study.evaluation.halvings}
        return self._on_test(task, f"seed-{seed}", settings, runs=self.trained(task, seed))

    @_once
    def score_run(self, task: str, method: str, seed: int) -> Step:
        settings = {"halvings": self.study.evaluation.halvings}
        return self._on_test(task, f"{method}/seed-{seed}", settings, runs=self.trained(task, seed, [method]))

    @_once
    def measure_calibration(self, task: str) -> Step:
        settings = {"methods": self.study.main_methods, "bins": self.study.evaluation.bins}
        test_votes = self._data(task, "test_votes")
        return self._on_test(task, "calibration", settings, runs=self._main_runs(task), test_votes=test_votes)

    @_once
    def compare_methods(self, task: str) -> Step:
        settings = self.study.evaluation.model_dump(exclude={"bins"})
        settings |= {"methods": self.study.main_methods, "test": fingerprint("evaluation/verdict.py")}
        return self._on_test(task, "verdict", settings, runs=self._main_runs(task))

    @_once
    def summarise_task(self, task: str) -> Step:
        study = self.study
        settings = {
            "methods": study.methods,
            "main_methods": study.main_methods,
            "subset_seeds": sorted(study.subset_seeds),
            "alpha": study.evaluation.alpha,
            "paired": self.tasks[task].trainer == "frozen",
            "code": fingerprint("evaluation/s*.py"),
        }
        scores = [self.score_runs(task, seed) for seed in sorted(study.seeds)]
        return Step(self._evaluation(task, "runs"), settings, {"scores": scores})

    def summary(self, task: str, name: str) -> Step:
        own_job = {"calibration": self.measure_calibration, "verdict": self.compare_methods}
        return own_job[name](task) if name in own_job else self.summarise_task(task).beside(name)

    def describe(self, task: str) -> dict[str, str]:
        return {"task": task, "trainer": self.tasks[task].trainer, "model": self.tasks[task].model}

    @_once
    def score_labels(self) -> Step:
        methods = self.study.main_methods[1:]
        settings = {
            "tasks": list(self.tasks),
            "methods": methods,
            "code": fingerprint(*_SCORING, "reporting/t*.py"),
        }
        needs = {
            "data": [self.prepare_task(task) for task in self.tasks],
            "labels": [self.labels(task, method) for task in self.tasks for method in methods],
        }
        return Step("results/tables/label_quality.parquet", settings, needs)

    @_once
    def write_table(self, table: str) -> Step:
        settings = {
            "tasks": [self.describe(task) for task in self.tasks],
            "soft_methods": self.study.soft_methods,
            "code": fingerprint("reporting/t*.py", "reporting/captions.py", "evaluation/summaries.py"),
        }
        needs = {
            "parts": [self.summary(task, table.removesuffix("_score")) for task in self.tasks],
            "data": [self.prepare_task(task) for task in self.tasks],
        }
        return Step(f"results/tables/{table}.parquet", settings, needs)

    @_once
    def draw_figure(self, task: str, figure: str) -> Step:
        settings = {
            "subject": self.describe(task),
            "dpi": self.study.figures.dpi,
            "code": fingerprint("reporting/figures.py", "reporting/style.py"),
        }
        needs = {"table": self.summary(task, FIGURES[figure].table), "data": self.prepare_task(task)}
        return Step(f"results/figures/{task}/{figure}.png", settings, needs)

    def figures(self, task: str) -> list[str]:
        absent = {"subsets": not self.study.subset_seeds, "tvd": not self.tasks[task].has_test_votes}
        return [name for name in FIGURES if not absent.get(name)]

    def tables(self) -> list[str]:
        return [name for name in TABLES if name != "subsets" or self.study.subset_seeds]

    @_once
    def write_report(self) -> Step:
        settings = {
            "tasks": [self.describe(task) for task in self.tasks],
            "code": fingerprint("reporting/study_report.py", "reporting/pages.py", "reporting/templates/*"),
        }
        figures = [self.draw_figure(task, name) for task in self.tasks for name in self.figures(task)]
        needs = {
            "tables": [self.write_table(name) for name in ("performance", "verdict")],
            "data": [self.prepare_task(task) for task in self.tasks],
        }
        return Step(
            "results/report.html", settings | {"figures": [f.key for f in figures]}, needs, [f.output for f in figures]
        )

    @_once
    def predict_held_out(self, task: str) -> Step:
        # CROWDLAB's labels can feed fine-tuning, so this goes by a revision, not by the source text.
        settings = {"recipe": self.study.frozen.model_dump(), "revision": REVISIONS["held_out"]}
        needs = {"features": self.encode_items(task, "voted"), "labels": self.estimate_labels(task, "majority")}
        output = f"results/features/{task}/{self.tasks[task].recipe('frozen')}/held_out.parquet"
        return Step(output, settings, {"data": self.prepare_task(task), **needs})

    @_once
    def audit_task(self, task: str) -> Step:
        code = fingerprint("curation/*.py", "labels/*.py", "reporting/audit_*.py", "reporting/templates/*")
        needs = {**self._voted(task), "probs": self.predict_held_out(task)}
        return Step(f"results/audit/{task}/report.html", {"code": code}, needs)

    @_once
    def train_curve(self, task: str) -> Step:
        curve = self.study.learning_curve
        settings = {"repeats": curve.repeats, "sampling": fingerprint("study/resampling.py"), **self.heads()}
        needs = {part: self.encode_items(task, part) for part in ("voted", "test")}
        needs |= {**self._voted(task), "labels": self.labels(task, curve.method)}
        return Step(f"results/learning_curve/{task}/points.parquet", settings, needs)

    @_once
    def fit_curve(self, task: str) -> Step:
        settings = {
            "subject": self.describe(task) | {"trainer": "frozen"},
            "target": self.study.learning_curve.target_accuracy,
            "dpi": self.study.figures.dpi,
            "code": fingerprint("curation/learning_curve.py", "reporting/curve_figure.py", "reporting/style.py"),
        }
        needs = {"points": self.train_curve(task), "data": self.prepare_task(task)}
        return Step(f"results/learning_curve/{task}/fit.parquet", settings, needs)

    @_once
    def record_provenance(self) -> Step:
        needs = {
            "data": [self.prepare_task(task) for task in self.tasks],
            "models": [self.download_model(model) for model in self.models],
            "runs": [step for task in self.tasks for seed in self.study.seeds for step in self.trained(task, seed)],
        }
        return Step("results/provenance.json", {"study": self.study.resolved()}, needs)

    def every_step(self) -> list[Step]:
        """The steps of all targets. Asking for the last ones plans all that they need."""
        last = [self.write_report(), self.record_provenance(), self.score_labels()]
        last += [self.write_table(name) for name in self.tables() if name != "label_quality"]
        for task in self.tasks:
            last += [self.average_subsets(task), self.audit_task(task), self.fit_curve(task)]
            last += map(self.download_file, self.tasks[task].downloads)
        return [*last, *self.steps.values()]

    def downloads(self) -> list[str]:
        data = [path for task in self.tasks for path in self.prepare_task(task).files]
        return data + [self.download_model(model).output for model in self.models]

    def label_files(self) -> list[str]:
        files = [self.labels(task, method).output for task in self.tasks for method in self.study.main_methods]
        return files + [self.average_subsets(task).output for task in self.tasks if self.study.subset_seeds]

    def published(self) -> list[str]:
        """Every figure and table."""
        figures = [f"figures/{task}/{name}" for task in self.tasks for name in self.figures(task)]
        return [f"results/{stem}.{ending}" for stem in figures for ending in ("png", "pdf")] + [
            f"results/tables/{name}.{ending}" for name in self.tables() for ending in ("parquet", "md", "tex")
        ]
