"""What following `compare` is worth on the eight public sets, how much gold that takes, and whether its intervals hold.

    python benchmarks/compare.py [--draws N]

Each draw gives `compare` the gold of some items, at most half of a set's. Its choice is then scored on the rest.
No method sees the gold, so each is fitted once a set.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import crowd_sets

from softcrowd import read_votes
from softcrowd.evaluation.paired import SCORES, paired_scores, sign_test
from softcrowd.evaluation.ties import top_class
from softcrowd.labels.comparison import CLEAR, labels_by_method, recommend
from softcrowd.labels.crowd import crowd_of

BASELINE = "calibrated"
SIZES = (50, 200, 500, 1000)
COVERAGE_SIZE, COVERAGE_DRAWS = 200, 25


def gains(soft: dict[str, np.ndarray], gold: np.ndarray, size: int, draws: int) -> tuple[float, float]:
    """The mean gain in points on the remaining items, and the share of draws that left the baseline."""
    rng, found, left = np.random.default_rng(0), [], []
    right = {name: top_class(probs) == gold for name, probs in soft.items()}
    for _ in range(draws):
        given, rest = np.split(rng.permutation(len(gold)), [min(size, len(gold) // 2)])
        chosen = recommend({name: probs[given] for name, probs in soft.items()}, gold[given], BASELINE)
        found.append(100 * (right[chosen][rest].mean() - right[BASELINE][rest].mean()))
        left.append(chosen != BASELINE)
    return np.mean(found), np.mean(left)


def coverage(soft: dict[str, np.ndarray], gold: np.ndarray) -> dict[str, float]:
    """How often an interval from a sample, drawn with replacement, holds the whole set's difference."""
    whole, rng, held = paired_scores(soft, gold, BASELINE, 0).drop(BASELINE), np.random.default_rng(0), []
    for _ in range(COVERAGE_DRAWS):
        rows = rng.integers(len(gold), size=COVERAGE_SIZE)
        part = paired_scores({name: probs[rows] for name, probs in soft.items()}, gold[rows], BASELINE, 0).drop(
            BASELINE
        )
        held.append({s: whole[f"{s}_difference"].between(part[f"{s}_low"], part[f"{s}_high"]).mean() for s in SCORES})
    return pd.DataFrame(held).mean().to_dict()


def gold_needed(lead: float, differing: float) -> int:
    """Simulated: the gold items with which a ``lead`` is clear four times in five, if that share of labels differ."""
    rng, chances = np.random.default_rng(0), [(differing + lead) / 2, (differing - lead) / 2, 1 - differing]
    for size in np.unique(np.geomspace(50, 20_000, 120).round(-1).astype(int)):
        if (
            np.mean([sign_test(wins, losses) < CLEAR for wins, losses, _ in rng.multinomial(size, chances, 1000)])
            >= 0.8
        ):
            return int(size)
    raise SystemExit(f"A lead of {lead} takes more than 20,000 items.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    draws = parser.parse_args().draws
    warnings.simplefilter("ignore")
    rows, covered = {}, {}
    for name, votes, truth in crowd_sets():
        crowd, truth = crowd_of(read_votes(votes)), truth.astype("str").rename(str)
        truth = truth[truth.index.isin(crowd.items)]
        soft, gold = labels_by_method(crowd, crowd.items.get_indexer(truth.index), 0), crowd.classes.get_indexer(truth)
        accuracy = {method: 100 * (top_class(probs) == gold).mean() for method, probs in soft.items()}
        rows[name] = {"best's lead": max(accuracy.values()) - accuracy[BASELINE]}
        for size in SIZES:
            rows[name][f"gain, {size}"], rows[name][f"left, {size}"] = gains(soft, gold, size, draws)
        covered[name] = coverage(soft, gold)
    for title, found in (("Points gained on the remaining items", rows), ("Coverage of the 95% intervals", covered)):
        table = pd.DataFrame(found).T
        table.loc["mean"] = table.mean()
        print(f"{title}\n{table.round(3).to_string()}\n")
    for differing in (0.05, 0.1):
        needed = ", ".join(f"{lead:.0%}: {gold_needed(lead, differing):,}" for lead in (0.01, 0.02, 0.05))
        print(
            f"Gold items for a clear lead, if two methods differ on {differing:.0%} of the items (simulated): {needed}"
        )


if __name__ == "__main__":
    main()
