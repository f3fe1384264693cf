"""The last release, as the peer for benchmarks of whole commands, and a way to time a command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

RELEASE = "a2343c2"
CHECKOUT = Path(__file__).parents[1]
SOFTCROWD = [sys.executable, "-c", "from softcrowd.cli import main; raise SystemExit(main())"]
_PEAK_UNITS_A_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Cost:
    """The CPU seconds include those of child processes. The memory is the peak of the largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float


@contextmanager
def versions() -> Iterator[dict[str, Path]]:
    """The folders of the release and of this checkout, by name. Both run on this environment's packages."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield {RELEASE: Path(folder), "now": CHECKOUT}


def measure(
    command: Sequence[str | Path], version: Path, folder: Path | None = None, more: Mapping[str, str] | None = None
) -> Cost:
    """Run the command in ``folder`` with that version's source, and with Python's bytecode kept, as for most users."""
    variables = {**os.environ, "PYTHONPATH": str(version / "src"), **(more or {})}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        if status:
            output.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{output.read().decode()[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _PEAK_UNITS_A_MEGABYTE)
