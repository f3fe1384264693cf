"""Kill the miniature study at seeded moments, and fill its disk. Each time, the next run must give the same tables.

python tests/crash.py --kills 20 --fill-disk      (filling the disk mounts a small tmpfs, which needs root)
"""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from miniature import assert_same_tables, write_study
from support import ROOT, snakemake, snakemake_command


def kill_when(folder, config, due):
    """Start the study, and kill all its processes once ``due()`` holds. False if it ended first."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(snakemake_command(folder, config), cwd=ROOT, start_new_session=True, **quiet) as study:
        while study.poll() is None:
            if due():
                os.killpg(study.pid, signal.SIGKILL)
                return True
            time.sleep(0.02)
    return False


def started(folder):
    return len(list(folder.glob("results/logs/**/*.log")))


def after(folder, job, delay, jobs):
    """Due ``delay`` seconds after that many jobs have started, or at the latest when the last one starts."""
    since = []

    def due():
        if (count := started(folder)) >= job:
            since.append(time.monotonic())
        return count == jobs or (bool(since) and since[-1] - since[0] >= delay)

    return due


@contextmanager
def small_disk(folder, size):
    """Mount a tmpfs on ``folder``. Yields a function that enlarges it."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,size=1g", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill_disk(folder, reference, models=None):
    """The whole study folder is on the small disk, Snakemake's own records included."""
    with small_disk(folder, "1m") as enlarge:
        config = write_study(folder, models)
        printed = snakemake(folder, config, fails=True)
        assert "disk is full" in printed or "No space left" in printed, printed[-3000:]
        assert "Traceback" not in printed, printed[-6000:]
        enlarge()
        snakemake(folder, config)
        assert_same_tables(reference, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--fill-disk", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        reference = Path(scratch, "reference")
        snakemake(reference, config := write_study(reference))
        jobs, rng, models = started(reference), random.Random(0), {"text": reference / "tiny"}
        for number in range(options.kills):
            # One moment in each equal part of the run, counted in jobs so that a busy machine does not move it.
            job, delay = int(jobs * (number + rng.random()) / options.kills), rng.uniform(0, 3)
            write_study(folder := Path(scratch, f"killed-{number}"), models)
            assert kill_when(folder, config, after(folder, job, delay, jobs))
            snakemake(folder, config)
            assert_same_tables(reference, folder)
            print(f"Killed within {delay:.1f} s of the start of job {job} of {jobs}: the same tables.", flush=True)
        if options.fill_disk:
            fill_disk(Path(scratch, "full"), reference, models)
            print("Filled the disk: the same tables.")


if __name__ == "__main__":
    main()
