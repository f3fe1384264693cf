# All that works around Snakemake itself.

import atexit
import gc
import inspect
import logging
import os
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

from snakemake.script import PythonScript

# Snakemake's imports leave many objects, which the collector would search again and again, and at exit.
gc.freeze()
gc.set_threshold(50_000)
atexit.register(gc.freeze)

# In a checkout, jobs import the source beside this workflow, also from inside a conda environment.
SOURCE = Path(workflow.basedir, "src")
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])))

from softcrowd.study.config_files import check_config_file
from softcrowd.errors import InputError
from softcrowd.study.console import Console, QuietConsole
from softcrowd.study.forks import CAN_FORK, ForkServer, usable_cpus
from softcrowd.study.messages import is_quiet

# More jobs than CPUs would only crowd the memory and make threads wait for each other. The executor is not
# known yet, but only a cluster's has a limit on nodes (--jobs).
LIMITS = workflow.resource_settings
ON_THIS_MACHINE = workflow.is_main_process and bool(LIMITS.cores) and LIMITS.nodes is None
if ON_THIS_MACHINE and workflow.cores > usable_cpus():
    workflow.register_resource("_cores", usable_cpus())


@cache
def fork_server(temporary):
    return ForkServer(dict.fromkeys(["TMPDIR", "TMP", "TEMPDIR", "TEMP"], temporary) if temporary else {})


def execute_script(script, fname, edit=False, afresh=PythonScript.execute_script):
    """Snakemake starts a new Python for each job. A job of one thread, in this environment, is forked instead."""
    apart = script.conda_env, script.container_img, script.env_modules, script.bench_record, script.shadow_dir
    if script.threads > 1 or script.resources.get("gpu") or any(apart):
        afresh(script, fname, edit)
    elif status := fork_server(script.resources.get("tmpdir")).run(fname):
        raise subprocess.CalledProcessError(status, f"{sys.executable} {fname}")


if ON_THIS_MACHINE and CAN_FORK and not os.getenv("SOFTCROWD_NO_FORK"):
    PythonScript.execute_script = execute_script


def or_exit(action, tidy=lambda: None):
    try:
        return action()
    except (InputError, OSError) as error:
        tidy()
        print(f"Error: {error}", file=sys.stderr, flush=True)
    # Snakemake prints a traceback for any exception from a Snakefile, SystemExit included.
    os._exit(1)


class Relay(logging.Handler):
    """Tells a console how the run goes. No hook hears of single jobs, nor of a run with nothing to do."""

    def __init__(self, console):
        super().__init__()
        self.console = console

    def emit(self, record):
        event = getattr(record, "event", None)
        if event == "run_info" and hasattr(record, "stats"):
            self.console.planned({rule: count for rule, count in record.stats.items() if rule != "total"})
        elif event == "job_info":
            self.console.job_started(record.jobid, record.rule_name, record.log)
        elif event == "job_finished":
            self.console.job_finished(record.job_id)
        elif event == "job_error":
            self.console.job_failed(record.log)
        elif str(record.msg).startswith("Nothing to be done") and not workflow.dryrun:
            self.console.succeeded = True


def open_console(plan):
    """It ends at exit, as Snakemake goes on printing after `onsuccess`."""
    if not workflow.is_main_process:
        return Console(plan)
    console = QuietConsole(plan) if is_quiet() else Console(plan)
    logger.addHandler(Relay(console))
    atexit.register(console.close)

    def interrupt(*_):
        console.interrupted = True
        raise KeyboardInterrupt

    if is_quiet():
        signal.signal(signal.SIGINT, interrupt)
    return console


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
