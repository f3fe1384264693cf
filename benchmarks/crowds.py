"""The audit and `calibrated` on the grid of simulated crowds in designs.py.

python benchmarks/crowds.py --crowds 4 --out crowds.csv      (about four minutes for each crowd a design)
python benchmarks/crowds.py --others
python benchmarks/crowds.py --rare
"""

import argparse
import warnings
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from designs import Design, grid, other_designs, simulate

from softcrowd import SoftcrowdWarning, audit, soft_labels

FALSE_ALARMS, COVERAGE, MASS = 0.05, 0.85, (0.75, 1.3)
CATCHABLE_VOTES = 200
RARE_PANELS = ((3, 3), (5, 5), (20, 3), (20, 10), (500, 5))
RARE_ITEMS = 3000


def score_audit(design: Design, seed: int) -> dict[str, float]:
    """Counts for one crowd. Members of a school are good annotators: flagging one is a false alarm."""
    crowd = simulate(design, seed)
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
        people = audit(crowd.votes, gold=crowd.gold, classes=range(design.classes)).annotators
    role, accuracy = crowd.role[people["annotator"]], crowd.accuracy[people["annotator"]]
    flagged, given = (people["flag"] != "").to_numpy(), people["quality_low"].notna().to_numpy()
    # Gold takes one school's side, and a low score on it is then a fact.
    accused = flagged & ~((role == "second school") & (people["flag"] == "poor on gold"))
    covered = given & (people["quality_low"] <= accuracy) & (accuracy <= people["quality_high"])
    troubled = ~np.isin(role, ["good", "second school"])
    catchable = troubled & (people["votes"] >= 0.9 * CATCHABLE_VOTES) & (design.votes >= 3)
    return {
        "false_alarm": (accused & ~troubled).any(),
        "people": len(people),
        "intervals": given.sum(),
        "covered": covered.sum(),
        "unexplained": (~given & (people["caveat"] == "")).sum(),
        "catchable": catchable.sum(),
        "caught": (catchable & flagged).sum(),
    }


def rare_mass(design: Design, seed: int) -> tuple[float, float]:
    """The mean probability that `calibrated` gives the last class, and its true share."""
    crowd = simulate(design, seed)
    with warnings.catch_warnings(action="ignore", category=SoftcrowdWarning):
        soft = soft_labels(crowd.votes, "calibrated", gold=crowd.gold, classes=range(design.classes))
    return soft.iloc[:, -1].mean(), (crowd.truth == design.classes - 1).mean()


def summary(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = scores.groupby(by, dropna=False, sort=False)
    sums = groups[["false_alarm", "people", "intervals", "covered", "unexplained", "catchable", "caught"]].sum()
    columns = {
        "crowds": groups.size(),
        "false alarms": sums["false_alarm"] / groups.size(),
        "withheld": 1 - sums["intervals"] / sums["people"],
        "without a reason": sums["unexplained"],
        "intervals": sums["intervals"],
        "coverage": sums["covered"] / sums["intervals"],
        "caught": sums["caught"] / sums["catchable"],
    }
    return pd.DataFrame(columns).round(3)


def report_audit(scores: pd.DataFrame) -> None:
    for by in (["trouble"], ["annotators", "votes"], ["classes", "rare"], ["gold", "uneven", "hard"]):
        print(summary(scores, by).to_string(), end="\n\n")
    print(summary(scores[scores["trouble"] == "spammers"], ["classes", "rare"])["caught"].to_string(), end="\n\n")
    cells = summary(scores, ["annotators", "votes", "classes", "rare", "trouble", "gold", "hard"])
    missed = cells[(cells["false alarms"] > FALSE_ALARMS) | (cells["coverage"] < COVERAGE)]
    print(f"{len(missed)} of {len(cells)} designs miss a bar. With few crowds a design, some do so by luck.")
    print(missed.to_string())


def report_rare(seeds: range) -> None:
    rows = []
    for panel in RARE_PANELS:
        for shares in ((2, 0.1), (2, 0.01), (5, 0.01)):
            even = Design(*panel, RARE_ITEMS, *shares)
            kinds = {"even": even, "uneven": replace(even, uneven=True), "hard": replace(even, hard=0.25)}
            for kind, design in kinds.items():
                mass, truth = np.transpose([rare_mass(design, seed) for seed in seeds])
                within = ((MASS[0] * truth <= mass) & (mass <= MASS[1] * truth)).mean()
                rows.append((*panel, *shares, kind, mass.sum() / truth.sum(), within))
    names = ["annotators", "votes", "classes", "rare", "errors", "mass over truth", "crowds within the bars"]
    print(pd.DataFrame(rows, columns=names).pivot(index=names[:4], columns="errors").round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=4, help="for each design")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--rare", action="store_true", help="measure calibrated's mass on a rare class instead")
    parser.add_argument("--others", action="store_true", help="use designs outside the grid")
    parser.add_argument("--out", help="a CSV file for a row a crowd")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.crowds)
    if arguments.rare:
        report_rare(seeds)
    else:
        designs = other_designs() if arguments.others else grid()
        table = pd.DataFrame([asdict(design) | score_audit(design, seed) for seed in seeds for design in designs])
        if arguments.out:
            table.to_csv(arguments.out, index=False)
        report_audit(table)
