"""A whole study beside the first release: from nothing, and then with nothing to do.

    python benchmarks/study.py          the default study
    python benchmarks/study.py --pos    pos, with each method's scores. The release runs in float32, and today's
                                        source both in float32 and as it chooses: in int8 or bfloat16.

The pretrained model is downloaded beforehand, and Python's bytecode is made by a dry run.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd
from released import RELEASE, Cost, measure, versions

DEFAULT = "trainer: frozen\n"
POS = "tasks: [pos]\nhardware: {{device: cpu, precision: {}}}\n"
IDLE_RUNS = 5


def run_study(version: Path, folder: Path, config: str) -> tuple[Cost, Cost]:
    """The first run, and the median of the idle ones."""
    (folder / "study.yaml").write_text(config)

    def snakemake(*words: str) -> Cost:
        program = Path(sys.executable).with_name("snakemake")
        more = "--directory", folder, "--configfile", folder / "study.yaml"
        return measure([program, "--cores", "8", *words, *more], version, version)

    snakemake("download")
    snakemake("results/figures", "--dry-run")
    first = snakemake("results/figures")
    idle = sorted((snakemake("results/figures") for _ in range(IDLE_RUNS)), key=lambda cost: cost.seconds)
    return first, idle[IDLE_RUNS // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pos", action="store_true")
    options = parser.parse_args()
    cases = {RELEASE: (RELEASE, DEFAULT), "now": ("now", DEFAULT)}
    if options.pos:
        precisions = (RELEASE, "float32"), ("now", "float32"), ("now", "auto")
        cases = {f"{version}, {precision}": (version, POS.format(precision)) for version, precision in precisions}
    times, scores = {}, {}
    with versions() as folders:
        for name, (version, config) in cases.items():
            with tempfile.TemporaryDirectory() as folder:
                first, idle = run_study(folders[version], Path(folder), config)
                table = pd.read_parquet(Path(folder, "results/tables/performance.parquet"))
            times[name] = {"seconds": first.seconds, "CPU seconds": first.cpu_seconds, "idle seconds": idle.seconds}
            scores[name] = table.set_index("method")[["f1_mean", "f1_sd", "cll_mean", "cll_sd"]]
    table = pd.DataFrame(times).T
    print(table.assign(ratio=table["seconds"].iloc[0] / table["seconds"]).round(2).to_string())
    if options.pos:
        print(pd.concat(scores, axis=1).round(4).to_string())


if __name__ == "__main__":
    main()
