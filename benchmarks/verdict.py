"""How often the verdict names a winner on simulated studies, with and without a true difference.

python benchmarks/verdict.py --studies 300
"""

import argparse

import numpy as np
import pandas as pd

from softcrowd.evaluation.calibration import halvings
from softcrowd.evaluation.verdict import Bootstrap, compare


def simulated_verdict(
    number: int, *, methods: int = 9, seeds: int = 10, items: int = 300, edge: float = 0
) -> pd.DataFrame:
    """Runs differ by chance in four ways: by method and item, by seed, by run, and by run and item.

    Over all items and seeds the methods are equal, but for the last one's ``edge``.
    """
    rng = np.random.default_rng(number)
    gold, units = rng.integers(3, size=items), np.arange(items)
    bootstrap, signal = Bootstrap(gold, units, halvings(units, 2)), np.eye(3)[gold]
    of_item, of_seed = rng.normal(size=(items, 3)), rng.normal(0, 0.3, (seeds, items, 3))
    by_method, by_run = rng.uniform(0, 0.5), rng.uniform(0, 0.15)
    scores = {}
    for method in range(methods):
        own, strength = of_item + rng.normal(0, by_method, (items, 3)), 1.5 + edge * (method == methods - 1)
        logits = (
            own + of_seed + rng.normal(0, 0.2, of_seed.shape) + rng.normal(strength, by_run, (seeds, 1, 1)) * signal
        )
        scores[f"m{method}"] = dict(enumerate(map(bootstrap.scores, logits)))
    return compare(scores, "m0")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=300)
    studies = parser.parse_args().studies
    for seeds, edge, count in ((10, 0, studies), (3, 0, studies), (10, 0.3, studies // 5)):
        named = [simulated_verdict(number, seeds=seeds, edge=edge)["recommended"].any() for number in range(count)]
        print(f"{seeds} seeds, edge {edge}: a winner in {sum(named)} of {count} studies")
