"""How often the audit tells apart a roster's groups that are alike, and how often its intervals cover.

python benchmarks/groups.py [--crowds 2000]

The crowds are simulated. People differ in skill, leaning and workload, and two schools cut across the groups.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from softcrowd.curation.groups import LEVEL, compare_groups
from softcrowd.question import tidy_question
from softcrowd.schemes.registry import SCHEMES

SIZES = ((4, 4), (3, 12), (10, 10), (3, 5, 20), (40, 20, 10, 5))
CUTS = {"single": [0.5], "ordinal": [-1, -0.3, 0.3, 1], "multilabel": [0.5]}
_PEOPLE = 300  # who stand for a whole group


def alike_groups(seed: int, shift: float = 0.0) -> dict[str, object]:
    """The first group's answers are higher by ``shift``, in standard deviations of the items."""
    rng = np.random.default_rng(seed)
    sizes, scheme = SIZES[seed % len(SIZES)], list(CUTS)[seed % len(CUTS)]
    group, items = np.repeat(np.arange(len(sizes)), sizes), rng.choice([60, 300])
    truth = rng.normal(size=(items, 1, 2)) + 0.5 * rng.normal(size=(items, 2, 2))
    values = truth[:, rng.integers(2, size=_PEOPLE)] + rng.normal(0, 0.3, (_PEOPLE, 1))
    values += rng.normal(size=values.shape) * rng.uniform(0.4, 1.2, (_PEOPLE, 1))
    values[:, : sizes[0]] += shift
    steps = np.digitize(values, CUTS[scheme])
    keys = rng.random((items, len(group))) ** rng.lognormal(0, 0.7, len(group))
    item, who = np.arange(items).repeat(5), keys.argsort(axis=1)[:, :5].ravel()

    classes, labels = [str(step) for step in range(len(CUTS[scheme]) + 1)], steps[item, who, 0]
    if scheme == "multilabel":
        labels = np.array(["", "0", "1", "0|1"])[steps[item, who] @ [1, 2]]
    question = tidy_question(pd.DataFrame({"item": item, "annotator": who, "label": labels}), classes, SCHEMES[scheme])
    roster = pd.DataFrame({"group": group.astype(str)}, np.arange(len(group)).astype(str))
    agreement, rates, _ = compare_groups(replace(question, roster=roster), seed)

    shared = np.ptp(group[who].reshape(items, 5), axis=1) > 0
    own = rates[rates["class"] == {"single": "1", "ordinal": "mean", "multilabel": "0"}[scheme]]
    true = steps[shared, :, 0].mean()
    return {
        "differ": min(agreement["p"].min(), rates["p"].min()) <= LEVEL,
        "rates covered": ((own["low"] <= true) & (true <= own["high"])).mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=2000)
    crowds = parser.parse_args().crowds
    table = pd.DataFrame([alike_groups(seed) for seed in range(crowds)])
    table["found a shift of 0.5"] = pd.Series([alike_groups(seed, 0.5)["differ"] for seed in range(crowds // 10)])
    by_sizes = table.astype(float).groupby([str(SIZES[seed % len(SIZES)]) for seed in range(crowds)]).mean()
    print(pd.concat([by_sizes, table.astype(float).mean().to_frame("all").T]).round(3).to_string())
