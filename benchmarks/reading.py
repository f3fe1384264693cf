"""Reading simulated votes in several shapes, beside the last release.

python benchmarks/reading.py [--votes 1000000]

The two take turns in fresh processes, and each figure is a median. It includes starting Python and the imports.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path

import pandas as pd
from common import simulated_votes
from released import RELEASE, measure, versions

TURNS = 5
READ = [sys.executable, "-W", "ignore", "-c", "import softcrowd; softcrowd.read_votes('votes')"]


def with_other_columns(votes: pd.DataFrame) -> pd.DataFrame:
    """As an export has them: a text, a trait and a time."""
    text = 'They said "look at ' + votes["item"] + '", and then they left.'
    return votes.assign(text=text, team="team-" + votes["annotator"].str[-1], seconds=votes.index % 97)


def wide(votes: pd.DataFrame) -> pd.DataFrame:
    slots = "rater" + (votes.groupby("item").cumcount() + 1).astype("str")
    return votes.assign(annotator=slots).pivot(index="item", columns="annotator", values="label")


SHAPES: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "long CSV": lambda votes, path: votes.to_csv(path, index=False),
    "long CSV with texts": lambda votes, path: with_other_columns(votes).to_csv(path, index=False),
    "wide CSV": lambda votes, path: wide(votes).to_csv(path),
    "Parquet": lambda votes, path: votes.to_parquet(path),
    "JSON Lines": lambda votes, path: votes.to_json(path, orient="records", lines=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--votes", type=int, default=1_000_000)
    size, rows = parser.parse_args().votes, []
    numbered = simulated_votes(size, annotators=min(1000, size // 10)).astype("str")
    votes = pd.DataFrame({name: f"{name}-" + numbered[name] for name in numbered})  # words, as in most exports
    with tempfile.TemporaryDirectory() as name, versions() as checkouts:
        folder = Path(name)
        for shape, write in SHAPES.items():
            write(votes, folder / "votes")
            for turn, version in product(range(TURNS + 1), checkouts):
                cost = measure(READ, checkouts[version], folder)
                if turn:  # the first makes the bytecode
                    rows.append({"shape": shape, "version": version, "cpu_seconds": cost.cpu_seconds})
    table = pd.DataFrame(rows).groupby(["shape", "version"], sort=False).median().unstack()
    table["ratio", ""] = table["cpu_seconds", "now"] / table["cpu_seconds", RELEASE]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
