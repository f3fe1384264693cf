"""`softcrowd init` and `softcrowd run`: the workflow, from any folder."""

import os
import shutil
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from softcrowd.errors import InputError
from softcrowd.study.config_files import check_config_file
from softcrowd.study.messages import QUIET_VARIABLE
from softcrowd.study.sources import home

# On Windows, exec starts another process and ends this one, so the shell would not wait for the study.
_CAN_EXEC = os.name == "posix"
_STARTERS = ("config.yaml", "studies", "examples", "profiles")
# As `python -m snakemake`, but its imports wait less for the collector, and Ctrl-C during them shows no traceback.
_LAUNCH = """
import gc, runpy
gc.set_threshold(50_000)
try:
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


def init(arguments: Namespace) -> None:
    folder: Path = arguments.folder
    if taken := [str(folder / name) for name in _STARTERS if (folder / name).exists()]:
        raise InputError(f"{taken[0]} exists already, and nothing was changed. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(home() / _STARTERS[0], folder / _STARTERS[0])
    # The default profile stays with the workflow, so that it is upgraded with it.
    skipped = shutil.ignore_patterns("default", "results", ".snakemake", "__pycache__")
    for name in _STARTERS[1:]:
        shutil.copytree(home() / name, folder / name, ignore=skipped)
    print(f"Made a study in {folder}. Edit its config.yaml if you like, then run `softcrowd run` there.")


def snakemake_arguments(given: list[str]) -> list[str]:
    """The user's arguments, with the workflow, the folder's config.yaml beneath theirs, and all cores by default."""
    parser = ArgumentParser("softcrowd run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    known, rest = parser.parse_known_args(given)
    own = known.directory / "config.yaml"
    configs = [str(own)] * own.is_file() + known.configfile
    if not configs:
        raise InputError(f"There is no {own}. Run `softcrowd init DIR` and go there, or pass --configfile.")
    for name in configs:
        if not Path(name).is_file():
            raise InputError(f"There is no config file {name!r}. Check the path, and put targets before --configfile.")
        check_config_file(name)  # Snakemake's own message would not say where
    sized = any(word.startswith(("--cores", "-c", "--jobs", "-j", "--profile", "--executor")) for word in rest)
    ours = ["--cores", "all"] * (not sized) + ["--directory", str(known.directory)]
    ours += ["--workflow-profile", str(home() / "profiles" / "default"), "--configfile", *configs]
    return [*ours, "--snakefile", str(home() / "Snakefile"), *rest]


def run(arguments: Namespace) -> None:
    given = [word for word in arguments.rest if word != "--verbose"]
    command = [sys.executable, "-c", _LAUNCH, *snakemake_arguments(given)]
    quiet = "" if "--verbose" in arguments.rest else "1"
    environment = {**os.environ, QUIET_VARIABLE: quiet}
    if _CAN_EXEC:  # then any signal to this process reaches Snakemake, even one that cannot be passed on
        os.execve(sys.executable, command, environment)
    with subprocess.Popen(command, env=environment) as snakemake:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends Ctrl-C to both, and Snakemake answers it
    raise SystemExit(snakemake.returncode)
