"""Whole studies beside the last release: from nothing, and then with nothing to do.

    python benchmarks/study.py                            the default study
    python benchmarks/study.py pos convabuse sentiment    each of these tasks, as a frozen study of its own

The pretrained model is downloaded beforehand, and Python's bytecode is made by a dry run.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd
from released import RELEASE, measure, versions

IDLE_RUNS = 3


def run_study(version: Path, folder: Path, config: str) -> dict[str, float]:
    (folder / "study.yaml").write_text(config)

    def snakemake(*words: str) -> float:
        program = Path(sys.executable).with_name("snakemake")
        more = "--directory", folder, "--configfile", folder / "study.yaml"
        return measure([program, "--cores", "8", *words, *more], version, version).seconds

    snakemake("download")
    snakemake("results/figures", "--dry-run")
    first = snakemake("results/figures")
    return {"seconds": first, "idle": sorted(snakemake("results/figures") for _ in range(IDLE_RUNS))[IDLE_RUNS // 2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*")
    configs = {task: f"tasks: [{task}]\n" for task in parser.parse_args().tasks} or {"default": "trainer: frozen\n"}
    times = {}
    with versions() as folders:
        for study, config in configs.items():
            for name, version in folders.items():
                with tempfile.TemporaryDirectory() as folder:
                    times[study, name] = run_study(version, Path(folder), config)
    table = pd.DataFrame(times).T.unstack().loc[list(configs)]
    table["ratio"] = table["seconds", "now"] / table["seconds", RELEASE]
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
