"""The plan of a study: the steps of all its stages, and the files that its targets stand for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from softcrowd.errors import InputError, SettingError
from softcrowd.study.config import Origin, load_study
from softcrowd.study.stages.results import ResultSteps
from softcrowd.study.steps import Step


class Plan(ResultSteps):
    def every_step(self) -> list[Step]:
        """The steps of all targets. Asking for the last ones plans all that they need."""
        last = [self.write_report(), self.record_provenance(), self.score_labels(), *self.kept_models()]
        last += [self.write_table(name) for name in self.tables() if name != "label_quality"]
        for task in self.tasks:
            last += [self.average_subsets(task), self.audit_task(task), self.fit_curve(task)]
            last += map(self.download_file, self.tasks[task].downloads)
        return [*last, *self.steps.values()]

    def label_files(self) -> list[str]:
        files = [self.labels(task, method).output for task in self.tasks for method in self.study.main_methods]
        return files + [self.average_subsets(task).output for task in self.tasks if self.study.subset_seeds]

    def published(self) -> list[str]:
        """Every figure and table."""
        figures = [f"figures/{task}/{name}" for task in self.tasks for name in self.figures(task)]
        return [f"results/{stem}.{ending}" for stem in figures for ending in ("png", "pdf")] + [
            f"results/tables/{name}.{ending}" for name in self.tables() for ending in ("parquet", "md", "tex")
        ]


def plan_study(config: Mapping[str, Any], origin: Origin, folders: Sequence[Path]) -> Plan:
    """Any error names the setting's file and line."""
    study = load_study(config, origin)
    try:
        return Plan(study, folders)
    except SettingError as error:
        raise InputError(origin.place(error.keys) + str(error)) from None
