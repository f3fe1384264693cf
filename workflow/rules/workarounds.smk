# All that works around Snakemake itself.

import inspect
import os
import sys
from pathlib import Path

# In a checkout, jobs import the source beside this workflow, also from inside a conda environment.
SOURCE = Path(workflow.basedir, "src")
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])))

from softcrowd.config_files import check_config_file
from softcrowd.errors import InputError
from softcrowd.study.job import usable_cpus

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


def checked(config_file):
    """Snakemake's own message on a broken file would not say where."""
    or_exit(lambda: check_config_file(config_file))
    return config_file


def params_of(maker):
    """A step's key and settings, as one plain dict: Snakemake misses changes in any other kind of param."""
    names = inspect.signature(maker).parameters
    return lambda wildcards: maker(
        *(int(wildcards.seed) if name == "seed" else wildcards[name] for name in names)
    ).params


def untracked(function):
    """A param that changes how a job runs, not its result. Taking `input` hides it from the rerun check."""
    return lambda wildcards, input: function(wildcards)


def spellings(folder):
    """A rule can be asked for by its name. So a rule named like a folder makes it a target, while each file in it
    stays a job of its own. A directory() output would clash with those files.
    """
    return folder, f"{folder}/", f"./{folder}", f"./{folder}/"
