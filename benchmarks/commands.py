"""The CPU time of whole commands on simulated votes, as multiples of `labels --method agg`.

python benchmarks/commands.py [--votes 1000000] [--repeats 3]
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from common import simulated_votes
from released import SOFTCROWD

COMMANDS = {
    "labels --method agg": "--out labels.csv",
    "labels": "--out labels.csv",
    "audit": "--out audit",
    "next --budget 1000": "--out next.csv",
}


def cpu_seconds(command: str, folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    words = [*command.split(), "votes.csv", *COMMANDS[command].split()]
    subprocess.run([*SOFTCROWD, *words], cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        simulated_votes(arguments.votes).to_csv(Path(folder, "votes.csv"), index=False)
        runs = pd.DataFrame([{one: cpu_seconds(one, folder) for one in COMMANDS} for _ in range(arguments.repeats)])
    seconds = runs.median()
    print(pd.DataFrame({"CPU seconds": seconds, "ratio": seconds / seconds.iloc[0]}).round(1).to_string())
