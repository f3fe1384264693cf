# Check the config, plan the study, and hand each rule its step of that plan.

import inspect
import os
import re
import sys
from pathlib import Path

# In a checkout, jobs import the source beside this workflow, also from inside a conda environment.
SOURCE = Path(workflow.basedir, "src")
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])))

from softcrowd.config import load_study
from softcrowd.datasets.registry import SOURCES
from softcrowd.errors import InputError
from softcrowd.labels.registry import METHODS
from softcrowd.reporting.captions import FIGURES, TABLES
from softcrowd.study.job import usable_cpus
from softcrowd.study.plan import Plan
from softcrowd.study.records import begin, finish

ENV = f"{workflow.basedir}/envs/softcrowd.yaml"
CAPTION = f"{workflow.basedir}/workflow/report/caption.rst"


# More jobs than CPUs would only crowd the memory and make threads wait for each other. The executor is not
# known yet, but only a cluster's has a limit on nodes (--jobs).
LIMITS = workflow.resource_settings
ON_THIS_MACHINE = workflow.is_main_process and bool(LIMITS.cores) and LIMITS.nodes is None
if ON_THIS_MACHINE and workflow.cores > usable_cpus():
    workflow.register_resource("_cores", usable_cpus())


def or_exit(action):
    try:
        return action()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
    # Snakemake prints a traceback for any exception from a Snakefile, SystemExit included.
    os._exit(1)


def make_plan():
    files = [Path(path) for path in workflow.config_settings.configfiles]
    origins = [*map(str, files), *["--config"] * bool(workflow.config_settings.config)]
    # A config that brings own tasks and no list of tasks means those, not the default ones.
    given = workflow.config_settings.overwrite_config
    only_own = "own_tasks" in given and "tasks" not in given
    settings = {**config, "tasks": None} if only_own else config
    return Plan(load_study(settings, " or ".join(origins) or "config.yaml"), [path.parent for path in reversed(files)])


PLAN = or_exit(make_plan)
WITH_MODEL = {name for name, method in METHODS.items() if method.needs_probs} - set(PLAN.study.own_methods)
TARGETS = {
    "results/figures": [*PLAN.published(), *PLAN.label_files(), "results/report.html", "results/provenance.json"],
    "results/audit": [f"results/audit/{task}/report.html" for task in PLAN.tasks],
    "results/learning_curve": [f"results/learning_curve/{task}/curve.png" for task in PLAN.tasks],
}


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def step_for(maker, wildcards):
    names = inspect.signature(maker).parameters
    return maker(*(int(wildcards[name]) if name == "seed" else wildcards[name] for name in names))


def inputs_of(maker):
    return unpack(lambda wildcards: step_for(maker, wildcards).inputs)


def params_of(maker):
    return lambda wildcards: step_for(maker, wildcards).params


def hardware(wildcards, input):
    """Settings that change how a job runs, not its result. Taking `input` hides them from the rerun check."""
    return PLAN.study.hardware.model_dump(exclude={"precision"})


def whereabouts(wildcards, input):
    return PLAN.whereabouts(**dict(wildcards.items()))


def encoding_threads(wildcards):
    """On one machine, two encodings side by side hide each other's start-up."""
    if PLAN.tasks[wildcards.task].kind == "features":
        return 1
    return min(4, max(1, workflow.cores // 2)) if ON_THIS_MACHINE else 4


def model_gpus(wildcards):
    return int(PLAN.tasks[wildcards.task].kind != "features" and PLAN.study.hardware.device != "cpu")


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
    for notice in or_exit(lambda: begin(PLAN)):
        logger.warning(notice)


onsuccess:
    finish()
