# All that works around Snakemake itself. Some of it patches private classes, so pyproject.toml pins the minor version.

import atexit
import gc
import inspect
import logging
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from snakemake.io import _IOFile
from snakemake.persistence import ParamsChange, PersistenceBase
from snakemake.script import PythonScript
from snakemake_interface_logger_plugins.common import LogEvent

# Snakemake's imports leave many objects, which the collector would search again and again, and at exit.
gc.freeze()
gc.set_threshold(50_000)
atexit.register(gc.freeze)
# On a full disk, each line that Snakemake fails to log would print a traceback.
logging.raiseExceptions = False

# In a checkout, jobs import the source beside this workflow, also from inside a conda environment.
SOURCE = Path(workflow.basedir, "src")
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SOURCE), os.getenv("PYTHONPATH")])))

from softcrowd.errors import InputError
from softcrowd.study.config_files import check_config_file
from softcrowd.study.console import Console, QuietConsole
from softcrowd.study.forks import CAN_FORK, ForkServer, usable_cpus
from softcrowd.study.job import plain_cause
from softcrowd.study.messages import is_quiet
from softcrowd.study.stored_keys import log_state

# More jobs than CPUs would only crowd the memory and make threads wait for each other. The executor is not
# known yet, but only a cluster's has a limit on nodes (--jobs). No public setting lowers --cores from a Snakefile.
LIMITS = workflow.resource_settings
ON_THIS_MACHINE = workflow.is_main_process and bool(LIMITS.cores) and LIMITS.nodes is None
if ON_THIS_MACHINE and workflow.cores > usable_cpus():
    workflow.register_resource("_cores", usable_cpus())


@cache
def fork_server(temporary):
    return ForkServer(dict.fromkeys(["TMPDIR", "TMP", "TEMPDIR", "TEMP"], temporary) if temporary else {})


def execute_script(script, fname, edit=False, afresh=PythonScript.execute_script):
    """Snakemake starts a new Python for each job. A job of one thread, in this environment, is forked instead.

    No public hook says how to start a script.
    """
    apart = script.conda_env, script.container_img, script.env_modules, script.bench_record, script.shadow_dir
    if script.threads > 1 or script.resources.get("gpu") or any(apart):
        afresh(script, fname, edit)
    elif status := fork_server(script.resources.get("tmpdir")).run(fname):
        raise subprocess.CalledProcessError(status, f"{sys.executable} {fname}")


if ON_THIS_MACHINE and CAN_FORK and not os.getenv("SOFTCROWD_NO_FORK"):
    PythonScript.execute_script = execute_script


def rerun_by_stored_keys(stored):
    """Snakemake goes by timestamps, whatever `rerun-triggers` says, and by its own record of params, which a copy
    of a study may lack. No public hook decides what to rerun, so these three make it go by the key in each file.
    """
    recorded, by_record = PersistenceBase.has_metadata, PersistenceBase.params_changed

    def params_changed(persistence, job, file=None):
        if not job.output or job.rule.name == "download_file":
            return by_record(persistence, job, file)
        made = [path for path in job.output if os.path.exists(path)]
        if tables := [path for path in made if path.endswith(".parquet")]:
            keys = set(map(stored.of, tables))
        elif not made:
            keys = set()
        elif (logged := log_state(Path(job.log[0]))[0]) or not recorded(persistence, job):
            keys = {logged}
        else:
            return by_record(persistence, job, file)
        key = job.params.step["key"]
        return ParamsChange(keys - {key}, {key}, set(made)) if keys - {key} else ParamsChange()

    async def is_newer(file, time):
        return False

    PersistenceBase.has_metadata = lambda persistence, job: True
    PersistenceBase.params_changed = params_changed
    _IOFile.is_newer = is_newer


@contextmanager
def plain_errors(tidy=lambda: None):
    """Snakemake prints the frames of any exception from a Snakefile, WorkflowError and SystemExit included."""
    try:
        yield
    except (InputError, OSError, MemoryError) as error:
        tidy()
        print(f"Error: {plain_cause(error) or error}", file=sys.stderr, flush=True)
        os._exit(1)


class Relay(logging.Handler):
    """Tells a console how the run goes. No hook hears of single jobs, nor of a run with nothing to do.

    A logger plugin hears the same events, but must be installed before the Snakefile loads, which a checkout is not.
    """

    def __init__(self, console):
        super().__init__()
        self.console = console

    def emit(self, record):
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO and hasattr(record, "stats"):
            self.console.planned({rule: count for rule, count in record.stats.items() if rule != "total"})
        elif event == LogEvent.JOB_INFO:
            self.console.job_started(record.jobid, record.rule_name, record.log)
        elif event == LogEvent.JOB_FINISHED:
            self.console.job_finished(record.job_id)
        elif event == LogEvent.JOB_ERROR:
            self.console.job_failed(record.log)
        elif str(record.msg).startswith("Nothing to be done") and not workflow.dryrun:
            self.console.succeeded = True


def open_console(migration):
    """It ends at exit, as Snakemake goes on printing after `onsuccess`."""
    if not workflow.is_main_process:
        return Console(migration)
    console = QuietConsole(migration) if is_quiet() else Console(migration)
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
    with plain_errors():
        check_config_file(config_file)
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
