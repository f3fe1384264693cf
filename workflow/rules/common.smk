# Check the config and plan the study. The functions below fill the parts of a path that no wildcard holds.

import re
from pathlib import Path

from softcrowd.study.config import Origin
from softcrowd.datasets.registry import SOURCES
from softcrowd.labels.registry import METHODS, needs_probs
from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.study.migration import open_study
from softcrowd.study.records import finish
from softcrowd.training.trainers.registry import TRAINERS

ENV = f"{workflow.basedir}/envs/softcrowd.yaml"
CAPTION = f"{workflow.basedir}/workflow/report/caption.rst"


def open_given_study():
    files = [Path(path) for path in workflow.config_settings.configfiles]
    origin = Origin([Path(workflow.basedir, "config.yaml"), *files], workflow.config_settings.config)
    # A config that brings own tasks and no list of tasks means those, not the default ones.
    given = workflow.config_settings.overwrite_config
    only_own = "own_tasks" in given and "tasks" not in given
    settings = {**config, "tasks": None} if only_own else config
    return open_study(settings, origin, [path.parent for path in reversed(files)])


with plain_errors():
    MIGRATION = open_given_study()
PLAN, CONSOLE = MIGRATION.plan, open_console(MIGRATION)
rerun_by_stored_keys(PLAN.stored)
SEEDS, MAIN = sorted(PLAN.study.seeds), sorted(PLAN.study.main_methods)
TASK_FOLDERS = [f"{task}/{spec.folder()}" for task, spec in PLAN.tasks.items()]
WITH_MODEL = set(filter(needs_probs, METHODS)) - set(PLAN.study.own_methods)
TRAINER_RULES = sorted({"generic", *(trainer.rules for trainer in TRAINERS.values())})
TARGETS = {
    "results/figures": [
        *PLAN.published(),
        *PLAN.label_files(),
        *(step.output for step in PLAN.kept_models()),
        "results/report.html",
        "results/provenance.json",
    ],
    "results/audit": [f"results/audit/{task}/report.html" for task in PLAN.tasks],
    "results/learning_curve": [f"results/learning_curve/{task}/curve.png" for task in PLAN.tasks],
}


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def trained_by(rules):
    """The {model} folders of the tasks whose trainer has these rules."""
    return one_of(spec.folder() for spec in PLAN.tasks.values() if spec.trainer.rules == rules)


def own_folder(wildcards):
    return PLAN.tasks[wildcards.task].folder()


def frozen_folder(wildcards):
    return PLAN.tasks[wildcards.task].folder("frozen")


def pretrained(wildcards):
    return PLAN.tasks[wildcards.task].pretrained


def runs_of_seed(wildcards):
    return PLAN.study.run_methods(int(wildcards.seed))


def members_of_seed(wildcards):
    return PLAN.members(runs_of_seed(wildcards))


def members_of_method(wildcards):
    return PLAN.members([wildcards.method])


def part_of_table(wildcards):
    return wildcards.table.removesuffix("_score")


def table_of_figure(wildcards):
    return FIGURES[wildcards.figure].table


def is_paired(wildcards):
    return PLAN.tasks[wildcards.task].trainer.paired


def stores_heads(wildcards):
    return PLAN.tasks[wildcards.task].trainer.reads == "features"


def is_test_part(wildcards):
    return wildcards.part == "test"


def is_encoded(wildcards):
    return PLAN.is_encoded(wildcards.task, wildcards.part)


@untracked
def whereabouts(wildcards):
    return PLAN.whereabouts(**dict(wildcards.items()))


@untracked
def encoding_aids(wildcards):
    return PLAN.study.hardware.model_dump() | PLAN.encoding_aids(wildcards.task, wildcards.part)


@untracked
def training_aids(wildcards):
    return PLAN.study.hardware.model_dump() | PLAN.model_facts(wildcards.task)


@untracked
def report_aids(wildcards):
    return {"models": PLAN.report_aids()}


def encoding_threads(wildcards):
    """Snakemake lowers this to the cores that it has."""
    return 4 if pretrained(wildcards) else 1


def model_gpus(wildcards):
    return 1 if pretrained(wildcards) and PLAN.study.hardware.device != "cpu" else 0


def growing(amount):
    """Megabytes or minutes for a cluster, doubled with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


wildcard_constraints:
    task=one_of(PLAN.tasks),
    model="[^/]+",
    method="[^/]+",
    part="voted|test",
    seed=r"\d+",


onstart:
    with plain_errors(CONSOLE.release):
        CONSOLE.start()


onsuccess:
    finish()
    CONSOLE.succeeded = True
