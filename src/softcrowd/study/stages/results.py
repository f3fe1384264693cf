"""Scores, tables, figures, the audit and the learning curve. All are cheap."""

from typing import Any

from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.reporting.glossary import explain
from softcrowd.schemes.single import SINGLE
from softcrowd.study.shipping import shipping_facts
from softcrowd.study.stages.data import cheap, once
from softcrowd.study.stages.training import TrainingSteps
from softcrowd.study.steps import Step
from softcrowd.training.trainers.registry import TRAINERS


class ResultSteps(TrainingSteps):
    def _evaluation(self, task: str, name: str) -> str:
        return f"results/evaluation/{task}/{self.tasks[task].folder()}/{name}.parquet"

    def _on_test(self, script: str, task: str, name: str, settings: dict[str, Any], *needs: Step) -> Step:
        """A step that reads test logits. A run that is stored as a head gets them from the test features."""
        features = [self.encode_items(task, "test")] if self.tasks[task].trainer.reads == "features" else []
        data = [self.prepare_task(task), self._data(task, "test_votes")]
        return cheap(script, self._evaluation(task, name), settings, *data, *features, *needs)

    def _main_runs(self, task: str) -> list[Step]:
        return [step for seed in self.study.seeds for step in self.trained(task, seed, self.study.main_methods)]

    @once
    def score_runs(self, task: str, seed: int) -> Step:
        settings = {"halvings": self.study.evaluation.halvings}
        return self._on_test(
            "score_runs", task, f"seed-{seed}", settings, self._data(task, "votes"), *self.trained(task, seed)
        )

    @once
    def score_run(self, task: str, method: str, seed: int) -> Step:
        settings = {"halvings": self.study.evaluation.halvings}
        needs = [self._data(task, "votes"), *self.trained(task, seed, [method])]
        return self._on_test("score_runs", task, f"{method}/seed-{seed}", settings, *needs)

    @once
    def measure_calibration(self, task: str) -> Step:
        settings = {"methods": self.study.main_methods, "bins": self.study.evaluation.bins}
        return self._on_test("measure_calibration", task, "calibration", settings, *self._main_runs(task))

    @once
    def compare_methods(self, task: str) -> Step:
        settings = self.study.evaluation.model_dump(exclude={"bins"}) | {"methods": self.study.main_methods}
        return self._on_test(
            "compare_methods", task, "verdict", settings, self._data(task, "votes"), *self._main_runs(task)
        )

    @once
    def summarise_task(self, task: str) -> Step:
        study = self.study
        settings = {
            "methods": study.methods,
            "main_methods": study.main_methods,
            "subset_seeds": sorted(study.subset_seeds),
            "alpha": study.evaluation.alpha,
            "paired": self.tasks[task].trainer.paired,
        }
        scores = [self.score_runs(task, seed) for seed in study.seeds]
        return cheap("summarise_task", self._evaluation(task, "runs"), settings, *scores)

    def _summary(self, task: str, name: str) -> Step:
        if name == "class_shares":
            return self.compare_methods(task).beside(name)
        own_job = {"calibration": self.measure_calibration, "verdict": self.compare_methods}
        return own_job[name](task) if name in own_job else self.summarise_task(task).beside(name)

    def _subject(self, task: str, trainer: str | None = None) -> dict[str, str]:
        trainer, model = trainer or self.tasks[task].trainer_name, self.tasks[task].model
        caption = TRAINERS[trainer].caption.format(trainer=trainer, model=model)
        return {"task": task, "trainer": trainer, "model": model, "caption": caption}

    def _all_data(self) -> list[Step]:
        return [self.prepare_task(task) for task in self.tasks]

    @once
    def score_labels(self) -> Step:
        methods = self.study.main_methods
        labels = [self.labels(task, method) for task in self.tasks for method in methods]
        settings = {"tasks": list(self.tasks), "methods": methods}
        return cheap("score_labels", "results/tables/label_quality.parquet", settings, *self._all_data(), *labels)

    @once
    def write_table(self, table: str) -> Step:
        settings = {"tasks": list(map(self._subject, self.tasks)), "soft_methods": self.study.soft_methods}
        parts = [self._summary(task, table.removesuffix("_score")) for task in self.tasks]
        return cheap("write_table", f"results/tables/{table}.parquet", settings, *parts, *self._all_data())

    @once
    def draw_figure(self, task: str, figure: str) -> Step:
        settings = {"subject": self._subject(task), "dpi": self.study.figures.dpi}
        needs = [self._summary(task, FIGURES[figure].table), self.prepare_task(task)]
        return cheap("draw_figure", f"results/figures/{task}/{figure}.png", settings, *needs)

    def figures(self, task: str) -> list[str]:
        absent = {"subsets": not self.study.subset_seeds, "tvd": not self.tasks[task].has_test_votes}
        return [name for name in FIGURES if not absent.get(name)]

    def tables(self) -> list[str]:
        return [name for name in TABLES if name != "subsets" or self.study.subset_seeds]

    def reported(self) -> list[str]:
        """The tables behind the report."""
        return [name for name in self.tables() if name not in ("label_quality", "runs", "significance_score")]

    @once
    def write_report(self) -> Step:
        figures = [self.draw_figure(task, name).key for task in self.tasks for name in self.figures(task)]
        study = self.study
        settings = {
            "tasks": list(map(self._subject, self.tasks)),
            "figures": figures,
            "methods": [[name, explain(name, study.methods, list(study.own_methods))] for name in study.main_methods],
            "shipping": {task: shipping_facts(study, spec) for task, spec in self.tasks.items()},
        }
        needs = [*map(self.write_table, self.reported()), *(step for task in self.tasks for step in self._voted(task))]
        return cheap("write_report", "results/report.html", settings, *needs)

    def report_aids(self) -> dict[str, Any]:
        """Where each task's pretrained model is."""
        return {
            task: self.whereabouts(model=spec.pretrained[0])["model"]
            for task, spec in self.tasks.items()
            if spec.pretrained
        }

    @once
    def audit_task(self, task: str) -> Step:
        output = f"results/audit/{task}/report.html"
        if self.tasks[task].scheme is not SINGLE:
            return cheap("audit_task", output, {}, *self._voted(task))
        return cheap("audit_task", output, {}, *self._voted(task), self.predict_held_out(task))

    @once
    def train_curve(self, task: str) -> Step:
        curve = self.study.learning_curve
        settings = {"repeats": curve.repeats}
        features = [self.encode_items(task, part) for part in ("voted", "test")]
        needs = [*self._voted(task), self._data(task, "test_votes"), *features, self.labels(task, curve.method)]
        return cheap("train_curve", f"results/learning_curve/{task}/points.parquet", settings, *needs)

    @once
    def fit_curve(self, task: str) -> Step:
        target, dpi = self.study.learning_curve.target_accuracy, self.study.figures.dpi
        settings = {"subject": self._subject(task, "frozen"), "target": target, "dpi": dpi}
        needs = [self.train_curve(task), self.prepare_task(task)]
        return cheap("fit_curve", f"results/learning_curve/{task}/fit.parquet", settings, *needs)

    @once
    def record_provenance(self) -> Step:
        runs = [step for task in self.tasks for seed in self.study.seeds for step in self.trained(task, seed)]
        needs = [*self._all_data(), *map(self.download_model, self.models), *runs]
        return cheap("record_provenance", "results/provenance.json", {"study": self.study.resolved()}, *needs)
