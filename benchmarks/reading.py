"""Reading a CSV of simulated votes, and all of `softcrowd labels`, beside the last release.

python benchmarks/reading.py [--sizes 100,1000000]

The two take turns in fresh processes, and each figure is a median.
"""

import argparse
import sys
import tempfile
from dataclasses import asdict
from itertools import product
from pathlib import Path

import pandas as pd
from common import simulated_votes
from released import RELEASE, SOFTCROWD, measure, versions

TURNS = 5
COMMANDS = {
    "read_votes": [sys.executable, "-c", "import softcrowd; softcrowd.read_votes('votes.csv')"],
    "labels": [*SOFTCROWD, "labels", "votes.csv", "--out", "labels.csv"],
}


def write_votes(size: int, path: Path) -> None:
    """Ids and labels are words, as in most exports."""
    votes = simulated_votes(size, annotators=min(1000, size // 10)).astype("str")
    pd.DataFrame({name: f"{name}-" + votes[name] for name in votes}).to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", default="100,1000000", help="numbers of votes")
    rows = []
    with tempfile.TemporaryDirectory() as name, versions() as checkouts:
        folder = Path(name)
        write_votes(100, folder / "votes.csv")
        for checkout in checkouts.values():  # makes the bytecode
            measure(COMMANDS["labels"], checkout, folder)
        for size in map(int, parser.parse_args().sizes.split(",")):
            write_votes(size, folder / "votes.csv")
            for _, what, version in product(range(TURNS), COMMANDS, checkouts):
                cost = measure(COMMANDS[what], checkouts[version], folder)
                rows.append({"votes": size, "what": what, "version": version, **asdict(cost)})
    table = pd.DataFrame(rows).groupby(["votes", "what", "version"]).median().unstack()
    table["ratio", ""] = table["cpu_seconds", "now"] / table["cpu_seconds", RELEASE]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
