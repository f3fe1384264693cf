"""`softcrowd labels` from CSV to CSV beside the first release, on simulated votes.

python benchmarks/reading.py [--sizes 100,1000000,10000000]

The two take turns, and each figure is a median. The release is spared the files of over a million votes.
"""

import argparse
import tempfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from common import simulated_votes
from released import RELEASE, SOFTCROWD, measure, versions

LARGE = 1_000_000


def write_votes(size: int, path: Path) -> None:
    """Ids and labels are words, as in most exports."""
    votes = simulated_votes(size, annotators=min(1000, size // 10)).astype("str")
    pd.DataFrame({name: f"{name}-" + votes[name] for name in votes}).to_csv(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", default=f"100,{LARGE},{10 * LARGE}", help="numbers of votes")
    rows, command = [], [*SOFTCROWD, "labels", "votes.csv", "--out", "labels.csv"]
    with tempfile.TemporaryDirectory() as name, versions() as checkouts:
        folder = Path(name)
        write_votes(100, folder / "votes.csv")
        for checkout in checkouts.values():  # makes the bytecode
            measure(command, checkout, folder)
        for size in map(int, parser.parse_args().sizes.split(",")):
            write_votes(size, folder / "votes.csv")
            for _ in range(15 if size < LARGE else 3):
                for version, checkout in checkouts.items():
                    if size <= LARGE or version != RELEASE:
                        rows.append({"votes": size, "version": version, **asdict(measure(command, checkout, folder))})
    table = pd.DataFrame(rows).groupby(["votes", "version"]).median().unstack()
    table["ratio", ""] = table["seconds", RELEASE] / table["seconds", "now"]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
