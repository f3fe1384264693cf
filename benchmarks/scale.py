"""CPU time and peak memory as simulated votes grow tenfold, each in a fresh process. CROWDLAB runs beside cleanlab.

python benchmarks/scale.py
python benchmarks/scale.py --classes      (as the classes grow tenfold instead)
"""

import argparse
import multiprocessing
import resource
import time
import warnings

import numpy as np
import pandas as pd
from common import simulated_votes

import softcrowd

CASES = [
    ("agg", 1_000_000, 1000),
    ("agg", 10_000_000, 1000),
    ("calibrated", 1_000_000, 1000),
    ("calibrated", 10_000_000, 1000),
    ("audit", 100_000, 1000),
    ("audit", 1_000_000, 1000),
    ("audit", 1_000_000, 10_000),
    ("crowdlab", 100_000, 100),
    ("cleanlab", 100_000, 100),
]
BY_CLASSES = [(what, 30_000, 1000, classes) for what in ("agg", "calibrated", "audit") for classes in (10, 100, 1000)]


def measure(what: str, size: int, annotators: int, classes: int) -> tuple[float, float]:
    warnings.simplefilter("ignore", softcrowd.SoftcrowdWarning)
    votes, options = simulated_votes(size, annotators, classes), {}
    softcrowd.soft_labels(votes[:100])  # imports
    if what in ("crowdlab", "cleanlab"):
        from cleanlab.multiannotator import get_label_quality_multiannotator

        noise = np.random.default_rng(0).dirichlet(np.ones(5), size // 5)
        options["probs"] = pd.DataFrame(0.6 * noise + 0.4 * softcrowd.soft_labels(votes, "standard").to_numpy())
        wide = votes.pivot(index="item", columns="annotator", values="label")
    start = time.process_time()
    if what == "audit":
        softcrowd.audit(votes)
    elif what == "cleanlab":
        get_label_quality_multiannotator(
            wide,
            options["probs"].to_numpy(),
            return_detailed_quality=False,
            return_annotator_stats=False,
            verbose=False,
        )
    else:
        softcrowd.soft_labels(votes, what, **options)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", action="store_true")
    cases = BY_CLASSES if parser.parse_args().classes else [(*case, 5) for case in CASES]
    line = "{:15}{:>11,} votes {:>7,} annotators {:>6,} classes {:8.2f} s {:6.2f} GB"
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for case in cases:
            print(line.format(*case, *pool.apply(measure, case)), flush=True)
