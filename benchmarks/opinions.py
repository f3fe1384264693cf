"""How well soft labels predict the votes that they did not see, beside the plain baselines.

python benchmarks/opinions.py [--more] [--methods opinions,calibrated,agg]

Three random votes an item (two where there are only three) predict its others. Cells are cross-entropies, as a mean
over items and draws. Other methods' probabilities are smoothed as in the paper's Table 2. --more adds sets that were
collected for a single truth, scales, and copies with thirty items.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import data_folder
from scipy import optimize, special

from softcrowd import read_votes
from softcrowd.evaluation.metrics import SMOOTHING
from softcrowd.labels.crowd import Crowd, crowd_of
from softcrowd.labels.registry import run

GIVEN, DRAWS, FEW_ITEMS = 3, 5, 30
SETS = {
    "opinions/md_agreement": "single",
    "opinions/armis": "single",
    "opinions/popquorn_offensiveness": "single",
    "opinions/dices350": "single",
}
MORE = {
    **dict.fromkeys(["opinions/popquorn_offensiveness", "llm/10k_prompts", "llm/lesion", "schemes/cebab"], "ordinal"),
    **dict.fromkeys(["llm/lgbteen", "llm/cebab_aspects", "crowd/bluebird", "crowd/dog", "crowd/music"], "single"),
    **dict.fromkeys(["crowd/weather_cf", "more_crowds/face", "more_crowds/trivia", "more_crowds/leaves"], "single"),
}


def dirichlet_multinomial(counts: np.ndarray) -> np.ndarray:
    """One Dirichlet for all items, by maximum likelihood."""
    rows, times = np.unique(counts, axis=0, return_counts=True)

    def loss(logs: np.ndarray) -> float:
        prior = np.exp(logs)
        own = (special.gammaln(rows + prior) - special.gammaln(prior)).sum(axis=1)
        return -times @ (own + special.gammaln(prior.sum()) - special.gammaln(rows.sum(axis=1) + prior.sum()))

    found = counts + np.exp(optimize.minimize(loss, np.zeros(counts.shape[1]), bounds=[(-7, 7)]).x)
    return found / found.sum(axis=1, keepdims=True)


def losses(crowd: Crowd, methods: list[str], rng: np.random.Generator) -> dict[str, float]:
    turn = pd.Series(rng.random(len(crowd.item))).groupby(crowd.item).rank().to_numpy()
    kept = turn <= np.clip(crowd.item_votes - 1, 1, GIVEN)[crowd.item]
    given, k = crowd.only(kept)[0], len(crowd.classes)
    rest = (crowd.counts - given.counts)[crowd.item_votes > 1]
    shares = given.counts.sum(axis=0) + 0.5
    found = {"constant": np.tile(shares / shares.sum(), (crowd.shape[0], 1))}
    found["Dirichlet-multinomial"] = dirichlet_multinomial(given.counts)
    for name in methods:
        found[name] = run(given, name) if name == "opinions" else (1 - SMOOTHING) * run(given, name) + SMOOTHING / k
    rest = rest / rest.sum(axis=1, keepdims=True)
    return {name: -special.xlogy(rest, soft[crowd.item_votes > 1]).sum(axis=1).mean() for name, soft in found.items()}


def rows(methods: list[str], more: bool) -> Iterator[dict[str, object]]:
    for name, scheme in [*SETS.items(), *(MORE.items() if more else ())]:
        (path,) = (data_folder() / name).glob("[vl][oa]*.csv")
        crowd, rng = crowd_of(read_votes(path, scheme=scheme)), np.random.default_rng(0)
        about = {"set": path.parent.name, "scheme": scheme}
        for _ in range(DRAWS):
            yield about | {"items": "all"} | losses(crowd, methods, rng)
        for _ in range(2 * DRAWS * more):
            chosen = rng.choice(np.flatnonzero(crowd.item_votes > 1), FEW_ITEMS, replace=False)
            yield about | {"items": "thirty"} | losses(crowd.only(np.isin(crowd.item, chosen))[0], methods, rng)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--more", action="store_true")
    parser.add_argument("--methods", default="opinions,calibrated,agg")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    table = pd.DataFrame(rows(arguments.methods.split(","), arguments.more))
    table = table.groupby(["items", "set", "scheme"], sort=False).mean().sort_index(level=0, sort_remaining=False)
    table["gain"] = table["Dirichlet-multinomial"] - table["opinions"]
    print(table.round(4).to_string(), table["gain"].groupby("items").agg(["mean", "min"]).round(4), sep="\n\n")
