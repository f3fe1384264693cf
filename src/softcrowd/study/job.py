"""What every workflow script needs: a log that holds its output, checked inputs, and plain errors."""

import errno
import gc
import os
import sys
import time
import traceback
import warnings
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from softcrowd.callers import called_from
from softcrowd.errors import InputError, SoftcrowdWarning
from softcrowd.progress import Lines
from softcrowd.study.caller import STUDY
from softcrowd.study.forks import usable_cpus
from softcrowd.study.messages import is_quiet, marked, write_any_name
from softcrowd.study.steps import upstream_key
from softcrowd.study.stored_keys import FAILED, StoredKeys

DISK_FULL = "The disk is full. Free some space and run again: finished jobs are kept."
_NO_MEMORY = (
    "Out of memory. Run again with fewer --cores, or on a cluster with more mem_mb for this rule: "
    "finished jobs are kept."
)
_PROGRESS_STEP = 0.03  # of a job, between two reports to a quiet run's bar
_UNKEYED = "files"  # the inputs that carry no key: downloads and figures
_PACKAGES = (
    "softcrowd",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "torch",
    "transformers",
    "crowd-kit",
    "snakemake",
)
# Looked up on import, which forked jobs share.
_VERSIONS = {name: found.version for name in _PACKAGES for found in metadata.distributions(name=name)}


def plain_cause(error: BaseException | None) -> str | None:
    """The message for an error that is no fault of softcrowd's. Libraries raise their own while they handle one."""
    if isinstance(error, InputError):
        return str(error)
    while error:
        number = getattr(error, "errno", None)
        if number in (errno.ENOSPC, errno.EDQUOT):
            return DISK_FULL
        if number == errno.ENOMEM or isinstance(error, MemoryError):
            return _NO_MEMORY
        error = error.__context__
    return None


class Job:
    """Wraps the object that Snakemake gives a script. Use it as a context manager."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output, self.wildcards = snakemake.input, snakemake.output, snakemake.wildcards
        self._step: dict[str, Any] = snakemake.params.step
        self.key: str = self._step["key"]
        self.settings: dict[str, Any] = self._step["settings"]
        self.untracked: dict[str, Any] = snakemake.params.get("untracked") or {}
        self.threads: int = min(snakemake.threads, usable_cpus())
        self.lines, self._reported = Lines(self._tell), 0.0
        self._log = snakemake.log[0]
        self._caller = called_from(STUDY)
        self._name = " ".join([snakemake.rule, *snakemake.wildcards])

    def __enter__(self) -> Self:
        self._terminal = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
        self.restart_clock()
        self._caller.__enter__()
        try:
            with open(self._log, "w") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            sys.stdout = sys.stderr
            write_any_name(sys.stderr, "utf-8")
            warnings.showwarning = self._show_warning
            print(f"{self._name} [{self.key}]")
            self._check_inputs()
        except (InputError, OSError, MemoryError) as error:
            self.__exit__(type(error), error, None)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        gc.freeze()  # the process ends here, and need not search torch's objects for cycles first
        if error is None:
            print(f"Done in {time.monotonic() - self._started:.1f} s.")
            return
        if isinstance(error, KeyboardInterrupt):
            raise SystemExit(130)
        cause = plain_cause(error)
        message = cause or f"{type(error).__name__}: {error} (the traceback is in {self._log})"
        with suppress(OSError):  # either may be on a full disk
            print(f"\nError in {self._name}: {message}\n", file=self._terminal)
        with suppress(OSError):
            if not cause:
                traceback.print_exception(error)
            print(f"{FAILED}: {message}")
        raise SystemExit(1)

    def restart_clock(self) -> None:
        """Leave the wait for a device out of the job's time."""
        self._started = time.monotonic()

    @property
    def about(self) -> dict[str, Any]:
        """The metadata of this job's outputs."""
        seconds = round(time.monotonic() - self._started, 2)
        return {"key": self.key, "settings": self.settings, "versions": _VERSIONS, "seconds": seconds}

    @property
    def compute(self) -> dict[str, Any]:
        """The fields of a ``Compute``, for a rule that passes the hardware settings."""
        given = {name: self.untracked[name] for name in ("device", "piece_size")}
        return given | {"precision": self.settings.get("precision", "auto"), "threads": self.threads, "exclusive": True}

    def say(self, message: str) -> None:
        """A notice, to the log and the terminal."""
        if not is_quiet():
            self._tell(message)
            return
        print(message)
        print(marked(notice=f"{self._name}: {message}"), file=self._terminal)

    def progress(self, what: str, done: int, total: int | None) -> None:
        self.lines(what, done, total)
        if total and is_quiet() and done / total >= self._reported + _PROGRESS_STEP:
            self._reported = done / total
            print(marked(log=self._log, fraction=round(self._reported, 3)), file=self._terminal)

    def _tell(self, message: str) -> None:
        print(message)
        print(f"{self._name}: {message}", file=self._terminal)

    def _show_warning(self, message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, SoftcrowdWarning):
            self.say(str(message))
        else:
            print(f"{category.__name__}: {message}")

    def _check_inputs(self) -> None:
        """Refuse to mix old results with new, as a cluster's job would if the config was edited while it waited."""
        named = [value for name, value in self.input.items() if name != _UNKEYED]
        paths = [path for value in named for path in ([value] if isinstance(value, str) else value)]
        keys = StoredKeys.load()
        if upstream_key(map(keys.of, paths)) != self.untracked.get("upstream", self._step["upstream"]):
            folders = ", ".join(sorted({str(Path(path).parent) for path in paths})[:4])
            raise InputError(
                f"Some inputs (in {folders}) are damaged, or were made with other settings. "
                "If the settings changed while the study ran, run it again."
            )
