"""How often the audit names schools of opinion, spares their members, and catches random answerers among them.

python benchmarks/schools.py [--crowds 10]

The crowds are simulated.
"""

import argparse
import warnings

import numpy as np
import pandas as pd

from softcrowd import audit

FORMS = {
    "single": lambda values: np.where(values[..., 0] > 0, "yes", "no"),
    "ordinal": lambda values: (values[..., 0] + 3).round().clip(1, 5).astype(int),
    "numeric": lambda values: values[..., 0].round(2),
    "multilabel": lambda values: [["|".join(np.array(list("xyz"))[one > 0.3]) for one in item] for item in values],
}
# The annotators, the items, and the votes on each.
DESIGNS = {
    "one truth": ("aaaaaa?", 300, 7),
    "3 and 3": ("aaabbb?", 300, 7),
    "4 and 2": ("aaaabb?", 300, 7),
    "10 and 2": ("a" * 10 + "bb??", 300, 14),
    "3, 3 and 3": ("aaabbbccc?", 300, 10),
    "30 and 10, five an item": ("a" * 30 + "b" * 10 + "???", 1500, 5),
}


def crowd(scheme: str, sides: str, seed: int = 0, items: int = 300, alike: float = 0.3) -> pd.DataFrame:
    """A letter an annotator: their school, - for the opposite of a, or ? for random answers.

    Two schools' truths correlate by ``alike``. On a yes or no, a member follows their own 87% of the time.
    """
    rng = np.random.default_rng(seed)
    common = rng.normal(size=(items, 3))
    truths = {side: np.sqrt(alike) * common + np.sqrt(1 - alike) * rng.normal(size=(items, 3)) for side in "abc?"}
    truths["-"] = -truths["a"]
    values = np.stack([rng.permutation(truths[side]) if side == "?" else truths[side] for side in sides], axis=1)
    wide = pd.DataFrame(FORMS[scheme](values + rng.normal(0, 0.45, values.shape)))
    return wide.rename_axis(index="item", columns="annotator").stack().rename("label").reset_index().astype("str")


def score(scheme: str, sides: str, items: int, each: int, seed: int) -> dict[str, float]:
    votes = crowd(scheme, sides, seed, items).groupby("item").sample(each, random_state=seed)
    people = audit(votes, scheme=scheme).annotators
    side = np.array(list(sides))[people["annotator"].astype(int)]
    school, honest = people.reindex(columns=["school"], fill_value="")["school"], side != "?"
    placed = (school != "") & honest
    found = pd.crosstab(school[placed], side[placed]).to_numpy()
    return {
        "schools named": len(found) > 0,
        "members placed rightly": found.max(axis=1, initial=0).sum() / honest.sum(),
        "members flagged": (people["flag"][honest] != "").mean(),
        "members excluded": people["exclude"][honest].mean(),
        "random excluded": people["exclude"][~honest].mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=10, help="of each design and scheme")
    seeds = range(1, 1 + parser.parse_args().crowds)
    warnings.simplefilter("ignore")
    rows = {
        (name, scheme): pd.DataFrame([score(scheme, *design, seed) for seed in seeds]).mean()
        for name, design in DESIGNS.items()
        for scheme in FORMS
    }
    print(pd.DataFrame(rows).T.round(2).to_string())
